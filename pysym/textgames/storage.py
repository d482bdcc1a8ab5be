"""The agent's knowledge as a `Theory`, and as the JSON data from which it is restored."""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import astuple
from itertools import starmap
from typing import Annotated, Any, Literal, TypedDict

from msgspec import Meta

from pysym.core import bits
from pysym.core.stored import Count, Finite, Share, check
from pysym.core.theory import ScoredRule
from pysym.logic.printer import is_name
from pysym.logic.terms import Rule, Struct, atom
from pysym.textgames.cases import (
    LIFTS,
    PAIR,
    PASSED_OVER,
    RELATIONS,
    Case,
    Law,
    Test,
    Thing,
    Trait,
    tests_of,
    traits,
)
from pysym.textgames.induction import ERROR_BITS, HEAD_BITS, MARK_BITS, WORDS
from pysym.textgames.knowledge import Knowledge, Link, Signature, Tally
from pysym.textgames.lexicon import NOUNS, Meaning
from pysym.textgames.program import Writer, link_rule
from pysym.textgames.reading import Action
from pysym.wordnet import Sense

MAX_THINGS = 2
"""How many things a command can name."""
LINK_BITS = HEAD_BITS + 2 * MARK_BITS


def rules(knowledge: Knowledge) -> Iterator[tuple[Rule, Law | Link]]:
    """What earns a reward, then what makes that possible, then what is worth finding out."""
    writer = Writer.beside(knowledge.tallies)
    yield from ((writer.law(law), law) for laws in knowledge.laws.values() for law in laws)
    yield from ((link_rule(link), link) for link in knowledge.links)
    for laws in knowledge.scouting.values():
        yield from ((writer.law(law, scouting=True), law) for law in laws)


def scored_rules(knowledge: Knowledge) -> Iterator[ScoredRule]:
    for rule, origin in rules(knowledge):
        if isinstance(origin, Link):
            yield ScoredRule(rule, LINK_BITS, knowledge.links[origin], 0)
            continue
        tallies = knowledge.tallies[origin.verb, origin.arity].items()
        met = [tally for case, tally in tallies if origin.passes(tests_of(case, knowledge.depth))]
        if rule.head.name == "informs":
            counts = [(tally.informative, tally.uninformative) for tally in met]
        else:
            counts = [(tally.rewarded, tally.unrewarded) for tally in met]
        yield ScoredRule(rule, origin.bits, sum(c[0] for c in counts), sum(c[1] for c in counts))


def data_bits(knowledge: Knowledge) -> tuple[float, float]:
    """The cost of saying which distinct cases were rewarded: with the rules, and without."""
    errors, raw = 0, 0.0
    for signature in knowledge.laws:
        evidence = knowledge.evidence(signature)
        errors += sum(
            (w > 0) != bool(knowledge.advice(c)) for c, w in evidence.items() if w != PASSED_OVER
        )
        raw += sum(ERROR_BITS + bits.choice(len(evidence)) for w in evidence.values() if w > 0)
    return errors * ERROR_BITS, raw


def glossary(knowledge: Knowledge) -> list[Struct]:
    """What the things that earned rewards are, so that queries have answers without a game."""
    writer, facts = Writer.beside(knowledge.tallies), dict[Struct, None]()
    for tallies in knowledge.tallies.values():
        for thing in (t for case, tally in tallies.items() if tally.rewarded for t in case.things):
            facts[atom("thing", thing.name)] = None
            for trait in traits(thing._replace(marks=()), knowledge.depth):
                if trait.family in WORDS:
                    facts[writer.trait(trait, thing.name)] = None
    return list(facts)


def to_data(knowledge: Knowledge) -> dict[str, Any]:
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
        "laws": [law for laws in knowledge.laws.values() for law in laws],
        "scouting": [law for laws in knowledge.scouting.values() for law in laws],
        "links": list(knowledge.links.items()),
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
_Law = tuple[str, Count, tuple[Test, ...], Finite]


class _Knowledge(TypedDict):
    lift: str
    verbs: list[_Signature]
    things: list[tuple[str, tuple[str, tuple[str, ...], _Senses], tuple[Trait, ...]]]
    cases: list[tuple[str, list[Count], bool, Count, Count, Count, Count, Count, Count]]
    laws: list[_Law]
    scouting: list[_Law]
    links: list[tuple[tuple[_Signature, _Signature, tuple[tuple[_Slot, _Slot], ...]], Count]]
    sites: list[tuple[Action, str]]
    fillers: list[tuple[tuple[_Signature, _Slot], dict[str, str]]]
    rivals: list[tuple[_Signature, list[_Signature]]]
    endings: list[tuple[_Signature, Count]]
    failed: list[tuple[str, Action]]
    longest: Count


class State(TypedDict):
    """What a `TextAgent` stores."""

    knowledge: _Knowledge
    background: str
    fallback: Literal["auto", "neural", "explorer"]
    weights: str | None
    wasted: dict[str, Count]
    useful: dict[str, Count]


def from_data(data: _Knowledge) -> Knowledge:
    """The inverse of `to_data`, for data whose types have been checked."""
    check(data["lift"] in LIFTS, "lift", f"it is none of {', '.join(LIFTS)}")
    knowledge = Knowledge(data["lift"])
    knowledge.tallies = verbs = {verb: dict[Case, Tally]() for verb in data["verbs"]}
    things = [
        Thing(name, Meaning(head, words, tuple((Sense(*s), p) for s, p in senses)), marks)
        for name, (head, words, senses), marks in data["things"]
    ]
    check(all(_is_trait(m) for t in things for m in t.marks), "things", "a trait is unknown")
    for row in data["cases"]:
        check(all(number < len(things) for number in row[1]), "cases", "a thing is missing")
        case = Case(row[0], tuple(things[number] for number in row[1]), row[2])
        check(case.signature in verbs, "cases", f"{case.verb!r} is not among the verbs")
        verbs[case.signature][case] = Tally(*row[3:])
    knowledge.laws = _laws(data["laws"], verbs, "laws")
    knowledge.scouting = _laws(data["scouting"], verbs, "scouting")
    for (step, goal, shared), count in data["links"]:
        fits = all(here < step[1] and there < goal[1] for here, there in shared)
        check(fits, "links", f"{step[0]!r} and {goal[0]!r} share an argument that one lacks")
        knowledge.links[Link(step, goal, shared)] = count
    knowledge.sites, knowledge.fillers = dict(data["sites"]), dict(data["fillers"])
    knowledge.rivals = {verb: dict.fromkeys(rivals) for verb, rivals in data["rivals"]}
    knowledge.endings = Counter(dict(data["endings"]))
    knowledge.failed, knowledge.longest = dict.fromkeys(data["failed"]), data["longest"]
    knowledge.revise()
    return knowledge


def _laws(rows: list[_Law], verbs: Container[Signature], field: str) -> dict[Signature, list[Law]]:
    laws: dict[Signature, list[Law]] = {}
    for law in starmap(Law, rows):
        check((law.verb, law.arity) in verbs, field, f"{law.verb!r} is not among the verbs")
        for slot, trait, _ in law.tests:
            related = slot == PAIR and law.arity == 2 and trait in RELATIONS
            own = 0 <= slot < law.arity and _is_trait(trait)
            check(related or own, field, f"{law.verb!r} cannot be tested for {trait.value!r}")
        laws.setdefault((law.verb, law.arity), []).append(law)
    return laws


def _is_trait(trait: Trait) -> bool:
    if trait.family == "state":
        return is_name(trait.value)
    return trait.family in ("name", "class", "adjective", "word", "kind", "listed", "told")
