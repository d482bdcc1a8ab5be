"""An action described by the traits of the things that it names: what rules are about."""

from functools import lru_cache
from itertools import compress
from typing import NamedTuple

from pysym.textgames import lexicon
from pysym.textgames.lexicon import Meaning
from pysym.textgames.turns import Action, Verb
from pysym.wordnet import Sense

PAIR = -1
"""The slot of a condition that relates an action's two things."""

REWARDED, UNREWARDED, PASSED_OVER = 4, -4, -1
"""The weight of a case as evidence. One that was passed over was never tried."""

LIFTS = {"none": 0, "exhaustive": 20, "gain2": 2, "gain3": 3, "mdl": 20}
"""Each way to generalise, with how many hypernyms up it may climb."""


class Trait(NamedTuple):
    family: str
    """One of name, class, adjective, word, kind, state, listed, told and relation."""
    value: str


RELATIONS = tuple(
    Trait("relation", n) for n in ("found_at", "in_name_of", "in_gloss_of", "used_with")
)
"""The first thing lay on the second at the start; a word for it is in the second's name (a cap
and a `hat rack`), or in the second's definition; or its own definition mentions the second."""


class TraitTest(NamedTuple):
    """A condition on an action: the thing in this slot has, or lacks, the trait."""

    slot: int
    trait: Trait
    negated: bool = False


class Thing(NamedTuple):
    name: str
    meaning: Meaning
    marks: tuple[Trait, ...] = ()
    """The traits that come from the game in hand rather than from the name."""

    @property
    def notes(self) -> list[Trait]:
        """What the game's lists and instructions say of it."""
        return [mark for mark in self.marks if mark.family in ("listed", "told")]


class ActionCase(NamedTuple):
    verb: str
    things: tuple[Thing, ...]
    found_there: bool = False

    @property
    def signature(self) -> Verb:
        return self.verb, len(self.things)

    @property
    def action(self) -> Action:
        return Action(self.verb, tuple(thing.name for thing in self.things))


@lru_cache(maxsize=1 << 12)
def ladder(thing: Thing, depth: int) -> dict[Trait, tuple[Sense, ...]]:
    """The thing's own noun and its classes, each with the hypernym path that leads to it."""
    head, paths = thing.meaning.head, thing.meaning.paths
    rungs = {Trait("class", lexicon.stem(head)): paths[0] if paths else ()} if head else {}
    for path in paths:
        if depth and len(path) <= depth + 1:
            rungs.setdefault(Trait("class", path[-1].words[0]), path)
    return rungs


@lru_cache(maxsize=1 << 12)
def traits(thing: Thing, depth: int) -> tuple[Trait, ...]:
    """The thing's classes, the other words of its name, and its marks."""
    words = [word_trait(word) for word in thing.meaning.modifiers]
    return tuple(dict.fromkeys([*ladder(thing, depth), *words, *thing.marks]))


def word_trait(word: str) -> Trait:
    """The trait of a word that stands before a noun."""
    return Trait("adjective" if lexicon.is_adjective(word) else "word", word)


@lru_cache(maxsize=1 << 12)
def relations(case: ActionCase, depth: int) -> tuple[Trait, ...]:
    """Those of `RELATIONS` that hold between the two things."""
    if len(case.things) != 2:
        return ()
    thing, place = case.things
    called = _called(thing, depth)
    said = [lexicon.definition(path[-1]) for path in thing.meaning.paths[: min(depth, 3)]]
    found = (
        case.found_there,
        not called.isdisjoint(lexicon.purposes(place.name)),
        depth > 0 and not called.isdisjoint(place.meaning.definition),
        any(lexicon.stem(place.meaning.head) in words for words in [called, *said]),
    )
    return tuple(compress(RELATIONS, found))


@lru_cache(maxsize=1 << 13)
def tests_of(case: ActionCase, depth: int) -> dict[TraitTest, None]:
    """Every test that the case passes, in a fixed order."""
    tests = [TraitTest(PAIR, trait) for trait in relations(case, depth)]
    for slot, thing in enumerate(case.things):
        tests += [TraitTest(slot, trait) for trait in traits(thing, depth)]
    tests += [TraitTest(1, Trait("name", thing.name)) for thing in case.things[1:]]
    return dict.fromkeys(tests)


@lru_cache(maxsize=1 << 12)
def _called(thing: Thing, depth: int) -> frozenset[str]:
    """The nouns by which the thing, or a class of it, goes."""
    words = [w for path in ladder(thing, depth).values() if path and depth for w in path[-1].words]
    words += thing.meaning.head.split()
    words += [word for word in thing.meaning.modifiers if not lexicon.is_adjective(word)]
    return frozenset(map(lexicon.stem, words))
