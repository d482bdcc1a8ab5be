"""What a move is worth to an agent that wants to mend its laws and complete a level.

The numbers trade one kind of exploration against another. All were set on the development games.
"""

from collections import Counter
from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from pysym.frames.apply import FrameOutcome
from pysym.frames.describe import Fact
from pysym.frames.endings import meetings
from pysym.frames.looks import Grid, digest
from pysym.frames.state_graph import Move

Aim = tuple[float, Fact]
"""A goal, after its worth."""

# What a goal is worth, the first time.
FINISH, GAP, MEETING, REUNION, SIGHT, FRAME, CHECK = 200.0, 8.0, 5.0, 3.0, 2.0, 1.0, 0.15
STUDY = 32.0
"""The worth of a move that the laws always get wrong."""
WANDER = 1e-3
"""The worth of a move that has been made before."""
# After how many like it a goal's worth has halved.
_STUDIES, _NEW_KINDS, _NEW_SITES, _REPEATS = 4, 8, 16, 3
_UNIMAGINED = 0.7
"""The chance that an effective move, not yet imagined, leads to a new frame."""
_UNDO_ODDS = 0.01
"""The chance that undoing shows anything new."""
_FADE = 0.85
"""Older misses weigh less, since the laws have been revised since."""
_SPRITES, _CHANGES = 4, 8
"""How many sprites and changes of a step make goals. More take longer."""
_first = itemgetter(0)


class MissRates(dict[Fact, tuple[float, float]]):
    """For each kind of move, how much of its recent change the laws missed, and in how many."""

    def note(self, kind: Fact, before: Grid, expected: Grid, after: Grid) -> None:
        """Count one move, which the laws `expected` to lead from `before` to `after`."""
        at_stake = np.count_nonzero((expected != before) | (after != before))
        wrong = int(np.count_nonzero(expected != after)) / max(int(at_stake), 1)
        for key in {kind[:2], kind}:
            missed, moves = self.get(key, (0.0, 0.0))
            self[key] = missed * _FADE + wrong, moves * _FADE + 1

    def of(self, kind: Fact) -> float:
        """The share that they will miss next time. A look starts from its colour's record."""
        rate = 0.5
        for key in dict.fromkeys((kind[:2], kind)):
            missed, moves = self.get(key, (0.0, 0.0))
            rate = (missed + rate) / (moves + 1)
        return rate


class Interests:
    """The record of what an agent has tried, from which the worth of each move follows."""

    def __init__(self) -> None:
        self.uses: Counter[Fact] = Counter()
        self.effects: Counter[Fact] = Counter()
        """By kind and by site of move, how many uses changed anything."""
        self.misses = MissRates()
        self.reached: Counter[Fact] = Counter()
        """The goals reached in this level."""
        self.habits: Counter[Fact] = Counter()
        """By a goal's first terms, how many like it have been reached: each is worth less."""

    def best(self, move: Move, undoes: bool, leads_somewhere_new: bool) -> Aim:
        """The best goal that a move serves."""
        if move.tried or move.fatal:
            return 0.0 if move.fatal else WANDER / move.tried, ("wander",)
        uses, effects, kind, family = self.uses, self.effects, move.kind, move.kind[:2]
        kin = (effects[family] + 1) / (uses[family] + 1)
        odds = (effects[kind] + kin / 2) / (uses[kind] + 1)
        odds = (effects[move.site] + odds) / (uses[move.site] + 1)
        missed = self.misses.of(kind) / (1 + uses[family] / _STUDIES)
        if undoes:
            odds, missed = _UNDO_ODDS, 0.0
        aims: list[Aim] = [(CHECK * odds**0.5, ("check", *kind))]
        if not uses[kind]:
            aims = [(GAP * kin**0.5 / (1 + uses[family] / _NEW_KINDS), kind)]
        elif not uses[move.site]:
            aims.append((REUNION * odds / (1 + uses[kind] / _NEW_SITES), move.site))
        aims.append((STUDY * missed, ("study", *kind)))
        if move.version < 0:
            aims.append((FRAME * odds * _UNIMAGINED, ("check", *kind)))
        elif leads_somewhere_new:
            aims.append((FRAME, ("visit", move.to)))
        for worth, goal in move.goals:
            if not self.reached[goal]:
                aims.append((worth / (1 + self.habits[goal[:3]] / _REPEATS), goal))
        return max(aims, key=_first)


def goals_of(move: Move, outcome: FrameOutcome) -> Iterator[Aim]:
    """What a move would do that may never have been done."""
    scene = outcome.situation.scene
    if "ground" not in scene.notes:
        scene.notes["ground"] = digest(scene.ground)
    for mover, other in meetings(outcome):
        colour, family = mover.look.colour, str(other.look)
        yield GAP, ("meet", colour, other.look.colour)
        yield MEETING, ("meet", colour, other.look.colour, family)
        yield SIGHT, ("meet_at", colour, other.look.colour, *other[1:])
        yield REUNION, ("meet_again", colour, other.look.colour, scene.notes["ground"])
        if mover.look.shape == other.look.shape and mover[1:] == other[1:]:
            yield GAP, ("cover", colour, other.look.colour, *other[1:])
    if move.action[1] < 0:
        for i in range(min(scene.sprites, _SPRITES)):
            around = sorted({f[2] for f in outcome.situation.selectors[i] if f[0] == "touches"})
            yield SIGHT, ("try", move.action[0], scene.entities[i].look.colour, *around)
    for fate in list(outcome.fates.values())[:_CHANGES]:
        if fate:
            yield SIGHT, ("see", *fate)
