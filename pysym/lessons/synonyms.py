"""Words never seen in training, where training always had one of a few known words."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from pysym.core.abduce import abduce
from pysym.lessons.facts import Episode, Row, Value
from pysym.lessons.notation import Word
from pysym.logic.terms import atom

if TYPE_CHECKING:
    from pysym.wordnet import Sense

MAX_VOCABULARY = 40
MAX_READINGS = 64
MAX_STEPS = 3
PARTS: tuple[Literal["n", "a"], ...] = ("n", "a")
FADE = 0.5
"""How much of a likeness is left after each link of WordNet."""
CLOSE = 0.02
"""The least likeness that counts as evidence."""

Reading = dict[str, str]


def closed_slots(episodes: Sequence[Episode]) -> dict[str, list[str]]:
    """The words of each place whose vocabulary training seems to have exhausted."""
    seen: dict[str, Counter[Word]] = defaultdict(Counter)
    for episode in episodes:
        for slot, word in _slots(episode):
            seen[slot][word] += 1
    return {
        slot: sorted(map(str, counts))
        for slot, counts in seen.items()
        if 1 < len(counts) <= MAX_VOCABULARY
        and all(isinstance(word, str) and len(word) > 1 and word.isalpha() for word in counts)
        and list(counts.values()).count(1) <= counts.total() / 20
    }


def readings(
    episode: Episode, slots: Mapping[str, Sequence[str]], choices: Collection[Value]
) -> list[tuple[float, Reading]]:
    """The ways to read each unknown word as a different known one, the likeliest first."""
    places: dict[Word, set[str]] = defaultdict(set)
    for slot, word in _slots(episode):
        places[word].add(slot)
    options = {}
    for word, found in places.items():
        # A word in two places needs no translation to be matched up: it is new, not a synonym.
        known = slots.get(min(found), ()) if len(found) == 1 else ()
        if known and isinstance(word, str) and word not in known and word not in choices:
            options[word] = {other: likeness(word, other) + CLOSE / 10 for other in known}
    if not options:
        return [(1.0, {})]
    # Keep the enumeration small by dropping the least likely meanings first.
    width = max(round(2000 ** (1 / len(options))), 1)
    facts = []
    for word, scores in options.items():
        best = sorted(scores, key=lambda other: -scores[other])[:width]
        facts += [atom("said", word, 0, word), *(atom("meant", word, 0, other) for other in best)]
    ranked = []
    for lexicon in abduce([*facts, atom("whole")], "lesson_lexicon"):
        reading, weight = {str(w): str(m) for _, (w, m) in lexicon}, 1.0
        for word, meaning in reading.items():
            weight *= options[word][meaning]
        ranked.append((weight, reading))
    return sorted(ranked, key=lambda each: -each[0])[:MAX_READINGS] or [(1.0, {})]


def reworded(episode: Episode, reading: Mapping[str, str]) -> Episode:
    def read(word: Word) -> Word:
        return reading.get(word, word) if isinstance(word, str) else word

    return Episode(
        [Row(field, tuple(map(read, words)), listed) for field, words, listed in episode.rows],
        {name: list(map(read, words)) for name, words in episode.sequences.items()},
        [(*node[:3], read(node[3])) for node in episode.nodes],
    )


@lru_cache(maxsize=4096)
def likeness(word: str, other: str) -> float:
    """From 0 to 1: how near in WordNet the two words come, by links or by their definitions."""
    if word.lower() == other.lower():
        return 1.0
    near, far = _neighbours(word.lower()), _neighbours(other.lower())
    linked = max((weight * far[sense] for sense, weight in near.items() if sense in far), default=0)
    return max(
        linked, _defines(word.lower(), other.lower()), _defines(other.lower(), word.lower()) / 2
    )


def _slots(episode: Episode) -> Iterator[tuple[str, Word]]:
    for field, words, listed in episode.rows:
        for at, word in enumerate(words):
            if at or len(words) == 1:
                yield f"{field}/{len(words)} {words[0] if listed else ''} {at}", word


@lru_cache(maxsize=1024)
def _neighbours(word: str) -> dict["Sense", float]:
    """The word's senses and those a few links above or beside them, with fading weights."""
    from pysym import wordnet

    frontier = {
        sense: 0.95**rank for part in PARTS for rank, sense in enumerate(wordnet.senses(word, part))
    }
    found = dict(frontier)
    for _ in range(MAX_STEPS):
        step: dict[Sense, float] = {}
        for sense, weight in frontier.items():
            # An adjective leads to its head, and a head not back to all its satellites.
            heads = sense.similar if len(sense.similar) == 1 else ()
            for other in (*sense.hypernyms, *heads):
                if weight * FADE > max(found.get(other, 0), step.get(other, 0)):
                    step[other] = weight * FADE
        found |= step
        frontier = step
    return found


def _defines(word: str, other: str) -> float:
    """How far the other word's use in a definition of this one suggests that they are alike."""
    from pysym import wordnet

    for rank, sense in enumerate(wordnet.senses(word)):
        definition = sense.gloss.partition('"')[0].lower()
        if any(
            other == token
            for token in "".join(c if c.isalpha() else " " for c in definition).split()
        ):
            return float(FADE * 0.8 * 0.95**rank)
    return 0.0
