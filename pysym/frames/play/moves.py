"""The moves that a frame offers, and the odds that each leads somewhere new."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.envs.arc import CLICK
from pysym.frames.describe import Action, Fact
from pysym.frames.looks import Grid
from pysym.frames.play.aims import TABLE
from pysym.frames.play.patches import (
    Floats,
    Ints,
    Tiling,
    foreground,
    is_inside,
    middles,
    mixed,
    segment,
)

_LARGE = 150
"""With no tiles to go by, a patch of more cells than this may be clicked in several places."""
_NEAR = 8
"""A click on a large patch within so many cells of something that has changed is a kind apart."""
FAMILY, KIND, SITE = range(3)
NO_MOVE = np.zeros(3, np.int64)
"""The names of the move before the first."""

# These trade one kind of exploration against another. They were set on the development games.
PRIOR = 0.5
"""The odds of a move of which nothing is known."""
NEW_FAMILY, NEW_KIND, NEW_SITE = 12.0, 2.0, 0.3
"""The worth of finding out what the moves of one name do."""
KINDS, SITES = 8, 16
"""After so many moves of its family a new kind is worth half; so is a site, after its kind's."""
SLACK = 0.4
"""A site's odds halve once it has failed where so many moves of its kind would have succeeded."""
FICKLE, _STEADY = 0.2, 4
"""A game is fickle if this share of repeated moves differ, counting so many more that did not."""
BLANK, ON_RIM = 0.7, 0.25
"""The share of its worth that a click has on a large patch, and on a display at the rim."""
OLD = 0.25
"""What a move that changes the frame to one seen before counts for, against one to a new frame."""


class Moves(NamedTuple):
    """Actions, each with three names that are ever more particular."""

    actions: Ints
    """One row each."""
    names: Ints
    """A row for the key or the colour clicked, one for the look, and one for that in its place."""
    colours: Ints
    """The colour clicked, or -1."""
    salience: Floats
    """The share of its worth that each has for how it looks."""

    def action(self, index: int) -> Action:
        """One of them."""
        kind, x, y = self.actions[index].tolist()
        return kind, x, y

    def find(self, action: Action) -> int | None:
        """The index of an action, if it is among them."""
        return next(iter(np.flatnonzero((self.actions == action).all(axis=1)).tolist()), None)

    def among(self, events: Iterable[Fact]) -> NDArray[np.bool_]:
        """For each, whether it is one of these presses and clicks."""
        found = np.zeros(len(self.actions), np.bool_)
        for name, *args in events:
            if name == "press":
                found |= self.actions[:, 0] == args[0]
            elif name == "click":
                found |= self.colours == args[0]
        return found


class Offers:
    """The moves of one level: each key, a click on each patch, and on each tile of a large one."""

    def __init__(self, start: Grid, available: tuple[int, ...], level: int) -> None:
        self._start, self._level, self._clicks = start, level, CLICK in available
        self.tiling, self._is_refined = Tiling(start), False
        keys = np.array([key for key in available if key != CLICK], np.int64)
        actions = np.column_stack([keys, np.full((len(keys), 2), -1)])
        names = [mixed(FAMILY, keys), mixed(KIND, keys), mixed(SITE, keys, level)]
        self._keys = Moves(
            actions, np.array(names) % TABLE, np.full_like(keys, -1), np.ones(len(keys))
        )

    def refine(self) -> bool:
        """Offer clicks closer together; false if there can be no more."""
        self._is_refined = True
        return self._clicks and self.tiling.refine()

    def of(self, frame: Grid) -> Moves:
        """Those of one frame."""
        if not self._clicks:
            return self._keys
        patches, labels = segment(frame)
        columns, rows = self.tiling.middles()
        is_guessed = not self.tiling.side and not self._is_refined
        is_large = patches.area > (_LARGE if is_guessed else 1.5 * self.tiling.pitch**2)
        tiles = is_large[labels[rows, columns]]
        columns, rows = columns[tiles], rows[tiles]
        whole = foreground(patches)
        whole = whole[~np.isin(whole, labels[rows, columns])]
        x, y = (each[whole] for each in middles(patches, labels))
        changed = np.unique(labels[frame != self._start])
        others = patches.take(changed[~is_large[changed]])
        gaps = np.maximum(
            np.maximum(others.left - columns[:, None], columns[:, None] - others.right + 1),
            np.maximum(others.top - rows[:, None], rows[:, None] - others.bottom + 1),
        )
        near = gaps.min(axis=1, initial=_NEAR + 1) <= _NEAR
        x, y = np.concatenate([x, columns]), np.concatenate([y, rows])
        colours = frame[y, x].astype(np.int64)
        on_rim = ~is_inside(patches, frame.shape)[whole]
        colours[: len(whole)][on_rim] = -1
        salience = np.full(len(x), BLANK)
        salience[: len(whole)] = np.where(on_rim, ON_RIM, 1.0)
        family = mixed(CLICK, colours, (np.arange(len(x)) < len(whole)).astype(np.int64))
        kind = mixed(family, np.concatenate([patches.looks()[whole], near]))
        names = np.array([family, kind, mixed(kind, x, y, self._level)]) % TABLE
        return Moves(
            np.concatenate([self._keys.actions, np.column_stack([np.full_like(x, CLICK), x, y])]),
            np.concatenate([self._keys.names, names], axis=1),
            np.concatenate([self._keys.colours, frame[y, x]]),
            np.concatenate([self._keys.salience, salience]),
        )


class Odds:
    """How often the moves of each name have been tried, and have led somewhere new."""

    def __init__(self) -> None:
        self.uses, self._gains, self._expected = np.zeros((3, TABLE))
        self._repeats = self._differences = 0

    @property
    def fickleness(self) -> float:
        """How often a move that has done nothing does something when repeated, or the reverse."""
        return self._differences / (self._repeats + _STEADY)

    @property
    def is_fickle(self) -> bool:
        """Whether a move that does nothing is worth making again at once."""
        return self.fickleness > FICKLE

    def note_repeat(self, differs: bool) -> None:
        """Count a move made twice from one frame, which did nothing at least once."""
        self._repeats += 1
        self._differences += differs

    def note(self, names: Ints, after: Ints, gain: float) -> None:
        """Count one move, made `after` one of those names."""
        names = names[:, None]
        by_kind, by_site = self._by_kind(names, after), self._by_site(names, after)
        site, sequel = names[SITE], _pair(names[SITE], after[SITE])
        self._expected[site] += by_kind
        self._expected[sequel] += by_site
        every = np.concatenate([*names, *_pair(names[:SITE], after[FAMILY]), sequel])
        self.uses[every] += 1
        self._gains[every] += gain

    def of(self, names: Ints, after: Ints) -> Floats:
        """The odds of each move."""
        return self._scaled(self._by_site(names, after), _pair(names[SITE], after[SITE]))

    def _by_kind(self, names: Ints, after: Ints) -> Floats:
        """Each name starts from the record of the one more general."""
        odds = np.full(names.shape[1], PRIOR)
        for each in (names[FAMILY], names[KIND], _pair(names[KIND], after[FAMILY])):
            odds = (self._gains[each] + odds) / (self.uses[each] + 1)
        return odds

    def _by_site(self, names: Ints, after: Ints) -> Floats:
        return self._scaled(self._by_kind(names, after), names[SITE])

    def _scaled(self, odds: Floats, names: Ints) -> Floats:
        """A site is not blamed for failing where its whole kind would have."""
        scale: Floats = (self._gains[names] + SLACK) / (self._expected[names] + SLACK)
        return np.minimum(odds * scale, 1)

    def curiosity(self, names: Ints) -> Floats:
        """The worth of finding out what each move does, if it does anything."""
        family, kind, site = self.uses[names]
        new = NEW_KIND * (kind == 0) / (1 + family / KINDS) + NEW_FAMILY * (family == 0)
        found: Floats = new + NEW_SITE * (site == 0) / (1 + kind / SITES)
        return found


def _pair(site: Ints, after: int) -> Ints:
    return (site * 31 + after + 1) % TABLE
