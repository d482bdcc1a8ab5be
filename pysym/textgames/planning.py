"""The next step towards a command that is not yet possible, from the worlds' planner.

Walking is left to `choose_command.lp`. Things in the same state are interchangeable, so a problem
has the goal's things and one of each other state. Numbered so, most problems recur, and are cached.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache

from pysym.errors import InputError
from pysym.logic.matching import ground, match
from pysym.logic.terms import COMPARISONS, Literal, Rule, Struct, Term, atom
from pysym.textgames.predicates import HANDS_FULL
from pysym.textgames.scene import CARRIED, EXIT, GameScene
from pysym.textgames.turns import Action
from pysym.worlds.base import UnreachableError
from pysym.worlds.lifted.program import OperatorProgram
from pysym.worlds.lifted.signatures import Signatures

MAX_OTHERS = 12
"""The most things in a problem besides the goal's. More is slower, and seldom helps."""

Plan = tuple[Action, ...]


@lru_cache(maxsize=16)
def operator_program(rules: tuple[Rule, ...]) -> OperatorProgram:
    """The rules as the planner runs them; or an `InputError` that names one that it cannot."""
    for rule in rules:
        for fact, _ in rule.body:
            if len(fact.args) > 1 and fact.name not in ("door_of", *COMPARISONS):
                raise InputError(f"operators test one thing at a time, or door_of/2, unlike {rule}")
    return OperatorProgram(rules, Signatures())


class StepPlanner:
    """One turn's plans. `describe` gives a thing's one-place facts besides its state.

    The `refuted` actions are not possible, whatever the operators say. What is `wanted` is put down
    only if nothing else will do.
    """

    def __init__(
        self,
        rules: Sequence[Rule],
        scene: GameScene,
        describe: Callable[[str], Iterable[str]],
        refuted: Collection[Action],
        wanted: Collection[str],
    ) -> None:
        self._rules, self._scene, self._describe = tuple(rules), scene, describe
        self._refuted, self._wanted = refuted, wanted
        atoms = [each.atom for rule in rules for each in rule.body]
        self._tested = {fact.name for fact in atoms}
        present = (*scene.carried, *scene.rooms)
        self._tools = [thing for thing in present if any(thing in fact.args for fact in atoms)]
        self._profiles: dict[str, tuple[str, ...]] = {}

    def plan(self, goal: Action) -> Plan | None:
        """The steps that make the goal possible: none if it seems so already, None if none can."""
        own = [*goal.things, *(self._scene.doors[t] for t in goal.things if t in self._scene.doors)]
        own = list(dict.fromkeys([*own, *self._tools]))
        if (found := self._solve(goal, own)) is not None:
            return found
        failed = {t for a in self._refuted if not set(own).isdisjoint(a.things) for t in a.things}
        for spared in dict.fromkeys([frozenset(self._wanted), frozenset[str]()]):
            others = self._others({*own, *failed, *spared.intersection(self._scene.carried)})
            if (found := self._solve(goal, own + others)) is not None:
                return found
        return None

    def _others(self, left_out: set[str]) -> list[str]:
        scene, found = self._scene, dict[tuple[str, ...], str]()
        nearest = sorted(scene.rooms, key=lambda thing: scene.rooms[thing] != scene.room)
        for thing in (*scene.carried, *nearest):
            if thing not in left_out and scene.kinds[thing] != EXIT:
                found.setdefault(self._profile(thing), thing)
        return [found[profile] for profile in sorted([*found][:MAX_OTHERS])]

    def _profile(self, thing: str) -> tuple[str, ...]:
        if thing not in self._profiles:
            names = (*self._scene.state(thing), *self._describe(thing))
            self._profiles[thing] = tuple(n for n in names if n in self._tested or n == CARRIED)
        return self._profiles[thing]

    def _solve(self, goal: Action, things: list[str]) -> Plan | None:
        scene = self._scene
        term: dict[str, Term] = {t: t if t in self._tools else k for k, t in enumerate(things)}

        def numbered(action: Action) -> Struct:
            return Struct(action.verb, tuple(term[thing] for thing in action.things))

        state = {atom(name, term[t]) for t in things for name in ("thing", *self._profile(t))}
        doors = [pair for pair in scene.doors.items() if term.keys() >= set(pair)]
        state.update(atom("door_of", term[way], term[door]) for way, door in doors)
        if scene.is_full:
            state.add(atom(HANDS_FULL))
        barred = frozenset(numbered(a) for a in self._refuted if term.keys() >= set(a.things))
        steps = _plan(self._rules, frozenset(state), numbered(goal), barred)
        names = {number: thing for thing, number in term.items()}
        if steps is None or any(arg not in names for step in steps for arg in step.args):
            return None
        return tuple(Action(verb, tuple(names[arg] for arg in args)) for verb, args in steps)


@lru_cache(maxsize=1 << 11)
def _plan(
    rules: tuple[Rule, ...], state: frozenset[Struct], goal: Struct, barred: frozenset[Struct]
) -> list[Struct] | None:
    """Conditions that no operator is known to change are left for the game to judge."""
    from pysym.worlds.lifted.planning import make_plan

    program = operator_program(rules)
    changed = {(effect.kind == "del", effect.fact.signature) for effect in program.effects}
    ways = [(rule, match(rule.action, goal, {})) for rule in program.preconditions]
    aims = [
        tuple(
            Literal(ground(fact, way), negated)
            for fact, negated in rule.body
            if (negated, fact.signature) in changed
        )
        for rule, way in ways
        if way is not None
    ]
    for aim in aims:
        if program.scene(state).holds(aim, {}):
            return []
        try:
            return make_plan(program, state, aim, barred=barred)
        except UnreachableError:
            continue
    return None if aims else []
