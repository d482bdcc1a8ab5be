"""What training teaches about how a lesson's episodes are written: from text to facts."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError, LimitError
from pysym.lessons import hypotheses, notation
from pysym.lessons.english import Grammar
from pysym.lessons.facts import Episode, Value, flatten, places_to_spell, to_facts, to_value
from pysym.lessons.hypotheses import Source
from pysym.lessons.synonyms import Vocabulary
from pysym.logic.terms import Struct

MAX_CHARACTERS = 100_000
COUNTS = range(21)
"""The numbers on offer, beside an episode's own words, when it comes without choices."""

Choices = Sequence[Any]


class Example(NamedTuple):
    episode: Episode
    choices: list[Value]
    answer: Value


@dataclass(frozen=True)
class Reader:
    grammar: Grammar | None = None
    """None for a lesson in symbols."""
    spelt: Sequence[str] = ()
    sources: Sequence[Source] = ()
    vocabulary: Vocabulary = field(default_factory=lambda: Vocabulary({}, {}))
    answers: Sequence[Any] = ()
    """What is on offer in every episode that comes without choices."""

    def read(self, text: str, where: str) -> Episode:
        _check(text, where)
        return flatten((self.grammar.parse if self.grammar else notation.parse)(text, where))

    def offer(self, episode: Episode, choices: Choices | None) -> dict[Value, Any]:
        """Each choice as the user gave it, by its value in a program."""
        if isinstance(choices, str):
            raise InputError(f"choices must be a list, not the text {choices[:40]!r}")
        if choices is None:
            whole = bool(self.answers) and isinstance(self.answers[0], int)
            words = (w if whole and isinstance(w, int) else str(w) for w in episode.words())
            choices = [*self.answers, *words]
        offered: dict[Value, Any] = {}
        for choice in choices:
            offered.setdefault(value_of(choice), choice)
        return offered

    def facts(self, episode: Episode, choices: Sequence[Value]) -> list[Struct]:
        facts = to_facts(episode, choices, self.spelt)
        for source in self.sources:
            facts += hypotheses.conclusions(source, episode, choices)
        return facts

    def to_data(self) -> dict[str, Any]:
        data = vars(self) | {"grammar": self.grammar and self.grammar.forms}
        return dict(json.loads(json.dumps(data)))


def value_of(choice: Any) -> Value:
    return to_value(notation.to_word(str(choice)))


def learn_to_read(
    texts: Sequence[str],
    answers: Sequence[Any],
    choices: Sequence[Choices | None],
    names: Sequence[str],
    deadline: Deadline = NEVER,
) -> tuple[Reader, list[Example]]:
    for text, name in zip(texts, names, strict=True):
        _check(text, name)
    reader = Reader(answers=_standing_offer(answers))
    if sum(map(notation.is_symbolic, texts)) < len(texts) / 2:
        content = {str(word) for each in (answers, *choices) for word in each or ()}
        reader = replace(reader, grammar=Grammar.induce(texts, content, deadline))
    examples = []
    for text, answer, given, name in zip(texts, answers, choices, names, strict=True):
        deadline.check()
        episode, truth = reader.read(text, name), value_of(answer)
        offered = list(reader.offer(episode, given))
        if truth not in offered and given is not None:
            raise InputError(f"{name}: the answer {answer!r} is not among its choices")
        examples.append(Example(episode, offered + [truth] * (truth not in offered), truth))
    episodes = [example.episode for example in examples]
    return replace(
        reader,
        spelt=places_to_spell(episodes, deadline),
        sources=hypotheses.sources(episodes, [example.choices for example in examples], deadline),
        vocabulary=Vocabulary.learn(episodes, deadline),
    ), examples


def _check(text: object, where: str) -> None:
    if not isinstance(text, str):
        raise InputError(f"{where}: an episode must be text, not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"{where}: longer than the limit of {MAX_CHARACTERS:,} characters")


def _standing_offer(answers: Sequence[Any]) -> list[Any]:
    plain = [answer if isinstance(answer, int) else str(answer) for answer in answers]
    recurring = [answer for answer, count in Counter(plain).most_common(100) if count > 1]
    if any(isinstance(notation.to_word(str(answer)), int) for answer in plain):
        recurring += [n if isinstance(plain[0], int) else str(n) for n in COUNTS]
    return recurring
