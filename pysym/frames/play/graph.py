"""The state graph of one level: the frames seen, the moves tried, and the best move to try next."""

from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pysym.envs.arc import RESET
from pysym.frames.describe import Action, Fact, State
from pysym.frames.looks import Grid
from pysym.frames.play.aims import FAR, TABLE, Aims, Features
from pysym.frames.play.interest import Focus, Visits
from pysym.frames.play.moves import NO_MOVE, OLD, SITE, Moves, Odds, Offers
from pysym.frames.play.patches import Floats, Ints
from pysym.frames.play.skills import BEGINNING

RESTART = (RESET, -1, -1)
UNLIMITED = 1 << 20

# These trade one kind of exploration against another. They were set on the development games.
RETRY = 0.02
"""What is left of a move's worth each time that it is tried: hidden state may alter its outcome."""
KNOWN = 0.1
"""What is left of it if it is expected to lead to a frame that has been seen."""
SKILLED = 2.0
"""How many times more it is worth if it is the next step of a skill."""
SECOND_LOOKS, CLOSE_LOOKS = 10, 16
"""How many places are valued afresh for one choice, and how many moves of each closely."""
EXHAUSTED = 80
"""After so many moves that lead to no new frame, clicks are tried closer together."""
LINGER = 16
"""For so many moves after the last of a colour has first gone, a game may be playing out a win."""
_JITTER = 0.1
"""The share of a move's worth that is left to chance."""


@dataclass(eq=False)
class Place:
    """A node: one frame, with its step bars full."""

    frame: Grid
    features: Features
    moves: Moves
    hope: Floats
    """For each move, the share of its worth that is left."""
    state: State
    after: Ints = field(default_factory=NO_MOVE.copy)
    """The names of the move by which it was last entered."""
    stage: Fact = BEGINNING
    """The last step of a skill that was taken on the way."""
    edges: dict[Action, "Place"] = field(default_factory=dict)
    """Where the moves that changed anything have led."""
    refills: dict[Action, int] = field(default_factory=dict)
    """The steps left after each move that gave some back."""
    tried: set[int] = field(default_factory=set)
    foreseen: dict[int, Features | None] = field(default_factory=dict)
    """Where the laws expect moves to lead; None for nowhere new."""
    promise: float = np.inf
    odds: float = 1.0
    """The worth of its best move, and the best odds of one, when last asked."""
    astray: int = 0
    """How many plans to come here have failed."""

    def left(self, action: Action, steps: int) -> int:
        """The steps that are left after a known move, of so many before it."""
        return max(steps - 1, self.refills.get(action, 0))


class Way(NamedTuple):
    """How a place is reached."""

    distance: int
    steps_left: int
    source: Place | None
    action: Action


class Trial(NamedTuple):
    """A move to try."""

    score: float
    place: Place
    move: int


class StateGraph:
    """What is known of one level. `sequels` gives the steps of skills that may follow each."""

    def __init__(
        self,
        aims: Aims,
        offers: Offers,
        odds: Odds,
        sequels: Mapping[Fact, Collection[Fact]],
        seed: int,
    ) -> None:
        self.aims, self.offers, self.odds, self.sequels = aims, offers, odds, sequels
        self.tally, self.focus = Visits(aims), Focus(aims)
        self.places: dict[bytes, Place] = {}
        self.met: set[Fact] = set()
        """The meetings that have been tried."""
        self.false_finishes = self._vain = 0
        self.linger = 0
        """For how many more moves a win may still be on its way, so that a restart must wait."""
        self._gone: set[int] = set()
        self._dice = np.random.default_rng(seed)
        self._moments: set[int] = set()
        self._strides = np.zeros(TABLE, np.int64)
        self._shifts: dict[int, Ints] = {}
        """By site, how its last move altered a frame's moments, and the distance to each aim."""

    def place(self, state: State) -> Place:
        """The place of a state, which is added if it is new."""
        frame = state.scene.frame
        if (key := frame.tobytes()) not in self.places:
            moves, features = self.offers.of(frame), self.aims.measure(frame)
            self.aims.refute(features)
            self._moments.add(features.moments)
            self.places[key] = Place(frame, features, moves, self._hope(moves), state)
            self._vain = 0
        self.places[key].state = state
        return self.places[key]

    @property
    def is_exhausted(self) -> bool:
        """Whether nothing new has been found for so long that the clicks on offer are too few."""
        return self._vain > EXHAUSTED

    def refine(self) -> None:
        """Offer clicks on smaller tiles, in every place."""
        self._vain = 0
        if self.offers.refine():
            for place in self.places.values():
                moves = self.offers.of(place.frame)
                spent = {place.moves.action(move): place.hope[move] for move in place.tried}
                place.moves, place.hope, place.promise = moves, self._hope(moves), np.inf
                place.tried, place.foreseen = set(), {}
                for action, hope in spent.items():
                    if (move := moves.find(action)) is not None:
                        place.hope[move] = hope
                        place.tried.add(move)

    def note_loss(self, source: Place, action: Action) -> None:
        """Record that a move lost the level."""
        source.edges.pop(action, None)
        if (move := source.moves.find(action)) is not None:
            self._spend(source, move, RETRY**2)
            self.odds.note(source.moves.names[:, move], source.after, 0.0)
            self.tally.count(source.features)

    def note(self, source: Place, action: Action, state: State, milestone: Fact) -> None:
        """Record where a move has led."""
        count, was = len(self.places), source.edges.get(action)
        to, move = self.place(state), source.moves.find(action)
        self._vain += 1
        self.linger -= 1
        if gone := set(np.setdiff1d(source.frame, to.frame).tolist()) - self._gone:
            self.linger = LINGER
            self._gone |= gone
        if move in source.tried and (was is None or to is source):
            self.odds.note_repeat(differs=to is not (was or source))
        if to is source and was and self.odds.is_fickle:
            return
        source.edges.pop(action, None)
        if to is not source:
            source.edges[action] = to
        if is_new := len(self.places) > count:
            to.stage = milestone if milestone in self.sequels and milestone else source.stage
        if move is None:
            return
        names = source.moves.names[:, move]
        self._spend(source, move, max(RETRY, self.odds.fickleness) if to is source else RETRY)
        if to is not was:
            self.odds.note(names, source.after, 1.0 if is_new else OLD * (to is not source))
        if to is not source:
            to.after = names
            if to is not was:
                self._note_shift(source.features, to.features, int(names[SITE]))

    def ways(self, origins: list[tuple[Place, int]]) -> dict[Place, Way]:
        """The shortest known way to each place, within the steps left at the origin.

        The first origin is here. A second is reached from it by a restart.
        """
        here = origins[0][0]
        ways = {
            place: Way(distance, left, here if distance else None, RESTART)
            for distance, (place, left) in enumerate(origins)
        }
        queue = deque(ways)
        while queue:
            distance, left, _, _ = ways[place := queue.popleft()]
            if left > 1:
                for action, to in place.edges.items():
                    if to not in ways:
                        ways[to] = Way(distance + 1, place.left(action, left), place, action)
                        queue.append(to)
        return ways

    def choose(self, ways: dict[Place, Way]) -> Trial:
        """The move that is worth most for its distance."""
        places, aim = list(ways), self.focus.aim
        discounts = [1 / (1 + way.distance) / (1 + p.astray) ** 2 for p, way in ways.items()]
        pulls = self.focus.pulls[[place.features.grades[aim] for place in places]]
        hoped = np.array([place.promise for place in places])
        hoped = (hoped + pulls * [place.odds for place in places]) * discounts
        hoped[0] = np.inf
        best = Trial(-1.0, places[0], 0)
        for i in np.argsort(-hoped, kind="stable")[:SECOND_LOOKS].tolist():
            if hoped[i] <= best.score:
                break
            worths = self._worths(place := places[i])
            if (score := float(worths[move := int(worths.argmax())]) * discounts[i]) > best.score:
                best = Trial(score, place, move)
        return best

    def _hope(self, moves: Moves) -> Floats:
        return moves.salience * self._dice.uniform(1 - _JITTER, 1, len(moves.actions))

    def _spend(self, place: Place, move: int, left: float) -> None:
        place.hope[move] *= left
        place.foreseen.pop(move, None)
        place.tried.add(move)

    def _note_shift(self, before: Features, after: Features, site: int) -> None:
        shift = after.grades.astype(np.int16) - before.grades
        self._shifts[site] = shift * (np.maximum(before.grades, after.grades) < FAR)
        self._strides[site] = after.moments - before.moments
        self.tally.count(before)
        self.focus.note(before.grades, after.grades)

    def _worths(self, place: Place) -> Floats:
        """The worth of each move. One that is not foreseen is expected to do as it last did."""
        names, features, tally, focus = place.moves.names, place.features, self.tally, self.focus
        odds = self.odds.of(names, place.after) * place.hope
        strides = self._strides[names[SITE]]
        for move in np.flatnonzero(strides).tolist():
            if int(strides[move]) + features.moments in self._moments:
                odds[move] *= KNOWN
        grades = features.grades[live := self.aims.live]
        nearness = float(tally.nearness(grades))
        worths, pulls = np.full(len(odds), nearness), np.full(len(odds), focus.pull(features))
        likely = np.argsort(-odds, kind="stable")[:CLOSE_LOOKS].tolist()
        if likely := [move for move in likely if names[SITE, move] in self._shifts]:
            shifts = np.array([self._shifts[site] for site in names[SITE, likely].tolist()])
            hoped = np.where(grades == FAR, FAR, np.clip(grades + shifts[:, live], 0, FAR - 1))
            worths[likely] = (nearness + tally.nearness(hoped)) / 2
            to_focus = features.grades[focus.aim] + shifts[:, focus.aim]
            pulls[likely] = focus.pulls[np.clip(to_focus, 0, FAR)]
        worths += tally.novelty(features)
        for move, foreseen in place.foreseen.items():
            if foreseen:
                odds[move] = place.hope[move]
                worths[move], pulls[move] = tally.worth(foreseen), focus.pull(foreseen)
            else:
                odds[move] *= KNOWN
        odds[place.moves.among(self.sequels[place.stage])] *= SKILLED
        gains: Floats = odds * (worths + self.odds.curiosity(names))
        place.promise, place.odds = float(gains.max()), float(odds.max())
        gains += odds * pulls
        return gains


def route(ways: dict[Place, Way], to: Place) -> list[tuple[Place, Action]]:
    """The steps of the way to a place, each after the place where it is taken."""
    steps = []
    while source := ways[to].source:
        steps.append((source, ways[to].action))
        to = source
    return steps[::-1]
