"""Reduce many fully observed transitions to a few that stand for them all, with numpy.

Two transitions are alike if the same action made the same change, with the same things at the
offsets that it touches. Each is hashed as a sum over its facts, in which a fact at x,y counts as
label * g**x * h**y, so that one multiplication makes the sum relative to the anchor.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain, count
from operator import is_not, itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pysym.envs.episodes import Transition
from pysym.worlds.laws.transitions import Offsets, offsets_of
from pysym.worlds.perceive.belief import OUTSIDE, Belief
from pysym.worlds.perceive.frame import ANCHOR, CELL, NEIGHBOURS, STATUS, Frame, in_order, xy

Hashes = NDArray[np.uint64]
_G, _H, _MIX, _WRAP = 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93, 1 << 64


def condense(
    frame: Frame, steps: Sequence[Transition]
) -> tuple[dict[int, Offsets], list[tuple[Transition, int]]]:
    """The offsets that matter to each action, and one of each kind of step with its count."""
    olds, moves, news, rewards, ends = (list(map(itemgetter(k), steps)) for k in range(5))
    # Within an episode, a step's observation is the very object that the last step ended on.
    opens = np.fromiter(map(is_not, olds, (None, *news)), bool, len(steps))
    table = _Observations(frame, [*news, *(olds[k] for k in np.flatnonzero(opens).tolist())])
    after = np.arange(len(steps))
    before = np.where(opens, len(steps) + np.cumsum(opens) - 1, after - 1)
    actions = np.array(moves, np.int64)
    change = _mix(
        actions,
        (table.placed[after] - table.placed[before]) * table.inverse[before],
        table.status[after] - table.status[before],
    )
    touched: dict[int, set[complex]] = defaultdict(set)
    for k in _groups(change)[0].tolist():
        belief = Belief(frame, frame.view(olds[k]))
        touched[moves[k]] |= offsets_of(belief.advance(moves[k], frame.view(news[k])))
    narrow = {
        action: in_order({0j, *(offsets or NEIGHBOURS)}.intersection(frame.offsets))
        for action, offsets in touched.items()
    }
    cells = table.surroundings()
    context = np.zeros(len(steps), np.uint64)
    for action, offsets in narrow.items():
        rows = np.flatnonzero(actions == action)
        context[rows] = _mix(*(cells(offset)[before[rows]] for offset in offsets))
    verdict = np.array(rewards, np.float64).view(np.uint64), np.array(ends, bool)
    kinds = _mix(change, context, table.status[before], *verdict)
    first, group = _groups(_mix(kinds, cells(0j)[after]))
    counts = np.bincount(group)
    return narrow, [
        (steps[k], n) for k, n in sorted(zip(first.tolist(), counts.tolist(), strict=True))
    ]


class _Observations:
    def __init__(self, frame: Frame, observations: Sequence[Sequence[str]]) -> None:
        self._frame, self._observations = frame, observations
        numbers: dict[str, int] = defaultdict(count().__next__)
        sizes = np.fromiter(map(len, observations), np.intp, len(observations))
        facts = map(numbers.__getitem__, chain.from_iterable(observations))
        ids = np.fromiter(facts, np.intp, int(sizes.sum()))
        starts = np.cumsum(sizes) - sizes
        owners = np.repeat(np.arange(len(observations)), sizes)
        roles, labels, places, _ = zip(*map(frame.read, numbers), strict=True)
        chance = random.Random(0)
        codes = {label: chance.getrandbits(64) for label in dict.fromkeys(labels)}
        role, label = np.array(roles), _hashes([codes[each] for each in labels])
        xs, ys = np.array([xy(place) for place in places]).T
        shifts = [pow(_G, x, _WRAP) * pow(_H, y, _WRAP) % _WRAP for x, y in map(xy, places)]

        def total(values: Hashes) -> Hashes:
            return np.add.reduceat(values[ids], starts)

        self.placed = total(label * _hashes(shifts) * ((role == CELL) | (role == ANCHOR)))
        self.status = total(label * ((role == STATUS) | (role == ANCHOR)))
        anchors = np.flatnonzero((role == ANCHOR)[ids])
        self._anchor = np.zeros(len(observations), np.intp)
        self._anchor[owners[anchors]] = ids[anchors]
        self.inverse = _hashes([pow(shift, -1, _WRAP) for shift in shifts])[self._anchor]
        code = xs * (1 << 32) + ys
        self._offsets = code[ids] - code[self._anchor][owners]
        self._owners, self._ids, self._things = owners, ids, label * (role == CELL)

    def surroundings(self) -> Callable[[complex], Hashes]:
        """For an offset, a hash of what each observation has there."""
        first, group = _groups(_mix(self._anchor, self.status))
        frame = self._frame
        beliefs = [Belief(frame, frame.view(self._observations[k])) for k in first.tolist()]

        @cache
        def at(offset: complex) -> Hashes:
            found = _hashes([b.at(b.place + offset) is OUTSIDE for b in beliefs])[group]
            x, y = xy(offset)
            there = np.flatnonzero(self._offsets == x * (1 << 32) + y)
            np.add.at(found, self._owners[there], self._things[self._ids[there]])
            return found

        return at


def _groups(hashes: Hashes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first position of each distinct hash, and each position's group. With few groups this
    is several times quicker than `np.unique`, which needs a stable sort for the same."""
    ranked = np.sort(hashes)
    distinct = ranked[np.concatenate([[True], ranked[1:] != ranked[:-1]])]
    group = np.searchsorted(distinct, hashes)
    first = np.full(len(distinct), len(hashes))
    np.minimum.at(first, group, np.arange(len(hashes)))
    return first, group


def _hashes(numbers: Sequence[int]) -> Hashes:
    return np.array(numbers, np.uint64)


def _mix(*columns: NDArray[Any]) -> Hashes:
    mixed = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(_MIX) + column.astype(np.uint64)
    return mixed
