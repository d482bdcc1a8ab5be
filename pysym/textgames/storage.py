"""The agent's knowledge as a `Theory`, and as the JSON data from which it is restored."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

from pysym.core import bits
from pysym.core.theory import ScoredRule
from pysym.logic.terms import Rule, Struct, atom
from pysym.textgames.cases import PASSED_OVER, Case, Law, Test, Thing, Trait, tests_of, traits
from pysym.textgames.induction import ERROR_BITS, HEAD_BITS, MARK_BITS, WORDS
from pysym.textgames.knowledge import Knowledge, Link, Signature, Tally
from pysym.textgames.lexicon import NOUNS, Meaning
from pysym.textgames.program import Writer, link_rule
from pysym.textgames.reading import Action
from pysym.wordnet import Sense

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


def from_data(data: Any) -> Knowledge:
    knowledge = Knowledge(data["lift"])
    knowledge.tallies = {_signature(verb): {} for verb in data["verbs"]}
    things = [_thing(*row) for row in data["things"]]
    for verb, numbers, found_there, *counts in data["cases"]:
        case = Case(verb, tuple(things[number] for number in numbers), bool(found_there))
        knowledge.tallies[case.signature][case] = Tally(*map(int, counts))
    for laws, rows in ((knowledge.laws, data["laws"]), (knowledge.scouting, data["scouting"])):
        for verb, arity, tests, cost in rows:
            body = tuple(Test(int(slot), _trait(trait), bool(no)) for slot, trait, no in tests)
            laws.setdefault((verb, arity), []).append(Law(verb, arity, body, float(cost)))
    for (step, goal, shared), count in data["links"]:
        pairs = tuple((int(here), int(there)) for here, there in shared)
        knowledge.links[Link(_signature(step), _signature(goal), pairs)] = int(count)
    knowledge.sites = {_action(*action): str(room) for action, room in data["sites"]}
    knowledge.fillers = {(_signature(v), int(slot)): dict(n) for (v, slot), n in data["fillers"]}
    knowledge.rivals = {_signature(v): dict.fromkeys(map(_signature, r)) for v, r in data["rivals"]}
    knowledge.endings = Counter({_signature(verb): int(n) for verb, n in data["endings"]})
    knowledge.failed = {(str(state), _action(*action)): None for state, action in data["failed"]}
    knowledge.longest = int(data["longest"])
    knowledge.revise()
    return knowledge


def _signature(row: Any) -> Signature:
    return str(row[0]), int(row[1])


def _action(verb: Any, things: Any) -> Action:
    return Action(str(verb), tuple(map(str, things)))


def _trait(row: Any) -> Trait:
    return Trait(*map(str, row))


def _thing(name: Any, meaning: Any, marks: Any) -> Thing:
    head, modifiers, weighted = meaning
    senses = tuple((Sense(range(NOUNS)[sense[0]]), float(chance)) for sense, chance in weighted)
    meaning = Meaning(str(head), tuple(map(str, modifiers)), senses)
    return Thing(str(name), meaning, tuple(map(_trait, marks)))
