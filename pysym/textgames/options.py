"""The actions that one decision weighs: those admissible somewhere, and those that may be."""

from collections.abc import Collection, Iterator
from itertools import islice, permutations, product
from typing import NamedTuple

from pysym.sentences.mentions import unnamed
from pysym.textgames.calls import things_named
from pysym.textgames.conventions import MOVE
from pysym.textgames.episode import Playthrough
from pysym.textgames.passages import PendingClause
from pysym.textgames.scene import EXIT, PORTABLE, GameScene
from pysym.textgames.turns import Action, Verb

MAX_IMAGINED = 2000
"""The most actions of one verb that are considered before they are admissible."""
MAX_NAMED = 4
"""How many of the things in a clause are paired."""


class Option(NamedTuple):
    room: str
    ready: bool
    chance: int | None = None
    """For an untried goal: its chances in 1000 of a reward."""
    guessable: bool = False
    doubtful: bool = False
    harmless: bool = False
    """Whether it is a guess that costs only steps if it is wrong."""


def site(action: Action, scene: GameScene) -> str:
    """The room in which an action would be taken."""
    fixed = (t for t in action.things if scene.kinds[t] != PORTABLE and t in scene.rooms)
    return next((scene.rooms[thing] for thing in fixed), scene.room)


def possible(
    episode: Playthrough, verbs: Collection[Verb] | None, goals: Collection[Verb]
) -> dict[Action, Option]:
    """The admissible actions of these `verbs`, or of all; and what the `goals` might apply to."""
    scene, options = episode.scene, dict[Action, Option]()
    for action, option in _offered(scene):
        if verbs is None or action.signature in verbs:
            options.setdefault(action, option)
    for action in _imagined(episode, goals):
        options.setdefault(action, Option(site(action, scene), False))
    for action, room in episode.knowledge.sites.items():
        if room in scene.offers:
            options.setdefault(action, Option(room, False))
    for way, room in scene.rooms.items():
        if scene.kinds[way] == EXIT:
            options.setdefault(Action(MOVE, (way,)), Option(room, False))
    return options


def mentioned(episode: Playthrough, ahead: list[PendingClause]) -> dict[Action, Option]:
    """The actions that these clauses might be calling for."""
    scene, knowledge = episode.scene, episode.knowledge
    options: dict[Action, Option] = {}
    for action, option in _offered(scene):
        options.setdefault(action, option)
    for way in (way for way, room in scene.rooms.items() if room == scene.room):
        if scene.kinds[way] == EXIT:
            options.setdefault(Action(MOVE, (way,)), Option(scene.room, False))
    for pending in (each for each in ahead if each.mentions and each.passage.is_kept):
        things = [t for t in things_named(pending, scene) if scene.kinds[t] != EXIT][:MAX_NAMED]
        words = unnamed(pending.clause.words, pending.mentions)
        for verb, arity in knowledge.tallies:
            stem, groups = verb.partition("_")[0], list[tuple[str, ...]]()
            if arity == 2 or (arity == 1 and stem in words):
                groups += permutations(dict.fromkeys(things), arity)
            if arity == 2 and len(things) == 1 and any(word.startswith(stem) for word in words):
                serves = knowledge.practice.serves
                present = (t for t in (*scene.carried, *scene.rooms) if t != things[0])
                groups += [(things[0], t) for t in present if f"serves_{verb}" in serves(t)]
            for action in (Action(verb, group) for group in groups):
                if action not in episode.tries and _is_conceivable(action, episode):
                    options.setdefault(action, Option(site(action, scene), False))
        options |= _deliveries(pending, things, episode)
    return options


def _deliveries(
    pending: PendingClause, things: list[str], episode: Playthrough
) -> Iterator[tuple[Action, Option]]:
    """A thing can be put down anywhere, so that is done in the room which the clause names."""
    scene, knowledge = episode.scene, episode.knowledge
    rooms = [each.name for each in pending.mentions if each.name in scene.offers]
    verbs = (v for v, arity in knowledge.tallies if arity == 1)
    for room, verb, thing in product(
        rooms[-1:], filter(knowledge.conventions.parts_with, verbs), things
    ):
        if scene.kinds[thing] == PORTABLE and scene.first_rooms.get(thing) != room:
            yield Action(verb, (thing,)), Option(room, thing in scene.carried)


def _offered(scene: GameScene) -> Iterator[tuple[Action, Option]]:
    for room in dict.fromkeys([scene.room, *scene.offers]):
        for action in scene.offers[room]:
            if room == scene.room or all(scene.rooms.get(t) == room for t in action.things):
                yield action, Option(room, scene.is_ready(action))


def _imagined(episode: Playthrough, verbs: Collection[Verb]) -> Iterator[Action]:
    scene, knowledge = episode.scene, episode.knowledge
    present = [t for t in (*scene.carried, *scene.rooms) if t not in episode.credit.settled]
    for verb in verbs:
        slots = [
            [t for t in present if knowledge.fits(verb, slot, t, scene.kinds[t])]
            for slot in range(verb[1])
        ]
        for things in islice(product(*slots), MAX_IMAGINED):
            action = Action(verb[0], things)
            if len(things) == 1 and scene.kinds[things[0]] != PORTABLE:
                continue
            if things and len({*things}) == len(things) and _is_conceivable(action, episode):
                yield action


def _is_conceivable(action: Action, episode: Playthrough) -> bool:
    scene, knowledge = episode.scene, episode.knowledge
    if knowledge.conventions.lifts(action.verb) and action.things[0] in scene.carried:
        return False
    slots = enumerate(action.things)
    return all(
        knowledge.fits(action.signature, at, t, scene.kinds[t], by_kind=True) for at, t in slots
    )
