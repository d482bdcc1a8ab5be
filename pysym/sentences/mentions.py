"""Read a text around the names that are known: its clauses, what each names, and the words between.

    Steps:
      Go north, then put the lamp in the old box.

has the clauses "go north" and "put the lamp in the old box", both under the heading "steps". In the
second, the words "in the" join the lamp to the old box.
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import pairwise, takewhile
from typing import NamedTuple

from pysym.sentences.patterns import MAX_PHRASE, Tokens, split, tokens

MAX_HEADING = 40
MAX_LINK = 6
"""The most words that can join two names."""

_PAUSE = re.compile(r"[,;:]")
_PLAIN_NAME = re.compile(r"\w[\w' -]*")


class TextClause(NamedTuple):
    words: Tokens
    sentence: int
    """The number of its sentence in the text."""
    heading: str = ""


class NameSpan(NamedTuple):
    name: str
    start: int
    end: int


class Wording(NamedTuple):
    """A sentence pattern with one slot. Unlike those of a phrasebook, it heeds punctuation."""

    before: str
    after: str

    @classmethod
    def shared_by(cls, one: str, other: str) -> "Wording":
        """The most specific pattern that both sentences have, cut between words."""
        before = re.sub(r"[\w'-]*\w[\w'-]*$", "", _shared_start(one, other))
        ends = [each[len(before) :][::-1] for each in (one, other)]
        return cls(before, re.sub(r"^[\w' -]*\w", "", _shared_start(*ends)[::-1]))

    def filler(self, sentence: str) -> str:
        """What stands in the slot, in lower case; nothing if the sentence has another pattern."""
        if not sentence.startswith(self.before) or not sentence.endswith(self.after):
            return ""
        inner = sentence[len(self.before) : len(sentence) - len(self.after)]
        is_marked = any(not mark.isalnum() for mark in self.before.replace(" ", ""))
        is_name = len(inner.split()) <= MAX_PHRASE and _PLAIN_NAME.fullmatch(inner)
        return inner.lower() if is_marked or is_name else ""

    def __str__(self) -> str:
        return f"{self.before}_{self.after}"


def _shared_start(one: str, other: str) -> str:
    pairs = zip(one, other, strict=False)
    return "".join(pair[0] for pair in takewhile(lambda pair: pair[0] == pair[1], pairs))


def is_heading(line: str) -> bool:
    """Whether a line heads those below it, as far as the next blank one."""
    return line.endswith(":") and len(line) <= MAX_HEADING and bool(tokens(line))


def clauses(lines: Iterable[str], joints: Container[str] = ()) -> list[TextClause]:
    """A clause ends at a comma, a colon or a semicolon, and at any of the words in `joints`."""
    found, heading, number = list[TextClause](), "", 0
    for line in map(str.strip, lines):
        if not line or is_heading(line):
            heading = " ".join(tokens(line))
            continue
        for sentence in split(line):
            number += 1
            for part in _PAUSE.split(sentence):
                found += [TextClause(run, number, heading) for run in _runs(tokens(part), joints)]
    return found


def _runs(words: Tokens, joints: Container[str]) -> Iterator[Tokens]:
    start = 0
    for end in [*(at for at, word in enumerate(words) if word in joints), len(words)]:
        if start < end:
            yield words[start:end]
        start = end + 1


class NameFinder:
    """Finds known names among words, the longest first."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._spelt: dict[Tokens, str] = {}
        self._longest: dict[str, int] = {}
        self.add(names)

    def add(self, names: Iterable[str]) -> None:
        """Know these too."""
        for name in names:
            if words := tokens(name):
                self._spelt[words] = name
                self._longest[words[0]] = max(self._longest.get(words[0], 0), len(words))

    def mentions(self, words: Tokens, familiar: Container[str] | None = None) -> list[NameSpan]:
        """The names in order. A run of words that are not `familiar` is taken for a new name."""
        found: list[NameSpan] = []
        start, is_new = 0, False
        while start < len(words):
            ends = range(min(start + self._longest.get(words[start], 0), len(words)), start, -1)
            if end := next((end for end in ends if words[start:end] in self._spelt), 0):
                found.append(NameSpan(self._spelt[words[start:end]], start, end))
                start, is_new = end, False
                continue
            if familiar is not None and words[start] not in familiar:
                first = found.pop().start if is_new else start
                found.append(NameSpan(" ".join(words[first : start + 1]), first, start + 1))
                is_new = True
            else:
                is_new = False
            start += 1
        return found


def unnamed(words: Tokens, mentions: Iterable[NameSpan]) -> Tokens:
    """The words that are in no name."""
    named = {at for each in mentions for at in range(each.start, each.end)}
    return tuple(word for at, word in enumerate(words) if at not in named)


def links(named: Mapping[TextClause, list[NameSpan]]) -> Iterator[tuple[str, str, str]]:
    """Each two neighbouring names, with the words between them.

    A clause that is only a name continues a list: in "A touches B, C", A also touches C.
    """
    last: tuple[int, str, str] | None = None
    for clause, mentions in named.items():
        is_item = len(mentions) == 1 and len(unnamed(clause.words, mentions)) <= 1
        if is_item and last and last[0] == clause.sentence:
            yield last[1], last[2], mentions[0].name
            continue
        last = None
        for one, other in pairwise(mentions):
            if 0 < other.start - one.end <= MAX_LINK:
                last = clause.sentence, one.name, " ".join(clause.words[one.end : other.start])
                yield one.name, last[2], other.name
