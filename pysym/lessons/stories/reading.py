"""A story's text as facts, through the sentence patterns of the training stories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from pysym.deadline import Deadline
from pysym.errors import InputError, LimitError
from pysym.lessons.episode_facts import Value
from pysym.lessons.episode_reader import check_text, value_of
from pysym.lessons.symbolic import is_symbolic
from pysym.logic.program import Signature
from pysym.logic.terms import Struct, atom
from pysym.sentences import patterns
from pysym.sentences.induction import induce
from pysym.sentences.patterns import QUESTION_MARK, Match, Phrasebook

MAX_SENTENCES = 2000
MAX_SPELLINGS = 1000
GLANCE, REPEATING = 200, 0.1
"""The episodes by which stories are told from lessons, and the share that must repeat a pattern."""
_LISTING = re.compile(r";|\n[ \t]*[-*•][ \t]")
ANSWER, WORD, FIXED = ("answer", 2), ("word", 4), "fixed"


class Story(NamedTuple):
    """What is read of an episode. A sentence that fits no pattern is None."""

    told: tuple[Match | None, ...]
    asked: Match | None


@dataclass(frozen=True)
class StoryReader:
    phrasebook: Phrasebook
    spellings: Mapping[str, Any]
    """Each word of the training answers as it was given, by the word in lower case."""
    separator: str | None = ","
    """What stands between the words of an answer; None if answers are Python lists."""

    @classmethod
    def learn(
        cls,
        texts: Sequence[str],
        answers: Sequence[Any],
        earlier: "StoryReader | None",
        deadline: Deadline,
    ) -> Self:
        """Adopted rules name the patterns of an `earlier` reader, so those stay if they suffice."""
        given = Counter(word for answer in answers for word in _answer_words(answer))
        sentences = [each for text in deadline.watch(texts) for each in _sentences(text)]
        spellings = {_folded(w): w for w, _ in reversed(given.most_common(MAX_SPELLINGS))}
        separator: str | None = ", " if any(", " in str(each) for each in answers) else ","
        if any(isinstance(answer, list | tuple) for answer in answers):
            separator = None
        if earlier and all(
            (m := earlier.phrasebook.read(s)) and not m.unknown for s in set(sentences)
        ):
            return cls(earlier.phrasebook, {**earlier.spellings, **spellings}, separator)
        return cls(induce(sentences, map(str, given), deadline), spellings, separator)

    def read(self, text: str, where: str) -> Story:
        """The last sentence is the question."""
        check_text(text, where)
        if not (sentences := _sentences(text)):
            raise InputError(f"{where}: a story needs a question, and this has no words")
        if len(sentences) > MAX_SENTENCES:
            raise LimitError(f"{where}: longer than the limit of {MAX_SENTENCES:,} sentences")
        *told, asked = map(self.phrasebook.read, sentences)
        return Story(tuple(told), asked)

    def facts(self, story: Story, wanted: Collection[Signature] | None = None) -> list[Struct]:
        """What `asp/story.lp` and the rules read; given `wanted`, perhaps only that."""
        facts = [Struct("sentence", (time,)) for time in range(1, len(story.told) + 1)]
        for time, match in enumerate(story.told, 1):
            if match:
                said, words = self._said(match)
                facts.append(Struct("says", (*said, time)))
                if wanted is None or WORD in wanted:
                    facts += [Struct("word", (*word, time)) for word in words]
        if story.asked:
            facts.append(Struct("asks", self._said(story.asked)[0]))
        return facts

    def spell(self, words: Sequence[Value], text: str) -> Any:
        """An answer in the form that training gave, or else with the story's own spelling."""
        spelt = []
        for word in map(str, words):
            if word in self.spellings:
                spelt.append(self.spellings[word])
            elif word.isdecimal() and any(type(w) is int for w in self.spellings.values()):
                spelt.append(int(word))
            else:
                own = {_folded(each): each for each in patterns.words(text)}
                is_lower = all(str(each).islower() for each in self.spellings.values())
                spelt.append(word if is_lower else " ".join(own.get(w, w) for w in word.split()))
        if self.separator is None:
            return spelt
        return spelt[0] if len(spelt) == 1 else self.separator.join(map(str, spelt))

    @cached_property
    def names(self) -> list[str]:
        """What rules call each pattern: its wording, numbered if that is not its own."""
        names, seen = [], Counter[str]()
        for wording in map(patterns.wording, self.phrasebook.patterns):
            seen[wording] += 1
            names.append(wording if seen[wording] == 1 else f"{wording} ({seen[wording]})")
        return names

    def _said(self, match: Match) -> tuple[tuple[Value, ...], list[tuple[Value, ...]]]:
        if match not in self._known:
            if len(self._known) > patterns.MAX_REMEMBERED:
                self._known.clear()
            said = (self.names[match.pattern], *map(value_of, match.fillers))
            self._known[match] = said, list(self._words(match))
        return self._known[match]

    def _words(self, match: Match) -> Iterator[tuple[Value, ...]]:
        fillers, seen = iter(match.fillers), Counter[Value]()
        for part in self.phrasebook.patterns[match.pattern]:
            word, kind = (
                (part, FIXED)
                if isinstance(part, str)
                else (next(fillers), kind_name(self.phrasebook, part))
            )
            seen[kind] += 1
            yield value_of(word), kind, seen[kind]

    @cached_property
    def _known(self) -> dict[Match, tuple[tuple[Value, ...], list[tuple[Value, ...]]]]:
        return {}


def is_prose(texts: Sequence[str]) -> bool:
    """Whether most episodes are several sentences, with no lists of clauses and no symbols."""
    some = texts[:GLANCE]
    plain = (t for t in some if not is_symbolic(t) and not _LISTING.search(t))
    return sum(len(patterns.split(text)) > 1 for text in plain) > len(some) / 2


def looks_like_stories(texts: Sequence[str], deadline: Deadline) -> bool:
    """Whether a pattern is often said twice in an episode, as a lesson's fields are not."""
    told = [_sentences(text)[:-1] for text in texts[:GLANCE]]
    book = induce((each for sentences in told for each in sentences), (), deadline)
    shapes = ([match.pattern for match in map(book.read, each) if match] for each in told)
    return sum(len(set(each)) < len(each) for each in shapes) > REPEATING * len(told)


def kind_name(phrasebook: Phrasebook, kind: int) -> str:
    """What facts and rules call a kind of word."""
    return f"like {phrasebook.kinds[kind][0]}"


def answer_values(answer: Any) -> tuple[Value, ...]:
    """The words of an answer as a program has them. Commas part those of a list or a path."""
    return tuple(value_of(_folded(word)) for word in _answer_words(answer))


def answer_atoms(answer: Any) -> frozenset[Struct]:
    """What a program must derive to give this answer."""
    return frozenset(atom(ANSWER[0], *each) for each in enumerate(answer_values(answer), 1))


def _answer_words(answer: Any) -> list[Any]:
    if isinstance(answer, list | tuple):
        return [each if isinstance(each, int) else str(each) for each in answer]
    return [answer] if isinstance(answer, int) else [w.strip() for w in str(answer).split(",")]


def _folded(text: object) -> str:
    """In the one form that words have in a program, however their letters were typed."""
    return unicodedata.normalize("NFC", str(text)).lower().replace("\u2019", "'")


def _sentences(text: str) -> list[str]:
    sentences = patterns.split(_folded(text))
    if sentences and not sentences[-1].endswith(QUESTION_MARK):
        sentences[-1] += QUESTION_MARK
    return sentences
