"""From one turn's text and admissible commands to what is there to be seen.

This knows how interactive fiction words its rooms, exits, containers and inventory. It knows
nothing of what any game rewards.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pysym.logic.terms import Struct

MOVE, TAKE, DROP, OPEN, CLOSE, EXAMINE = "go", "take", "drop", "open", "close", "examine"
NOWHERE = "somewhere"

_PREPOSITION = re.compile(r" (?:from|into|onto|in|on|with|to|under|at) ")
_ROOM = re.compile(r"^-= (.+?) =-", re.MULTILINE)
_ARTICLE = r"\b(?:an?|some|the) "
_DOOR = re.compile(rf"{_ARTICLE}(?:closed|open|locked) ([^.\n]{{1,80}}?) leading (\w+)")
_LIST = re.compile(r"^(\w[\w ]{0,40}):\n((?:[ \t]*\S.*\n?)+)", re.MULTILINE)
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

    def rivals(self, other: "Action") -> bool:
        """Whether the two do different things with the same first thing."""
        alike = len(self.things) == len(other.things) == 2 and self.things[0] == other.things[0]
        return alike and self != other


class TurnView(NamedTuple):
    room: str
    commands: dict[Action, str]
    """Each admissible action, with the command that performs it."""
    things: dict[str, tuple[str, ...]]
    """Each thing in sight, with the adjectives that the text puts before its name."""
    places: dict[str, str]
    """What each thing in sight lies on or in, if anything."""
    exits: dict[str, str]
    """Each way out, with its door or an empty string."""
    lists: dict[str, list[str]]
    """The lines under each heading, such as those of a recipe."""
    state: object
    """Equal for two turns that nothing but chatter tells apart."""
    facts: tuple[Struct, ...] = ()
    """What the user's reader found in the text."""
    formed: bool = False
    """Whether the commands were formed from templates, and so may not be admissible."""
    refused: bool = False
    """Whether the game refused the last command, a formed one, so that nothing happened."""


def read(text: str, commands: Sequence[str]) -> TurnView:
    """Parse a turn."""
    room = header[1].lower() if (header := _ROOM.search(text)) else NOWHERE
    split = [command.strip().partition(" ")[::2] for command in commands]
    named = {rest for verb, rest in split if verb in (EXAMINE, DROP, OPEN, CLOSE)}
    actions: dict[Action, str] = {}
    places, exits = {}, {}
    for command, (verb, rest) in zip(commands, split, strict=True):
        things = _objects(rest, named)
        if verb == MOVE and things:
            things = (exit_name(room, rest),)
            exits[things[0]] = ""
        elif verb == TAKE and len(things) == 2:
            places[things[0]] = things[1]
            things = things[:1]
        action = Action(verb.lower(), things)
        if actions.get(action, command) != command:  # such as `put X in Y` beside `put X on Y`
            action = Action(verb, (rest,))
        actions[action] = command
    for door, direction in _DOOR.findall(text):
        exits[exit_name(room, direction)] = door
    names = dict.fromkeys(t for a in actions if a.verb != MOVE for t in a.things)
    lists = {
        heading.lower(): [line.strip() for line in lines.splitlines()]
        for heading, lines in _LIST.findall(text)
    }
    seen = {name: _adjectives(name, text) for name in names}
    state = room if header else text, sorted(commands), sorted(seen.items())
    return TurnView(room, actions, seen, places, exits, lists, state)


def exit_name(room: str, direction: str) -> str:
    """What a way out of a room is called."""
    return f"{direction} of {room}"


def _objects(phrase: str, named: Collection[str]) -> tuple[str, ...]:
    """Split at a preposition, unless it is part of a name, as in `ship in a bottle`."""
    if not phrase or phrase in named:
        return (phrase,) if phrase else ()
    cuts = [(phrase[: at.start()], phrase[at.end() :]) for at in _PREPOSITION.finditer(phrase)]
    return max(cuts, key=lambda cut: (cut[0] in named) + (cut[1] in named), default=(phrase,))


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
