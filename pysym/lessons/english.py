"""English episodes as trees, through sentence patterns induced from the training text.

A sentence is an opening ("In the scene"), which names a field, and then one clause or a list of
them. The clauses under an opening are anti-unified into patterns ("_ is a _ _"), as many as save
bits, and the words in a pattern's slots are what a clause says.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, cast

from pysym.core import bits
from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError
from pysym.lessons.symbolic import Fields, Tree, to_word
from pysym.logic.terms import Struct, anti_unify

Words = tuple[str, ...]
Wording = tuple[str | None, ...]
"""A clause with None in each slot."""

MIN_SUPPORT = 3
"""Fewer clauses than this do not show which of their words can vary."""
USUAL = 0.95
"""An opening with no colon after it must begin a sentence in this share of the episodes."""

_BULLET = re.compile(r"\n[ \t]*[-*•][ \t]+")
_SENTENCE_END = re.compile(r"[.?!]+(?:\s+|$)|\n")
_TOKEN = re.compile(r'"[^"]*"|;|[^\s;]+')


class Sentence(NamedTuple):
    clauses: list[Words]
    """The first still has the opening."""
    marked: int | None
    """The length of the opening, where a colon or the parallel of two clauses shows it."""


class Form(NamedTuple):
    """The sentences that share an opening."""

    opening: Words
    patterns: tuple[Wording, ...]
    plural: bool
    """Whether an episode can have several such clauses."""


@dataclass(frozen=True)
class Grammar:
    forms: tuple[Form, ...]
    """Longest opening first."""

    @classmethod
    def induce(
        cls, texts: Sequence[str], content: Collection[str], deadline: Deadline = NEVER
    ) -> Self:
        """`content` holds words, such as the answers, that are known to carry meaning."""
        episodes = [list(_sentences(text)) for text in deadline.watch(texts)]
        openings = sorted(
            _openings(episodes, content, deadline), key=lambda words: (-len(words), words)
        )
        clauses: dict[Words, list[Words]] = defaultdict(list)
        plural = set()
        for sentences in deadline.watch(episodes):
            for opening, found in _by_opening(sentences, openings).items():
                clauses[opening] += found
                if len(found) > 1:
                    plural.add(opening)
        return cls(
            tuple(
                Form(
                    opening,
                    tuple(_patterns(clauses[opening], content, deadline)),
                    opening in plural,
                )
                for opening in openings
                if clauses[opening]
            )
        )

    def parse(self, text: str, where: str) -> Fields:
        """The fields of an episode. `where` names it in errors."""
        said = _by_opening(_sentences(text), [form.opening for form in self.forms])
        record: Fields = {}
        for form in self.forms:
            terms = [_read(clause, form) for clause in said.get(form.opening, ())]
            name = "_".join(form.opening).lower() or "says"
            if form.plural:
                bare = form.patterns == ((None,),)
                rows: list[Tree] = [term[-1] if bare else term for term in terms]
                record |= {name: rows} if rows else {}
            elif len(meant := {t for t in terms if t[0] != "other"} or {*terms}) == 1:
                record[name] = meant.pop()
            elif meant:
                like = " ".join((*form.opening, *said[form.opening][-1]))
                raise InputError(
                    f"{where}: {len(meant)} different clauses like {like!r}, where no training"
                    " episode has more than one"
                )
        if not record:
            raise InputError(
                f"{where}: from character 1 on, no sentence is like those of the training text"
            )
        return record

    def describe(self) -> list[str]:
        """Each pattern as text, with `_` for a slot."""
        return [
            " ".join(word or "_" for word in (*form.opening, *pattern))
            + ("; ..." if form.plural else "")
            for form in self.forms
            for pattern in form.patterns or [("...",)]
        ]


def _sentences(text: str) -> Iterator[Sentence]:
    inline = _BULLET.sub(" ; ", re.sub(r"[.;]?[ \t\r]*(?=\n[ \t]*[-*•][ \t])", "", text))
    for sentence in _SENTENCE_END.split(inline):
        clauses: list[list[str]] = [[]]
        marked = None
        for token in _TOKEN.findall(sentence):
            if token != ";":
                clauses[-1].append(_bare(token))
                if token.endswith(":") and marked is None and len(clauses) == 1:
                    marked = len(clauses[0])
            elif len(clauses[-1]) > (marked or 0) or len(clauses) > 1:
                clauses.append([])
        if marked is None and len(clauses) > 1:
            marked = max(len(clauses[0]) - len(clauses[1]), 0)
        if clauses[0]:
            yield Sentence([tuple(clause) for clause in clauses if clause], marked)


def _bare(token: str) -> str:
    """A word without the punctuation around it. A run of signs is kept whole: it may be data."""
    word = token.strip('"(),:') if re.search(r"\w", token) else token.strip('"')
    return "a" if word == "an" else word


def _folded(words: Words) -> Words:
    return tuple(word.lower() for word in words)


def _openings(
    episodes: Sequence[Sequence[Sentence]], content: Collection[str], deadline: Deadline
) -> set[Words]:
    """The marked openings, and the longest that begin one sentence of nearly every episode."""
    marks = Counter(
        s.clauses[0][: s.marked] for sentences in episodes for s in sentences if s.marked
    )
    marked = {words for words, count in marks.items() if count >= MIN_SUPPORT}
    openings = marked | {()}
    once: Counter[Words] = Counter()
    for sentences in deadline.watch(episodes):
        starts = Counter(
            s.clauses[0][:length]
            for s in sentences
            if not any(s.clauses[0][: len(words)] == words for words in marked)
            for length in range(1, min(len(s.clauses[0]), 12) + 1)
        )
        once.update(words for words, count in starts.items() if count == 1)
    usual = {
        words
        for words, count in once.items()
        if count >= USUAL * len(episodes) and all(_can_frame(word, content) for word in words)
    }
    return openings | usual - {words[:-1] for words in usual}


def _by_opening(
    sentences: Iterable[Sentence], openings: Sequence[Words]
) -> dict[Words, list[Words]]:
    found: dict[Words, list[Words]] = defaultdict(list)
    for (first, *others), _ in sentences:
        for opening in openings:
            if _folded(first[: len(opening)]) == _folded(opening):
                found[opening] += [first[len(opening) :], *others]
                break
    return found


def _can_frame(word: str, content: Collection[str]) -> bool:
    return word not in content and isinstance(to_word(word), str)


def _patterns(
    clauses: Sequence[Words], content: Collection[str], deadline: Deadline
) -> list[Wording]:
    word_bits = bits.choice(len({word for clause in clauses for word in clause})) + bits.END

    def cost(group: Sequence[Words]) -> float:
        """Write each position's words once, then which of them every clause has."""
        total = len(group) * bits.choice(len(clauses) / len(group))
        for column in zip(*group, strict=True):
            counts = Counter(column).values()
            total += len(counts) * word_bits + sum(n * math.log2(len(group) / n) for n in counts)
        return total

    def divide(group: Sequence[Words]) -> list[Wording]:
        whole = _generalise(group, content)
        best, parts = cost(group), []
        for at in (at for at, word in enumerate(whole) if word is None):
            for word, count in deadline.watch(Counter(c[at] for c in group).most_common(12)):
                if count < MIN_SUPPORT or not _can_frame(word, content):
                    continue
                inside = [clause for clause in group if clause[at] == word]
                outside = [clause for clause in group if clause[at] != word]
                # One fixed word is only a slot's value; a new wording fixes two or more.
                fixed = whole.count(None) - _generalise(inside, content).count(None)
                if fixed > 1 and (split := cost(inside) + cost(outside)) < best:
                    best, parts = split, [inside, outside]
        if parts:
            return [pattern for part in parts for pattern in divide(part)]
        return [whole] if len(group) >= MIN_SUPPORT else []

    by_length = defaultdict(list)
    for clause in clauses:
        by_length[len(clause)].append(clause)
    found = [pattern for length in sorted(by_length) for pattern in divide(by_length[length])]
    return sorted(found, key=lambda pattern: pattern.count(None))


def _generalise(group: Sequence[Words], content: Collection[str]) -> Wording:
    general = Struct("clause", group[0])
    for clause in dict.fromkeys(group):
        general = cast(Struct, anti_unify(general, Struct("clause", clause), {}))
    return tuple(w if isinstance(w, str) and _can_frame(w, content) else None for w in general.args)


def _read(clause: Words, form: Form) -> tuple[Tree, ...]:
    """A clause as a term, headed by its pattern's fixed words."""
    for pattern in form.patterns:
        pairs = list(zip(pattern, clause, strict=False))
        if len(pattern) == len(clause) and all(
            p is None or p.lower() == w.lower() for p, w in pairs
        ):
            head = "_".join(word.lower() for word in pattern if word) or "is"
            return (head, *(to_word(word) for fixed, word in pairs if fixed is None))
    # A wording never seen, often a longer one: keep, in order, what is not known to be a frame.
    frame = {word for pattern in form.patterns for word in pattern}
    return ("other", *(to_word(word) for word in clause if word not in frame))
