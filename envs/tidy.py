"""Tidy-up games: each thing in the house earns a point when it is put where it belongs.

The games speak TextWorld's language but run in plain Python, so they need no compiling.
"""

import random
from collections.abc import Mapping
from typing import NamedTuple

from pysym.envs.text_game import Turn
from pysym.errors import InputError
from pysym.files import digest

LEVELS = {"easy": (1, 1), "medium": (3, 1), "hard": (6, 2)}
"""The number of things and of rooms."""
FLOOR, HANDS, LID = "floor", "hands", "lid"


class House(NamedTuple):
    """What games are drawn from."""

    rooms: Mapping[str, Mapping[str, bool]]
    """Each room's places, with whether the place is a container."""
    homes: Mapping[str, tuple[str, ...]]
    """Each thing, with the places where it may go."""


_ROOMS = {
    "kitchen": {"fridge": True, "compost bin": True, "bread box": True, "counter": False},
    "workshop": {"toolbox": True, "scrap bin": True, "jam jar": True, "trestle": False},
    "studio": {"stage": False, "vase": True, "toy chest": True, "stool": False, "easel": False},
}
# A place, the things seen in training, and the things kept for unseen games.
_THINGS = (
    ("fridge", "apple, pear, ripe plum, carrot, leek", "mango, papaya, ripe quince, turnip, kale"),
    ("compost bin", "rotten apple, rotten leek, rotten bun", "rotten mango, rotten kale"),
    ("bread box", "bun, bagel, fresh baguette", "brioche, fresh muffin, scone, pretzel"),
    ("toolbox", "hammer, chisel, heavy wrench, pliers", "trowel, awl, heavy crowbar, hacksaw"),
    ("scrap bin", "broken hammer, broken flute, broken doll", "broken awl, broken banjo"),
    ("jam jar", "nail, brass screw, rivet", "thumbtack, brass bolt, dowel"),
    ("stage", "flute, violin, brass trumpet, drum", "oboe, banjo, brass tuba, cello, triangle"),
    ("vase", "tulip, red rose, daisy, lily", "orchid, red poppy, peony, dahlia"),
    ("toy chest", "doll, teddy bear, red kite", "yo-yo, rattle, frisbee, pinwheel"),
)


def default_house(unseen: bool = False) -> House:
    homes = {thing: (row[0],) for row in _THINGS for thing in row[1 + unseen].split(", ")}
    return House(_ROOMS, homes)


class TidyGame:
    def __init__(
        self, level: str, seed: int, unseen: bool = False, house: House | None = None
    ) -> None:
        if level not in LEVELS:
            raise InputError(f"tidy has the levels {', '.join(LEVELS)}, not {level!r}")
        self.name = f"tidy:{level}{':unseen' if unseen else ''} #{seed}"
        house, rng = house or default_house(unseen), random.Random(self.name)
        things, rooms = LEVELS[level]
        self._rooms = rng.sample(sorted(house.rooms), min(rooms, len(house.rooms)))
        self._places = {place: room for room in self._rooms for place in house.rooms[room]}
        self._containers = {p for p, room in self._places.items() if house.rooms[room][p]}
        fitting = sorted(t for t, homes in house.homes.items() if self._places.keys() & homes)
        self._homes = {t: house.homes[t] for t in rng.sample(fitting, min(things, len(fitting)))}
        self._start = {}
        for thing, homes in self._homes.items():
            wrong = [p for p in self._places if p not in homes and p not in self._containers]
            self._start[thing] = rng.choice([*wrong, FLOOR])
        self._shut_at_first = rng.sample(sorted(self._containers), len(self._containers) // 3)
        self.digest = digest(repr((self._places, self._homes, self._start)))
        self.max_score = len(self._homes)
        self.reset()

    def reset(self) -> Turn:
        self._room = self._rooms[0]
        self._where = {t: (p, self._places.get(p, self._room)) for t, p in self._start.items()}
        self._shut = set(self._shut_at_first)
        self._scored: set[str] = set()
        return self._turn("Put everything where it belongs.")

    def step(self, command: str) -> Turn:
        if command not in (moves := self._moves()):
            return self._turn("You can't do that.")
        thing, place = moves[command]
        if not thing:
            self._room = place
        elif thing == LID:
            self._shut ^= {place}
        elif place:
            self._where[thing] = place, self._room
        reward = thing not in self._scored and place in self._homes.get(thing, ())
        if reward:
            self._scored.add(thing)
        return self._turn(f"You {command}.", reward)

    def _moves(self) -> dict[str, tuple[str, str]]:
        """Each command, with the thing that it moves (if not the player) and where to."""
        places = [place for place, room in self._places.items() if room == self._room]
        moves = {"look": ("", self._room)} | {f"examine {p}": ("", self._room) for p in places}
        for direction, room in self._exits().items():
            moves[f"go {direction}"] = "", room
        for thing, (at, room) in self._where.items():
            if at == HANDS:
                moves[f"drop {thing}"] = thing, FLOOR
                for place in (place for place in places if place not in self._shut):
                    form = "insert {} into {}" if place in self._containers else "put {} on {}"
                    moves[form.format(thing, place)] = thing, place
            elif room == self._room and at not in self._shut:
                moves[f"examine {thing}"] = thing, ""
                moves[f"take {thing}" if at == FLOOR else f"take {thing} from {at}"] = thing, HANDS
        for place in self._containers.intersection(places):
            moves[f"{'open' if place in self._shut else 'close'} {place}"] = LID, place
        return moves

    def _exits(self) -> dict[str, str]:
        at = self._rooms.index(self._room)
        sides = {"west": at - 1, "east": at + 1}
        return {side: self._rooms[to] for side, to in sides.items() if 0 <= to < len(self._rooms)}

    def _turn(self, feedback: str, reward: float = 0) -> Turn:
        lines = [f"-= {self._room.title()} =-"]
        lines += [
            f"You see the {p}{', which is shut' if p in self._shut else ''}."
            for p, room in self._places.items()
            if room == self._room
        ]
        for thing, (at, room) in self._where.items():
            if at != HANDS and room == self._room and at not in self._shut:
                lines.append(f"The {thing} is {'in' if at in self._containers else 'on'} the {at}.")
        lines += [f"There is an exit to the {direction}." for direction in self._exits()]
        carried = [f"the {thing}" for thing, (at, _) in self._where.items() if at == HANDS]
        lines += [f"You are carrying: {', '.join(carried) or 'nothing'}.", feedback]
        done = len(self._scored) == self.max_score
        return Turn("\n".join(lines), tuple(sorted(self._moves())), float(reward), done)
