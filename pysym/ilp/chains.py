"""Long chains of joins, abduced from single examples that nothing shorter explains.

A sweep meets a chain of five joins only after thousands of shorter bodies. The facts that link one
example's arguments give it at once, with their constants turned into variables.
"""

from collections.abc import Iterator

from pysym.core.abduce import abduce
from pysym.ilp.goals import Body, Goal
from pysym.ilp.language import Language, fits
from pysym.ilp.meter import Meter
from pysym.ilp.relations import Key, Relation, Stored
from pysym.logic.terms import atom

_LONGEST, _FACTS, _EXPLANATIONS = 8, 400, 8

Fact = tuple[Relation, Key]


def chains(language: Language, meter: Meter, example: Key) -> Iterator[Body]:
    """Bodies that join the example's first argument to its last, and that the bias allows."""
    source, target = example[0], example[-1]
    longest = min(language.max_body, language.max_vars - len(example) + 1, _LONGEST)
    facts = list(
        dict.fromkeys(f for end in (source, target) for f in _around(language, end, longest))
    )
    meter.add(2000 + 60 * len(facts))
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


def _around(language: Language, start: int, length: int) -> Iterator[Fact]:
    """Stored facts within half a chain's length of a constant, nearest first."""
    seen, frontier, left = {start}, [start], _FACTS
    for _ in range((length + 1) // 2):
        keys, frontier = [(value,) for value in frontier], []
        for relation in language.relations:
            for i in (
                range(relation.arity) if isinstance(relation, Stored) and relation.arity > 1 else ()
            ):
                known = relation.answers((i,), keys)
                for key in keys:
                    for rest in known[key][:left]:
                        left -= 1
                        yield relation, rest[:i] + key + rest[i:]
                        frontier += [value for value in rest if value not in seen]
                        seen.update(rest)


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
