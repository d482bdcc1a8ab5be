"""A model's operators as a PDDL domain, built with the `pddl` library."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pddl.action import Action
from pddl.core import Domain
from pddl.logic.base import And, ExistsCondition, Not, Or
from pddl.logic.effects import Forall, When
from pddl.logic.predicates import DerivedPredicate, EqualTo, Predicate
from pddl.logic.terms import Constant, Variable
from pddl.parser.symbols import ALL_SYMBOLS
from pddl.requirements import Requirements

from pysym.errors import InputError
from pysym.logic.program import Signature
from pysym.logic.terms import ANY, COMPARISONS, Literal, Struct, Term, Var
from pysym.worlds.lifted.program import ActionRule, OperatorProgram
from pysym.worlds.lifted.steps import (
    ADD,
    ANYTHING,
    ENDS,
    GOAL,
    PREVENTED,
    UNFINISHED,
    Body,
    as_atom,
    observed,
)

Scope = Mapping[Term, Any]
"""The PDDL term of each variable that has one."""


def pddl_domain(program: OperatorProgram) -> str:
    """The domain; or, if an edited rule has no form in PDDL, a comment that says so."""
    try:
        return f"{_DomainWriter(program).domain()}\n"
    except InputError as error:
        return f"; These operators have no form in PDDL: {' '.join(str(error).split())}\n"


class _DomainWriter:
    def __init__(self, program: OperatorProgram) -> None:
        self._program, self._signatures = program, program.signatures
        self._needs = {Requirements.STRIPS}
        self._names: dict[tuple[str, object], str] = {}
        self._constants = {
            x: self._new_constant(x, kind) for x, kind in self._signatures.constants.items()
        }
        self._predicates = dict(self._signatures.predicates)
        self._count = 0
        rules = (*program.preconditions, *program.effects)
        for fact in (x for rule in rules for x in (rule.fact, *(y.atom for y in rule.body))):
            for arg, kind in zip(fact.args, self._kinds(fact), strict=True):
                if kind and isinstance(arg, str) and arg not in self._constants:
                    self._constants[arg] = self._new_constant(arg, kind)

    def domain(self) -> Domain:
        signatures, program = self._signatures, self._program
        actions = [
            self._action(x)
            for x in dict.fromkeys(x.action.signature for x in program.preconditions)
        ]
        heads = dict.fromkeys(rule.head.signature for rule in program.helpers)
        own = ((PREVENTED, 1), (GOAL, 0), (UNFINISHED, 0), (ENDS, 0))
        derived = [self._derived(x) for x in heads if x not in own and x not in program.fluents]
        types = {self._type(x): self._type(parent) for x, parent in signatures.parents.items()}
        if types:
            self._needs.add(Requirements.TYPING)
        return Domain(
            self._name("domain", signatures.name, signatures.name),
            self._needs,
            types,
            list(self._constants.values()),
            [self._atom(x, self._parameters(kinds)) for x, kinds in list(self._predicates.items())],
            derived,
            actions=actions,
        )

    def _name(self, space: str, key: object, wanted: str) -> str:
        """A PDDL name that nothing else of its kind has."""
        if (space, key) not in self._names:
            name = re.sub(r"[^a-z0-9_-]", "_", wanted.lower())
            name = name if name[:1].isalpha() else f"n{name}"
            while name in ALL_SYMBOLS or name in (
                x for (s, _), x in self._names.items() if s == space
            ):
                name += "_"
            self._names[space, key] = name
        return self._names[space, key]

    def _type(self, kind: str) -> Any:
        if kind in self._signatures.parents:
            return self._name("type", kind, self._signatures.spellings.get(kind, kind))
        return None

    def _new_constant(self, value: Term, kind: str = "") -> Constant:
        return Constant(self._name("constant", value, str(value)), self._type(kind))

    def _variable(self, kind: str = "") -> Variable:
        self._count += 1
        return Variable(f"x{self._count}", [self._type(kind)] if self._type(kind) else None)

    def _parameters(self, kinds: Iterable[str]) -> list[Variable]:
        self._count = 0
        return [self._variable(kind) for kind in kinds]

    def _atom(self, signature: Signature, terms: Sequence[Any]) -> Predicate:
        self._predicates.setdefault(signature, ("",) * signature[1])
        name = observed(Struct(signature[0], (0,) * signature[1])).name
        spelt = self._signatures.spellings.get(signature[0], name)
        return Predicate(self._name("predicate", signature, spelt), *terms)

    def _term(self, term: Term, scope: Scope) -> Any:
        if isinstance(term, Struct):
            raise InputError(f"it has no terms such as {term}")
        if not isinstance(term, Var) and term not in self._constants:
            self._constants[term] = self._new_constant(term)  # type: ignore[index]
        return scope[term] if isinstance(term, Var) else self._constants[term]  # type: ignore[index]

    def _action(self, signature: Signature) -> Action:
        program = self._program
        kinds = self._signatures.actions.get(signature, ("",) * signature[1])
        parameters = self._parameters(kinds)
        ways = [
            (x.action.args, x.body)
            for x in program.preconditions
            if x.action.signature == signature
        ]
        effects = [
            self._effect(x, parameters) for x in program.effects if x.action.signature == signature
        ]
        name = self._name(
            "action", signature, self._signatures.spellings.get(signature[0], signature[0])
        )
        return Action(name, parameters, self._any_of(ways, parameters), And(*effects))

    def _derived(self, signature: Signature) -> DerivedPredicate:
        self._needs.add(Requirements.DERIVED_PREDICATES)
        terms = self._parameters(self._predicates.get(signature, ("",) * signature[1]))
        ways = [
            (head.args, body) for head, body in self._program.helpers if head.signature == signature
        ]
        return DerivedPredicate(self._atom(signature, terms), self._any_of(ways, terms))

    def _any_of(self, ways: Sequence[tuple[Sequence[Term], Body]], terms: Sequence[Any]) -> Any:
        """That some rule with these head arguments and this body holds of the terms."""
        options = []
        for head, body in ways:
            scope, tests = self._matched(head, terms)
            own = self._declare(body, scope)
            options.append(self._exists(own, And(*tests, *self._tests(body, scope))))
        if len(options) != 1:
            self._needs.add(Requirements.DIS_PRECONDITION)
        return options[0] if len(options) == 1 else Or(*options)

    def _effect(self, effect: ActionRule, parameters: Sequence[Any]) -> Any:
        scope, tests = self._matched(effect.action.args, parameters)
        own = self._declare((*effect.body, Literal(effect.fact)), scope)
        change: Any = self._atom(
            effect.fact.signature, [self._term(x, scope) for x in effect.fact.args]
        )
        change = change if effect.kind == ADD else Not(change)
        if tests := [*tests, *self._tests(effect.body, scope)]:
            change = When(And(*tests), change)
        if tests or own:
            self._needs.add(Requirements.CONDITIONAL_EFFECTS)
        for variable in reversed(own):  # the library would print several in any order
            change = Forall(change, [variable])
        return change

    def _matched(
        self, head: Sequence[Term], terms: Sequence[Any]
    ) -> tuple[dict[Term, Any], list[Any]]:
        scope: dict[Term, Any] = {}
        tests = []
        for arg, term in zip(head, terms, strict=True):
            if isinstance(arg, Var) and arg not in scope:
                scope[arg] = term
            elif arg != ANY:
                tests.append(self._equal(term, self._term(arg, scope)))
        return scope, tests

    def _declare(self, body: Body, scope: dict[Term, Any]) -> list[Variable]:
        """Add the variables of positive literals to the scope, each with its narrowest type."""
        kinds: dict[Term, list[str]] = {}
        for fact in (literal.atom for literal in body if not literal.negated):
            for arg, kind in zip(fact.args, self._kinds(fact), strict=True):
                if isinstance(arg, Var) and arg not in scope and arg != ANY:
                    kinds.setdefault(arg, []).append(kind)
        for var, own in kinds.items():
            scope[var] = self._variable(
                max(own, key=lambda x: len(list(self._signatures.lineage(x))))
            )
        return [scope[var] for var in kinds]

    def _kinds(self, fact: Struct) -> Sequence[str]:
        if self._signatures.is_type(fact):
            return [fact.name]
        return self._predicates.get(fact.signature, ("",) * len(fact.args))

    def _tests(self, body: Body, scope: Scope) -> list[Any]:
        tests = []
        for fact, negated in body:
            if (test := self._test(fact, scope)) is not None or negated:
                tests.append(self._not(And() if test is None else test) if negated else test)
        return tests

    def _test(self, fact: Struct, scope: Scope) -> Any:
        """An atom, whose variables outside the scope are its own; None if it must hold."""
        if fact.signature == (PREVENTED, 1):
            action = as_atom(fact.args[0])
            rules = [
                (as_atom(x.head.args[0]), x.body)
                for x in self._program.helpers
                if x.head.signature == fact.signature
            ]
            ways = [(head.args, body) for head, body in rules if head.signature == action.signature]
            return self._any_of(ways, [self._term(arg, scope) for arg in action.args])
        inner, own, terms = dict(scope), [], []
        for arg, kind in zip(fact.args, self._kinds(fact), strict=True):
            if isinstance(arg, Var) and (arg == ANY or arg not in inner):
                inner[arg] = self._variable(kind)
                own.append(inner[arg])
            terms.append(self._term(arg, inner))
        if fact.name in ("=", "!="):
            return self._equal(*terms) if fact.name == "=" else self._not(self._equal(*terms))
        if fact.name in COMPARISONS:
            raise InputError(f"it cannot compare objects, as in {Literal(fact)}")
        if fact.signature == (ANYTHING, 1):
            return None
        if not self._signatures.is_type(fact):
            return self._exists(own, self._atom(fact.signature, terms))
        below = (x for x in self._signatures.parents if fact.name in self._signatures.lineage(x))
        if terms[0].type_tags & {*map(self._type, below)}:
            return None
        return self._exists([other := self._variable(fact.name)], self._equal(other, terms[0]))

    def _exists(self, variables: Sequence[Variable], formula: Any) -> Any:
        for variable in reversed(variables):
            self._needs.add(Requirements.EXISTENTIAL_PRECONDITION)
            formula = ExistsCondition(formula, [variable])
        return formula

    def _not(self, formula: Any) -> Any:
        is_atom = isinstance(formula, Predicate | EqualTo)
        self._needs.add(Requirements.NEG_PRECONDITION if is_atom else Requirements.ADL)
        return Not(formula)

    def _equal(self, left: Any, right: Any) -> Any:
        self._needs.add(Requirements.EQUALITY)
        return EqualTo(left, right)
