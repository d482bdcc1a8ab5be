"""Small inductions inside one episode: thresholds, parities, successor tables and lexicons.

Each kind is an encoding in `asp/` whose answer sets are the hypotheses that the episode allows.
What they predict becomes facts for rules to use. Only the odds on each threshold and parity come
from training; a lexicon owes nothing to any other episode.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

from pysym.core.abduce import abduce
from pysym.deadline import NEVER, Deadline
from pysym.lessons.facts import Episode, Value, pieces, to_value
from pysym.lessons.notation import Word
from pysym.logic.terms import Struct, Term, atom

KINDS = frozenset({"threshold", "parity", "successor", "lexicon"})
MAX_SOURCES = 8
MAX_HYPOTHESES = 2000
PRIOR_EPISODES = 120
MAX_WORDS = 40
"""The most words, or meanings, in the lexicon of one episode."""


class Column(NamedTuple):
    """One argument of the listed terms that have a given head."""

    field: str
    head: str
    at: int

    def cells(self, episode: Episode) -> Iterator[tuple[tuple[Word, ...], Value]]:
        for field, words, listed in episode.rows:
            if listed and (field, words[0]) == self[:2] and self.at < len(words) - 1:
                yield words, to_value(words[self.at])


class Source(NamedTuple):
    """Where in an episode to look for one kind of hypothesis."""

    kind: str
    inputs: Column
    outputs: Column
    variant: Value | None = None
    """For a parity, what is counted. For a lexicon, the word that marks a successful use."""
    prior: Mapping[str, float] = {}
    """How often each threshold or parity was the one at work in training."""

    @property
    def label(self) -> Term:
        """The first argument of the facts that come of it."""
        if self.kind == "successor":
            return self.inputs.field
        parts: list[Term] = [self.inputs.head, self.inputs.at]
        parts += [] if self.outputs[:2] == self.inputs[:2] else [self.outputs.head]
        parts += [self.outputs.at] + ([] if self.variant is None else [self.variant])
        return Struct(self.inputs.field, tuple(parts))


def sources(
    episodes: Sequence[Episode], choices: Sequence[Sequence[Value]], deadline: Deadline = NEVER
) -> list[Source]:
    """The places whose shape suits some kind of hypothesis. The search decides which are of use."""
    values: dict[Column, list[Value]] = defaultdict(list)
    for episode in deadline.watch(episodes):
        for field, words, listed in episode.rows:
            for at in range(1, len(words) - 1) if listed else ():
                values[Column(field, str(words[0]), at)].append(to_value(words[at]))
    values = {column: seen for column, seen in values.items() if len(seen) > len(episodes)}
    vocabulary = {
        c: {w for value in set(seen) for w in _words(value)} for c, seen in values.items()
    }
    answers = {choice for each in choices for choice in each}
    found = []
    for given, result in deadline.watch(permutations(values, 2)):
        together = given[:2] == result[:2]
        if together and vocabulary[result] <= answers and len(vocabulary[result]) <= 8:
            numeric = all(isinstance(value, int) for value in values[given])
            found += [Source("threshold", given, result)] * numeric
            counted = ["value"] if numeric else ["symbol", "length"] * (len(vocabulary[given]) > 8)
            found += [Source("parity", given, result, what) for what in counted]
        # New words are those that change from one episode to the next.
        new = len(vocabulary[given]) > len(episodes) / 2
        keyed = min(given.at, result.at) > 1 and any(
            set(values.get(given._replace(at=1), ())) & set(values.get(result._replace(at=1), ()))
        )
        symbolic = all(isinstance(w, str) for w in vocabulary[given] | vocabulary[result])
        if new and symbolic and (together or keyed) and not vocabulary[given] <= vocabulary[result]:
            marks: list[Value | None] = [
                mark
                for column, words in vocabulary.items()
                if together and column[:2] == given[:2] and column != result and len(words) == 2
                for mark in sorted(words, key=str)
            ]
            if len(vocabulary[result]) > 2:
                found += [Source("lexicon", given, result, mark) for mark in marks or [None]]
    for field in dict.fromkeys(field for episode in episodes for field in episode.sequences):
        members = [episode.sequences.get(field, []) for episode in episodes]
        repeats = sum(len(words) - len(set(words)) for words in members)
        if repeats > 2 * len(episodes) and answers & {w for words in members for w in words}:
            found.append(Source("successor", Column(field, "", 0), Column(field, "", 0)))
    found.sort(key=lambda source: not answers & vocabulary.get(source.outputs, answers))
    return [_with_prior(source, episodes, choices, deadline) for source in found[:MAX_SOURCES]]


def _with_prior(
    source: Source,
    episodes: Sequence[Episode],
    choices: Sequence[Sequence[Value]],
    deadline: Deadline,
) -> Source:
    """Share each episode among the hypotheses that it allows."""
    if source.kind not in ("threshold", "parity"):
        return source
    prior: dict[str, float] = defaultdict(float)
    for episode, offered in deadline.watch(zip(episodes[:PRIOR_EPISODES], choices, strict=False)):
        found = hypotheses(source, episode, offered)
        for hypothesis in found:
            prior[_name(hypothesis)] += 1 / len(found)
    return source._replace(prior={name: round(n, 1) for name, n in prior.items() if n >= 1})


def _name(hypothesis: Sequence[Struct]) -> str:
    return " ".join(str(each) for each in hypothesis if each.name != "predicts")


def conclusions(source: Source, episode: Episode, choices: Sequence[Value]) -> list[Struct]:
    """Every meaning that some lexicon allows, or the weighted vote of other hypotheses."""
    found = hypotheses(source, episode, choices, whole=False)
    if source.kind == "lexicon":
        return [atom(name, source.label, *args) for each in found for name, args in each]
    votes: dict[tuple[Term, ...], float] = defaultdict(float)
    most: dict[Term, float] = defaultdict(float)
    for hypothesis in found:
        for pair in (args for name, args in hypothesis if name == "predicts"):
            votes[pair] += 1 + source.prior.get(_name(hypothesis), 0)
            most[pair[0]] = max(most[pair[0]], votes[pair])
    name = f"by_{source.kind}"
    return [atom(name, source.label, *pair) for pair, n in votes.items() if n == most[pair[0]]]


def hypotheses(
    source: Source, episode: Episode, choices: Sequence[Value], whole: bool = True
) -> list[tuple[Struct, ...]]:
    """The hypotheses that agree with the episode, each as the atoms of an answer set."""
    if source.kind == "lexicon":
        facts = _scenes(source, episode, choices)
        facts += [atom("whole")] * (whole and bool(facts))
    elif source.kind == "successor":
        members = episode.sequences.get(source.inputs.field, ())
        facts = [atom("piece", at, to_value(word)) for at, word in enumerate(members)]
    else:
        facts = _examples(source, episode, choices)
        facts += [atom("counting", source.variant)] if facts and source.variant else []
    return abduce(facts, f"lesson_{source.kind}", limit=MAX_HYPOTHESES) if facts else []


def _words(value: Value) -> list[Value]:
    phrase = isinstance(value, str) and " " in value
    return [to_value(word) for word in pieces(str(value))] if phrase else [value]


def _examples(source: Source, episode: Episode, choices: Sequence[Value]) -> list[Struct]:
    pairs = [
        (value, to_value(words[source.outputs.at]))
        for words, value in source.inputs.cells(episode)
        if source.outputs.at < len(words)
    ]
    kinds = {type(value) for value, _ in pairs}
    loose = [to_value(w) for _, words, listed in episode.rows if not listed for w in words]
    alphabet = {letter for value, _ in pairs for letter in str(value)}
    asked = [
        value
        for value in loose
        if type(value) in kinds and (isinstance(value, int) or set(value) <= alphabet)
    ]
    facts = [atom("example", *pair) for pair in pairs] + [atom("asked", x) for x in asked]
    labels = {label: None for _, label in pairs}
    facts += [atom("label", label) for label in (labels if len(labels) > 1 else choices)]
    for text in (*asked, *(value for value, _ in pairs)):
        if isinstance(text, str):
            facts += [atom("piece", text, i, to_value(p)) for i, p in enumerate(pieces(text))]
    return facts if asked else []


def _scenes(source: Source, episode: Episode, choices: Sequence[Value]) -> list[Struct]:
    """A scene is one row, or the rows of two tables that share their first argument."""
    together = source.inputs[:2] == source.outputs[:2]
    facts, distinct = [], {"said": set[Value](), "meant": set[Value]()}
    for name, column in (("said", source.inputs), ("meant", source.outputs)):
        scenes: dict[Value, list[Value]] = defaultdict(list)
        for number, (words, value) in enumerate(column.cells(episode)):
            scenes[number if together else to_value(words[1])] += _words(value)
            if source.variant is not None and source.variant not in words[1:-1]:
                facts.append(atom("wrong", number))
        for scene, members in scenes.items():
            facts += [atom(name, scene, at, member) for at, member in enumerate(members)]
            distinct[name].update(members)
    if distinct["meant"] & set(choices):
        facts += [atom("spare", choice) for choice in choices]
    return facts if max(map(len, distinct.values())) <= MAX_WORDS else []
