"""Words never seen in training, in places where training always had one of a few known words.

Each unknown word is read as a different known one. WordNet says which readings are likely, and
the rest of the episode rules readings out: if the thing asked for was always in the scene, it is.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple, Self

from pysym.core import bits
from pysym.core.abduce import abduce
from pysym.deadline import NEVER, Deadline
from pysym.lessons.episode_facts import FlatEpisode, FlatTerm, Value
from pysym.lessons.hypotheses import meanings
from pysym.lessons.symbolic import Word
from pysym.logic.terms import atom

if TYPE_CHECKING:
    from pysym.wordnet import Sense

MAX_VOCABULARY = 40
"""A place with more words than this is open: a new word there is no synonym."""
MAX_LEXICONS = 1000
MAX_READINGS = 64
MAX_STEPS = 3
"""Lexicons ranked, readings run and links of WordNet followed: each trades time for recall."""
MAX_ECHO = 3
FADE = 0.5
"""How much of a likeness is left after each link of WordNet."""
UNRELATED = 0.02
"""The likeness of any two words."""
RULED_OUT = 1e-4
PAIRING_BITS = 20
"""How unlikely it must be that two words share their episodes by chance. Less pairs rarer words."""

Reading = dict[str, str]


class KnownWords(NamedTuple):
    slots: dict[str, list[str]]
    """The words of each place whose vocabulary training seems to have exhausted."""
    echoes: dict[str, list[float]]
    """For a place in a question, or two: the odds on a word, by how many listed rows repeat it."""

    @classmethod
    def learn(cls, episodes: Sequence[FlatEpisode], deadline: Deadline = NEVER) -> Self:
        """Find the closed places, and how often a word asked about recurs in the scene."""
        seen: dict[str, Counter[Word]] = defaultdict(Counter)
        for row in (row for episode in deadline.watch(episodes) for row in episode.rows):
            for slot, word in _slots(row):
                seen[slot][word] += 1
        slots = {
            slot: sorted(map(str, counts))
            for slot, counts in seen.items()
            if 1 < len(counts) <= MAX_VOCABULARY
            and all(isinstance(word, str) and len(word) > 1 and word.isalpha() for word in counts)
            and list(counts.values()).count(1) <= counts.total() / 20
        }
        actual: dict[str, Counter[int]] = defaultdict(Counter)
        chance: dict[str, Counter[int]] = defaultdict(Counter)
        for episode in deadline.watch(episodes):
            for key, places, words in _groups(episode, slots):
                actual[key][_echo(episode, words)] += 1
                chance[key].update(_echo(episode, (*words[:-1], w)) for w in slots[places[-1]])
        echoes = {key: _odds(actual[key], chance[key], "+" in key) for key in actual}
        return cls(slots, echoes)

    def readings(
        self, episode: FlatEpisode, choices: Collection[Value]
    ) -> list[tuple[float, Reading]]:
        """The ways to read the unknown words, each with its weight, the likeliest first."""
        places: dict[Word, set[str]] = defaultdict(set)
        for slot, word in (pair for row in episode.rows for pair in _slots(row)):
            places[word].add(slot)
        options = {}
        for word, found in places.items():
            # A word in two places needs no translation to be matched up: it is simply new.
            known = self.slots.get(min(found), ()) if len(found) == 1 else ()
            if known and isinstance(word, str) and word not in known and word not in choices:
                options[word] = {other: (likeness(word, other) + UNRELATED) ** 2 for other in known}
        if not options:
            return [(1.0, {})]
        # Where the lexicons would be too many, the least likely meanings go first.
        width, facts = max(int(MAX_LEXICONS ** (1 / len(options))), 1), [atom("whole")]
        for word, scores in options.items():
            best = sorted(scores, key=scores.__getitem__, reverse=True)[:width]
            facts += [atom("said", word, 0, word), *(atom("meant", word, 0, m) for m in best)]
        ranked: list[tuple[float, Reading]] = []
        for lexicon in abduce(facts, "lesson_lexicon"):
            reading = {str(word): str(meaning) for word, meaning in meanings(lexicon).items()}
            weight = math.prod(options[word][meaning] for word, meaning in reading.items())
            read = reworded(episode._replace(sequences={}, nodes=[]), reading)
            for key, _, words in _groups(read, self.slots):
                weight *= self.echoes[key][_echo(read, words)] if key in self.echoes else 1
            ranked.append((weight, reading))
        return sorted(ranked, key=lambda each: -each[0])[:MAX_READINGS] or [(1.0, {})]


def paired_words(episodes: Sequence[FlatEpisode], answers: Sequence[Value]) -> Reading:
    """The choices may be described in words of their own. One that describes the right choice in
    just those episodes that have some word elsewhere is read as that word."""
    describing, stating = (defaultdict[Word, set[int]](set) for _ in range(2))
    for number, (episode, answer) in enumerate(zip(episodes, answers, strict=True)):
        fields = {row.field for row in episode.rows if row.listed and answer in row.words}
        for field, words, _ in episode.rows:
            if field not in fields or answer in words:
                seen, said = (describing, words[1:]) if field in fields else (stating, words)
                for word in (x for x in said if isinstance(x, str) and x != answer):
                    seen[word].add(number)
    partners = {frozenset(where): str(word) for word, where in reversed(stating.items())}
    return {
        str(word): partners.pop(frozenset(where))
        for word, where in describing.items()
        if frozenset(where) in partners
        and word not in stating
        and word not in answers
        and bits.subset(len(episodes), len(where)) > PAIRING_BITS
    }


def reworded(episode: FlatEpisode, reading: Mapping[str, str]) -> FlatEpisode:
    """The episode with known words in place of the unknown."""

    def read(word: Word) -> Word:
        return reading.get(word, word) if isinstance(word, str) else word

    if not reading:
        return episode
    return FlatEpisode(
        [FlatTerm(field, tuple(map(read, words)), listed) for field, words, listed in episode.rows],
        {name: list(map(read, words)) for name, words in episode.sequences.items()},
        [(*node[:3], read(node[3])) for node in episode.nodes],
    )


@lru_cache(maxsize=4096)
def likeness(word: str, other: str) -> float:
    """From 0 to 1: how near the two words come in WordNet, by its links and its definitions."""
    word, other = word.lower(), other.lower()
    if word == other:
        return 1.0
    near, far = _neighbours(word, True), _neighbours(other, False)
    shared = sorted((weight * far[s] for s, weight in near.items() if s in far), reverse=True)
    # The nearest meeting point counts most; further ones break ties.
    return min(sum(weight * 0.2**rank for rank, weight in enumerate(shared)), 1.0)


@lru_cache(maxsize=1024)
def _neighbours(word: str, defining: bool) -> dict["Sense", float]:
    """The word's senses and those a few links above them, with fading weights.

    With `defining`, the words that a sense's definition uses count as links too.
    """
    from pysym import wordnet

    nouns, adjectives = wordnet.senses(word, "n"), wordnet.senses(word, "a")
    frontier = {s: 0.95**rank for senses in (nouns, adjectives) for rank, s in enumerate(senses)}
    found = dict(frontier)
    for step in range(MAX_STEPS):
        reached: dict[Sense, float] = {}
        for sense, weight in frontier.items():
            # An adjective leads to the head of its cluster, but a head not to all the others.
            heads = sense.similar if len(sense.similar) == 1 else ()
            links = [(other, FADE) for other in (*sense.hypernyms, *heads)]
            if defining and not step:
                used = re.findall(r"[a-z]{3,}", sense.gloss.partition('"')[0])
                links += [(other, 0.8 * FADE) for w in used for other in wordnet.senses(w, "n")[:3]]
            for other, fade in links:
                if weight * fade > max(found.get(other, 0), reached.get(other, 0)):
                    reached[other] = weight * fade
        found |= reached
        frontier = reached
    return found


def _slots(row: FlatTerm) -> Iterator[tuple[str, Word]]:
    field, words, listed = row
    for at, word in enumerate(words):
        if at or len(words) == 1:
            yield f"{field}/{len(words)} {words[0] if listed else ''} {at}", word


def _groups(
    episode: FlatEpisode, slots: Collection[str]
) -> Iterator[tuple[str, tuple[str, ...], tuple[Word, ...]]]:
    """The known places outside lists, singly and in pairs: a key, the places and their words."""
    for row in (row for row in episode.rows if not row.listed):
        known = [pair for pair in _slots(row) if pair[0] in slots]
        for group in (*combinations(known, 1), *combinations(known, 2)):
            places, words = zip(*group, strict=True)
            yield "+".join(places), places, words


def _echo(episode: FlatEpisode, words: Sequence[Word]) -> int:
    rows = sum(row.listed and all(word in row.words for word in words) for row in episode.rows)
    return min(rows, MAX_ECHO)


def _odds(actual: Counter[int], chance: Counter[int], pair: bool) -> list[float]:
    if not actual[0] and chance[0] > 10:
        return [RULED_OUT] + [1.0] * MAX_ECHO
    # Short of a certainty, a pair says little that its two places have not said.
    return [
        1.0 if pair else (actual[n] + 2) / (chance[n] * actual.total() / chance.total() + 2)
        for n in range(MAX_ECHO + 1)
    ]
