"""Five small families of text games, in each of which a text says what to do.

Each has its own verbs and its own way to word a place. They run in plain Python. The games for
training and the `unseen` ones share no thing and no place.
"""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from typing import ClassVar

from pysym.envs.text_game import Turn, joined
from pysym.errors import InputError
from pysym.files import digest

Moves = dict[str, Callable[[], str]]
"""Each admissible command, with what carries it out and gives the game's answer."""


class Errand(ABC):
    family: ClassVar[str]
    words: ClassVar[dict[str, tuple[str, str]]]
    """For each sort of name, those for training and those for unseen games."""
    max_score = 1

    def __init__(self, seed: int, unseen: bool = False) -> None:
        self.name = f"errand:{self.family}{':unseen' if unseen else ''} #{seed}"
        self._unseen = unseen
        self.digest = digest(self.name + self.reset().text)

    def reset(self) -> Turn:
        self._rng, self._score, self._lost = random.Random(self.name), 0, False
        task = self._set_up()
        return Turn(joined(task, self._scene()), tuple(sorted(self._moves())))

    def step(self, command: str) -> Turn:
        before, move = self._score, self._moves().get(command)
        answer = move() if move else "That cannot be done here."
        text, done = joined(self._scene(), answer), self._lost or self._score == self.max_score
        return Turn(text, tuple(sorted(self._moves())), float(self._score - before), done)

    @abstractmethod
    def _set_up(self) -> str:
        """Draw the game, and state its task."""

    @abstractmethod
    def _scene(self) -> str: ...

    @abstractmethod
    def _moves(self) -> Moves: ...

    def _draw(self, sort: str, count: int) -> list[str]:
        return self._rng.sample(self.words[sort][self._unseen].split(", "), count)


class TempleErrand(Errand):
    """Steps to take in order, and one never to take. Each pays; the fifth slip loses."""

    family, max_score = "temple", 4
    words: ClassVar = {
        "things": (
            "urn, gong, bronze mirror, censer, drum, jade mask, chalice, tablet, staff, small bell",
            "cymbal, idol, silver bowl, lantern, conch, ivory comb, goblet, sceptre, shield, horn",
        )
    }
    _VERBS = ("polish", "strike", "anoint", "raise")
    _LINKS = ("Next,", "Afterwards", "When that is done,", "Following this,")

    def _set_up(self) -> str:
        self._things, self._slips = self._draw("things", 5), 0
        acts = self._rng.sample(list(product(self._VERBS, self._things)), self.max_score + 1)
        self._taboo, *self._rite = (" ".join(act) for act in acts)
        taboo, first, *rest = (f"{verb} the {thing}." for verb, thing in acts)
        lines = [f"To begin, {first}", *(f"{self._rng.choice(self._LINKS)} {act}" for act in rest)]
        lines.insert(self._rng.randrange(len(lines) + 1), f"On no account {taboo}")
        return " ".join(["The abbot teaches you the rite.", *lines])

    def _scene(self) -> str:
        return f"[Sanctum]\nBefore the altar stand {_listed(self._things)}."

    def _moves(self) -> Moves:
        acts = map(" ".join, product(self._VERBS, self._things))
        return {act: partial(self._perform, act) for act in acts} | {"meditate": lambda: "Silence."}

    def _perform(self, act: str) -> str:
        if [act] == self._rite[self._score : self._score + 1]:
            self._score += 1
            return "The monks hum."
        self._slips += 1
        self._lost = act == self._taboo or self._slips >= 5
        return "The rite is ruined." if self._lost else "The abbot frowns."


class MarketErrand(Errand):
    """A list to fetch, in a basket that holds two. Each thing pays; the third wrong one loses."""

    family, max_score = "market", 3
    words: ClassVar = {
        "stalls": (
            "dairy, bakery, arcade, granary, fish hall",
            "pantry, bazaar, orchard, old wharf",
        ),
        "goods": (
            "cheese, loaf, herring, honey, barley, pickled egg, ham, walnut, candle, twine, butter,"
            " smoked eel, ladle, turnip",
            "sausage, biscuit, mackerel, syrup, lentil, dried fig, bacon, almond, soap, ribbon,"
            " cream, salted cod, sieve, radish",
        ),
    }
    _HOME, _BASKET = "inn", "basket"

    def _set_up(self) -> str:
        self._stalls, goods = self._draw("stalls", 3), self._draw("goods", 9)
        self._where = dict(zip(goods, self._stalls * 3, strict=True))
        self._wanted = self._rng.sample(goods, self.max_score)
        self._place, self._slips = self._HOME, 0
        return "\n".join(
            ["Bring the landlord what he has ordered:", *(f"* {g}" for g in self._wanted)]
        )

    def _at(self, place: str) -> list[str]:
        return [thing for thing, at in self._where.items() if at == place]

    def _ways(self) -> list[str]:
        return self._stalls if self._place == self._HOME else [self._HOME]

    def _scene(self) -> str:
        host = " The landlord waits." if self._place == self._HOME else ""
        return (
            f"You stand at the {self._place}.{host} On offer: {_listed(self._at(self._place))}.\n"
            f"Lanes run to {_listed(self._ways())}.\n"
            f"Your basket holds {_listed(self._at(self._BASKET))}."
        )

    def _moves(self) -> Moves:
        moves: Moves = {f"walk to {way}": partial(self._walk, way) for way in self._ways()}
        held = self._at(self._BASKET)
        if len(held) < 2:
            moves |= {
                f"pick up {t}": partial(self._put, t, self._BASKET) for t in self._at(self._place)
            }
        for thing in held:
            moves[f"set down {thing}"] = partial(self._put, thing, self._place)
            if self._place == self._HOME:
                moves[f"hand {thing} to landlord"] = partial(self._hand, thing)
        return moves

    def _walk(self, place: str) -> str:
        self._place = place
        return "You push through the crowd."

    def _put(self, thing: str, place: str) -> str:
        self._where[thing] = place
        return "In it goes." if place == self._BASKET else "You leave it."

    def _hand(self, thing: str) -> str:
        if thing in self._wanted:
            del self._where[thing]
            self._score += 1
            return "He thanks you."
        self._slips += 1
        self._lost = self._slips >= 3
        return "He sends you packing." if self._lost else "He waves it away."


class CavesErrand(Errand):
    """A written route through sixteen caves. Only its end pays, and the spade lasts two digs."""

    family = "caves"
    words: ClassVar = {
        "looks": ("Damp, Narrow, Echoing, Mossy, Dark", "Frozen, Vast, Silent, Sandy, Steep"),
        "caves": ("Grotto, Gallery, Hollow, Shaft", "Cavern, Tunnel, Vault, Pit"),
        "prizes": ("opal, nugget, amulet, fossil", "garnet, ingot, crown, meteorite"),
    }
    _WAYS: ClassVar = {"north": (0, 1), "south": (0, -1), "east": (1, 0), "west": (-1, 0)}

    def _set_up(self) -> str:
        names = [" ".join(n) for n in product(self._draw("looks", 4), self._draw("caves", 4))]
        self._rng.shuffle(names)
        self._caves = dict(zip(product(range(4), range(4)), names, strict=True))
        self._cave = self._rng.choice(list(self._caves))
        path, self._route = [self._cave], list[str]()
        for _ in range(self._rng.randint(2, 4)):
            ways = [way for way, to in self._exits(path[-1]).items() if to not in path]
            if ways:
                self._route.append(self._rng.choice(ways))
                path.append(self._exits(path[-1])[self._route[-1]])
        self._start, self._end, self._digs = path[0], path[-1], 0
        (self._prize,) = self._draw("prizes", 1)
        return (
            f"Study the carving, follow its way, and dig where it ends to find the {self._prize}."
        )

    def _exits(self, cave: tuple[int, int]) -> dict[str, tuple[int, int]]:
        beyond = {way: (cave[0] + x, cave[1] + y) for way, (x, y) in self._WAYS.items()}
        return {way: to for way, to in beyond.items() if to in self._caves}

    def _scene(self) -> str:
        carving = " A carving covers the wall." if self._cave == self._start else ""
        ways = " / ".join(self._exits(self._cave))
        return f"~ {self._caves[self._cave]} ~\nWater drips.{carving}\nPassages: {ways}"

    def _moves(self) -> Moves:
        exits = self._exits(self._cave)
        moves: Moves = {f"crawl {way}": partial(self._crawl, exits[way]) for way in exits}
        if self._cave == self._start:
            moves["study carving"] = lambda: f"It reads: from here {', then '.join(self._route)}."
        return moves | {"dig": self._dig, "shout": lambda: "An echo answers."}

    def _crawl(self, cave: tuple[int, int]) -> str:
        self._cave = cave
        return "You squeeze through."

    def _dig(self) -> str:
        if self._cave == self._end:
            self._score = 1
            return f"You unearth the {self._prize}!"
        self._digs += 1
        self._lost = self._digs >= 2
        return "The spade snaps." if self._lost else "Only gravel. The spade bends."


class ManorErrand(Errand):
    """Two locked doors, whose keys are hidden. Only the heirloom pays; another treasure loses."""

    family = "manor"
    words: ClassVar = {
        "rooms": (
            "foyer, library, parlour, nursery, scullery, ballroom, attic",
            "lobby, chapel, salon, armoury, laundry, conservatory, cellar",
        ),
        "doors": (
            "oak door, iron gate, green door, hatch",
            "pine door, steel grille, red door, wicket",
        ),
        "keys": (
            "brass key, bone key, long key, rusty key",
            "tin key, glass key, bent key, tiny key",
        ),
        "furniture": (
            "bureau, wardrobe, sofa, hamper, desk",
            "dresser, ottoman, cradle, coffer, crate",
        ),
        "treasures": ("locket, portrait, diary, tiara", "brooch, medal, violin, snuffbox"),
    }
    _POCKET = "pocket"

    def _set_up(self) -> str:
        hall, side, middle, closet, last = rooms = self._draw("rooms", 5)
        doors, keys = self._draw("doors", 2), self._draw("keys", 3)
        self._links = [(hall, side), (hall, middle), (middle, closet), (middle, last)]
        self._locks = {middle: (doors[0], keys[0]), last: (doors[1], keys[1])}
        self._furniture = dict(zip(rooms, self._draw("furniture", 5), strict=True))
        hiding = [self._rng.choice(rooms[:end]) for end in (2, 4, 4)]
        self._where = {key: self._furniture[room] for key, room in zip(keys, hiding, strict=True)}
        self._treasures = self._draw("treasures", 3)
        self._where |= dict.fromkeys(sorted(self._treasures), last)
        self._room = hall
        return f"Your aunt has left you the {self._treasures[0]}. Pocket it, and no other treasure."

    def _at(self, place: str) -> list[str]:
        return sorted(thing for thing, at in self._where.items() if at == place)

    def _beyond(self) -> list[str]:
        return sorted(
            r for link in self._links if self._room in link for r in link if r != self._room
        )

    def _scene(self) -> str:
        lines = [f"Location: {self._room}", f"Furniture: the {self._furniture[self._room]}"]
        lines.append(f"In plain sight: {_listed(self._at(self._room))}")
        for room in self._beyond():
            if room in self._locks:
                door, key = self._locks[room]
                lines.append(f"The {door} bars the way to the {room}. It takes the {key}.")
            else:
                lines.append(f"The way to the {room} is clear.")
        return "\n".join([*lines, f"In your pocket: {_listed(self._at(self._POCKET))}"])

    def _moves(self) -> Moves:
        moves: Moves = {f"search {self._furniture[self._room]}": self._search}
        moves |= {f"pocket {thing}": partial(self._pocket, thing) for thing in self._at(self._room)}
        held = self._at(self._POCKET)
        moves |= {f"discard {key}": partial(self._discard, key) for key in held}
        for room in self._beyond():
            if room in self._locks:
                door = self._locks[room][0]
                moves |= {f"try {key} in {door}": partial(self._try, key, room) for key in held}
            else:
                moves[f"enter {room}"] = partial(self._enter, room)
        return moves

    def _search(self) -> str:
        found = self._at(self._furniture[self._room])
        self._where |= dict.fromkeys(found, self._room)
        return f"You turn up {_listed(found)}."

    def _pocket(self, thing: str) -> str:
        self._where[thing] = self._POCKET
        self._score += thing == self._treasures[0]
        self._lost = thing in self._treasures[1:]
        return "The butler throws you out." if self._lost else "It is yours."

    def _discard(self, key: str) -> str:
        self._where[key] = self._room
        return "It clatters down."

    def _try(self, key: str, room: str) -> str:
        if key != self._locks[room][1]:
            return "It will not turn."
        del self._locks[room]
        return "The lock gives."

    def _enter(self, room: str) -> str:
        self._room = room
        return "The boards creak."


class FerryErrand(Errand):
    """Cargo for named landings along a river, in a boat that holds one. Each delivery pays."""

    family, max_score = "ferry", 3
    words: ClassVar = {
        "landings": (
            "mill, forge, abbey, tannery, quarry, toll house, farm",
            "brewery, castle, sawmill, pottery, vineyard, boat yard, school",
        ),
        "cargo": (
            "barrel, anvil, goat, wool sack, plough, ladder, beehive, rug",
            "keg, millstone, calf, hay bale, loom, wheel, cauldron, mattress",
        ),
    }
    _BOAT = -1

    def _set_up(self) -> str:
        self._landings, cargo = self._draw("landings", 5), self._draw("cargo", 5)
        trips = {thing: self._rng.sample(range(5), 2) for thing in cargo}
        self._where = {thing: trips[thing][0] for thing in sorted(cargo)}
        self._bound = {thing: trips[thing][1] for thing in cargo[: self.max_score]}
        self._landing = self._rng.randrange(5)
        orders = (f"the {t} is bound for the {self._landings[at]}" for t, at in self._bound.items())
        return f"Today's waybill says that {'; '.join(orders)}."

    def _at(self, place: int) -> list[str]:
        return [thing for thing, at in self._where.items() if at == place]

    def _reaches(self) -> dict[str, int]:
        sides = {"upstream": self._landing - 1, "downstream": self._landing + 1}
        return {side: to for side, to in sides.items() if 0 <= to < len(self._landings)}

    def _scene(self) -> str:
        ways = (
            f"{side.title()} is the {self._landings[to]}." for side, to in self._reaches().items()
        )
        return (
            f"Moored at the {self._landings[self._landing]}, with {_listed(self._at(self._BOAT))}"
            f" aboard. The jetty has {_listed(self._at(self._landing))} on it. {' '.join(ways)}"
        )

    def _moves(self) -> Moves:
        moves: Moves = {
            f"row {side}": partial(self._row, to) for side, to in self._reaches().items()
        }
        moves |= {f"unload {t}": partial(self._unload, t) for t in self._at(self._BOAT)}
        if not self._at(self._BOAT):
            moves |= {f"load {t}": partial(self._load, t) for t in self._at(self._landing)}
        return moves | {"bail": lambda: "The boat is a little drier."}

    def _row(self, landing: int) -> str:
        self._landing = landing
        return "The oars dip."

    def _load(self, thing: str) -> str:
        self._where[thing] = self._BOAT
        return "The boat sits lower."

    def _unload(self, thing: str) -> str:
        self._where[thing] = self._landing
        if self._bound.get(thing) != self._landing:
            return "Nobody comes for it."
        del self._where[thing]
        self._score += 1
        return "It is signed for and carted off."


ERRANDS: dict[str, Callable[[int, bool], Errand]] = {
    "temple": TempleErrand,
    "market": MarketErrand,
    "caves": CavesErrand,
    "manor": ManorErrand,
    "ferry": FerryErrand,
}


def errand_game(family: str, seed: int, unseen: bool = False) -> Errand:
    """A game of one of the `ERRANDS`."""
    if family not in ERRANDS:
        raise InputError(f"errand has the families {', '.join(ERRANDS)}, not {family!r}")
    return ERRANDS[family](seed, unseen)


def _listed(things: Iterable[str]) -> str:
    *others, last = [f"the {thing}" for thing in things] or ["nothing"]
    return f"{', '.join(others)} and {last}" if others else last
