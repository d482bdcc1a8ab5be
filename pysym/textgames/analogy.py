"""How likely an untried action is to be rewarded, judged by the most similar tried ones.

Rules say what is known; this orders what they leave open. It is kernel ridge regression, in which
two actions are alike when their first things are alike and their second things are alike.
"""

import zlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pysym.textgames import lexicon
from pysym.textgames.cases import (
    PASSED_OVER,
    RELATIONS,
    REWARDED,
    UNREWARDED,
    ActionCase,
    Thing,
    Trait,
    is_colour,
    relations,
    traits,
)
from pysym.textgames.scene import CONTAINER

# The weights below were tuned on total scores over part of TextWorld Commonsense's objects.
MEMORY = 500
"""The most cases that one verb's model rests on."""
NOISE = {REWARDED: 1.2, UNREWARDED: 4.0, PASSED_OVER: 8.0}
"""A miss says less than a reward, and a place that was passed over may have been right too."""
PRIOR = np.array([-0.2, 0.2, 0.05, 0.08, 0.1, 0.2])
"""The chance that each of `_cues` adds before any evidence."""
CUE_VARIANCE = 0.05
"""How far evidence may move `PRIOR`."""
# How much each respect counts towards the likeness of two first things, and of two second things.
SHARES = (
    {"any": 0.06, "marks": 1.0, "classes": 0.5, "both": 0.4, "gloss": 0.4, "words": 0.1},
    {"name": 0.1, "classes": 0.4, "gloss": 0.15, "words": 0.2},
)

Block = dict[Hashable, float]
Matrix = NDArray[np.float64]


class Analogy:
    def __init__(self, evidence: Mapping[ActionCase, int], depth: int) -> None:
        """Each case is weighted for (above 0) or against (below)."""
        ranked = sorted(evidence, key=lambda case: evidence[case] > 0)
        self.cases, self.depth = ranked[-MEMORY:], depth
        self._rewarded = np.array([evidence[case] > 0 for case in self.cases])
        self._tried = {case: weight for case, weight in evidence.items() if weight != PASSED_OVER}
        self._slots = [
            _Slot([case.things[slot] for case in self.cases], slot, depth)
            for slot in range(len(self.cases[0].things))
        ]
        cues = self._cues_of(self.cases)
        noise = [NOISE[evidence[case]] for case in self.cases]
        kernel = self._kernel(self.cases) + CUE_VARIANCE * cues @ cues.T + np.diag(noise)
        self._weights = np.linalg.solve(kernel, self._rewarded - cues @ PRIOR)
        self._cue_weights = PRIOR + CUE_VARIANCE * self._weights @ cues

    def chances(self, cases: Sequence[ActionCase]) -> list[float]:
        """A rough chance for each case. One that has itself been tried stands out either way."""
        chances = self._kernel(cases) @ self._weights + self._cues_of(cases) @ self._cue_weights
        own = [self._tried.get(case, 0) / REWARDED for case in cases]
        return [chance + more for chance, more in zip(chances.tolist(), own, strict=True)]

    def precedent(self, case: ActionCase) -> ActionCase | None:
        """The rewarded case that is most like this one."""
        likeness = self._kernel([case])[0] * self._rewarded
        return self.cases[int(likeness.argmax())] if likeness.any() else None

    def _kernel(self, cases: Sequence[ActionCase]) -> Matrix:
        kernel = np.ones((len(cases), len(self.cases)))
        for index, slot in enumerate(self._slots):
            kernel *= slot.likeness([case.things[index] for case in cases])
        return kernel

    def _cues_of(self, cases: Sequence[ActionCase]) -> Matrix:
        return np.array([_cues(case, self.depth) for case in cases], np.float64)


@lru_cache(maxsize=1 << 13)
def _cues(case: ActionCase, depth: int) -> tuple[float, ...]:
    """Each relation; whether the second thing is a container; and the overlap of their glosses."""
    if len(case.things) != 2:
        return (0,) * len(PRIOR)
    thing, place = case.things
    held = relations(case, depth)
    overlap = lexicon.overlap(thing.meaning, place.meaning) if depth else 0
    return *(trait in held for trait in RELATIONS), Trait("kind", CONTAINER) in place.marks, overlap


class _Slot:
    """The things that one argument of a verb has named."""

    def __init__(self, things: Sequence[Thing], slot: int, depth: int) -> None:
        self._slot, self._depth = slot, depth
        distinct, self._of_case = _distinct(things)
        self._columns = np.unique(np.concatenate([_vector(t, slot, depth)[0] for t in distinct]))
        self._matrix = self._rows(distinct)

    def likeness(self, things: Sequence[Thing]) -> Matrix:
        distinct, numbers = _distinct(things)
        likeness: Matrix = self._rows(distinct) @ self._matrix.T
        return likeness[:, self._of_case][numbers]

    def _rows(self, things: Sequence[Thing]) -> Matrix:
        rows = np.zeros((len(things), len(self._columns)))
        for row, thing in zip(rows, things, strict=True):
            features, values = _vector(thing, self._slot, self._depth)
            columns = self._columns[:-1].searchsorted(features)
            known = self._columns[columns] == features
            row[columns[known]] = values[known]
        return rows


def _distinct(things: Sequence[Thing]) -> tuple[list[Thing], list[int]]:
    numbers: dict[Thing, int] = {}
    indices = [numbers.setdefault(thing, len(numbers)) for thing in things]
    return list(numbers), indices


@lru_cache(maxsize=1 << 12)
def _vector(thing: Thing, slot: int, depth: int) -> tuple[NDArray[np.int64], Matrix]:
    """The thing's hashed features and their values: blocks, each scaled to its share."""
    classes: Block = {lexicon.stem(thing.meaning.head): 1.0}
    gloss: Block = {}
    senses = thing.meaning.senses if depth else ()
    for sense, chance in senses:
        for path in lexicon.classes(sense):
            if len(path) <= depth + 1:
                classes[path[-1].id] = classes.get(path[-1].id, 0) + chance
        for word in sorted(lexicon.definition(sense)):
            gloss[word] = gloss.get(word, 0) + chance
    marks = [
        ":".join(trait)
        for trait in traits(thing, 0)
        if trait.family not in ("class", "kind", "word") and not is_colour(trait.value)
    ]
    words = _each(lexicon.stem(word) for word in thing.name.lower().split() if not is_colour(word))
    both: Block = {(mark, key): value for mark in marks or [""] for key, value in classes.items()}
    blocks = {"any": _each([""]), "name": _each([thing.name]), "marks": _each(marks), "both": both}
    blocks |= {"classes": classes, "gloss": gloss, "words": words}
    features, values = [], []
    for respect, share in SHARES[slot].items():
        block = blocks[respect]
        scale = (share / (sum(value * value for value in block.values()) or 1)) ** 0.5
        features += [zlib.crc32(f"{respect}{feature!a}".encode()) for feature in block]
        values += [value * scale for value in block.values()]
    return np.array(features, np.int64), np.array(values)


def _each(features: Iterable[Hashable]) -> Block:
    return dict.fromkeys(features, 1.0)
