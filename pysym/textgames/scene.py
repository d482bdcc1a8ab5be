"""What the agent believes of the game in hand: things, where they are, their states and the map."""

from collections.abc import Iterator

from pysym.logic.terms import Struct, atom
from pysym.textgames.conventions import DROP, MOVE, Conventions
from pysym.textgames.turns import OPPOSITE, Action, TurnView, direction_of, exit_name

PORTABLE, CONTAINER, DOOR, FIXTURE, EXIT = "portable", "container", "door", "fixture", "exit"
OPEN, CLOSE = "open", "close"
CARRIED = "carried"


class GameScene:
    def __init__(self) -> None:
        self.room = ""
        self.kinds: dict[str, str] = {}
        self.adjectives: dict[str, tuple[str, ...]] = {}
        self.rooms: dict[str, str] = {}
        """Where each thing, exit and door is that is not carried."""
        self.first_rooms: dict[str, str] = {}
        self.places: dict[str, str] = {}
        self.found_at: dict[str, str] = {}
        self.carried: list[str] = []
        self.capacity: int | None = None
        """How many things were carried when one more could not be picked up."""
        self.doors: dict[str, str] = {}
        self.leads: dict[str, str] = {}
        self.offers: dict[str, list[Action]] = {}
        """The actions that were admissible in each room, when last there."""
        self.futile: set[Action] = set()
        """Those that are admissible, but as things stand do nothing."""
        self._verbs: dict[str, tuple[str, ...]] = {}
        """What could be done to each thing alone, when it was last in view."""
        self._handled: dict[str, str] = {}
        """The first verb that changed each thing that lay in this room."""
        self._passed: set[str] = set()
        """The doors that have been acted on, and the exits that have been come through."""
        self._lists_drops = False

    @property
    def is_full(self) -> bool:
        return self.capacity is not None and len(self.carried) >= self.capacity

    def update(
        self, view: TurnView, last: Action | None, changed: bool, conventions: Conventions
    ) -> set[str]:
        """Take in a turn, and whether the last action changed anything. Returns what is new."""
        news = {view.room, *view.things, *view.exits} - {*self.kinds, *self.offers}
        if last and view.room != self.room:
            self._arrive(view, last, conventions)
        elif last and changed:
            self.futile.clear()
            self._passed.update(last.things[:1])
            if last.verb == CLOSE:
                self._passed -= {w for w in self.doors if self.doors[w] in last.things} | {
                    *last.things
                }
            if len(last.things) == 1 and last.things[0] not in self.carried and not last.is_walk:
                self._handled.setdefault(last.things[0], last.verb)
        elif last and (last.is_walk or conventions.lifts(last.verb)):
            self.futile.add(last)
        held = self._held(view, last if changed else None, conventions)
        self._gauge(view, last, changed, held, conventions)
        self.room, self.carried = view.room, held
        self.offers[view.room] = list(view.commands)
        self._locate(view, conventions)
        return news

    def is_ready(self, action: Action) -> bool:
        """Of an admissible action: whether it is likely to work."""
        if action.is_walk and (way := action.things[0]) not in self._passed:
            door = self.doors.get(way, "")
            if OPEN in self._verbs.get(door, ()) and door not in self._passed:
                return False
        return action not in self.futile

    def state(self, thing: str) -> tuple[str, ...]:
        """The thing's one-place facts: that it is carried, or else each `can_VERB`."""
        if thing in self.carried:
            return (CARRIED,)
        verbs = (v for v in self._verbs.get(thing, ()) if v != MOVE or self._is_passable(thing))
        return tuple(f"can_{verb}" for verb in verbs)

    def _is_passable(self, way: str) -> bool:
        return self.is_ready(Action(MOVE, (way,)))

    def _arrive(self, view: TurnView, last: Action, conventions: Conventions) -> None:
        if last.is_walk:
            self.leads[last.things[0]] = view.room
            side = OPPOSITE.get(direction_of(last.things[0], self.room), self.room)
            if (back := exit_name(view.room, side)) in view.exits:
                self.leads.setdefault(back, self.room)
                self._passed |= {back, *last.things}
        for thing, verb in self._handled.items():
            if self.kinds[thing] != DOOR and verb not in self._verbs.get(thing, ()):
                came = thing in view.things or thing in view.text
                conventions.lifting[verb] = conventions.lifting.get(verb, 0) + (1 if came else -2)
        self._handled.clear()

    def _held(self, view: TurnView, done: Action | None, conventions: Conventions) -> list[str]:
        """What can be dropped is carried. If nothing can, the commands and the last step tell."""
        listed = [] if view.formed else [action for action in view.commands if action.things]
        drops = [action.things[0] for action in listed if action.signature == (DROP, 1)]
        self._lists_drops = self._lists_drops or bool(drops)
        if self._lists_drops:
            return drops
        lying = {a.things[0] for a in listed if conventions.lifts(a.verb)}
        held = dict.fromkeys(self.carried)
        if done and done.things and conventions.lifts(done.verb):
            held[done.things[0]] = None
        elif done and done.things and (view.formed or done.things[0] not in view.things):
            held.pop(done.things[0], None)
        for verb, (first, *others) in listed:
            if others and (first in lying or first in held):
                conventions.placing[verb] = conventions.placing.get(verb, True) and first in held
            elif others and conventions.placing.get(verb):
                held[first] = None
        return [thing for thing in held if thing not in lying]

    def _gauge(
        self,
        view: TurnView,
        last: Action | None,
        changed: bool,
        held: list[str],
        conventions: Conventions,
    ) -> None:
        """Hands are full when picking up fails, or is no longer offered for what lies in view."""
        if not last or not conventions.lifts(last.verb) or view.formed:
            return
        lying = [t for t in view.things if f"can_{last.verb}" in self.state(t) and t not in held]
        is_barred = lying and not any(action.verb == last.verb for action in view.commands)
        if held and (not changed or is_barred):
            self.capacity = len(held)
        elif self.capacity is not None and len(held) > self.capacity:
            self.capacity = None

    def _locate(self, view: TurnView, conventions: Conventions) -> None:
        verbs: dict[str, list[str]] = {name: [] for name in (*view.things, *view.exits)}
        for verb, things in view.commands:
            if len(things) == 1:
                verbs[things[0]].append(verb)
        for thing, own in verbs.items():
            if self.is_full:  # it could still be picked up, if there were room
                own += filter(conventions.lifts, self._verbs.get(thing, ()))
            self._verbs[thing] = tuple(sorted(set(own)))
        self.rooms = {t: room for t, room in self.rooms.items() if room != view.room}
        self.rooms |= dict.fromkeys(verbs, view.room)
        for thing in self.carried:
            self.rooms.pop(thing, None)
        self.first_rooms = self.rooms | self.first_rooms
        self.places = {t: p for t, p in self.places.items() if t not in view.things} | view.places
        self.found_at = view.places | self.found_at
        self.adjectives |= view.things
        self.doors |= {way: door for way, door in view.exits.items() if door}
        for way in view.exits:
            if (name := direction_of(way, view.room)) in self.offers:  # as in `go to hall`
                self.leads.setdefault(way, name)
        lidded = [thing for thing, own in verbs.items() if OPEN in own or CLOSE in own]
        lying = [thing for thing, own in verbs.items() if any(map(conventions.lifts, own))]
        self.kinds = dict.fromkeys(view.things, FIXTURE) | self.kinds
        self.kinds |= dict.fromkeys(lidded, CONTAINER)
        self.kinds |= dict.fromkeys(self.doors.values(), DOOR)
        self.kinds |= dict.fromkeys([*lying, *self.carried], PORTABLE)
        self.kinds |= dict.fromkeys(view.exits, EXIT)

    def map_facts(self) -> Iterator[Struct]:
        """The room, and the exits and doors that are known."""
        yield atom("here", self.room)
        yield from (atom("way", t, room) for t, room in self.rooms.items() if self.kinds[t] == EXIT)
        yield from (atom("leads", way, room) for way, room in self.leads.items())
        yield from (atom("door_of", way, door) for way, door in self.doors.items())

    def place_facts(self) -> Iterator[Struct]:
        """Where each thing is."""
        yield from (atom(CARRIED, thing) for thing in self.carried)
        yield from (atom("in_room", thing, room) for thing, room in self.rooms.items())
        yield from (atom("at", thing, place) for thing, place in self.places.items())
