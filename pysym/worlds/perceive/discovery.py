"""Find the frame of a world from a sample of its transitions, with no name known beforehand."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from statistics import median

from pysym.envs.episodes import Transition
from pysym.logic.matching import fits
from pysym.logic.program import Signature
from pysym.logic.terms import ANY, Struct, Var
from pysym.worlds.perceive.frame import (
    REACH,
    STILL,
    Bound,
    Frame,
    GridView,
    Labels,
    Motion,
    distance,
    in_order,
    is_coordinate,
    overlap,
    parse_fact,
    xy,
)

Seen = tuple[GridView, int, GridView]

USUALLY = 0.85
"""The share of observations in which something must hold to count as always holding."""
_MOTIONS = (
    *(Motion(complex(x, y)) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y),
    *(Motion(turn=turn) for turn in (1j, -1j, -1 + 0j)),
)
# Each threshold below trades missing a feature of a world against seeing it in noise. They were
# checked on the worlds of `pysym bench worlds` and of the tests.
_VOTES, _WATCHED = 25, 80
"""How many steps of an action say how it moves the view; how many, what moves by itself."""
_STILL_VOTES, _RIVAL_VOTES = 0.75, 0.4
"""An action moves nothing with this share of votes; a second motion needs this of the first's."""
_CLOCK_VALUES, _CLOCK_TICKS = 8, 0.3
"""A step counter has more values than this, and changes in more than this share of the steps."""
_ANCHOR_BITS = 0.1
"""How much the action must tell of a thing's move, for that to be the anchor."""
_BEYOND = 0.02
"""A fixed pair of numbers is a size, not a place, if things pass it no more often than this."""
_LARGEST_WINDOW = 10_000
_STRIDE, _WRAP, _FOG = 1 / 40, 1 / 100, 1 / 8
"""The share of moves that must be one long stride, cross an edge, or reveal something."""
_RESTLESS_TIMES, _RESTLESS = 8, 0.4
"""A thing moves by itself if it left a far cell more often than this, and than this share."""
_STRAY_OF_MEDIAN, _STRAY_OF_ALL = 1 / 20, 1 / 200
"""A coordinate that is rarer than both of these does not widen the world."""
_REMOTE = 1 / 4
"""The share of a label's vanishings that must be out of reach, for them to count as remote."""


def discover(steps: Sequence[Transition], limit: int) -> Frame:
    """The frame that best explains at most `limit` of the steps, evenly spread."""
    sample = _FactCounts(steps[:: -(-len(steps) // limit) or 1])
    for axes in (2, 1):
        frame = Frame(sample.columns(axes), clocks=sample.clocks(None))
        if axes == 2 and (moving := _egocentric(frame, sample)):
            return replace(moving, restless=_restless(moving, sample.views(moving)))
        if anchor := sample.anchor(frame):
            frame = replace(frame, anchor=anchor, clocks=sample.clocks(anchor.signature))
            return _anchored(replace(frame, columns=sample.placed(frame)), sample)
    return Frame(clocks=sample.clocks(None))


class _FactCounts:
    """How often each fact holds, and which ones change."""

    def __init__(self, steps: Sequence[Transition]) -> None:
        self.steps = steps
        texts = Counter(chain.from_iterable(step.observation for step in steps))
        self.counts = {parse_fact(text): count for text, count in texts.items()}
        self.facts: dict[Signature, list[Struct]] = defaultdict(list)
        for fact in self.counts:
            self.facts[fact.signature].append(fact)
        self.changes: list[tuple[list[Struct], list[Struct]]] = []
        self.changing: Counter[Signature] = Counter()
        for step in steps:
            before, after = set(step.observation), set(step.next_observation)
            lost, gained = (
                list(map(parse_fact, part)) for part in (before - after, after - before)
            )
            self.changes.append((lost, gained))
            self.changing.update({fact.signature for fact in lost})
        self.numbers = {signature: self._numbers(signature) for signature in self.facts}

    def _numbers(self, signature: Signature) -> dict[int, int]:
        """The columns that hold integers, and how many distinct ones each holds."""
        facts, found = self.facts[signature], {}
        for column in range(signature[1]):
            numbers = [fact for fact in facts if isinstance(fact.args[column], int)]
            if self.total(numbers) >= USUALLY * self.total(facts):
                found[column] = len({fact.args[column] for fact in numbers})
        return found

    def total(self, facts: Iterable[Struct]) -> int:
        return sum([self.counts[fact] for fact in facts])

    def single(self, facts: Iterable[Struct]) -> bool:
        return USUALLY <= self.total(facts) / len(self.steps) <= 2 - USUALLY

    def fixed(self, signature: Signature) -> bool:
        rarely = self.changing[signature] <= (1 - USUALLY) * len(self.steps) / 2
        return rarely and self.single(self.facts[signature])

    def columns(self, axes: int) -> dict[Signature, tuple[int, ...]]:
        """For each predicate, the neighbouring integer columns that vary the most."""
        found = {}
        for signature, spread in sorted(self.numbers.items()):
            facts = self.facts[signature]
            order = [k for k in spread if any(is_coordinate(fact.args[k]) for fact in facts)]
            runs = [tuple(order[k : k + axes]) for k in range(len(order) - axes + 1)]
            if runs:
                found[signature] = max(runs, key=lambda run: sum(map(spread.__getitem__, run)))
        return found

    def clocks(self, anchor: Signature | None) -> frozenset[Signature]:
        return frozenset(
            signature
            for signature, spread in self.numbers.items()
            if signature != anchor
            and len(spread) == 1
            and max(spread.values()) > _CLOCK_VALUES
            and self.changing[signature] > _CLOCK_TICKS * len(self.steps)
        )

    def anchor(self, frame: Frame) -> Struct | None:
        """The ever-present thing whose moves say the most about the action."""
        patterns: dict[Struct, list[Struct]] = defaultdict(list)
        for signature, columns in frame.columns.items():
            named = [k for k in range(signature[1]) if k not in columns]
            if not self.changing[signature]:
                continue
            for fact in self.facts[signature]:
                for kept in {tuple(named), tuple(named[:1]), ()}:
                    args = (arg if k in kept else ANY for k, arg in enumerate(fact.args))
                    patterns[Struct(fact.name, tuple(args))].append(fact)
        best: list[tuple[float, int, str, Struct]] = []
        for pattern, facts in patterns.items():
            if (
                self.single(facts)
                and (told := self._information(frame, pattern, facts)) > _ANCHOR_BITS
            ):
                best.append((round(told, 6), -pattern.args.count(ANY), str(pattern), pattern))
        return max(best)[-1] if best else None

    def _information(self, frame: Frame, pattern: Struct, facts: list[Struct]) -> float:
        """The bits that the action saves, on average, in telling how the thing moved."""
        places = {fact: _place(frame, fact) for fact in facts}
        moves: Counter[tuple[int, complex]] = Counter()
        for step, (lost, gained) in zip(self.steps, self.changes, strict=True):
            old = [places[fact] for fact in lost if fact in places]
            new = [
                places[fact] if fact in places else _place(frame, fact)
                for fact in gained
                if fact in places or fits(pattern, fact)
            ]
            moves[step.action, new[0] - old[0] if len(old) == len(new) == 1 else 0j] += 1
        actions, deltas = Counter[int](), Counter[complex]()
        for (action, move), count in moves.items():
            actions[action] += count
            deltas[move] += count
        total = len(self.steps)
        saved = (n * math.log2(n * total / actions[a] / deltas[m]) for (a, m), n in moves.items())
        return sum(saved) / total

    def placed(self, frame: Frame) -> dict[Signature, tuple[int, ...]]:
        """The frame's columns, less clocks and fixed facts that lie beyond all the others."""
        columns = {s: c for s, c in frame.columns.items() if s not in frame.clocks}
        for signature in [s for s in columns if self.fixed(s)]:
            fact = max(self.facts[signature], key=lambda fact: (self.counts[fact], str(fact)))
            beside = (s.observation for s in self.steps if fact in map(parse_fact, s.observation))
            others = Counter(map(parse_fact, chain.from_iterable(beside)))
            edge, beyond = xy(_place(frame, fact))[: frame.axes], 0
            for other, count in others.items():
                if other.signature in frame.columns and other != fact:
                    place = xy(_place(frame, other))
                    if any(a >= b for a, b in zip(place, edge, strict=False)):
                        beyond += count
            if beyond <= _BEYOND * others[fact]:
                del columns[signature]
        return columns

    def views(self, frame: Frame) -> Iterator[Seen]:
        for step in self.steps:
            before, after = frame.view(step.observation), frame.view(step.next_observation)
            if before.anchor is not None and after.anchor is not None:
                yield before, step.action, after


def _place(frame: Frame, fact: Struct) -> complex:
    return complex(*(c if is_coordinate(c) else 0 for c in frame.split(fact)[1]))


def _egocentric(frame: Frame, sample: _FactCounts) -> Frame | None:
    """The frame of a view that the actions shift or turn as a whole, if they do."""
    moved = [len(lost) for lost, _ in sample.changes if lost]
    if not frame.columns or not moved or median(moved) < 2:
        return None
    filled: Counter[complex] = Counter()
    for fact, count in sample.counts.items():
        if fact.signature in frame.columns:
            filled[_place(frame, fact)] += count
    dense = any(filled[motion.move] >= len(sample.steps) for motion in _MOTIONS if motion.move)
    frame = replace(frame, window=_window(filled), dense=dense)
    votes: dict[int, Counter[Motion]] = defaultdict(Counter)
    for step in sample.steps:
        if step.observation != step.next_observation and votes[step.action].total() < _VOTES:
            before, after = frame.view(step.observation), frame.view(step.next_observation)
            votes[step.action][_best_motion(before, after)] += 1
    motions = {
        action: tuple(m for m, n in cast.most_common() if m != STILL and n > _rival(cast))
        for action, cast in sorted(votes.items())
        if cast[STILL] < _STILL_VOTES * cast.total()
    }
    enough = 2 * sum(votes[a].total() for a in motions) > sum(c.total() for c in votes.values()) / 2
    return replace(frame, motions=motions) if motions and enough else None


def _rival(votes: Counter[Motion]) -> float:
    """The votes that a motion needs. In a symmetric room, wrong ones fit now and then."""
    return _RIVAL_VOTES * max(count for motion, count in votes.items() if motion != STILL)


def _best_motion(before: GridView, after: GridView) -> Motion:
    best, (fewest, _) = STILL, overlap(before, after, STILL)
    rank = (fewest / 2, -math.inf)
    # One changed cell is a change to the world, though in a corridor some motion would fit too.
    if fewest <= 1:
        return STILL
    for motion in _MOTIONS:
        differ, agree = overlap(before, after, motion)
        if agree > max(2 * differ, 1) and (differ, -agree) < rank:
            best, rank = motion, (differ, -agree)
    return best


def _window(offsets: Iterable[complex]) -> tuple[complex, ...]:
    """The smallest box, diamond and disc around the origin that all hold the offsets."""
    seen = [0j, *offsets]
    xs, ys = (range(min(axis), max(axis) + 1) for axis in zip(*map(xy, seen), strict=True))
    steps, radius = max(map(distance, seen)), max(map(abs, seen))
    if len(xs) * len(ys) > _LARGEST_WINDOW:
        return in_order(seen)
    box = (complex(x, y) for x in xs for y in ys)
    return in_order(place for place in box if distance(place) <= steps and abs(place) <= radius)


def _anchored(frame: Frame, sample: _FactCounts) -> Frame:
    seen = list(sample.views(frame))
    moves = Counter(_at(after) - _at(before) for before, _, after in seen)
    strides = in_order(
        m for m, n in moves.items() if distance(m) > REACH and n > _STRIDE * len(seen)
    )
    window = _fog(seen)
    bounds = _bounds(frame, sample, [before for before, _, _ in seen])
    remote = frozenset() if window else _remote(seen)
    frame = replace(frame, strides=strides, window=window, bounds=bounds, remote=remote)
    frame = replace(frame, restless=_restless(frame, seen))
    return replace(frame, strides=(), wraps=True) if _wraps(frame, seen) else frame


def _restless(frame: Frame, seen: Iterable[Seen]) -> Labels:
    """The labels that keep leaving cells which are too far off for the anchor to have pushed."""
    stood, left = Counter[Struct](), Counter[Struct]()
    for before, action, after in islice(seen, _WATCHED):
        move, turn = STILL
        if frame.egocentric:
            options = (STILL, *frame.motions.get(action, ()))
            move, turn = min(options, key=lambda motion: overlap(before, after, motion)[0])
        for place, content in before.cells.items():
            now = after.cells.get((place - move) / turn, None if frame.window else frozenset())
            if distance(place - _at(before)) > 1 and now is not None:
                stood.update(content)
                left.update(content - now)
    return frozenset(
        x for x, count in left.items() if count > max(_RESTLESS_TIMES, _RESTLESS * stood[x])
    )


def _wraps(frame: Frame, seen: list[Seen]) -> bool:
    """Whether the anchor's long moves are, on the whole, single steps over an edge."""
    across: Counter[bool] = Counter()
    for before, _, after in seen:
        move, box = _at(after) - _at(before), frame.box(before.status)
        if box and distance(move) > REACH:
            span = box[1] - box[0]
            across[abs(move.real) in (0, span.real) and abs(move.imag) in (0, span.imag)] += 1
    return across[True] > max(3 * across[False], _WRAP * len(seen))


def _at(view: GridView) -> complex:
    return view.anchor or 0j


def _fog(seen: list[Seen]) -> tuple[complex, ...]:
    """The window around the anchor, if things keep appearing just where it would reveal them."""
    moved = [(before, after) for before, _, after in seen if before.anchor != after.anchor]
    fresh = [(before, new) for before, after in moved if (new := after.cells.keys() - before.cells)]
    if len(fresh) < _FOG * len(moved):
        return ()
    window = _window({place - _at(view) for view, _, _ in seen for place in view.cells})
    inside = set(window)
    revealed = sum(all(p - _at(before) not in inside for p in new) for before, new in fresh)
    return window if revealed > len(fresh) / 2 else ()


def _bounds(frame: Frame, sample: _FactCounts, views: list[GridView]) -> tuple[Bound, ...]:
    """Each axis ends where a fixed number in the observation says, or else where things end."""
    places: dict[Labels, Counter[complex]] = defaultdict(Counter)
    for view in views:
        places[view.status].update([_at(view), *view.cells])
    readings = [
        (Struct(s[0], tuple(Var("N") if k == column else ANY for k in range(s[1]))), column)
        for s, spread in sample.numbers.items()
        if s not in frame.columns and sample.fixed(s)
        for column in spread
    ]
    bounds: list[Bound] = []
    for axis in range(frame.axes):
        spread, gaps = Counter[int](), [Counter[int]() for _ in readings]
        for status, counts in places.items():
            along: Counter[int] = Counter()
            for place, count in counts.items():
                along[xy(place)[axis]] += count
            spread.update(along)
            for (reading, column), gap in zip(readings, gaps, strict=True):
                for number in (fact.args[column] for fact in status if fits(reading, fact)):
                    if isinstance(number, int):
                        gap.update({value - number: n for value, n in along.items()})
        low, high = _extent(spread)
        read = [Bound(low, _extent(g)[1], r) for (r, _), g in zip(readings, gaps, strict=True) if g]
        read = [bound for bound in read if abs(bound.high) <= 1]
        taken = [bound.reading for bound in bounds]
        read.sort(key=lambda bound: (abs(bound.high), bound.reading in taken))
        bounds.append(read[0] if read else Bound(low, high))
    return tuple(bounds)


def _extent(counts: Counter[int]) -> tuple[int, int]:
    """The range of the values, less strays at either end."""
    stray = min(_STRAY_OF_MEDIAN * median(counts.values()), _STRAY_OF_ALL * counts.total())
    usual = [value for value, count in counts.items() if count > stray]
    return min(usual), max(usual) + 1


def _remote(seen: list[Seen]) -> Labels:
    far, anywhere = Counter[Struct](), Counter[Struct]()
    for before, _, after in seen:
        if before.cells != after.cells:
            gone = set[Struct]().union(*before.cells.values()).difference(*after.cells.values())
            for label in gone:
                gaps = (distance(p - _at(before)) for p, c in before.cells.items() if label in c)
                far[label] += max(gaps) > REACH
                anywhere[label] += 1
    return frozenset(label for label, count in far.items() if count > _REMOTE * anywhere[label])
