"""What commands need and what they do, as lifted operators from the worlds' learner.

    possible(insert(A,B)) :- carried(A), can_close(B).
    add(can_close(A)) :- applied(open(A)).

A thing's state is that it is carried, or else what can be done to it. Each admissible command shows
when its verb is possible, and each that is taken shows what it does. Only the states of the things
that a command names are kept, so the evidence is a few dozen sketches however long the play.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pysym.logic.terms import Literal, Rule, Struct, Term, atom
from pysym.textgames.lexicon import split_name
from pysym.textgames.predicates import HANDS_FULL, is_free
from pysym.textgames.scene import CARRIED, GameScene
from pysym.textgames.turns import Action, Verb

MAX_TOOLS, MAX_SKETCHES, MAX_NOUNS = 2, 200, 500
"""For one verb. Past these, nothing more is noted."""
REPEATS = 4
"""How many times one sketch can count. More makes rare effects pay for themselves more slowly."""


class Sketch(NamedTuple):
    """The part of a state that bears on one action."""

    states: tuple[tuple[str, ...], ...]
    """Of each of its things; and of the exit, if the first is a door."""
    is_full: bool = False
    tools: tuple[str, ...] = ()
    """Those that are carried, of the things that its verb may need but does not name."""


@dataclass
class VerbRecord:
    offered: dict[Sketch, bool] = field(default_factory=dict)
    """Whether the command has ever been possible in such a state."""
    deeds: Counter[tuple[Sketch, Sketch]] = field(default_factory=Counter)
    """The states before and after it was taken."""
    idle: int = 0
    """How often it was taken and changed nothing."""
    tools: tuple[str, ...] = ()
    nouns: dict[str, None] = field(default_factory=dict)
    """Those of its second things."""


class Snapshot(NamedTuple):
    """The scene's states at one turn."""

    states: dict[str, tuple[str, ...]]
    ways: dict[str, str]
    """The exit behind each door of this room."""
    is_full: bool

    @classmethod
    def of(cls, scene: GameScene) -> "Snapshot":
        here = [thing for thing, room in scene.rooms.items() if room == scene.room]
        ways = {scene.doors[way]: way for way in here if way in scene.doors}
        return cls({t: scene.state(t) for t in (*here, *scene.carried)}, ways, scene.is_full)

    def sketch(self, action: Action, tools: tuple[str, ...] = ()) -> Sketch:
        ways = [self.ways[thing] for thing in action.things[:1] if thing in self.ways]
        states = tuple(self.states.get(thing, ()) for thing in (*action.things, *ways))
        held = tuple(tool for tool in tools if self.states.get(tool) == (CARRIED,))
        return Sketch(states, self.is_full, held)


class Practice:
    """The evidence for each verb, and the verbs on which there is some that is new."""

    def __init__(self) -> None:
        self.verbs: dict[Verb, VerbRecord] = {}
        self.news: dict[Verb, None] = {}

    def effective(self) -> set[str]:
        """The verbs that have changed something more often than not."""
        return {v for (v, _), own in self.verbs.items() if own.deeds and own.idle < _weight(own)}

    def inert(self) -> set[str]:
        """The verbs that have been tried, and have never changed anything."""
        return {verb for (verb, _), own in self.verbs.items() if own.idle and not own.deeds}

    def handling(self) -> set[str]:
        """The verbs that have changed whether a thing is carried."""
        return {
            verb
            for (verb, arity), own in self.verbs.items()
            for old, new in own.deeds
            if arity and (CARRIED in old.states[0]) != (CARRIED in new.states[0])
        }

    def serves(self, thing: str) -> list[str]:
        """A `serves_VERB` for each verb that has had this noun as its second thing."""
        noun = split_name(thing)[0]
        return [f"serves_{verb}" for (verb, _), own in self.verbs.items() if noun in own.nouns]

    def offer(self, action: Action, now: Snapshot, is_possible: bool = True) -> None:
        """Note that an action is possible in a state, or is not."""
        own = self._record(action)
        if action.things[1:] and len(own.nouns) < MAX_NOUNS:
            own.nouns.setdefault(split_name(action.things[1])[0])
        sketch = now.sketch(action, own.tools)
        sketch = sketch._replace(states=sketch.states[: len(action.things)])
        was = own.offered.get(sketch)
        if was is None and len(own.offered) >= MAX_SKETCHES:
            return
        if not was and was != is_possible:
            own.offered[sketch], self.news[action.signature] = is_possible, None

    def enabled(self, action: Action, before: Snapshot, now: Snapshot, picked: str) -> None:
        """Note that an action has just become admissible, perhaps by what was `picked` up."""
        own = self._record(action)
        if not action.things or not before.states.keys() >= set(action.things):
            return
        if picked and picked not in (*action.things, *own.tools) and len(own.tools) < MAX_TOOLS:
            own.tools, own.offered = (*own.tools, picked), {}
        if before.sketch(action, own.tools) != now.sketch(action, own.tools):
            self.offer(action, before, is_possible=False)

    def done(self, action: Action, before: Snapshot, now: Snapshot, changed: bool) -> None:
        """Note what taking an action did."""
        own = self._record(action)
        if not changed:
            own.idle += 1
            return
        old = before.sketch(action)
        new = now._replace(ways=before.ways, is_full=now.is_full and old.is_full).sketch(action)
        if own.deeds[old, new] < REPEATS and len(own.deeds) < MAX_SKETCHES:
            fluents = self._fluents()
            own.deeds[old, new] += 1
            affected = [action.signature] if fluents == self._fluents() else self.verbs
            self.news |= dict.fromkeys(affected)

    def _record(self, action: Action) -> VerbRecord:
        if action.signature not in self.verbs:
            self.verbs[action.signature] = VerbRecord()
        return self.verbs[action.signature]

    def operator(self, verb: Verb) -> tuple[dict[Rule, float], tuple[str, ...]]:
        """The verb's preconditions and effects, each with its bits; and the selection's notes."""
        from pysym.worlds.lifted.induction import learn_operators
        from pysym.worlds.lifted.signatures import Signatures
        from pysym.worlds.lifted.steps import POSSIBLE, OperatorStep

        own, fluents = self.verbs[verb], self._fluents()
        if not verb[1] or not is_free(verb[0]) or not any(own.offered.values()):
            return {}, ()
        trials, deeds = list[OperatorStep](), list[OperatorStep]()
        for sketch, is_possible in [*own.offered.items()] * REPEATS:
            action, state = _instance(verb, sketch, fluents, len(trials))
            mark = {Struct("taken", action.args)} if is_possible else set()
            trials.append(OperatorStep(state, action, state | mark))
        for old, new in own.deeds.elements():
            action, before = _instance(verb, old, fluents, len(deeds))
            deeds.append(OperatorStep(before, action, _instance(verb, new, fluents, len(deeds))[1]))
        rules, notes = dict[Rule, float](), list[str]()
        for steps in filter(None, (trials, deeds)):
            signatures = Signatures(constants=dict.fromkeys(own.tools, "")).seeing(steps)
            found = learn_operators(steps, signatures, joins=steps is deeds)
            notes += found.notes
            for scored in found.rules:
                if (scored.rule.head.name == POSSIBLE) == (steps is trials):
                    rules[_in_game_terms(scored.rule)] = scored.bits
        says_more = any(each.atom.name != "thing" for rule in rules for each in rule.body)
        return (rules if says_more else {}), tuple(notes)

    def _fluents(self) -> set[str]:
        """The states that taking their verb ends. That a thing can be examined tells nothing."""
        found = {CARRIED, "can_go"}
        for (verb, _), own in self.verbs.items():
            name = f"can_{verb}"
            pairs = [(old.states[0], new.states[0]) for old, new in own.deeds if old.states]
            if is_free(name) and any(name in old and name not in new for old, new in pairs):
                found.add(name)
        return found


def _weight(own: VerbRecord) -> float:
    """Sketches stop counting, so a verb that has filled one is taken to be effective."""
    return float("inf") if REPEATS in own.deeds.values() else own.deeds.total()


def _instance(
    verb: Verb, sketch: Sketch, fluents: set[str], number: int
) -> tuple[Struct, frozenset[Struct]]:
    """The action and the facts of a sketch, about things that no other step has."""
    things: list[Term] = [3 * number + slot for slot in range(len(sketch.states))]
    return Struct(verb[0], tuple(things[: verb[1]])), frozenset(
        _facts(verb, sketch, fluents, things)
    )


def _facts(verb: Verb, sketch: Sketch, fluents: set[str], things: list[Term]) -> Iterator[Struct]:
    for thing, state in zip(things, sketch.states, strict=True):
        yield from (atom(name, thing) for name in state if name in fluents)
    if verb[1] == 2:
        yield atom(f"serves_{verb[0]}", things[1])
    if len(things) > verb[1]:
        yield atom("door_of", things[-1], things[0])
    if sketch.is_full:
        yield atom(HANDS_FULL)
    yield from (atom(CARRIED, tool) for tool in sketch.tools)


def _in_game_terms(rule: Rule) -> Rule:
    body = (
        Literal(Struct("thing", each.atom.args)) if each.atom.name == "anything" else each
        for each in rule.body
    )
    return Rule(rule.head, tuple(body))
