"""How likely an untried action is to be rewarded, judged by how far a rule must be widened to it.

A rule reaches a case by dropping conditions, at a bit each, by passing from a thing for which it
was rewarded to a like thing, and by passing from its place to a like place. The nearest reach is
weighed against the `CUES`. The weights are fitted to the agent's own rewards, each judged as if no
thing with that noun had ever been met.
"""

import math
import zlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from pysym.logic.terms import Literal, Rule, Struct, variables
from pysym.textgames import lexicon
from pysym.textgames.cases import (
    PASSED_OVER,
    RELATIONS,
    REWARDED,
    ActionCase,
    Thing,
    Trait,
    traits,
)
from pysym.textgames.lexicon import Meaning, is_colour
from pysym.textgames.predicates import ADVISED, thing_facts
from pysym.textgames.rulebook import Rulebook
from pysym.textgames.scene import CONTAINER

T = TypeVar("T", bound=Hashable)
Matrix: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

MEMORY = 80
"""The weights are fitted to the cases of this many things, the latest. More would be slower."""
RECORD = 16
"""A rule is widened from this many of its rewards, the latest."""
VARIANCE = 4.0
"""Before any evidence every weight is 1, in log odds, with this variance."""
PLACE_LEVELS = 2
"""A place is described by its own sense and its class. Above that, most places are alike."""
CUES = (
    "the place's name or definition speaks of such things",
    "the two are defined in like words",
    "WordNet speaks of the two together",
    "where the thing lay at first",
    "whether the place is a container",
)
"""What may decide a guess besides a rule."""
NO_CUE = "nothing sets it above the rest"
_REACHES = 3
"""The cues that come from rules, ahead of the `CUES`: see `Analogy._reaches`."""
_NEWTON_STEPS, _LONGEST_STEP = 8, 2.0
_NOTHING = Thing("", Meaning("", (), ()))
"""Stands in the slots that an action leaves empty."""


class Precedent(NamedTuple):
    """A rule, and a case for which it was rewarded."""

    rule: Rule
    case: ActionCase


class _Guess(NamedTuple):
    chance: float
    support: Matrix
    """What each cue adds to the log odds: the rules' reaches, then the `CUES`."""
    score: float
    precedent: int


class _Vector(NamedTuple):
    """A unit vector over hashed words."""

    keys: NDArray[np.int64]
    values: Matrix


class _CaseTable:
    """Some cases, with their distinct things and places, so that each is compared only once."""

    def __init__(self, cases: Sequence[ActionCase]) -> None:
        slots = [(*case.things, _NOTHING, _NOTHING) for case in cases]
        self.cases, self.verbs = cases, [case.verb for case in cases]
        self.things, self.thing_of = _distinct(each[0] for each in slots)
        self.places, self.place_of = _distinct(each[1] for each in slots)


class Analogy:
    """Guesses for some rival verbs, from their rules in force."""

    def __init__(self, evidence: Mapping[ActionCase, int], book: Rulebook) -> None:
        """Each case is weighted for (above 0) or against (below)."""
        self._book, self._depth, self._verbs = book, book.depth, book.verbs
        self._levels = book.depth + 1 if book.depth else 0
        self._place_levels = min(self._levels, PLACE_LEVELS)
        self._tried = {case: weight for case, weight in evidence.items() if weight != PASSED_OVER}
        self._guesses: dict[ActionCase, _Guess] = {}
        self._precedents = list(_precedents(evidence, book))
        self._record = _CaseTable([each.case for each in self._precedents])
        homes = {case.action.things[1:]: case for case in self._record.cases}
        self._homes = [(case.verb, case.things[1:]) for case in homes.values()]
        self._best_at_home: dict[tuple[Thing, ...], float] = {}
        """Each thing's best score at any of the places for which a rule has been rewarded."""
        rules, self._rule_of = _distinct(each.rule for each in self._precedents)
        self._conditions = [_conditions(rule) for rule in rules]
        self._fit(evidence)

    def chances(self, cases: Sequence[ActionCase]) -> list[float]:
        """A rough chance for each case. One that has itself been tried stands out either way."""
        pairs = zip(cases, self._guess(cases), strict=True)
        return [guess.chance + self._tried.get(case, 0) / REWARDED for case, guess in pairs]

    def grounds(self, case: ActionCase, rivals: Sequence[ActionCase] = ()) -> Precedent | str:
        """What most sets the case above its likeliest rival: a rule's reach, or another cue."""
        own, *others = self._guess([case, *rivals])
        margins = own.support
        if others:
            margins = margins - max(others, key=lambda guess: guess.chance).support
        by_rule, by_cue = margins[:_REACHES].sum(), margins[_REACHES:]
        if by_rule > by_cue.max(initial=0):
            return self._precedents[own.precedent]
        return CUES[by_cue.argmax()] if by_cue.max() > 0 else NO_CUE

    def is_outdone(self, case: ActionCase, share: float) -> bool:
        """Whether a place that has been rewarded, in sight or not, wins this share against it."""
        if case in self._tried:
            return self._tried[case] < 0
        (own,) = self._guess([case])
        return self._best_at_home[case.things[:1]] - own.score > math.log(share / (1 - share))

    def _guess(self, cases: Sequence[ActionCase]) -> list[_Guess]:
        if new := [case for case in cases if case not in self._guesses]:
            things = dict.fromkeys(case.things[:1] for case in new)
            unmet = [thing for thing in things if thing not in self._best_at_home]
            at_home = [ActionCase(v, thing + place) for thing in unmet for v, place in self._homes]
            guesses = self._weigh([*new, *at_home])
            for case, guess in zip(new, guesses, strict=False):
                # No guess stands in for a rule that the user deleted.
                is_withdrawn = self._book.is_withdrawn(ADVISED, case)
                self._guesses[case] = guess._replace(chance=0.0) if is_withdrawn else guess
            scores = (guess.score for guess in guesses[len(new) :])
            for thing in unmet:
                self._best_at_home[thing] = max(islice(scores, len(self._homes)), default=-math.inf)
        return [self._guesses[case] for case in cases]

    def _weigh(self, cases: Sequence[ActionCase]) -> list[_Guess]:
        table = _CaseTable(cases)
        reaches = self._reaches(table)
        cues = self._cues(table, reaches)
        odds, support = np.exp(self._summary(cues) @ self._calibration), cues * self._weights
        nearest = (reaches @ self._weights[:_REACHES]).argmax(axis=1)
        chances, scores = (odds / (1 + odds)).tolist(), support.sum(axis=1).tolist()
        return list(map(_Guess, chances, support, scores, nearest.tolist()))

    def _fit(self, evidence: Mapping[ActionCase, int]) -> None:
        """Weigh the cues so as to rank each thing's places, then turn scores into chances."""
        _, groups = _distinct(tuple((t.name, t.marks) for t in c.things[:1]) for c in evidence)
        recent = groups > groups.max() - MEMORY
        rewarded = np.array([weight > 0 for weight in evidence.values()])[recent]
        cases = [case for case, kept in zip(evidence, recent, strict=True) if kept]
        table = _CaseTable(cases)
        cues = self._cues(table, self._reaches(table, as_if_new=True))
        self._weights = _fit_choices(cues, rewarded, groups[recent])
        self._usual = float((cues @ self._weights).mean())
        summary = self._summary(cues)
        # Logistic regression is a choice between each case and a row of zeros.
        self._calibration = _fit_choices(
            np.concatenate([summary, np.zeros_like(summary)]),
            np.concatenate([rewarded, ~rewarded]),
            np.tile(np.arange(len(cases)), 2),
        )

    def _summary(self, cues: Matrix) -> Matrix:
        scores, unwidened = cues @ self._weights - self._usual, cues[:, 0]
        return np.column_stack([scores, unwidened, -np.ones(len(cues))])

    def _cues(self, table: _CaseTable, reaches: Matrix) -> Matrix:
        """What speaks for each case, from 0 to 1."""
        alike = _likeness(table.things, table.places, self._levels)[table.thing_of, table.place_of]
        ties = [_ties(case, self._depth) for case in table.cases]
        return np.column_stack([reaches.max(axis=1), self._mentioned(table), alike, ties])

    def _reaches(self, new: _CaseTable, as_if_new: bool = False) -> Matrix:
        """For each case and precedent: the reach unwidened, by a like noun, and by like words."""
        old = self._record
        if not old.cases:
            return np.zeros((len(new.cases), 1, _REACHES))
        things, places = np.ix_(new.thing_of, old.thing_of), np.ix_(new.place_of, old.place_of)
        dropped = np.array([self._dropped(thing) for thing in new.things])
        kept = 0.5 ** dropped[np.ix_(new.thing_of, self._rule_of)]
        if as_if_new:
            kept *= ~_same(*([t.meaning.head for t in side.things] for side in (new, old)))[things]
        same_verb = _same(new.verbs, old.verbs)
        near = _likeness(new.places, old.places, self._place_levels)[places]
        near *= np.where(same_verb, kept, kept / 2)
        nouns = _cosines(*([_kin(t.meaning, self._levels) for t in s.things] for s in (new, old)))
        words = _cosines(*([_words(t) for t in side.things] for side in (new, old)))[things]

        same_place = _same(*([p.name for p in side.places] for side in (new, old)))[places]
        asks = np.array([any(not each.negated for each in body) for body in self._conditions])
        unwidened = asks[self._rule_of] & (kept == 1) & same_place & same_verb
        return np.stack([unwidened, nouns[things] * near, words * near], axis=-1)

    def _dropped(self, thing: Thing) -> list[int]:
        """For each rule, how many of its conditions the thing fails."""
        facts = {Struct(n, args[1:]) for n, args in thing_facts(thing, self._depth, self._verbs)}
        return [sum((a in facts) == negated for a, negated in body) for body in self._conditions]

    def _mentioned(self, table: _CaseTable) -> Matrix:
        """How like each thing is to the likest one that its place speaks of."""
        spoken = [lexicon.mentions(p.name, p.meaning, self._place_levels) for p in table.places]
        likeness = _cosines(
            [_described(thing.meaning, self._levels) for thing in table.things],
            [_described(meaning, self._levels) for each in spoken for meaning in each],
        )
        parts = np.split(likeness, np.cumsum([len(each) for each in spoken])[:-1], axis=1)
        best: Matrix = np.array([part.max(axis=1, initial=0) for part in parts])
        return best[table.place_of, table.thing_of]


def _precedents(evidence: Mapping[ActionCase, int], book: Rulebook) -> Iterator[Precedent]:
    """Each rule with its latest rewards. Comparing the names first spares most of the matching."""
    rewarded = [case for case, weight in evidence.items() if weight > 0][::-1]
    for verb in dict.fromkeys(case.signature for case in rewarded):
        cases = [(case, case.action.things) for case in rewarded if case.signature == verb]
        for rule in book.rules(topic=(ADVISED, verb)):
            names = {arg for arg in rule.head.args if isinstance(arg, str)} - {verb[0]}
            covered = (c for c, things in cases if names.issubset(things) and book.fires([rule], c))
            yield from (Precedent(rule, case) for case in islice(covered, RECORD))


def _fit_choices(cues: Matrix, chosen: NDArray[np.bool_], groups: Indices) -> Matrix:
    """Conditional logit, by Newton's method: the weights that pick each group's chosen rows."""
    weights, identity = np.ones(cues.shape[1]), np.eye(cues.shape[1])
    choices = np.bincount(groups, chosen)[groups]
    for _ in range(_NEWTON_STEPS):
        odds = np.exp(cues @ weights)
        shares = odds / np.bincount(groups, odds)[groups]
        means = np.column_stack([np.bincount(groups, shares * cue)[groups] for cue in cues.T])
        expected, spread = choices * shares, cues - means
        gradient = cues.T @ (chosen - expected) - (weights - 1) / VARIANCE
        step = np.linalg.solve(spread.T * expected @ spread + identity / VARIANCE, gradient)
        weights += step / max(1, abs(step).max() / _LONGEST_STEP)
    return weights


@lru_cache(maxsize=1 << 10)
def _conditions(rule: Rule) -> tuple[Literal, ...]:
    """What a rule asks of its first thing alone, with that argument left out."""
    first = tuple(variables(rule.head))[:1]
    others = {"thing", *(relation.value for relation in RELATIONS)}
    return tuple(
        Literal(Struct(atom.name, atom.args[1:]), negated)
        for atom, negated in rule.body
        if atom.args[:1] == first and atom.name not in others
    )


@lru_cache(maxsize=1 << 13)
def _ties(case: ActionCase, depth: int) -> tuple[float, ...]:
    """How the two names go together; that the thing was not found there; that it is a container."""
    names = case.action.things
    together = lexicon.association(*names) if depth and len(names) == 2 else 0
    is_container = any(Trait("kind", CONTAINER) in place.marks for place in case.things[1:])
    return together, not case.found_there, is_container


def _distinct(items: Iterable[T]) -> tuple[list[T], Indices]:
    """The distinct items, and where each item stands among them."""
    numbers: dict[T, int] = {}
    indices = [numbers.setdefault(item, len(numbers)) for item in items]
    return list(numbers), np.array(indices)


def _same(rows: list[str], columns: list[str]) -> NDArray[np.bool_]:
    _, numbers = _distinct([*rows, *columns])
    same: NDArray[np.bool_] = numbers[: len(rows), None] == numbers[len(rows) :]
    return same


def _likeness(rows: Sequence[Thing], columns: Sequence[Thing], levels: int) -> Matrix:
    return _cosines(*([_described(t.meaning, levels) for t in side] for side in (rows, columns)))


def _cosines(rows: list[_Vector], columns: list[_Vector]) -> Matrix:
    vectors = [*rows, *columns]
    keys, key_of = np.unique(np.concatenate([v.keys for v in vectors]), return_inverse=True)
    vector_of = np.repeat(np.arange(len(vectors)), [len(v.keys) for v in vectors])
    dense = np.zeros((len(vectors), len(keys)))
    dense[vector_of, key_of] = np.concatenate([v.values for v in vectors])
    return dense[: len(rows)] @ dense[len(rows) :].T


@lru_cache(maxsize=1 << 12)
def _described(meaning: Meaning, levels: int) -> _Vector:
    """The words of a name, but for colours, and those that define its classes."""
    weights = lexicon.vocabulary(meaning, levels)
    for word in (*meaning.modifiers, *meaning.head.split(" ")):
        if not is_colour(word):
            weights[lexicon.stem(word)] = max(1, weights.get(lexicon.stem(word), 0))
    return _unit(weights)


@lru_cache(maxsize=1 << 12)
def _kin(meaning: Meaning, levels: int) -> _Vector:
    """Things are alike, in equal parts, by their descriptions, their classes and their topics."""
    if not levels or not meaning.senses:
        return _described(meaning, levels)
    classes, topics = defaultdict[str, float](float), defaultdict[str, float](float)
    for sense, chance in meaning.senses:
        topics[f"topic:{sense.topic}"] += chance
        for path in lexicon.classes(sense):
            if len(path) <= levels:
                classes[f"class:{path[-1].id}"] += chance
    keys, values = zip(_described(meaning, levels), _unit(classes), _unit(topics), strict=True)
    return _Vector(np.concatenate(keys), np.concatenate(values) / np.sqrt(len(values)))


@lru_cache(maxsize=1 << 12)
def _words(thing: Thing) -> _Vector:
    """What is said of a thing besides its noun and its colour, such as `wet` or `told:slice`."""
    said = (t for t in traits(thing, 0) if t.family not in ("class", "kind"))
    return _unit({":".join(trait): 1 for trait in said if not is_colour(trait.value)})


def _unit(weights: Mapping[str, float]) -> _Vector:
    keys = np.array([zlib.crc32(ascii(word).encode()) for word in weights], np.int64)
    values = np.array([*weights.values()], np.float64)
    return _Vector(keys, values / (np.linalg.norm(values) or 1))
