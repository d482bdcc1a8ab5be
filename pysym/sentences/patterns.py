"""Read a sentence as a pattern and the phrases in its slots.

    Ann walked to the living room.    _ _ to the _    (ann, walked, living room)

A *kind* is a set of phrases that can stand in one another's place, and each slot has a kind.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

Tokens: TypeAlias = tuple[str, ...]
Parts: TypeAlias = tuple[str | int, ...]
"""A pattern: its fixed words, and for each slot the number of its kind."""

QUESTION_MARK = "?"
MAX_PHRASE = 4
"""The most words in one slot."""
MAX_REMEMBERED = 100_000

_LETTER = r"[\w\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0eff]"
"""With the accents and vowel signs that are characters of their own, as in Hindi."""
_TOKEN = re.compile(rf"(?:(?<!\w)-(?=\d))?{_LETTER}+(?:['\u2019.:-]{_LETTER}+)*|\?")
_BREAK = re.compile(r"(?<=[.?!\u0964])\s+|\n")


def split(text: str) -> list[str]:
    """The sentences of a text. One ends at a line break, or at `.`, `?` or `!` before a space."""
    return [each.strip() for each in _BREAK.split(text) if re.search(r"\w", each)]


def words(sentence: str) -> list[str]:
    """Its words as they are spelt. Of its punctuation only a question mark is kept."""
    return _TOKEN.findall(sentence)


def tokens(sentence: str) -> Tokens:
    """Its words in lower case."""
    return tuple(words(sentence.lower()))


def wording(parts: Parts) -> str:
    """A pattern as text, with `_` for a slot."""
    return " ".join(part if isinstance(part, str) else "_" for part in parts).replace(" ?", "?")


class Match(NamedTuple):
    pattern: int
    """Its place in the phrasebook."""
    fillers: tuple[str, ...]
    unknown: int = 0
    """How many of their words are not known to be of their slot's kind."""


@dataclass(frozen=True)
class Phrasebook:
    """Patterns, commonest first, and the kinds of their slots. `induction.induce` learns one."""

    patterns: tuple[Parts, ...]
    kinds: tuple[tuple[str, ...], ...]

    def read(self, sentence: str) -> Match | None:
        """The match that leaves the fewest words unknown; None if no pattern fits.

        A slot takes a phrase of its kind, one word of another kind, or a few that are all new.
        """
        if sentence not in self._remembered:
            if len(self._remembered) > MAX_REMEMBERED:
                self._remembered.clear()
            self._remembered[sentence] = self._best(tokens(sentence))
        return self._remembered[sentence]

    def slots(self, pattern: int) -> tuple[int, ...]:
        """The kind of each slot of a pattern."""
        return tuple(part for part in self.patterns[pattern] if isinstance(part, int))

    def _best(self, said: Tokens) -> Match | None:
        present, best = set(said), None
        for number, parts in enumerate(self.patterns):
            if self._frames[number] <= present and len(parts) <= len(said):
                found = min(self._fill(parts, said), default=None)
                if found and (best is None or found[0] < best.unknown):
                    best = Match(number, found[1], found[0])
                    if not best.unknown:
                        break
        return best

    def _fill(self, parts: Parts, said: Tokens) -> Iterator[tuple[int, tuple[str, ...]]]:
        """The best way to share the words among the parts, by dynamic programming."""
        reached: dict[int, tuple[int, tuple[str, ...]]] = {0: (0, ())}
        for part in parts:
            before, reached = reached, {}
            for start, (unknown, fillers) in before.items():
                for end, strange, filler in self._steps(part, said, start):
                    way = (unknown + strange, (*fillers, *filler))
                    reached[end] = min(reached.get(end, way), way)
        if len(said) in reached:
            yield reached[len(said)]

    def _steps(
        self, part: str | int, said: Tokens, start: int
    ) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        if isinstance(part, str):
            if said[start : start + 1] == (part,):
                yield start + 1, 0, ()
            return
        for end in range(start + 1, min(start + MAX_PHRASE, len(said)) + 1):
            span = said[start:end]
            kind = self._kind_of.get(phrase := " ".join(span))
            if kind == part:
                yield end, 0, (phrase,)
            elif kind is not None or self._known.isdisjoint(span):
                yield end, len(span), (phrase,)

    @cached_property
    def _remembered(self) -> dict[str, Match | None]:
        return {}

    @cached_property
    def _frames(self) -> list[set[str]]:
        return [{part for part in parts if isinstance(part, str)} for parts in self.patterns]

    @cached_property
    def _kind_of(self) -> dict[str, int]:
        return {phrase: kind for kind, phrases in enumerate(self.kinds) for phrase in phrases}

    @cached_property
    def _known(self) -> set[str]:
        filling = (word for phrase in self._kind_of for word in phrase.split())
        return {QUESTION_MARK, *filling}.union(*self._frames)
