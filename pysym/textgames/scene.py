"""What the agent remembers of the game in hand: things, where they are, the map and the notes."""

from collections.abc import Iterator

from pysym.logic.terms import Struct, atom
from pysym.textgames.turns import CLOSE, DROP, MOVE, OPEN, TAKE, Action, TurnView, exit_name

PORTABLE, CONTAINER, DOOR, FIXTURE, EXIT = "portable", "container", "door", "fixture", "exit"

_SIDES = {"north": "south", "east": "west", "up": "down", "northeast": "southwest"}
_SIDES |= {"northwest": "southeast"}
_OPPOSITE = _SIDES | {back: side for side, back in _SIDES.items()}


class GameScene:
    def __init__(self) -> None:
        self.room = ""
        self.kinds: dict[str, str] = {}
        self.adjectives: dict[str, tuple[str, ...]] = {}
        self.rooms: dict[str, str] = {}
        """Where each thing, exit and door is that is not carried."""
        self.places: dict[str, str] = {}
        self.found_at: dict[str, str] = {}
        self.carried: list[str] = []
        self.doors: dict[str, str] = {}
        self.leads: dict[str, str] = {}
        self.offers: dict[str, list[Action]] = {}
        """The actions that were admissible in each room, when last there."""
        self.notes: dict[str, dict[tuple[str, str], None]] = {}
        """For each name on a list: ("listed", heading), or ("told", verb) for an instruction."""

    def update(self, view: TurnView, last: Action | None) -> set[str]:
        """Take in a turn. Returns the things and rooms of which something new was learned."""
        news = {view.room, *view.things, *view.exits} - {*self.kinds, *self.offers}
        if last and last.verb == MOVE and last.things:
            self.leads[last.things[0]] = view.room
            side = _OPPOSITE.get(last.things[0].partition(" ")[0], "")
            if (back := exit_name(view.room, side)) in view.exits:
                self.leads.setdefault(back, self.room)
        self.room = view.room
        self.offers[view.room] = list(view.commands)
        self._locate(view)
        for heading, lines in view.lists.items():
            for line in lines:
                verb, _, name = line.partition(" the ")
                note = "told", verb.lower()
                if not name or " " in verb:
                    name, note = line, ("listed", heading)
                if note not in self.notes.setdefault(name, {}):
                    self.notes[name][note] = None
                    news.add(name)
        return news

    def _locate(self, view: TurnView) -> None:
        def objects(*verbs: str) -> list[str]:
            return [a.things[0] for a in view.commands if a.verb in verbs and len(a.things) == 1]

        self.carried = objects(DROP)
        self.rooms = {t: room for t, room in self.rooms.items() if room != view.room}
        self.rooms |= dict.fromkeys([*view.things, *view.exits], view.room)
        for thing in self.carried:
            del self.rooms[thing]
        self.places = {t: p for t, p in self.places.items() if t not in view.things} | view.places
        self.found_at = view.places | self.found_at
        self.adjectives |= view.things
        self.doors |= {way: door for way, door in view.exits.items() if door}
        self.kinds = dict.fromkeys(view.things, FIXTURE) | self.kinds
        self.kinds |= dict.fromkeys(objects(OPEN, CLOSE), CONTAINER)
        self.kinds |= dict.fromkeys(self.doors.values(), DOOR)
        self.kinds |= dict.fromkeys(objects(TAKE, DROP), PORTABLE)
        self.kinds |= dict.fromkeys(view.exits, EXIT)

    def map_facts(self) -> Iterator[Struct]:
        """The room, and the exits and doors that are known."""
        yield atom("here", self.room)
        yield from (atom("way", t, room) for t, room in self.rooms.items() if self.kinds[t] == EXIT)
        yield from (atom("leads", way, room) for way, room in self.leads.items())
        yield from (atom("door_of", way, door) for way, door in self.doors.items())

    def place_facts(self) -> Iterator[Struct]:
        """Where each thing is."""
        yield from (atom("carried", thing) for thing in self.carried)
        yield from (atom("in_room", thing, room) for thing, room in self.rooms.items())
        yield from (atom("at", thing, place) for thing, place in self.places.items())
