"""What a name means: its adjectives, its head noun, and the sense that fits the context."""

import math
import re
from collections.abc import Set
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from pysym import wordnet
from pysym.wordnet import ADJECTIVE, NOUN, Sense

NOUNS = 82_115
MAX_CLASS = 4_000
"""Classes with more members, such as `artifact`, say nothing useful about a thing."""
_MOST_INFORMATION = math.log2(2 * MAX_CLASS / 9)

# Things in a game can be handled, which makes some of WordNet's topics likelier than others.
_TANGIBLE = {"artifact": 0.0, "food": 0.0, "substance": -1.0, "plant": -1.5, "object": -2.0}
_INTANGIBLE = -4.0
_HANDLED = ("artifact", "food")
# What each cue adds to the log odds of a sense. Set by hand, and checked on the benchmark's games.
_FREQUENCY, _TOPIC, _KIN, _NEIGHBOURS, _MODIFIER = 0.4, 1.5, 0.3, 0.5, 1.5
_WORD = re.compile(r"[^\W_]+(?:[-'][^\W_]+)*")
_FILLERS = frozenset(
    re.findall(
        r"\w+",
        "the and for with that from which used usually especially into are something any various"
        " other such typically consisting having has made who its one can large small often",
    )
)


class Meaning(NamedTuple):
    head: str
    modifiers: tuple[str, ...]
    senses: tuple[tuple[Sense, float], ...]
    """The head's plausible senses with their probabilities, the chosen one first."""

    @property
    def paths(self) -> list[tuple[Sense, ...]]:
        """From the chosen sense up to each of its classes."""
        return classes(self.senses[0][0]) if self.senses else []

    @property
    def definition(self) -> frozenset[str]:
        return definition(self.senses[0][0]) if self.senses else frozenset()


def interpret(
    name: str, context: tuple[str, ...] = (), familiar: Set[Sense] = frozenset()
) -> Meaning:
    """Choose the sense by frequency, and by kinship with nearby names and familiar classes."""
    head, modifiers = split_name(name)
    priors = _priors(head)
    if len(priors) > 1:
        others = [_hints(other) for other in context if split_name(other)[0] != head]
        kin = frozenset(familiar).union(*(hints[0] for hints in others))
        around = frozenset[str]().union(*(hints[1] for hints in others))
        own = {stem(word) for word in modifiers}
        priors = {
            sense: prior
            + _KIN * max((information(c) for *_, c in classes(sense)[1:] if c in kin), default=0)
            + _NEIGHBOURS * min(len(definition(sense) & around), 3)
            + _MODIFIER * len(definition(sense) & own)
            for sense, prior in priors.items()
        }
    best = max(priors.values(), default=0)
    odds = {s: 2 ** (score - best) for s, score in priors.items() if score > best - 3}
    total = sum(odds.values())
    ranked = sorted(odds, key=lambda sense: -odds[sense])
    return Meaning(head, modifiers, tuple((sense, odds[sense] / total) for sense in ranked))


@lru_cache(maxsize=1 << 12)
def split_name(name: str) -> tuple[str, tuple[str, ...]]:
    """The longest ending that WordNet knows as a tangible thing, and the other words."""
    words = _WORD.findall(name.lower())[-8:] or [name]
    for start in range(len(words)):
        phrase = " ".join(words[start:])
        joints = (" ",) if is_colour(words[start]) else (" ", "", "-")  # a black cap is no berry
        for spelling in (phrase, *(re.sub("[- ]", joint, phrase) for joint in joints)):
            if any(sense.topic in _TANGIBLE for sense in wordnet.senses(spelling, NOUN)):
                return spelling, tuple(word for word in words[:-1] if word != "of")
    last = words[-1]
    if not wordnet.senses(last, NOUN) and (halves := _halves(last)):
        return halves[1], (*words[:-1], halves[0])
    return last, tuple(words[:-1])


@lru_cache(maxsize=1 << 12)
def purposes(name: str) -> frozenset[str]:
    """What a name says the thing is for: `hat` in `hat rack`, and `book` in `bookcase`."""
    words = _WORD.findall(name.lower())[-8:]
    halves = [half for word in words[-1:] for half in _halves(word)[:1]]
    return frozenset(map(stem, [*words[:-1], *halves]))


def _halves(word: str) -> tuple[str, ...]:
    """The two nouns of a compound that is written as one word, if it is one."""
    for cut in range(min(len(word) - 3, 12), 2, -1):
        if wordnet.senses(word[:cut], NOUN) and wordnet.senses(word[cut:], NOUN):
            return word[:cut], word[cut:]
    return ()


@lru_cache(maxsize=1 << 12)
def classes(sense: Sense) -> list[tuple[Sense, ...]]:
    """The path from a sense to itself, and to each hypernym that is narrow enough to be of use."""
    return [p for p in wordnet.hypernym_paths(sense) if p[-1].size <= MAX_CLASS or len(p) == 1]


@lru_cache(maxsize=1 << 12)
def information(sense: Sense) -> float:
    """How much it says of a thing that it is in this class, in bits above the vaguest class."""
    return math.log2(2 * MAX_CLASS / min(sense.size + 8, MAX_CLASS))


@lru_cache(maxsize=1 << 12)
def definition(sense: Sense) -> frozenset[str]:
    """The stems of the telling words in a sense's gloss."""
    words = _WORD.findall(sense.gloss.lower())
    return frozenset(stem(word) for word in words if len(word) > 2 and word not in _FILLERS)


@lru_cache(maxsize=1 << 12)
def mentions(name: str, meaning: Meaning, levels: int) -> tuple[Meaning, ...]:
    """What a name says its thing is for, and the other things in its nearest definitions."""
    defining = (word for path in meaning.paths[:levels] for word in definition(path[-1]))
    own = {stem(path[-1].words[0].split()[-1]) for path in meaning.paths}
    return tuple(map(interpret, sorted(purposes(name).union(filter(_is_thing, defining)) - own)))


def vocabulary(meaning: Meaning, levels: int) -> dict[str, float]:
    """The words that name and define a thing's classes: the nearer and narrower, the weightier."""
    weights: dict[str, float] = {}
    for sense, chance in meaning.senses:
        for path in (path for path in classes(sense) if len(path) <= levels):
            weight = chance * information(path[-1]) / _MOST_INFORMATION / len(path)
            names = {stem(word) for name in path[-1].words for word in name.split()}
            for word in sorted(definition(path[-1]) | names):
                weights[word] = weights.get(word, 0) + weight
    return weights


@lru_cache(maxsize=1 << 14)
def association(name: str, other: str) -> float:
    """How often WordNet speaks of a noun of each name in one entry, from 0 to 1."""
    pairs = product(_entries_of(name), _entries_of(other))
    cosines = (len(one & two) / math.sqrt(len(one) * len(two)) for one, two in pairs)
    return math.sqrt(max(cosines, default=0))


@lru_cache(maxsize=1 << 12)
def _entries_of(name: str) -> list[frozenset[Sense]]:
    """For each noun of a name, the artifacts and foods whose names or definitions use it."""
    words = (
        w for w in _WORD.findall(name.lower())[-8:] if not is_adjective(w) and not is_colour(w)
    )
    forms = ({word, *(stem(word) + end for end in ("", "s", "es"))} for word in words)
    found = (frozenset(s for form in each for s in _concordance().get(form, ())) for each in forms)
    return [senses for senses in found if senses]


@cache
def _concordance() -> dict[str, list[Sense]]:
    users: dict[str, list[Sense]] = {}
    for sense in (sense for topic in _HANDLED for sense in wordnet.of_topic(topic)):
        for word in _WORD.findall(" ".join([*sense.words, sense.gloss]).lower()):
            users.setdefault(word, []).append(sense)
    return {
        word: senses for word, senses in users.items() if word not in _FILLERS and len(word) > 2
    }


@lru_cache(maxsize=1 << 12)
def is_adjective(word: str) -> bool:
    """Whether the word cannot be mistaken for the name of a thing, as `orange` can."""
    describes = word.endswith("ed") or bool(wordnet.senses(word, ADJECTIVE))
    return describes and not _is_thing(word)


@lru_cache(maxsize=1 << 12)
def is_colour(word: str) -> bool:
    """Whether the word's commonest sense as an adjective is a colour."""
    heads = (s.words[0] for sense in wordnet.senses(word, "a")[:1] for s in sense.similar)
    return any(head.endswith("chromatic") for head in heads) or word in ("black", "white")


def _is_thing(word: str) -> bool:
    return any(sense.topic in _HANDLED for sense in wordnet.senses(word, NOUN)[:1])


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    """The shortest base form of a noun."""
    return min(wordnet.base_forms(word, NOUN), key=len, default=word)


@lru_cache(maxsize=1 << 12)
def _hints(name: str) -> tuple[frozenset[Sense], frozenset[str]]:
    """The classes and the words that a neighbour's likeliest sense brings to mind."""
    head = split_name(name)[0]
    likeliest = list(_priors(head))[:1]
    kin = frozenset(path[-1] for sense in likeliest for path in classes(sense))
    return kin, frozenset(map(stem, head.split())).union(*map(definition, likeliest))


@lru_cache(maxsize=1 << 12)
def _priors(head: str) -> dict[Sense, float]:
    """Log odds before any context, the likeliest sense first."""
    scores = {
        sense: _FREQUENCY * math.log2((count + 1) / rank)
        + _TOPIC * _TANGIBLE.get(sense.topic, _INTANGIBLE)
        for rank, (sense, count) in enumerate(wordnet.counts(head, NOUN).items(), 1)
    }
    return dict(sorted(scores.items(), key=lambda item: -item[1]))
