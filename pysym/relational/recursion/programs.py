"""Recursive programs as the searches draft them, and their check on the real solver."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pysym.core import bitsets
from pysym.logic.program import Signature
from pysym.logic.terms import Literal, Rule
from pysym.relational.bias.bodies import constant, is_constant
from pysym.relational.bias.guards import guarded
from pysym.relational.bias.language import Types
from pysym.relational.joins.meter import Work
from pysym.relational.knowledge.background import STUCK, RuleSet
from pysym.relational.knowledge.relations import Computed, Relation
from pysym.relational.modes.language import ModeLanguage
from pysym.relational.recursion.probes import Probes
from pysym.relational.recursion.refinement import Clause
from pysym.relational.search.objective import Hypothesis, Objective
from pysym.relational.search.problem import Problem

_EXAMPLES_A_CONSTANT = 4
"""With no bias, a constant in a base must explain so many positives, or it only memorises."""
_MAGNITUDE = 0.01
"""Bits that break ties: a recursion that starts near zero also holds beyond the examples."""
_FIRST_RUN = 12
"""The smallest examples of each sign, which show most faults before a run on all."""
_NEAR = 0.2
"""A program that is wrong on no larger a share of the examples may be right, and they noisy."""


class Draft(NamedTuple):
    """A clause in a program. Predicate 0 is the target, and the others are invented."""

    clause: Clause
    head: int = 0
    callees: tuple[int, ...] = ()
    """The predicate of each recursive call; the head's own if none is given."""


Program = Sequence[Draft]
_near_misses: WeakKeyDictionary[Problem, list[Program]] = WeakKeyDictionary()
"""For each problem, shared by the checkers of its objectives."""


class SolverRun(NamedTuple):
    """What the solver made of a program, as sets of examples."""

    covers: int
    stuck: int
    """Those on which it threw, or did not stop."""
    tried: int


class Helper(Computed):
    """An invented predicate whose definition is known before the clauses that call it."""

    definition: Sequence[Clause] = ()

    @property
    def size(self) -> int:
        return sum(clause.size for clause in self.definition)


class ProgramChecker:
    """Keeps the cost to beat, and tells `found` of each program that beats it."""

    def __init__(
        self, problem: Problem, objective: Objective, found: Callable[[Hypothesis], None]
    ) -> None:
        self.problem, self.objective, self._found = problem, objective, found
        self.probes, self.cost = Probes(problem), math.inf
        self._near_misses, self._taken = _near_misses.setdefault(problem, []), 0
        self._columns = np.hstack([problem.pos.columns, problem.neg.columns])
        self._first = [*self.probes.pos[:_FIRST_RUN], *self.probes.neg[:_FIRST_RUN]]

    def price(self, program: Program) -> float:
        """What these clauses cost, in literals, with the definitions of their helpers."""
        clauses = [each.clause for each in self._with_helpers(program)]
        size = sum(clause.size for clause in clauses)
        bits = sum(clause.space.language.rule_bits(clause.body) for clause in clauses)
        named = [constant(a) for c in clauses for g in c.body for a in g.args if is_constant(a)]
        if named:
            numbers = self.problem.background.numbers.among(named)
            bits += sum(math.log2(1 + abs(number)) for number in numbers) * _MAGNITUDE
        return size + (bits - size * self.problem.language.literal_bits) * self.objective.extra_rate

    def confirm(self, program: Program, covers: int) -> bool:
        """Run a program that would be the best. False if it does not cover what is expected."""
        if self.price(program) + self.objective.data_cost(covers) >= self.cost - 1e-6:
            return True
        run = self.offer(program)
        return bool(run and not run.stuck and run.covers == covers)

    def offer(self, program: Program) -> SolverRun | None:
        """Run a program, and keep it if it is the best yet. None if the bias rules it out."""
        if not self._is_allowed(program):
            return None
        run, tabled = self._run(program)
        wrong = (run.covers ^ self.objective.examples.positives) & run.tried
        if self.objective.is_exact and 0 < wrong.bit_count() <= _NEAR * run.tried.bit_count():
            self._near_misses.append(program)
        if self._total(program, run) < self.cost - 1e-6:
            program, run, tabled = self._pruned(program, run, tabled)
            self.cost, drafts = self._total(program, run), self._with_helpers(program)
            bits = tuple(each.clause.space.language.rule_bits(each.clause.body) for each in drafts)
            rules = RuleSet(self._rules(program), tabled)
            self._found(Hypothesis(rules, bits, run.covers, self.cost))
        return run

    def take_near_misses(self) -> None:
        """Where errors are expected, try what the search for an exact program has turned down."""
        while not self.objective.is_exact and self._taken < len(self._near_misses):
            self._taken += 1
            self.confirm(self._near_misses[self._taken - 1], self.objective.examples.positives)

    def _total(self, program: Program, run: SolverRun) -> float:
        missed = self.objective.examples.positives & ~run.covers
        is_partial = run.tried.bit_count() < len(self.probes.atoms)
        if run.stuck or is_partial or (missed and self.objective.needs_all):
            return math.inf
        return self.price(program) + self.objective.data_cost(run.covers)

    def _is_allowed(self, program: Program) -> bool:
        bias, clauses = self.problem.bias, [each.clause for each in self._with_helpers(program)]
        bases = [clause for clause in clauses if not clause.calls]
        named = sum(any(is_constant(a) for goal in base.body for a in goal.args) for base in bases)
        if bias.is_open and named * _EXAMPLES_A_CONSTANT > self.problem.pos.size:
            return False
        if len(clauses) > bias.limits.get("max_clauses", len(clauses)):
            return False
        language = self.problem.language
        if bias.types and not _is_typed(program, language.head.types):
            return False
        if isinstance(language, ModeLanguage):
            bodies = [tuple(g for g in c.body if g.relation is not c.space.head) for c in clauses]
            if not all(map(language.declares, bodies)):
                return False
        return not language.forbids(self._rules(program))

    def _run(self, program: Program) -> tuple[SolverRun, tuple[Signature, ...]]:
        """The run without tables, unless it is only with them that the program stops."""
        rules, clauses = self._rules(program), [d.clause for d in self._with_helpers(program)]
        recursive = [r for r, clause in zip(rules, clauses, strict=True) if clause.calls]
        tabled = tuple(dict.fromkeys(rule.head.signature for rule in recursive))
        # Over stored facts a table costs little, and keeps the program safe on cyclic data.
        computes = any(_computes(g.relation) for clause in clauses for g in clause.body)
        # Clauses that are told apart only after their calls would repeat them exponentially.
        repeats = len(recursive) > 1 and any(clause.tests_its_results for clause in clauses)
        if computes and not repeats and not (run := self._solve(RuleSet(rules))).stuck:
            return run, ()
        return self._solve(RuleSet(rules, tabled)), tabled

    def _solve(self, rules: RuleSet) -> SolverRun:
        everything = range(len(self.probes.atoms))
        # Tables of terms that grow without end fill slowly, and do so for every example alike.
        pair = [*self.probes.pos[:1], *self.probes.neg[:1]]
        if rules.tabled and (run := self._solve_on(rules, pair)).stuck:
            self.problem.meter.add(Work.ENDLESS_TABLES)
            return run
        if len(everything) > 2 * len(self._first):
            run = self._solve_on(rules, self._first)
            wrong = (run.covers ^ self.objective.examples.positives) & run.tried
            if run.stuck or (wrong and self.objective.is_exact):
                return run
        return self._solve_on(rules, everything)

    def _solve_on(self, rules: RuleSet, examples: Sequence[int]) -> SolverRun:
        problem, places = self.problem, np.array(examples)
        problem.meter.add(Work.RUN_PROGRAM, rows=len(examples))
        program, columns = guarded(rules, problem.language, draft=True), self._columns[:, places]
        outcomes = np.array(problem.background.run(program, problem.target[0], columns))
        sets = []
        for flags in (outcomes > 0, outcomes == STUCK, True):
            spread = np.zeros(len(self.probes.atoms), np.bool_)
            spread[places] = flags
            sets.append(bitsets.from_flags(spread))
        return SolverRun(*sets)

    def _pruned(
        self, program: Program, run: SolverRun, tabled: tuple[Signature, ...]
    ) -> tuple[Program, SolverRun, tuple[Signature, ...]]:
        """The program without each clause and each goal that it does as well without."""
        for smaller in _reductions(program):
            if self._is_allowed(smaller):
                other = self._solve(RuleSet(self._rules(smaller), tabled))
                if self._total(smaller, other) < self._total(program, run):
                    return self._pruned(smaller, other, tabled)
        return program, run, tabled

    def _with_helpers(self, program: Program) -> list[Draft]:
        """The program, and after it the definitions of the helpers that it calls."""
        first = 1 + max(each.head for each in program)
        defined = enumerate(_helpers(program), first)
        return [*program, *(Draft(c, head) for head, helper in defined for c in helper.definition)]

    def _rules(self, program: Program) -> tuple[Rule, ...]:
        target, taken = self.problem.target[0], {n for n, _ in self.problem.background.defined}
        drafts, helpers = self._with_helpers(program), _helpers(program)
        fresh = (f"{target}_{i}" for i in range(1, len(taken) + len(drafts) + 1))
        names = [target, *(name for name in fresh if name not in taken)]
        first = 1 + max(each.head for each in program)
        renamed = {helper.name: names[i] for i, helper in enumerate(helpers, first)}
        return tuple(_rule(each, names, renamed) for each in drafts)


def _rule(draft: Draft, names: Sequence[str], renamed: dict[str, str]) -> Rule:
    head, body = draft.clause.space.language.rule(draft.clause.body)
    callees, literals = iter(draft.callees), []
    for goal, negated in body:
        name = renamed.get(goal.name, goal.name)
        if goal.signature == head.signature:
            name = names[next(callees, draft.head)]
        literals.append(Literal(goal._replace(name=name), negated))
    return Rule(head._replace(name=names[draft.head]), tuple(literals))


def _helpers(program: Program) -> list[Helper]:
    called = (goal.relation for each in program for goal in each.clause.body)
    return list({each.name: each for each in called if isinstance(each, Helper)}.values())


def _is_typed(program: Program, target: Types) -> bool:
    """Whether each predicate's arguments can have one type each, the target's as declared."""
    groups: dict[object, set[object]] = {}

    def merge(*names: object) -> None:
        group = set(names).union(*(groups.get(name, ()) for name in names)) - {None}
        groups.update(dict.fromkeys(group, group))

    for position, kind in enumerate(target):
        merge((0, position), kind)
    for place, (clause, head, callees) in enumerate(program):
        calls = iter(callees)
        for position in range(len(target)):
            merge((head, position), (place, "variable", position))
        for goal in clause.body:
            kinds: Sequence[object] = goal.relation.types
            if goal.relation is clause.space.head:
                callee = next(calls, head)
                kinds = [(callee, position) for position in range(len(target))]
            for arg, name in zip(goal.args, kinds, strict=False):
                if arg >= 0:
                    merge((place, "variable", arg), name)
    return all(sum(isinstance(name, str) for name in group) < 2 for group in groups.values())


def _computes(relation: Relation) -> bool:
    return isinstance(relation, Computed) and not isinstance(relation, Helper)


def _reductions(program: Program) -> Iterator[Program]:
    """The program less one clause, or less one goal that no other goal depends on."""
    for place, draft in enumerate(program):
        before, after = program[:place], program[place + 1 :]
        for alike in (True, False):
            kind = [each for each in (*before, *after) if bool(each.clause.calls) == alike]
            if kind and bool(draft.clause.calls) == alike and _is_closed([*before, *after]):
                yield [*before, *after]
        for clause in draft.clause.generalisations():
            yield [*before, draft._replace(clause=clause), *after]


def _is_closed(program: Program) -> bool:
    """Whether the target and every predicate that is called have a clause."""
    return {0, *(q for each in program for q in each.callees)} <= {each.head for each in program}
