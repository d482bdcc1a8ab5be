"""Long chains of joins from an example's first argument to its last, found from both ends.

A sweep meets a chain of five joins only after thousands of shorter bodies. Here every chain of half
that length is followed from each end, on a few examples, and two halves that meet make a whole.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pysym.relational.bias.bodies import Body, Goal
from pysym.relational.bias.language import Language
from pysym.relational.bias.types import fits
from pysym.relational.joins.meter import Meter, Work
from pysym.relational.knowledge.relations import Ids, Stored

# Limits on the work. Past them a chain may be missed.
_SHORTEST, _LONGEST = 3, 8
"""Joins in a chain. Sweeps are quick to find the shorter ones."""
_FANOUT, _ROWS = 300, 1_000_000
"""The answers a call of one join, and the rows of all the chains of one length."""
_LEAST_LEAD, _BEST = 0.05, 8
"""By what share of the examples a chain must favour the positives; how many of them are kept."""


class _Crossing(NamedTuple):
    """A relation, crossed from one of its arguments to another."""

    relation: Stored
    source: int
    target: int


def chains(language: Language, meter: Meter, pos: Ids, neg: Ids) -> Iterator[list[Body]]:
    """For each length in turn, the best chains that the bias allows."""
    steps = [
        _Crossing(relation, source, target)
        for relation in language.relations
        for source, target in np.ndindex(relation.arity, relation.arity)
        if isinstance(relation, Stored)
        and source != target
        and set(relation.inputs or ()) <= {source}
        and max(relation.fanout((source,)), relation.fanout((target,))) <= _FANOUT
    ]
    longest = min(language.max_body, language.max_vars - len(pos) + 1, _LONGEST)
    examples = np.hstack([pos, neg])
    count = examples.shape[1]
    votes = np.where(np.arange(count) < pos.shape[1], 1 / pos.shape[1], -1 / neg.shape[1])
    # Each end has a column for each row: its example, the constant reached, and the steps taken.
    ends = [np.array([range(count), examples[place]], np.int32) for place in (0, -1)]
    for length in range(1, longest + 1):
        is_back = length % 2 == 0
        if (further := _followed(ends[is_back], steps, is_back, meter)) is None:
            return
        ends[is_back] = further
        if length >= _SHORTEST:
            found = (_body(language, [steps[n] for n in each]) for each in _met(ends, votes, meter))
            yield list(filter(None, found))


def _followed(rows: Ids, steps: Sequence[_Crossing], is_back: bool, meter: Meter) -> Ids | None:
    """The rows after one more step; None if there are none, or too many."""
    found, room = [], _ROWS
    for number, (relation, source, target) in enumerate(steps):
        known, wanted = (target, source) if is_back else (source, target)
        index, groups = relation.lookup((known,), [rows[1]], rows.shape[1])
        if (room := room - int(index.counts.take(groups).sum())) < 0:
            return None
        places, values = index.expand(groups)
        meter.add(Work.STACKED_JOIN, rows.shape[1] + len(places) * len(rows))
        reached, taken = values[wanted - (wanted > known)], np.full(len(places), number, np.int32)
        found.append(np.vstack([rows[0, places], reached, rows[2:, places], taken]))
    return np.hstack(found) if room < _ROWS else None


def _met(ends: Sequence[Ids], votes: np.ndarray, meter: Meter) -> list[list[int]]:
    """The steps of the chains whose halves meet in most positives and fewest negatives."""
    front, back = ends
    index, groups = Stored("", back).lookup((0, 1), list(front[:2]), front.shape[1])
    if not 0 < index.counts.take(groups).sum() <= _ROWS:
        return []
    places, rest = index.expand(groups)
    meter.add(Work.MEET, front.shape[1] + back.shape[1] + len(places))
    whole = Stored("", np.vstack([front[2:, places], rest[::-1], front[0, places]]))
    by_chain = whole.index(tuple(range(whole.arity - 1)))
    leads = np.add.reduceat(votes[by_chain.outputs[0]], by_chain.starts[1:])
    best = np.argsort(-leads, kind="stable")[:_BEST]
    return list(by_chain.keys[:, best[leads[best] >= _LEAST_LEAD]].T.tolist())


def _body(language: Language, chain: Sequence[_Crossing]) -> Body:
    """The chain's goals; none if the bias does not allow them."""
    types, body, reached = list(language.head.types), [], 0
    for place, (relation, source, target) in enumerate(chain, 1):
        args = {source: reached}
        if place == len(chain):
            args[target] = language.head.arity - 1
        if not all(fits(types[v], relation.types[position]) for position, v in args.items()):
            return ()
        for position, kind in enumerate(relation.types):
            if args.setdefault(position, len(types)) == len(types):
                types.append(kind)
        body.append(Goal(relation, tuple(args[position] for position in range(relation.arity))))
        reached = args[target]
    shapes = [(goal.relation.name, goal.args) for goal in body]
    allowed = language.has_room(tuple(types)) and not language.bias.constraints.banned(shapes)
    return tuple(body) if allowed else ()
