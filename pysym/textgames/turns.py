"""From one turn's text and admissible commands to what is there to be seen.

The commands name the things and the exits. Which sentence names the room is a learned convention.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from pysym.logic.terms import Struct
from pysym.sentences.mentions import NameFinder
from pysym.sentences.patterns import split, tokens
from pysym.textgames.conventions import MOVE, Conventions

NOWHERE = "somewhere"
_SIDES = {"north": "south", "east": "west", "northeast": "southwest", "northwest": "southeast"}
COMPASS = _SIDES | {back: side for side, back in _SIDES.items()}
OPPOSITE = COMPASS | {"up": "down", "down": "up"}
ARTICLES = ("a", "an", "the", "some")

_PARTICLE = re.compile(r"(\S+(?: (?:up|down|on|off|out|over|to|at|in|into|through)(?= \S))?) ?(.*)")
_PREPOSITION = re.compile(r" (from|into|onto|in|on|with|to|under|at) ")
_MODIFIERS = re.compile(r"\b(?:an?|some) ((?:[\w-]+ ){1,3})$")
_NOT_MODIFIERS = frozenset({"and", "or", "a", "an", "the", "of", "in", "on", "for", "with"})

Verb = tuple[str, int]
"""A verb, and how many things it takes."""


class Action(NamedTuple):
    verb: str
    things: tuple[str, ...] = ()

    @property
    def signature(self) -> Verb:
        return self.verb, len(self.things)

    @property
    def is_walk(self) -> bool:
        return self.signature == (MOVE, 1)

    def rivals(self, other: "Action") -> bool:
        """Whether the two do different things with the same first thing."""
        alike = len(self.things) == len(other.things) == 2 and self.things[0] == other.things[0]
        return alike and self != other


class TurnView(NamedTuple):
    text: str
    room: str
    heads_room: str
    """The sentence that names the room, if there is one."""
    commands: dict[Action, str]
    """Each admissible action, with the command that performs it."""
    things: dict[str, tuple[str, ...]]
    """Each thing in sight, with the adjectives that the text puts before its name."""
    places: dict[str, str]
    """What each thing in sight lies on or in, if anything."""
    exits: dict[str, str]
    """Each way out, with its door or an empty string."""
    facts: tuple[Struct, ...] = ()
    """What the user's reader found in the text."""
    formed: bool = False
    """Whether the commands were formed from templates, and so may not be admissible."""
    refused: bool = False
    """Whether the game refused the last command, a formed one, so that nothing happened."""


def read(
    text: str, commands: Sequence[str], conventions: Conventions | None = None, room: str = NOWHERE
) -> TurnView:
    """Parse a turn. If the text names no room, the player is still in `room`."""
    conventions, said = conventions or Conventions(), sentences(text)
    start, room = conventions.room(said) or (-1, room)
    parts = [_verb_and_rest(command) for command in commands]
    whole = _whole_names(parts)
    actions: dict[Action, str] = {}
    places, exits = dict[str, str](), dict[str, str]()
    for command, (verb, rest) in zip(commands, parts, strict=True):
        action = Action(verb, _objects(rest, whole))
        if (conventions.walks(verb) or (rest or verb) in OPPOSITE) and (rest or verb != MOVE):
            action = Action(MOVE, (way := exit_name(room, rest or verb),))
            exits.setdefault(way, "")
        elif len(action.things) == 2 and action.things[1] in COMPASS:  # `open door to south`
            action = Action(verb, (door := exit_name(room, rest),))
            exits[exit_name(room, rest.rpartition(" ")[2])] = door
        elif len(action.things) == 2 and " from " in rest:
            places[action.things[0]] = action.things[1]
            action = Action(verb, action.things[:1])
        if actions.get(action, command) != command:  # such as `put X in Y` beside `put X on Y`
            action = Action(verb, (rest,))
        actions[action] = command
    names = dict.fromkeys(t for a in actions if not a.is_walk for t in a.things)
    movable = {a.things[0] for a in actions if a.things and conventions.handles(a.verb)}
    for door, direction in _doors(said[start + 1 :], [t for t in names if t not in movable]):
        way = exit_name(room, direction)
        if way not in exits or sum(action.things == (door,) for action in actions) > 1:
            exits[way] = door
    seen = {name: _adjectives(name, text) for name in names}
    return TurnView(text, room, said[start] if start >= 0 else "", actions, seen, places, exits)


def with_bystanders(view: TurnView, names: Iterable[str]) -> TurnView:
    """The view with those of these things that its room has, though no command names them yet."""
    absent = [name for name in names if name not in view.things and name in view.text]
    if not absent or not view.heads_room:
        return view
    described = view.text.partition(view.heads_room)[2].lstrip().partition("\n")[0]
    found = NameFinder([*view.things, *absent]).mentions(tokens(described))
    return view._replace(things=view.things | {e.name: () for e in found if e.name in absent})


@lru_cache(maxsize=16)
def sentences(text: str) -> tuple[str, ...]:
    """Those of a text, each once."""
    return tuple(dict.fromkeys(split(text)))


def exit_name(room: str, direction: str) -> str:
    """What a way out of a room is called."""
    return f"{direction} of {room}"


def direction_of(way: str, room: str) -> str:
    """The inverse of `exit_name`."""
    return way.removesuffix(f" of {room}")


@lru_cache(maxsize=1 << 12)
def _verb_and_rest(command: str) -> tuple[str, str]:
    """A verb takes in its particle: `pick up the lamp` is pick_up and lamp."""
    parts = _PARTICLE.fullmatch(command.strip())
    if not parts:
        return command.strip().lower(), ""
    return parts[1].lower().replace(" ", "_"), parts[2].removeprefix("the ")


def _whole_names(parts: Sequence[tuple[str, str]]) -> set[str]:
    """What follows each verb that is seen to take one thing: `ship in a bottle` is one name."""
    plain = {verb for verb, rest in parts if not _PREPOSITION.search(rest)}
    alone = {rest for verb, rest in parts if verb in plain | {"examine", "drop"}}
    return {rest for rest in alone if " from " not in rest and rest.split(" ")[-1] not in COMPASS}


def _objects(phrase: str, named: Collection[str]) -> tuple[str, ...]:
    """Split at a preposition, unless it is part of a name."""
    if not phrase or phrase in named:
        return (phrase,) if phrase else ()
    cuts = [
        (phrase[: at.start()], phrase[at.end() :].removeprefix("the "))
        for at in _PREPOSITION.finditer(phrase)
    ]
    return max(cuts, key=lambda cut: (cut[0] in named) + (cut[1] in named), default=(phrase,))


def _doors(said: Sequence[str], fixtures: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A sentence that has one direction and one fixture puts that fixture in the way."""
    for sentence in said:
        if named := [name for name in fixtures if name in sentence]:
            door = max(named, key=len)
            sides = COMPASS.keys() & tokens(sentence.replace(door, " "))
            if len(sides) == 1 and all(name in door for name in named):
                yield door, sides.pop()


def _adjectives(name: str, text: str) -> tuple[str, ...]:
    at = text.find(name)
    while at >= 0:
        ends = not text[at + len(name) : at + len(name) + 1].isalnum()
        if ends and (match := _MODIFIERS.search(text, max(at - 60, 0), at)):
            words = tuple(match[1].lower().split())
            if _NOT_MODIFIERS.isdisjoint(words):
                return words
        at = text.find(name, at + 1) if name else -1
    return ()
