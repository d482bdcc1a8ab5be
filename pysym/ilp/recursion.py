"""The search for recursive programs: one or two recursive clauses, and the bases they need.

Steps are tried smallest first, on a few small examples, against every base clause at once. Adding
a goal can only lose answers, so steps that cannot reach the positives from any base are not
refined. The survivors are evaluated on all the examples, and the best of those run on the solver.
"""

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pysym.core import bitsets
from pysym.core.select import Candidate, greedy, select
from pysym.ilp.background import STUCK, Program
from pysym.ilp.clauses import Clause, Space
from pysym.ilp.fixpoint import Bases, Fixpoint, answers_of
from pysym.ilp.goals import Goal, constant
from pysym.ilp.objective import Hypothesis, Objective
from pysym.ilp.problem import Problem
from pysym.ilp.relations import Computed, Key, Mode

MAX_CLAUSES = 4
_FIRST_LENGTH = 2
_PROBES, _NOISY_PROBES = 4, 10
_PROBE_ROWS = 4000
_SCREENED, _SHORTLIST = 30, 40

Steps = tuple[Clause, ...]


class Level(NamedTuple):
    """The base clauses of one calling mode, up to one length."""

    bases: Bases
    allowed: int
    """Those that derive no negative by themselves."""
    least: int
    """The size of the smallest base that a shorter level lacks."""
    cores: list[Clause]


class Recursion:
    def __init__(
        self, problem: Problem, objective: Objective, found: Callable[[Hypothesis], None]
    ) -> None:
        self.problem, self.objective, self._found = problem, objective, found
        self.language, self.meter = problem.language, problem.meter
        self.max_clauses = problem.bias.limits.get("max_clauses", MAX_CLAUSES)
        self.cost = math.inf
        self.worked = self.worked_to_best = 0.0
        self._lossless = objective.is_exact and not self.language.has_values
        self._atoms: list[Key] = [
            tuple(row) for side in (problem.pos, problem.neg) for row in side.columns.T.tolist()
        ]
        cells = problem.background.cells(self._atoms)
        self._depths = [120 + size // 2 for size in cells]
        by_size = sorted(
            range(len(cells)), key=lambda example: (cells[example] < 5, cells[example])
        )
        self._pos = [example for example in by_size if example < problem.pos.size]
        self._neg = [example for example in by_size if example >= problem.pos.size]
        self._tolerant = not objective.needs_all
        count = _NOISY_PROBES if self._tolerant else 2
        self._pos_probes = self._pos[:count]
        self._neg_probes = self._neg[: count * (objective.false_cost > 0.2)]
        self._retries = Counter[Steps]()
        self._queue: list[tuple[float, int, float, Callable[[], None]]] = []
        self._tickets, self._seen = itertools.count(), set[tuple[int, frozenset[Clause], int]]()
        for inputs in self._modes() if self.max_clauses > 1 else ():
            space = Space(self.language, self.meter, inputs, self.language.head)
            for length in range(
                min(_FIRST_LENGTH, self.language.max_body), self.language.max_body + 1
            ):
                self._schedule_level(space, length)

    @property
    def proved(self) -> bool:
        """Whether no program of the shapes that are searched can be cheaper."""
        return self._lossless and not self._queue

    def run(self, ceiling: float, patience: Callable[[], float]) -> None:
        self.cost = min(self.cost, ceiling)
        limit = self.worked_to_best + patience()
        while self._queue and self.worked < limit:
            *_, least, job = heapq.heappop(self._queue)
            if least < self.cost - 1e-6:
                start, before = self.meter.spent, self.cost
                job()
                self.worked += self.meter.spent - start
                if self.cost < before:
                    self.worked_to_best, limit = self.worked, self.worked + patience()
                    self._queue = [entry for entry in self._queue if entry[2] < self.cost - 1e-6]
                    heapq.heapify(self._queue)

    def _modes(self) -> list[Mode]:
        """As the bias says; or all arguments given, and the last as output if something computes."""
        head = self.language.head
        if head.inputs is not None:
            return [head.inputs]
        computes = any(isinstance(relation, Computed) for relation in self.language.relations)
        everything = tuple(range(head.arity))
        return [everything, everything[:-1]] if computes and head.arity > 1 else [everything]

    def _schedule(self, least: float, penalty: float, job: Callable[[], None]) -> None:
        if least < self.cost - 1e-6:
            heapq.heappush(self._queue, (least + penalty, next(self._tickets), least, job))

    def _schedule_level(self, space: Space, length: int) -> None:
        least = length + 1 if length > _FIRST_LENGTH else 2 - self.language.has_constants

        def start() -> None:
            bases, wrong = Bases(space, length), Counter[int]()
            negatives = [self._atoms[example] for example in self._neg[:_SCREENED]]
            calls = [tuple(atom[i] for i in space.inputs) for atom in negatives]
            table = bases.answers(calls)
            for call, atom in zip(calls, negatives, strict=True):
                wrong.update(
                    bitsets.members(table[call].get(tuple(atom[i] for i in space.outputs), 0))
                )
            limit = 0 if self.objective.is_exact else len(negatives) // 4
            allowed = ~bitsets.from_members(base for base, n in wrong.items() if n > limit)
            self._offer(Level(bases, allowed, least, []), (space.empty,))

        self._schedule(
            least + 2, 2 * max(0, length - _FIRST_LENGTH) + (length > _FIRST_LENGTH), start
        )

    def _offer(self, level: Level, steps: Steps, core: bool = True) -> None:
        """Queue steps, or the start of one. A core has only goals that its results flow through."""
        key = id(level.bases), frozenset(steps), len(steps)
        if key in self._seen:
            return
        self._seen.add(key)
        self.meter.add(8)
        lacking = sum(not step.calls or not step.is_complete for step in steps)
        least = level.least + sum(step.size for step in steps) + lacking
        penalty = 2 * max(0, level.bases.length - _FIRST_LENGTH)
        penalty += sum(step.loose_ends / 2 + max(0, step.calls - 1) for step in steps)
        self._schedule(least, penalty, lambda: self._examine(level, steps, core))

    def _examine(self, level: Level, steps: Steps, core: bool) -> None:
        first = steps[0]
        first.space.trim()
        room = self.cost - level.least - sum(step.size for step in steps) > 1 + 1e-6
        if not first.calls:
            for clause in first.joins if self._applies(first) else ():
                self._offer(level, (clause,))
            for clause in first.recursions:
                if clause.loose_ends <= bool(first.space.outputs):
                    self._offer(level, (clause,))
            return
        if not first.is_complete:
            for clause in first.joins + first.recursions * (first.calls < 2):
                self._offer(level, (clause,))
            return
        if core and len(steps) == 1 and not first.loose_ends and self.max_clauses > 2:
            level.cores.append(first)
            for size in range(2, first.size + 1):
                self._schedule_pairs(level, first, size)
        if self._is_viable(level, steps) and room:
            for place, step in enumerate(steps):
                for clause in self._refinements(step):
                    self._offer(level, (*steps[:place], clause, *steps[place + 1 :]), core=False)

    def _schedule_pairs(self, level: Level, step: Clause, size: int) -> None:
        def pair() -> None:
            for other in level.cores:
                if other.size == size:
                    self._offer(level, (step, other))

        self._schedule(
            level.least + step.size + size, 2 * max(0, level.bases.length - _FIRST_LENGTH), pair
        )

    def _applies(self, start: Clause) -> bool:
        """Whether the start of a step holds for some positive: a step that never does is idle."""
        calls = [tuple(self._atoms[e][i] for i in start.space.inputs) for e in self._pos[:50]]
        rows = start.rows(calls)
        return any(rows[call] for call in calls)

    def _refinements(self, step: Clause) -> Iterator[Clause]:
        yield from step.tests + step.joins + step.recursions * (step.calls < 2)
        start = next(clause.parent for clause in step.path if clause.is_call and clause.parent)
        calls = [tuple(self._atoms[e][i] for i in step.space.inputs) for e in self._pos[:50]]
        for place, v in enumerate(start.bound):
            if v >= step.space.arity and self.language.takes_constants(step.types[v]):
                rows = start.rows(calls)
                values = Counter(row[place] for call in calls for row in rows[call])
                for value, count in values.most_common(2):
                    goal = Goal(self.language.comparisons["="], (v, constant(value)))
                    if 4 * count > len(calls) and not any(
                        g.is_binding and g.args[0] == v for g in step.body
                    ):
                        yield from filter(None, [step.space.clause((*step.body, goal))])

    def _probe(self, level: Level, steps: Steps, example: int, allowed: int) -> tuple[int, bool]:
        fixpoint = Fixpoint(steps, level.bases.answers, allowed)
        (mask,) = fixpoint.masks([self._atoms[example]], self._depths[example], _PROBE_ROWS)
        return mask, fixpoint.overflowed

    def _is_viable(self, level: Level, steps: Steps) -> bool:
        """Whether the steps reach the positives; if they may also avoid the negatives, try them."""
        masks, spare = [], len(self._pos_probes) * 2 // 5 if self._tolerant else 0
        for example in self._pos_probes:
            mask, overflowed = self._probe(level, steps, example, level.allowed)
            if not mask and overflowed:
                return True
            masks.append(mask)
            if masks.count(0) > spare:
                self._pos_probes.sort(key=lambda other: other != example and not self._tolerant)
                return False
        if any(step.unused_head for step in steps):
            return True
        alive = bitsets.union(masks)
        once = twice = 0
        for example in self._neg_probes:
            mask, _ = self._probe(level, steps, example, alive)
            alive &= ~(mask & twice if self._tolerant else mask)
            once, twice = once | mask, twice | once & mask
            if sum(not mask & alive for mask in masks) > spare:
                return True
        return self._evaluate(level, steps, [mask & alive for mask in masks])

    def _evaluate(self, level: Level, steps: Steps, masks: Sequence[int]) -> bool:
        """Choose bases on all the examples. An example that tells against the steps becomes a probe."""
        hits = Counter(base for mask in masks for base in bitsets.members(mask))
        limit = self.cost - sum(step.size for step in steps)
        bases = [
            (n, clause) for i, n in hits.items() if (clause := level.bases.clause(i)).size < limit
        ]
        bases.sort(key=lambda each: (-each[0], each[1].size))
        if not self._tolerant and self.max_clauses == len(steps) + 1:
            bases = [each for each in bases if each[0] == len(masks)]
        self._lossless &= len(bases) <= _SHORTLIST
        shortlist = [clause for _, clause in bases[:_SHORTLIST]]
        if not shortlist:
            return True
        examples, bits = self.objective.examples, self.language.rule_bits
        candidates = [
            Candidate(clause, bits(clause.body), covers)
            for clause, covers in zip(shortlist, self._coverage(steps, shortlist), strict=True)
        ]
        sound = [
            c for c in candidates if not (self.objective.is_exact and c.covers & examples.negatives)
        ]
        missed = examples.positives & ~bitsets.union(c.covers for c in sound)
        if missed and not self._tolerant:
            return self._learn_from(level, steps, missed, candidates)
        room = self.max_clauses - len(steps)
        chosen: Sequence[Candidate[Clause]] = greedy(
            sound, examples, not self._tolerant, max_rules=room
        )
        if (
            self.objective.is_exact
            and len(sound) > 1
            and (len(chosen) > 1 or chosen[0].rule.size > 2)
        ):
            self.meter.add(3000)
            chosen = select(sound, examples, exact=True, max_rules=room).chosen
        if chosen:
            self._confirm([c.rule for c in chosen], steps, bitsets.union(c.covers for c in chosen))
        return True

    def _learn_from(
        self, level: Level, steps: Steps, missed: int, candidates: Sequence[Candidate[Clause]]
    ) -> bool:
        unreached = missed & ~bitsets.union(candidate.covers for candidate in candidates)
        example = next(e for e in self._pos if (unreached or missed) >> e & 1)
        wrong = bitsets.union(c.covers for c in candidates if c.covers >> example & 1)
        if counter := [e for e in self._neg if wrong >> e & 1 and e not in self._neg_probes]:
            self._neg_probes = [counter[0], *self._neg_probes[: 2 * _PROBES - 1]]
        if example in self._pos_probes and not counter:
            return True
        if example not in self._pos_probes:
            self._pos_probes = [*self._pos_probes[: 3 * _PROBES - 1], example]
        self._retries[steps] += 1
        return self._retries[steps] > 3 or self._is_viable(level, steps)

    def _coverage(self, steps: Steps, bases: Sequence[Clause]) -> list[int]:
        fixpoint = Fixpoint(steps, answers_of([(base, 1 << i) for i, base in enumerate(bases)]))
        masks = fixpoint.masks(self._atoms, max(self._depths), _PROBE_ROWS * len(self._atoms) // 4)
        self._lossless &= not fixpoint.overflowed
        return [bitsets.from_flags(flags) for flags in bitsets.to_matrix(masks, len(bases)).T]

    def _confirm(self, bases: Sequence[Clause], steps: Steps, covers: int) -> None:
        """Run the program on the solver, tabled if that is what makes it stop."""
        language, problem = self.language, self.problem
        clauses = [*bases, *steps]
        bits = tuple(language.rule_bits(clause.body) for clause in clauses)
        size = sum(clause.size for clause in clauses)
        cost = size + (sum(bits) - size * language.literal_bits) * self.objective.extra_rate
        if cost + self.objective.data_cost(covers) >= self.cost - 1e-6:
            return
        rules = tuple(language.rule(clause.body) for clause in clauses)
        if problem.bias.constraints.violated(rules):
            return
        # Over stored facts a table costs nothing, and keeps the program safe on data with cycles.
        computes = any(isinstance(g.relation, Computed) for clause in clauses for g in clause.body)
        for tabled in [(), (problem.target,)] if computes else [(problem.target,)]:
            program = Program(rules, tabled)
            outcomes = problem.run(program)
            if STUCK not in outcomes:
                covers = bitsets.from_flags([outcome > 0 for outcome in outcomes])
                if (total := cost + self.objective.data_cost(covers)) < self.cost - 1e-6:
                    self.cost = total
                    self._found(Hypothesis(program, bits, covers, total))
                return
