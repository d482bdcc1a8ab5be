"""Lessons: episodes that state a small world and ask one question, in symbols and in English."""

import random
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from pysym.errors import InputError, did_you_mean

COLOURS = {"red": "scarlet", "blue": "navy", "green": "jade", "brown": "chestnut", "grey": "ash"}
THINGS = {"car": "automobile", "sofa": "couch", "boat": "ferry", "hat": "bonnet", "cup": "teacup"}
"""Each word of the lessons, with the real synonym that `english_synonym` has in its place."""


class Episode(NamedTuple):
    symbols: str
    english: str
    english_synonym: str
    """The English, with synonyms in the question that the other two forms never use."""
    choices: list[str]
    answer: str


class _Part(NamedTuple):
    """One field of an episode in symbols, and the sentence that says the same."""

    symbols: str
    english: str


def generate(lesson: str, count: int, seed: int = 0, hard: bool = False) -> list[Episode]:
    """So many episodes of one of `LESSONS`. Hard episodes are about twice the size."""
    if lesson not in LESSONS:
        raise InputError(f"no lesson called {lesson!r}{did_you_mean(lesson, LESSONS)}")
    rng = random.Random(f"{lesson} {seed} {hard}")
    return [LESSONS[lesson](rng, rng.randint(3, 4) + 4 * hard) for _ in range(count)]


def reference(rng: random.Random, size: int) -> Episode:
    """Find the object of a given colour and kind."""
    objects = rng.sample([(colour, thing) for colour in COLOURS for thing in THINGS], size + 2)
    target = rng.randrange(len(objects))
    colour, thing = objects[target]
    question = _Part(f"query: (find {colour} {thing})", f"Where is the {colour} {thing}?")
    return _episode([_room(objects)], question, _names(objects), f"x{target}")


def lexicon(rng: random.Random, size: int) -> Episode:
    """Find the object whose colour a new word names. The glossary and the room use real words."""
    colours = rng.sample(list(COLOURS), min(size, len(COLOURS)))
    objects = [(colour, rng.choice(list(THINGS))) for colour in colours]
    words = _words(rng, len(colours))
    target = rng.randrange(len(colours))
    entries = rng.sample(list(zip(words, colours, strict=True)), len(words))
    glossary = _list("glossary", "The glossary says", "entry", "{} stands for {}", entries)
    question = _Part(f"query: (find {words[target]})", f"Which one is {words[target]}?")
    episode = _episode([glossary, _room(objects)], question, _names(objects), f"x{target}")
    reworded = episode.english.replace(glossary.english, _reworded(glossary.english))
    return episode._replace(english_synonym=reworded)


def naming(rng: random.Random, size: int) -> Episode:
    """Infer what a new word means from scenes, each of which has two words and two things."""
    things = rng.sample(list(THINGS), min(size, len(THINGS)))
    words = _words(rng, len(things))
    rows = [
        (*rng.sample(words[i : i + 2], 2), *rng.sample(things[i : i + 2], 2))
        for i in rng.sample(range(len(things) - 1), len(things) - 1)
    ]
    scenes = _Part(
        "scenes: [" + " ".join(f'(scene "{a} {b}" "{c} {d}")' for a, b, c, d in rows) + "]",
        "You overhear: " + "; ".join(f'"{a} {b}" near "{c} {d}"' for a, b, c, d in rows) + ".",
    )
    target = rng.randrange(len(things))
    question = _Part(f"query: (meaning {words[target]})", f"What does {words[target]} mean?")
    return _episode([scenes], question, sorted(things), things[target])


def quantifiers(rng: random.Random, size: int) -> Episode:
    """Say whether all, some or none of the objects have a colour."""
    colour, other = rng.sample(list(COLOURS), 2)
    matching = rng.choice([0, size, rng.randint(1, size - 1)])
    colours = rng.sample([colour] * matching + [other] * (size - matching), size)
    truths = {"all": matching == size, "some": matching > 0, "none": matching == 0}
    word = rng.choice(list(truths))
    question = _Part(f"query: (are {word} {colour})", f"Are {word} of them {colour}?")
    room = _room([(each, rng.choice(list(THINGS))) for each in colours])
    return _episode([room], question, ["yes", "no"], "yes" if truths[word] else "no")


def threshold(rng: random.Random, size: int) -> Episode:
    """Label a number, by a threshold that differs in every episode."""
    cut = rng.randint(20, 80)
    asked, *others = rng.sample([n for n in range(100) if abs(n - cut) > 1], size + 1)
    numbers = rng.sample([cut - 1, cut, *others], size + 2)
    rows = [(number, "heavy" if number >= cut else "light") for number in numbers]
    known = _list("known", "The scales say", "weighs", "{} counts as {}", rows)
    question = _Part(f"query: (label {asked})", f"How does {asked} count?")
    return _episode([known], question, ["light", "heavy"], "heavy" if asked >= cut else "light")


def nesting(rng: random.Random, size: int) -> Episode:
    """Say how deeply some brackets nest."""
    text = ""
    for _ in range(rng.randint(1, 2 * size)):
        at = rng.randint(0, len(text))
        text = f"{text[:at]}<>{text[at:]}"
    depth = max(accumulate(1 if mark == "<" else -1 for mark in text))
    brackets = _Part(f'brackets: "{text}"', f"The brackets are {text}.")
    question = _Part("query: depth", "How deep do they go?")
    return _episode([brackets], question, [str(n) for n in range(1, 2 * size + 1)], str(depth))


def bargain(rng: random.Random, size: int) -> Episode:
    """Choose the cheapest shop among those that stock everything wanted."""
    wanted = rng.sample(list(THINGS), 2)
    shops = [f"shop{i}" for i in range(size + 1)]
    stock = {shop: set(rng.sample(list(THINGS), 3)) for shop in shops}
    stock[rng.choice(shops)] |= set(wanted)
    fees = dict(zip(shops, rng.sample(range(1, 40), len(shops)), strict=True))
    rows = [(shop, thing) for shop in shops for thing in sorted(stock[shop])]
    parts = [
        _list("stock", "In stock", "sells", "{} sells a {}", rows),
        _list("fees", "For delivery", "charges", "{} charges {}", list(fees.items())),
        _list("wanted", "You want", "want", "one {}", [(thing,) for thing in wanted]),
    ]
    best = min((shop for shop in shops if stock[shop] >= set(wanted)), key=fees.__getitem__)
    return _episode(parts, _Part("query: best", "Where should you order?"), shops, best)


def coin(rng: random.Random, size: int) -> Episode:
    """A control: the answer has nothing to do with the episode, so a learner should abstain."""
    episode = reference(rng, size)
    return episode._replace(answer=rng.choice(episode.choices))


LESSONS: dict[str, Callable[[random.Random, int], Episode]] = {
    lesson.__name__: lesson
    for lesson in (reference, lexicon, naming, quantifiers, threshold, nesting, bargain, coin)
}


def _episode(parts: list[_Part], question: _Part, choices: list[str], answer: str) -> Episode:
    symbols = ", ".join(part.symbols for part in (*parts, question))
    told = "".join(part.english + "\n" for part in parts)
    asked = question.english
    return Episode(f"{{{symbols}}}", told + asked, told + _reworded(asked), choices, answer)


def _list(
    field: str, opening: str, head: str, clause: str, rows: Sequence[tuple[object, ...]]
) -> _Part:
    terms = " ".join(f"({head} {' '.join(map(str, row))})" for row in rows)
    clauses = "; ".join(clause.format(*row) for row in rows)
    return _Part(f"{field}: [{terms}]", f"{opening}: {clauses}.")


def _room(objects: Sequence[tuple[str, str]]) -> _Part:
    rows = [(name, *kind) for name, kind in zip(_names(objects), objects, strict=True)]
    return _list("room", "The room holds", "object", "{} is a {} {}", rows)


def _names(objects: Sequence[object]) -> list[str]:
    return [f"x{index}" for index in range(len(objects))]


def _words(rng: random.Random, count: int) -> list[str]:
    syllables = [consonant + vowel for consonant in "bdfgkptvz" for vowel in "aeiou"]
    return [first + rng.choice(syllables) + "x" for first in rng.sample(syllables, count)]


def _reworded(text: str) -> str:
    for word, synonym in (COLOURS | THINGS).items():
        text = text.replace(f" {word}", f" {synonym}")
    return text
