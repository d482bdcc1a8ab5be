"""The rules that the modes allow, each once whatever its variables are called, plainest first."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, permutations, product
from typing import NamedTuple

from pysym.deadline import Deadline
from pysym.errors import InputError, LimitError
from pysym.las.task import CONSTANT, NUMBER, VARIABLE, ModeDeclaration, Modes
from pysym.logic.heads import CONSTRAINT, ChoiceElement, ChoiceHead
from pysym.logic.ordering import is_safe
from pysym.logic.program import Signature, subterms
from pysym.logic.terms import (
    CHOICE,
    COMPARISONS,
    Literal,
    Rule,
    Struct,
    Term,
    Var,
    holds,
    instantiate,
    variables,
)
from pysym.logic.unification import standardised

MAX_CONDITIONS = 2
"""Conditions on one atom of a choice rule."""
MAX_INSTANCES = 200_000
"""Of one mode. Listing so many takes seconds, and rules of two of them could not be listed."""
SHORT = 2
"""A normal rule with a longer body waits one turn more."""
UNUSUAL = 2
"""A trait that intended rules seldom have puts a rule off as long as this many literals would."""

Variables = frozenset[Var]
_Numbers = tuple[int, ...]
"""Instances of modes, by their places in a list, in rising order."""


class Instance(NamedTuple):
    """A mode with variables and constants in its placeholders."""

    literal: Literal
    mode: ModeDeclaration
    variables: frozenset[Var]


class Instances:
    """All the instances of some modes, over `max_vars` variables of each type."""

    def __init__(
        self, declared: Sequence[ModeDeclaration], modes: Modes, types: Mapping[Var, str]
    ) -> None:
        self.all: list[Instance] = []
        self._places: dict[Literal, int] = {}
        self._pools = [
            [var for var in types if types[var] == kind] for kind in dict.fromkeys(types.values())
        ]
        self._max_vars = modes.max_vars
        self._next, self._renamings = cache(self._next_instances), cache(self._renamings_within)
        for mode in declared:
            signs = [
                no for no, allowed in ((False, mode.positive), (True, mode.negative)) if allowed
            ]
            for atom, negated in product(_filled(mode.atom, mode, modes, types), signs):
                assert isinstance(atom, Struct)
                self._add(Literal(atom, negated), mode)

    def _add(self, literal: Literal, mode: ModeDeclaration) -> None:
        (name, args), negated = literal
        if literal in self._places:
            return
        is_pair = len(args) == 2
        if is_pair and args[0] == args[1] and (mode.anti_reflexive or name in COMPARISONS):
            return
        self._places[literal] = len(self.all)
        if is_pair and (mode.symmetric or name in ("=", "!=")):
            self._places[Literal(Struct(name, args[::-1]), negated)] = len(self.all)
        self.all.append(Instance(literal, mode, frozenset(variables(literal.atom))))

    def conjunctions(self, given: Variables, deadline: Deadline) -> Iterator[list[_Numbers]]:
        """The conjunctions of each length in turn. Of those alike but for names, the least."""
        level: dict[_Numbers, Variables] = {(): given}
        while level:
            yield list(level)
            longer: dict[_Numbers, Variables] = {}
            for body, used in level.items():
                deadline.check()
                times = Counter(self.all[place].mode for place in body)
                atoms = {self.all[place].literal.atom for place in body}
                for place, renamings, after in self._next(given, used):
                    literal, mode, _ = self.all[place]
                    if literal.atom not in atoms and times[mode] != mode.recall:
                        forms = (
                            tuple(sorted([to[place], *[to[p] for p in body]])) for to in renamings
                        )
                        longer[min(forms)] = after
            level = longer

    def _next_instances(
        self, given: Variables, used: Variables
    ) -> list[tuple[int, list[dict[int, int]], Variables]]:
        """Each instance that may follow, with the renamings and the variables that there then are.

        A conjunction always uses the first variables of each type.
        """
        found = []
        for place, (_, _, own) in enumerate(self.all):
            after = used | own
            pools = [pool[: len(after.intersection(pool))] for pool in self._pools]
            if len(after) <= self._max_vars and all(map(after.issuperset, pools)):
                found.append((place, self._renamings(given, after), after))
        return found

    def _renamings_within(self, given: Variables, used: Variables) -> list[dict[int, int]]:
        """For each permutation of the variables that are not given, where the instances go."""
        free = [[var for var in pool if var in used - given] for pool in self._pools]
        inside = [(i, each.literal) for i, each in enumerate(self.all) if each.variables <= used]
        found = []
        for arranged in product(*map(permutations, free)):
            names: dict[Var, Term] = dict(zip(chain(*free), chain(*arranged), strict=True))
            found.append(
                {i: self._places[Literal(instantiate(a, names), no)] for i, (a, no) in inside}
            )
        return found


class RuleSpace:
    """`varying` are the predicates whose atoms depend on what is learned or chosen."""

    def __init__(self, modes: Modes, varying: Collection[Signature], deadline: Deadline) -> None:
        self._modes, self._varying, self._deadline = modes, varying, deadline
        kinds = sorted(
            {
                str(each.args[0])
                for mode in modes.declared
                for each in _placeholders(mode)
                if each.name == VARIABLE
            }
        )
        pools = [[Var(f"V{k}_{i}") for i in range(modes.max_vars)] for k in range(len(kinds))]
        self.types = {var: kind for kind, pool in zip(kinds, pools, strict=True) for var in pool}
        self._bodies = Instances(modes.bodies, modes, self.types)

    def levels(self) -> Iterator[list[Rule]]:
        """The rules of each difficulty in turn: their literals, and more for what is unusual."""
        heads = [
            (head, extra, self._conjunctions(head, self._bodies)) for head, extra in self._heads()
        ]
        waiting: dict[int, list[Rule]] = {}
        level = 0
        while heads or waiting:
            going = []
            for head, extra, lengths in heads:
                if level >= extra:
                    if (bodies := next(lengths, None)) is None:
                        continue
                    for rule in filter(None, (self._rule(head, body) for body in bodies)):
                        waiting.setdefault(level + self._lateness(rule), []).append(
                            self._guarded(rule)
                        )
                going.append((head, extra, lengths))
            heads = going
            yield waiting.pop(level, [])
            level += 1

    def bodies(self, declared: Sequence[ModeDeclaration]) -> Iterator[tuple[Literal, ...]]:
        """Every safe conjunction of these modes, shortest first; `types` knows its variables."""
        for bodies in self._conjunctions(CONSTRAINT, Instances(declared, self._modes, self.types)):
            yield from (
                body
                for body in bodies
                if body and is_safe(Rule(CONSTRAINT, body)) and _binds_all(body)
            )

    def _heads(self) -> Iterator[tuple[Struct, int]]:
        """Each head, and the difficulty that it brings."""
        modes = self._modes
        normal = Instances(modes.heads, modes, self.types)
        for (place,) in self._sets(normal, frozenset(), 1, 1):
            yield normal.all[place].literal.atom, 0
        if modes.bodies and not modes.typed_by_background:
            yield CONSTRAINT, 0
        atoms, conditions = (
            Instances(each, modes, self.types) for each in (modes.choices, modes.conditions)
        )
        for places in self._sets(atoms, frozenset(), modes.min_head, modes.max_head):
            chosen = [atoms.all[place] for place in places]
            used = frozenset().union(*(each.variables for each in chosen))
            if modes.one_head_variable and len(used) > 1:
                continue
            extra = 1 + UNUSUAL * (len({each.variables for each in chosen}) - 1)
            for more in self._sets(conditions, used, 0, MAX_CONDITIONS if len(chosen) == 1 else 0):
                condition = tuple(conditions.all[place].literal for place in more)
                if all(set(variables(literal.atom)) & used for literal in condition):
                    head = ChoiceHead(
                        tuple(ChoiceElement(each.literal.atom, condition) for each in chosen)
                    )
                    yield head.term, extra + len(condition)

    def _sets(
        self, instances: Instances, given: frozenset[Var], least: int, most: int
    ) -> Iterator[_Numbers]:
        levels = instances.conjunctions(given, self._deadline)
        for size, level in zip(range(most + 1), levels, strict=False):
            if size >= least:
                yield from level

    def _conjunctions(
        self, head: Struct, instances: Instances
    ) -> Iterator[list[tuple[Literal, ...]]]:
        given, most = frozenset(variables(head)), self._modes.max_body
        for size, level in enumerate(instances.conjunctions(given, self._deadline)):
            yield [tuple(instances.all[place].literal for place in body) for body in level]
            if size == most:
                return

    def _rule(self, head: Struct, body: tuple[Literal, ...]) -> Rule | None:
        """The rule, if it is safe and could say something."""
        if Literal(head) in body or (head == CONSTRAINT and not body):
            return None
        rule = Rule(head, body)
        if self._modes.typed_by_background:
            return rule
        if not _binds_all(body) or not is_safe(Rule(CONSTRAINT, body)):
            return None
        bound = {var for literal in body for var in variables(literal.atom)}
        if head.name != CHOICE:
            return rule if bound.issuperset(variables(head)) else None
        for atom, condition in ChoiceHead.of(head).elements:
            local = {
                var
                for literal in condition
                if not literal.negated
                for var in variables(literal.atom)
            }
            needed = {
                *variables(atom),
                *(var for literal in condition for var in variables(literal.atom)),
            }
            if not needed <= bound | local or (condition and needed <= bound):
                return None
        return rule

    def _lateness(self, rule: Rule) -> int:
        """Unusual are a guard that binds nothing, a rule that negates its own predicate, and a
        choice that depends on what varies."""
        positive = [a for a, negated in rule.body if not negated and a.name not in COMPARISONS]
        binders = Counter(var for atom in positive for var in set(variables(atom)))
        for name, args in positive:
            own = args[0] if len(args) == 1 else None
            if isinstance(own, Var) and self.types[own] == name and binders[own] > 1:
                return UNUSUAL
        if rule.head.name == CHOICE:
            is_unusual = any(atom.signature in self._varying for atom, _ in rule.body)
        else:
            is_unusual = any(no and a.signature == rule.head.signature for a, no in rule.body)
        if is_unusual:
            return UNUSUAL
        # Long normal rules are most of the space, and what selection finds hardest.
        return (
            1 if len(rule.body) > SHORT and rule.head.name not in (CHOICE, CONSTRAINT.name) else 0
        )

    def _guarded(self, rule: Rule) -> Rule:
        """The rule with its tests last, and the guards that FastLAS's types stand for."""
        body = sorted(
            rule.body, key=lambda literal: (literal.atom.name in COMPARISONS, literal.negated)
        )
        if self._modes.typed_by_background:
            used = dict.fromkeys(
                var
                for atom in (rule.head, *(each.atom for each in body))
                for var in variables(atom)
            )
            body += [holds(self.types[var], var) for var in used]
        return standardised(Rule(rule.head, tuple(body)))


def _binds_all(body: Sequence[Literal]) -> bool:
    """Whether no variable stands only under negation, where ILASP's rules would be unsafe."""
    bound = {var for atom, negated in body if not negated for var in variables(atom)}
    return all(var in bound for atom, _ in body for var in variables(atom))


def _placeholders(mode: ModeDeclaration) -> Iterator[Struct]:
    for term in subterms(mode.atom):
        if (
            isinstance(term, Struct)
            and term.name in (VARIABLE, CONSTANT, NUMBER)
            and len(term.args) == 1
        ):
            yield term


def _filled(
    term: Term, mode: ModeDeclaration, modes: Modes, types: Mapping[Var, str]
) -> list[Term]:
    if not isinstance(term, Struct):
        return [term]
    if term.signature == (VARIABLE, 1):
        return [var for var, kind in types.items() if kind == str(term.args[0])]
    if term.signature == (CONSTANT, 1):
        return list(modes.constants.get(str(term.args[0]), ()))
    if term.signature == (NUMBER, 1):
        raise InputError(f"{mode.where}: num_var needs modes that do not depend on what is learned")
    choices = [_filled(arg, mode, modes, types) for arg in term.args]
    if math.prod(map(len, choices)) > MAX_INSTANCES:
        raise LimitError(
            f"{mode.where}: the mode has more than {MAX_INSTANCES:,} instances;"
            " lower #maxv, or give its places narrower types"
        )
    return [Struct(term.name, args) for args in product(*choices)]
