"""Long chains of joins, abduced from single examples that nothing shorter explains.

A sweep meets a chain of five joins only after thousands of shorter bodies. The facts that link one
example's arguments give it at once, with their constants turned into variables.
"""

from collections.abc import Iterator
from typing import NamedTuple

from pysym.core.abduce import abduce
from pysym.logic.terms import atom
from pysym.relational.bias.bodies import Body, Goal
from pysym.relational.bias.language import Language
from pysym.relational.bias.types import fits
from pysym.relational.joins.meter import Meter, Work
from pysym.relational.knowledge.relations import Key, Relation, Stored

# Limits on the work for one example. Past them a chain may be missed.
_LONGEST, _FACTS, _FRONTIER = 8, 6000, 300
"""Joins in a chain; facts followed from each end; constants at one distance, and facts of each."""
_MEETINGS, _WAYS, _EXPLANATIONS = 40, 2, 40
"""Constants where the ends meet; ways back from each constant; chains asked of clingo."""

Fact = tuple[Relation, Key]


class _Reached(NamedTuple):
    distance: int
    ways: list[tuple[int, Fact]]
    """Each nearer constant from which it is reached, and by which fact."""


def chains(language: Language, meter: Meter, example: Key) -> Iterator[Body]:
    """Bodies that join the example's first argument to its last, and that the bias allows."""
    source, target = example[0], example[-1]
    longest = min(language.max_body, language.max_vars - len(example) + 1, _LONGEST)
    radius = (longest + 1) // 2
    ends = [_around(language, meter, end, radius, end == source) for end in (source, target)]
    shared = [(sum(end[v].distance for end in ends), v) for v in ends[0] if v in ends[1]]
    meetings = [value for length, value in sorted(shared)[:_MEETINGS] if 0 < length <= longest]
    facts = list(
        dict.fromkeys(f for end in ends for value in meetings for f in _way_back(end, value))
    )
    if not facts:
        return
    meter.add(Work.ABDUCE, len(facts))
    given = [atom("source", source), atom("target", target), atom("longest", longest)]
    given += [
        atom("edge", index, values[i], other)
        for index, (relation, values) in enumerate(facts)
        for i in range(relation.arity)
        if set(relation.inputs or ()) <= {i}
        for other in values
        if other != values[i]
    ]
    for steps in abduce(given, "abduce_path", limit=_EXPLANATIONS):
        ordered = sorted((s.args[3], s.args[0]) for s in steps)
        chain = [facts[index] for _, index in ordered if isinstance(index, int)]
        if body := _generalised(language, example, chain):
            yield body


def _around(
    language: Language, meter: Meter, start: int, radius: int, forward: bool
) -> dict[int, _Reached]:
    """The constants near one end of a chain. Directions say which way a fact may be crossed."""
    reached = {start: _Reached(0, [])}
    frontier, left = [start], _FACTS
    crossings = [
        (relation, i)
        for relation in language.relations
        for i in range(relation.arity)
        if isinstance(relation, Stored)
        and relation.arity > 1
        and (not relation.inputs or (i in relation.inputs) == forward)
    ]
    for depth in range(1, radius + 1):
        keys, frontier = [(value,) for value in frontier[:_FRONTIER]], []
        if not keys:
            break
        for relation, i in crossings:
            known = relation.answers((i,), keys)
            found = [(key, rest) for key in keys for rest in known[key][:_FRONTIER]]
            for key, rest in found[:left]:
                left -= 1
                for value in rest:
                    if value not in reached:
                        frontier.append(value)
                    if reached.setdefault(value, _Reached(depth, [])).distance == depth:
                        reached[value].ways.append((key[0], (relation, rest[:i] + key + rest[i:])))
            meter.add(Work.FOLLOW_FACTS, len(keys))
    return reached


def _way_back(reached: dict[int, _Reached], value: int) -> Iterator[Fact]:
    for before, fact in reached[value].ways[:_WAYS]:
        yield fact
        yield from _way_back(reached, before)


def _generalised(language: Language, example: Key, chain: list[Fact]) -> Body | None:
    names = {value: v for v, value in reversed(list(enumerate(example)))}
    types, body = list(language.head.types), []
    for relation, values in chain:
        for value, kind in zip(values, relation.types, strict=True):
            if names.setdefault(value, len(types)) == len(types):
                types.append(kind)
            elif not fits(types[names[value]], kind):
                return None
        body.append(Goal(relation, tuple(names[value] for value in values)))
    shapes = [(goal.relation.name, goal.args) for goal in body]
    allowed = language.has_room(tuple(types)) and not language.bias.constraints.banned(shapes)
    return tuple(body) if allowed else None
