"""The agent's knowledge as the JSON data from which it is restored."""

from collections import Counter
from dataclasses import asdict, astuple, replace
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from msgspec import Meta

from pysym.core.stored import Count, Finite, Int, Share, check
from pysym.logic.printer import is_name
from pysym.textgames.calls import Feature, is_feature
from pysym.textgames.cases import LIFTS, PAIR, ActionCase, Thing, Trait, TraitTest
from pysym.textgames.conventions import Conventions
from pysym.textgames.glossary import Glossary
from pysym.textgames.instructions import Instructions
from pysym.textgames.knowledge import Knowledge, Tally
from pysym.textgames.lexicon import NOUNS, Meaning
from pysym.textgames.operators import REPEATS, Sketch, VerbRecord
from pysym.textgames.predicates import ADVISED, INFORMS, action_rule, enables_rule
from pysym.textgames.rulebook import Standing
from pysym.textgames.turns import Action
from pysym.wordnet import Sense

MAX_THINGS = 2
"""How many things a command can name."""


def to_data(knowledge: Knowledge) -> dict[str, Any]:
    """The evidence, and who made each rule. The rules themselves are the theory's."""
    things: dict[Thing, int] = {}
    cases = [
        [
            case.verb,
            [things.setdefault(t, len(things)) for t in case.things],
            case.found_there,
            *astuple(tally),
        ]
        for tallies in knowledge.tallies.values()
        for case, tally in tallies.items()
    ]
    return {
        "lift": knowledge.lift,
        "verbs": list(knowledge.tallies),
        "things": list(things),
        "cases": cases,
        "standings": knowledge.book.standings(),
        "conventions": asdict(knowledge.conventions),
        "instructions": {
            **asdict(replace(knowledge.instructions, balance={})),
            "balance": [(sorted(f), n) for f, n in knowledge.instructions.balance.items()],
        },
        "claims": list(knowledge.claims.items()),
        "practice": [
            (
                verb,
                list(own.offered.items()),
                list(own.deeds.items()),
                own.idle,
                own.tools,
                [*own.nouns],
            )
            for verb, own in knowledge.practice.verbs.items()
        ],
        "sites": list(knowledge.sites.items()),
        "fillers": list(knowledge.fillers.items()),
        "rivals": [(verb, list(rivals)) for verb, rivals in knowledge.rivals.items()],
        "endings": list(knowledge.endings.items()),
        "failed": list(knowledge.failed),
        "longest": knowledge.longest,
    }


_Slot = Annotated[int, Meta(ge=0, le=MAX_THINGS - 1)]
_Signature = tuple[str, Annotated[int, Meta(ge=0, le=MAX_THINGS)]]
_Senses = list[tuple[tuple[Annotated[int, Meta(ge=0, lt=NOUNS)]], Share]]
_Test = tuple[Annotated[int, Meta(ge=PAIR, le=MAX_THINGS - 1)], Trait, bool]
_Laws = list[tuple[str, Count, list[_Test], Finite]]
_Shared = tuple[tuple[_Slot, _Slot], ...]
_Claim = tuple[Literal["lies_in", "adjoins", "leads_to"], str, bool]
_Deeds = list[tuple[tuple[Sketch, Sketch], Annotated[int, Meta(ge=0, le=REPEATS)]]]
_StoredVerb = tuple[
    _Signature, list[tuple[Sketch, bool]], _Deeds, Count, tuple[str, ...], list[str]
]


class _StoredInstructions(TypedDict):
    balance: list[tuple[list[Feature], Int]]
    guesses: dict[str, Int]
    glossary: Glossary
    rereads: dict[str, Int]


class _StoredKnowledge(TypedDict):
    lift: str
    verbs: list[_Signature]
    things: list[tuple[str, tuple[str, tuple[str, ...], _Senses], tuple[Trait, ...]]]
    cases: list[tuple[str, list[Count], bool, Count, Count, Count, Count, Count, Count]]
    standings: NotRequired[dict[str, Standing]]
    laws: NotRequired[_Laws]
    scouting: NotRequired[_Laws]
    links: NotRequired[list[tuple[tuple[_Signature, _Signature, _Shared], Count]]]
    conventions: NotRequired[Conventions]
    instructions: NotRequired[_StoredInstructions]
    claims: NotRequired[list[tuple[_Claim, Count]]]
    practice: NotRequired[list[_StoredVerb]]
    sites: list[tuple[Action, str]]
    fillers: list[tuple[tuple[_Signature, _Slot], dict[str, str]]]
    rivals: list[tuple[_Signature, list[_Signature]]]
    endings: list[tuple[_Signature, Count]]
    failed: list[tuple[str, Action]]
    longest: Count


class TextState(TypedDict):
    """What a `TextAgent` stores."""

    knowledge: _StoredKnowledge
    fallback: Literal["auto", "neural", "explorer"]
    weights: str | None
    wasted: dict[str, Count]
    useful: dict[str, Count]


def from_data(data: _StoredKnowledge) -> Knowledge:
    """The inverse of `to_data`, for data whose types have been checked."""
    check(data["lift"] in LIFTS, "lift", f"it is none of {', '.join(LIFTS)}")
    knowledge = Knowledge(data["lift"])
    knowledge.tallies = verbs = {verb: dict[ActionCase, Tally]() for verb in data["verbs"]}
    things = [
        Thing(name, Meaning(head, words, tuple((Sense(*s), p) for s, p in senses)), marks)
        for name, (head, words, senses), marks in data["things"]
    ]
    check(all(_is_trait(m) for t in things for m in t.marks), "things", "a trait is unknown")
    for row in data["cases"]:
        check(all(number < len(things) for number in row[1]), "cases", "a thing is missing")
        case = ActionCase(row[0], tuple(things[number] for number in row[1]), row[2])
        check(case.signature in verbs, "cases", f"{case.verb!r} is not among the verbs")
        verbs[case.signature][case] = Tally(*row[3:])
    knowledge.book.verbs = frozenset(verbs)
    knowledge.conventions = data.get("conventions", knowledge.conventions)
    knowledge.claims = Counter(dict(data.get("claims", [])))
    if stored := data.get("instructions"):
        balance = {frozenset(features): count for features, count in stored["balance"]}
        is_known = all(is_feature(*each) for features in balance for each in features)
        check(is_known, "instructions", "a feature is unknown")
        knowledge.instructions = Instructions(
            balance, stored["guesses"], stored["glossary"], stored["rereads"]
        )
    for verb, offered, deeds, idle, tools, nouns in data.get("practice", []):
        sizes = {len(each.states) for each, _ in offered} | {verb[1]}
        pairs = {(len(old.states), len(new.states)) for (old, new), _ in deeds}
        fits = len(sizes) == 1 and all(a == b and a - verb[1] in (0, 1) for a, b in pairs)
        check(fits, "practice", f"a state does not fit {verb[0]!r}")
        knowledge.practice.verbs[verb] = VerbRecord(
            dict(offered), Counter(dict(deeds)), idle, tools, dict.fromkeys(nouns)
        )
    knowledge.sites, knowledge.fillers = dict(data["sites"]), dict(data["fillers"])
    knowledge.rivals = {verb: dict.fromkeys(rivals) for verb, rivals in data["rivals"]}
    knowledge.endings = Counter(dict(data["endings"]))
    knowledge.failed, knowledge.longest = dict.fromkeys(data["failed"]), data["longest"]
    return knowledge


def standings(data: _StoredKnowledge, knowledge: Knowledge) -> dict[str, Standing]:
    """Who made each rule. A model that does not say lists the tests of those that it learned."""
    if "standings" in data:
        return data["standings"]
    rules = []
    for (step, goal, shared), _ in data.get("links", []):
        fits = all(here < step[1] and there < goal[1] for here, there in shared)
        check(fits, "links", f"{step[0]!r} and {goal[0]!r} share an argument that one lacks")
        rules.append(enables_rule(step, goal, shared))
    for aim, laws in ((ADVISED, data.get("laws", [])), (INFORMS, data.get("scouting", []))):
        for verb, arity, tests, _ in laws:
            body = [TraitTest(*test) for test in tests]
            rules.append(action_rule(aim, (verb, arity), body, knowledge.book.verbs))
    return dict.fromkeys(map(str, rules), "learned")


def _is_trait(trait: Trait) -> bool:
    if trait.family == "state":
        return is_name(trait.value)
    return trait.family in ("name", "class", "adjective", "word", "kind", "listed", "told")
