"""Operators as a program: the rules sorted by what they say, and run on one state at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pysym.errors import InputError, did_you_mean
from pysym.induce.background import parsed
from pysym.logic.matching import Bindings, UndefinedError, ground, match
from pysym.logic.ordering import ordered, runnable
from pysym.logic.printer import format_rule
from pysym.logic.program import Dependencies, Signature, Statement
from pysym.logic.terms import ANY, COMPARISONS, Literal, Rule, Struct, Var, atom, variables
from pysym.solvers import encodings
from pysym.worlds.base import parse_aim
from pysym.worlds.lifted.signatures import Signatures
from pysym.worlds.lifted.steps import (
    ADD,
    ANYTHING,
    APPLIED,
    DEL,
    POSSIBLE,
    RESERVED,
    Body,
    IndexedState,
    State,
    as_atom,
    as_term,
    objects,
    schema,
    stored,
)
from pysym.worlds.preamble import as_normal_rule

MAX_FACTS = 100_000
"""Of one state, so that a recursion that counts for ever is refused."""
_OF_A_STEP = {(name, 1) for name in (POSSIBLE, APPLIED, ADD, DEL, "does", "now", "next")}


class ActionRule(NamedTuple):
    """A precondition, or an effect with its conditions."""

    kind: str
    action: Struct
    fact: Struct
    """What an effect adds or deletes; for a precondition, the action again."""
    body: Body

    def ways(self, scene: IndexedState, action: Struct) -> Iterator[Bindings]:
        """Each way in which it applies to a ground action."""
        start = match(self.action, action, {})
        return iter(()) if start is None else scene.ways(self.body, start)


class OperatorProgram:
    """Making one raises an InputError if some rule cannot be run by the planners."""

    def __init__(self, rules: Sequence[Rule], signatures: Signatures, background: str = "") -> None:
        self.signatures, self.background = signatures, background
        self.preconditions: list[ActionRule] = []
        self.effects: list[ActionRule] = []
        self.helpers: list[Rule] = []
        """The rules that say more of a state, the goal's among them."""
        every = [*rules, *map(_normal_rule, parsed(background, "the background").statements)]
        for rule in every:
            self._sort(rule)
        self._graph = Dependencies(Statement(*rule, "") for rule in self.helpers)
        self.strata = self._stratified()
        self.fluents = {effect.fact.signature for effect in self.effects}
        self.dynamic = self.fluents | {
            x for x in self._graph.uses if self._graph.below(x) & self.fluents
        }
        """The predicates whose facts can change."""
        if both := self.fluents & {rule.head.signature for rule in self.helpers if rule.body}:
            raise InputError("{}/{} is both changed by an action and derived".format(*min(both)))
        if signatures.actions:
            for rule in every:
                self.check_names(rule.body, f" in {format_rule(rule)}")

    def _sort(self, rule: Rule) -> None:
        head, body = runnable(rule)
        taken = [x.atom.args[0] for x in body if x.atom.signature == (APPLIED, 1) and not x.negated]
        is_effect = head.signature in ((ADD, 1), (DEL, 1))
        if is_effect and len(taken) == 1:
            body = tuple(x for x in body if x != Literal(atom(APPLIED, taken[0])))
        elif is_effect:
            raise InputError(f"an effect needs one literal applied(ACTION): {format_rule(rule)}")
        used = [x.atom for x in body] + ([] if is_effect or head.name == POSSIBLE else [head])
        if misplaced := [x for x in used if x.signature in _OF_A_STEP]:
            raise InputError(
                f"the planners cannot run {misplaced[0]} in {format_rule(rule)} Conditions speak of"
                " the state; effects name their action with applied(ACTION)"
            )
        if not is_effect and head.signature != (POSSIBLE, 1):
            self.helpers.append(Rule(head, body))
            return
        terms = (*taken, *head.args)
        if not all(isinstance(term, Struct | str) for term in terms):
            raise InputError(
                f"name the action and the fact, not a variable, in {format_rule(rule)}"
            )
        action, fact = as_atom(terms[0]), as_atom(terms[-1])
        named = (Var(f"Any{k}") if arg == ANY else arg for k, arg in enumerate(action.args))
        action = action._replace(args=tuple(named))
        known = self.signatures.actions
        if known and action.signature not in known:
            hint = did_you_mean("{}/{}".format(*action.signature), (f"{x}/{n}" for x, n in known))
            raise InputError(f"the world has no action {action} in {format_rule(rule)}{hint}")
        found = ActionRule(head.name, action, fact, ordered(body, variables(action)))
        (self.effects if is_effect else self.preconditions).append(found)

    def _stratified(self) -> list[list[Rule]]:
        """The helpers in groups, each of which uses only itself and those before it."""
        graph, groups = self._graph, dict[frozenset[Signature], list[Rule]]()
        for rule in self.helpers:
            loop = graph.loop(rule.head.signature)
            if any(negated and fact.signature in loop for fact, negated in rule.body):
                raise InputError(f"the planners cannot run a loop through not: {format_rule(rule)}")
            groups.setdefault(frozenset(loop or [rule.head.signature]), []).append(rule)
        order = sorted(groups, key=lambda group: len(group.union(*map(graph.below, group))))
        return [groups[group] for group in order]

    def is_recursive(self, stratum: Sequence[Rule]) -> bool:
        return bool(self._graph.loop(stratum[0].head.signature))

    def check_names(self, body: Iterable[Literal], place: str) -> None:
        known = {*self.signatures.predicates, *self._graph.uses, *self.fluents, *RESERVED}
        known.update((kind, 1) for kind in self.signatures.types())
        for fact, _ in body:
            if fact.name not in COMPARISONS and fact.signature not in known:
                name = "{}/{}".format(*fact.signature)
                hint = did_you_mean(name, (f"{x}/{n}" for x, n in known))
                raise InputError(f"the world has no predicate {name}{place}{hint}")

    def aim(self, text: str) -> Body:
        """A conjunction in the world's own vocabulary."""
        written = parse_aim(text)
        own = self.signatures.predicates
        body = [
            x._replace(atom=y) if (y := stored(x.atom)).signature in own else x for x in written
        ]
        self.check_names(body, "")
        if misplaced := [x.atom for x in body if x.atom.signature in _OF_A_STEP]:
            raise InputError(f"an aim speaks of a state, and {misplaced[0]} of a step")
        return ordered(body)

    def has(self, head: str) -> bool:
        """Whether some rule says what the goal is, or what ends an episode."""
        return (head, 0) in self._graph.uses

    def completed(
        self, state: State, atoms: Iterable[Struct] = (), action: Struct | None = None
    ) -> State:
        """With the types that an observation need not list: of its objects, and of those that some
        further atoms or an action name."""
        taken, named = [action] if action else [], [*state, *atoms]
        things = (x for x in objects([*named, *taken]) if not isinstance(x, Var))
        types = self.signatures.type_facts((x for x in named if not any(variables(x))), taken)
        return state.union(types, (atom(ANYTHING, thing) for thing in things))

    def derive(self, state: State) -> State:
        """With all that the helpers say of it."""
        for stratum in self.strata:
            while new := self._consequences(stratum, IndexedState(state)) - state:
                state |= new
                if not self.is_recursive(stratum):
                    break
                if len(state) > MAX_FACTS:
                    raise InputError(f"{stratum[0].head.name} has over {MAX_FACTS:,} facts")
        return state

    def _consequences(self, rules: Iterable[Rule], scene: IndexedState) -> set[Struct]:
        return {x for head, body in rules for x in _instances(head, scene.ways(body, {}))}

    def scene(self, state: State, action: Struct | None = None) -> IndexedState:
        """An observation, ready for matching."""
        return IndexedState(self.derive(self.completed(state, action=action)))

    def enabling(self, scene: IndexedState, action: Struct) -> ActionRule | None:
        """The first precondition that holds."""
        holding = (x for x in self.preconditions if next(x.ways(scene, action), None) is not None)
        return next(holding, None)

    def successor(self, state: State, action: Struct) -> State:
        """The state after an action: the same one, if it is not possible."""
        if not self.enabling(scene := self.scene(state, action), action):
            return state
        changes: dict[str, set[Struct]] = {ADD: set(), DEL: set()}
        for effect in self.effects:
            changes[effect.kind].update(_instances(effect.fact, effect.ways(scene, action)))
        return state - changes[DEL] | changes[ADD]

    def preamble(self) -> str:
        """The part of a theory's background that comes before the user's."""
        signatures, rules = self.signatures, list[Rule]()
        for fact in map(schema, sorted(signatures.predicates)):
            heads = [atom("now", as_term(fact)), *(atom(ANYTHING, arg) for arg in fact.args)]
            rules += [Rule(head, (Literal(fact),)) for head in heads]
        for kind, parent in signatures.parents.items():
            fact = schema((kind, 1))
            rules.append(Rule(atom(parent or ANYTHING, *fact.args), (Literal(fact),)))
        rules += [Rule(atom(kind, name)) for name, kind in signatures.constants.items() if kind]
        defined = " ".join(
            f"#defined {name}/{arity}."
            for name, arity in sorted(
                {*signatures.predicates, *((x, 1) for x in signatures.types())}
            )
        )
        return "\n".join(
            [encodings.bundled("operators").text, defined, *map(format_rule, rules), ""]
        )


def _instances(head: Struct, ways: Iterable[Bindings]) -> Iterator[Struct]:
    for way in ways:
        with suppress(UndefinedError):
            yield ground(head, way)


def _normal_rule(statement: Statement) -> Rule:
    if (rule := as_normal_rule(statement)) is None:
        raise InputError(
            f"the planners cannot run {statement.text} A relational world's background may have"
            " facts, and rules of atoms, negations and comparisons"
        )
    return rule
