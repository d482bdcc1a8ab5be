"""What training teaches about how a lesson's episodes are written: from text to facts."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, NamedTuple, Self

from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError, LimitError
from pysym.lessons import hypotheses, symbolic
from pysym.lessons.english import Grammar
from pysym.lessons.episode_facts import (
    FlatEpisode,
    Value,
    flatten,
    numeric_places,
    places_to_spell,
    to_facts,
    to_value,
)
from pysym.lessons.hypotheses import Site
from pysym.lessons.synonyms import KnownWords, paired_words, reworded
from pysym.logic.terms import Struct
from pysym.solvers import encodings
from pysym.solvers.asp_source import Source

MAX_CHARACTERS = 100_000
COUNTS = range(21)
"""The numbers on offer, beside an episode's own words, when it comes without choices."""

_SURROGATE = re.compile("[\ud800-\udfff]")

Choices = Sequence[Any]


class Graded(NamedTuple):
    episode: FlatEpisode
    choices: list[Value]
    answer: Value


@dataclass(frozen=True)
class EpisodeReader:
    grammar: Grammar | None = None
    """None for a lesson in symbols."""
    spelt: Sequence[str] = ()
    sources: Sequence[Site] = ()
    vocabulary: KnownWords = field(default_factory=lambda: KnownWords({}, {}))
    answers: Sequence[Any] = ()
    """What is on offer in every episode that comes without choices."""
    fields: Sequence[tuple[str, int]] | None = None
    """The predicates of the training episodes, if they are known."""
    abductions: Mapping[str, str] = field(default_factory=dict)
    """The user's versions of abduction files, on which the meaning of the rules depends."""
    pairs: Mapping[str, str] = field(default_factory=dict)
    """Words that describe choices, each with the word that it stands for."""
    decimals: Sequence[str] | None = None
    """The places that held decimals in training, if they are known."""

    def read(self, text: str, where: str) -> FlatEpisode:
        """Parse an episode. `where` names it in errors."""
        check_text(text, where)
        parse = self.grammar.parse if self.grammar else symbolic.parse
        episode = reworded(flatten(parse(text, where)), self.pairs)
        if self.decimals is not None:
            own = numeric_places(episode, Decimal)
            known = {name for name, _ in self.fields or ()} | episode.sequences.keys()
            new = known.intersection(each.split()[0] for each in own.difference(self.decimals))
            if new and numeric_places(episode, int).difference(own, self.decimals):
                raise InputError(
                    f"{where}: {min(new)} has a decimal where training had none, so the rules"
                    " would compare it on another scale: train on decimals too"
                )
        return episode

    def offer(self, episode: FlatEpisode, choices: Choices | None) -> dict[Value, Any]:
        """Each choice as the user gave it, by its value in a program."""
        check_choices(choices)
        if choices is None:
            whole = bool(self.answers) and isinstance(self.answers[0], int)
            words = (w if whole and isinstance(w, int) else str(w) for w in episode.words())
            choices = [*self.answers, *words]
        offered: dict[Value, Any] = {}
        for choice in choices:
            offered.setdefault(value_of(choice), choice)
        return offered

    def facts(
        self, episode: FlatEpisode, choices: Sequence[Value], dissent: bool = False
    ) -> list[Struct]:
        """What the episode states, and what its hypotheses conclude."""
        facts = to_facts(episode, choices, self.spelt, self.decimals or ())
        with self.abducing():
            for source in self.sources:
                facts += hypotheses.conclusions(source, episode, choices, dissent)
        return facts

    def abducing(self) -> AbstractContextManager[None]:
        """Put the abduction files of training in force, unless others are."""
        stored = {name: Source(f"{name}.lp", text) for name, text in self.abductions.items()}
        return encodings.replacing((*stored.items(), *encodings.replacements()))

    def beside(self, earlier: Self) -> Self:
        """This reader, giving also the facts on which rules written for an earlier one rely."""
        sites = {(site.kind, site.label): site for site in (*earlier.sources, *self.sources)}
        return replace(
            self,
            spelt=sorted({*earlier.spelt, *self.spelt}),
            sources=list(sites.values()),
            decimals=sorted({*(earlier.decimals or ()), *(self.decimals or ())}),
            fields=sorted({*(earlier.fields or ()), *(self.fields or ())}),
            abductions={**earlier.abductions, **self.abductions},
        )

    def to_data(self) -> dict[str, Any]:
        """The reader as JSON data."""
        data = vars(self) | {"grammar": self.grammar.forms if self.grammar else None}
        return dict(json.loads(json.dumps(data)))


def value_of(choice: Any) -> Value:
    """A choice or an answer as a program has it."""
    return to_value(symbolic.to_word(str(choice)))


def learn_to_read(
    texts: Sequence[str],
    answers: Sequence[Any],
    choices: Sequence[Choices | None],
    names: Sequence[str],
    deadline: Deadline = NEVER,
    pairs: Mapping[str, str] | None = None,
) -> tuple[EpisodeReader, list[Graded]]:
    """The reader that suits these episodes, and the episodes as it reads them. Adopted rules rely
    on the `pairs` of an earlier reader."""
    reader = EpisodeReader(answers=_standing_offer(answers))
    if sum(map(symbolic.is_symbolic, texts)) < len(texts) / 2:
        content = {str(word) for each in (answers, *choices) for word in each or ()}
        reader = replace(reader, grammar=Grammar.induce(texts, content, deadline))
    examples = []
    for text, answer, given, name in zip(texts, answers, choices, names, strict=True):
        deadline.check()
        episode, truth = reader.read(text, name), value_of(answer)
        offered = list(reader.offer(episode, given))
        if truth not in offered and given is not None:
            raise InputError(f"{name}: the answer {answer!r} is not among its choices")
        examples.append(Graded(episode, list(dict.fromkeys([*offered, truth])), truth))
    if pairs is None:
        pairs = paired_words([x.episode for x in examples], [x.answer for x in examples])
    examples = [each._replace(episode=reworded(each.episode, pairs)) for each in examples]
    episodes = [example.episode for example in examples]
    return replace(
        reader,
        pairs=pairs,
        decimals=sorted({at for each in episodes for at in numeric_places(each, Decimal)}),
        spelt=places_to_spell(episodes, deadline),
        sources=hypotheses.sources(episodes, [example.choices for example in examples], deadline),
        vocabulary=KnownWords.learn(episodes, deadline),
        fields=sorted({(row.field, len(row.words)) for each in episodes for row in each.rows}),
        abductions={n: text for n, (_, text) in encodings.replacements() if n in hypotheses.FILES},
    ), examples


def check_choices(choices: Choices | None) -> None:
    """Refuse a text in place of a list."""
    if isinstance(choices, str):
        raise InputError(f"choices must be a list, not the text {choices[:40]!r}")


def check_text(text: object, where: str) -> None:
    """Refuse what cannot be an episode."""
    if not isinstance(text, str):
        raise InputError(f"{where}: an episode must be text, not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"{where}: longer than the limit of {MAX_CHARACTERS:,} characters")
    if not text.isascii() and (half := _SURROGATE.search(text)):
        raise InputError(f"{where}: {half[0]!a} is half of a character: the text is damaged")


def _standing_offer(answers: Sequence[Any]) -> list[Any]:
    plain = [answer if isinstance(answer, int) else str(answer) for answer in answers]
    recurring = [answer for answer, count in Counter(plain).most_common(100) if count > 1]
    if any(isinstance(symbolic.to_word(str(answer)), int) for answer in plain):
        recurring += [n if isinstance(plain[0], int) else str(n) for n in COUNTS]
    return recurring
