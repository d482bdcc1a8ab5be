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
from dataclasses import dataclass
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
_PROBES, _NOISY_PROBES, _ROUNDS = 8, 12, 6
_PROBE_ROWS, _LAST_PROBE_ROWS = 4000, 60_000
_LAST = 30
_PAIR_DISCOUNT = 2
_CHEAP = 100_000
_SCREENED, _SHORTLIST, _TRIES = 16, 40, 3

Steps = tuple[Clause, ...]


class Job(NamedTuple):
    turn: float
    ticket: int
    least: float
    """The least size of a program that it could lead to."""
    do: Callable[[], None]
    work: Callable[[], float]
    """What it is expected to take, if that is much."""


class Level(NamedTuple):
    """The base clauses of one calling mode, up to one length."""

    bases: Bases
    allowed: int
    """Those that derive no negative by themselves."""
    least: int
    """The size of the smallest base that a shorter level lacks."""
    cores: list[Clause]

    @property
    def penalty(self) -> float:
        return max(0, self.bases.length - _FIRST_LENGTH) ** 2 / 2


@dataclass
class Family:
    """The refinements of one core."""

    size: int
    offered: int = 0


class Recursion:
    def __init__(
        self, problem: Problem, objective: Objective, found: Callable[[Hypothesis], None]
    ) -> None:
        self.problem, self.objective, self._found = problem, objective, found
        self.language, self.meter = problem.language, problem.meter
        self.max_clauses = problem.bias.limits.get("max_clauses", MAX_CLAUSES)
        self.cost = math.inf
        self.worked = self.worked_to_best = 0.0
        self.lossless = objective.is_exact and not self.language.has_values
        self._atoms: list[Key] = [
            tuple(row) for side in (problem.pos, problem.neg) for row in side.columns.T.tolist()
        ]
        cells = problem.background.cells(self._atoms)
        self._depths = [10 + size // 2 if max(cells) > 15 else 120 for size in cells]
        by_size = sorted(
            range(len(cells)), key=lambda example: (cells[example] < 5, cells[example])
        )
        self._pos = [example for example in by_size if example < problem.pos.size]
        self._neg = [example for example in by_size if example >= problem.pos.size]
        count = 2 if objective.needs_all else _NOISY_PROBES
        self._spare = 0 if objective.needs_all else max(1, min(count, problem.pos.size) * 5 // 12)
        """How many probes of each sign may be noise."""
        self._pos_probes = self._pos[:count]
        self._neg_probes = self._neg[: count * (objective.false_cost > 0.2)]
        self._probe_rows = _PROBE_ROWS
        self._shortest: dict[frozenset[Key], int] = {}
        self._descents: dict[Clause, float] = {}
        self._queue: list[Job] = []
        self._level_work: dict[tuple[Space, int], float] = {}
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
        return self.lossless and not self._queue

    def run(self, ceiling: float, patience: Callable[[], float]) -> None:
        """Go on until so much work has gained nothing."""
        self.cost = min(self.cost, ceiling)
        limit = self.worked_to_best + patience()
        while self._queue and self.worked + self._queue[0].work() < limit:
            job = heapq.heappop(self._queue)
            if job.least >= self.cost - 1e-6:
                continue
            if (
                self._queue and job.work() > self.worked + _CHEAP
            ):  # it waits until it is no great risk
                heapq.heappush(self._queue, job._replace(turn=job.turn + 1))
                if any(not other.work() for other in self._queue):
                    continue
                job = heapq.heappop(self._queue)
            start, before = self.meter.spent, self.cost
            job.do()
            self.worked += self.meter.spent - start
            if self.cost < before:
                self.worked_to_best, limit = self.worked, self.worked + patience()
                self._queue = sorted(job for job in self._queue if job.least < self.cost - 1e-6)

    def _modes(self) -> list[Mode]:
        """As the bias says; or all given, and also the last as output if something computes."""
        head = self.language.head
        if head.inputs is not None:
            return [head.inputs]
        computes = any(isinstance(relation, Computed) for relation in self.language.relations)
        everything = tuple(range(head.arity))
        return [everything, everything[:-1]] if computes and head.arity > 1 else [everything]

    def _schedule(
        self,
        least: float,
        penalty: float,
        do: Callable[[], None],
        work: Callable[[], float] = float,
    ) -> None:
        if least < self.cost - 1e-6:
            heapq.heappush(self._queue, Job(least + penalty, next(self._tickets), least, do, work))

    def _schedule_level(self, space: Space, length: int) -> None:
        least = length + 1 if length > _FIRST_LENGTH else 2 - self.language.has_constants

        def start() -> None:
            bases, wrong, before = Bases(space, length), Counter[int](), self.meter.spent
            negatives = [self._atoms[example] for example in self._neg[:_SCREENED]]
            calls = [tuple(atom[i] for i in space.inputs) for atom in negatives]
            table = bases.answers(calls)
            for call, atom in zip(calls, negatives, strict=True):
                wrong.update(
                    bitsets.members(table[call].get(tuple(atom[i] for i in space.outputs), 0))
                )
            limit = 0 if self.objective.is_exact else len(negatives) // 4
            allowed = ~bitsets.from_members(base for base, n in wrong.items() if n > limit)
            self._level_work[space, length] = self.meter.spent - before
            self._offer(Level(bases, allowed, least, []), (space.empty,))

        def work() -> float:
            known = [w * 6 ** (length - n) for (s, n), w in self._level_work.items() if s is space]
            return known[-1] if known else 0.0

        self._schedule(least + 2, max(0, length - _FIRST_LENGTH) ** 2 / 2, start, work)

    def _offer(self, level: Level, steps: Steps, family: Family | None = None) -> None:
        """Queue steps, or the start of one.

        Steps with no family are a core: they have only the goals that their results flow through.
        """
        key = id(level.bases), frozenset(steps), len(steps)
        if key in self._seen:
            return
        self._seen.add(key)
        self.meter.add(8)
        least, penalty = self._turn(level, steps, family)
        if family:  # the refinements of one core must not crowd out all others
            family.offered += 1
            penalty += math.log2(1 + family.offered / 40) / 2
        loose = sum(len(step.loose_ends) for step in steps)
        if family:
            penalty += loose / 2
        else:  # an unfinished core has loose ends for its last goal to tie up
            penalty += (
                3 * loose if steps[0].calls and steps[0].is_complete else 2 * max(0, loose - 2)
            )

        def examine() -> None:
            if any(self._study_descent(step) for step in steps):
                self._seen.remove(key)
                self._offer(level, steps, family)
            else:
                self._examine(level, steps, family)

        self._schedule(least, penalty, examine)

    def _turn(self, level: Level, steps: Steps, family: Family | None) -> tuple[int, float]:
        """The least size of a program with these steps, and how much later than that to try them.

        Steps that reach the positives are evidence, so their guards count for half.
        """
        first, size = steps[0], sum(step.size for step in steps)
        lacking = 0 if first.calls and first.is_complete else 1
        if not first.calls:
            lacking += max(0, len(first.loose_ends) - len(first.space.inputs))
        odd = sum(step.oddness + self._descent_oddness(step) for step in steps)
        penalty = level.penalty + odd * len(steps)
        penalty -= (len(steps) > 1) * _PAIR_DISCOUNT + ((size - family.size) / 2 if family else 0)
        return level.least + size + lacking, penalty

    def _descent_oddness(self, step: Clause) -> float:
        """A step is put off if its first call never ends, or never gets far, on the probes."""
        start = next((clause for clause in step.path if clause.is_call), None)
        return self._descents.get(start, 0.0) if start else 0.0

    def _study_descent(self, step: Clause) -> bool:
        """True if this is news that puts the step off."""
        start = next((clause for clause in step.path if clause.is_call), None)
        if not start or start in self._descents:
            return False
        examples = self._pos[len(self._pos) // 3 :][:2]
        fixpoint, depth = Fixpoint([start], answers_of([])), self._depths[examples[-1]]
        calls = [tuple(self._atoms[e][i] for i in start.space.inputs) for e in examples]
        fixpoint.run(calls, depth, _PROBE_ROWS)
        endless = fixpoint.overflowed or fixpoint.depth >= depth
        shallow = fixpoint.depth <= 2 < depth - 10 < 110
        # Goals that only undo each other make the very calls that a shorter start does.
        made = frozenset(fixpoint.table)
        roundabout = self._shortest.setdefault(made, start.size) < start.size - 1
        self._descents[start] = 3.0 if endless else 1.5 * (shallow or roundabout)
        return self._descents[start] > 0

    def _examine(self, level: Level, steps: Steps, family: Family | None) -> None:
        first = steps[0]
        first.space.trim()
        if not first.calls:
            if not self._applies(first):
                return
            for clause in first.recursions:
                if all(step.is_call for step in clause.loose_ends):
                    self._offer(level, (clause,))
        elif first.is_complete:
            if not family and len(steps) == 1 and not first.loose_ends and self.max_clauses > 2:
                level.cores.append(first)
                for size in range(2, self.language.max_body + 2):
                    self._schedule_pairs(level, first, size)
            if not self._is_viable(level, steps):
                return
            family = family or Family(sum(step.size for step in steps))
        # Writing out the refinements is work too, so it waits until their turn has come.
        least, penalty = self._turn(level, steps, family)
        least += first.is_complete or not first.calls
        self._schedule(
            least, penalty - bool(family) / 2, lambda: self._refine(level, steps, family)
        )

    def _refine(self, level: Level, steps: Steps, family: Family | None) -> None:
        for place, step in enumerate(steps):
            clauses = step.joins + (step.recursions if step.calls == 1 else [])
            for clause in [*clauses, *(self._guards(step) if family else ())]:
                self._offer(level, (*steps[:place], clause, *steps[place + 1 :]), family)

    def _schedule_pairs(self, level: Level, step: Clause, size: int) -> None:
        def pair() -> None:
            for other in level.cores:
                if other.size == size:
                    self._offer(level, (step, other))

        self._schedule(
            level.least + step.size + size,
            self._turn(level, (step,), None)[1] - _PAIR_DISCOUNT,
            pair,
        )

    def _applies(self, start: Clause) -> bool:
        """Whether the start of a step holds for some positive: a step that never does is idle."""
        calls = [tuple(self._atoms[e][i] for i in start.space.inputs) for e in self._pos[:50]]
        rows = start.rows(calls)
        return any(rows[call] for call in calls)

    def _guards(self, step: Clause) -> Iterator[Clause]:
        """The step with one more test, or with a common value in place of a variable."""
        yield from step.tests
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
                        yield from filter(None, [step.plus(goal)])

    def _probe(self, level: Level, steps: Steps, example: int, allowed: int) -> tuple[int, bool]:
        fixpoint = Fixpoint(steps, level.bases.answers, allowed)
        (mask,) = fixpoint.masks([self._atoms[example]], self._depths[example], self._probe_rows)
        return mask, fixpoint.overflowed

    def _is_viable(self, level: Level, steps: Steps) -> bool:
        """Whether the steps reach the positives; if they may also avoid the negatives, try them."""
        for _ in range(_ROUNDS):
            if (masks := self._reach(level, steps)) is None:
                return False
            if not masks or any(step.unused_head for step in steps):
                return True
            masks = self._avoid(level, steps, masks)
            if not masks or not self._evaluate(level, steps, masks):
                return True
        self.lossless = False
        return True

    def _reach(self, level: Level, steps: Steps) -> list[int] | None:
        """The bases that derive each positive probe; None if too many have none."""
        masks = []
        for example in self._pos_probes:
            mask, overflowed = self._probe(level, steps, example, level.allowed)
            if not mask and overflowed:
                self._overflowed(level, steps)
                usual = len(steps) > 1 and not any(step.oddness for step in steps)
                return [] if usual else None  # guards may yet tame such a pair
            masks.append(mask)
            if masks.count(0) > self._spare:
                if not self._spare:
                    self._pos_probes.sort(key=lambda other: other != example)
                return None
        return masks

    def _overflowed(self, level: Level, steps: Steps) -> None:
        """Steps with too many answers get one more look, with more room, after all others."""

        def again() -> None:
            self._probe_rows = _LAST_PROBE_ROWS
            self._examine(level, steps, Family(sum(step.size for step in steps)))

        if self._probe_rows < _LAST_PROBE_ROWS:
            self._schedule(self._turn(level, steps, None)[0], _LAST, again)
        else:
            self.lossless = False

    def _avoid(self, level: Level, steps: Steps, masks: list[int]) -> list[int]:
        """The masks without the bases that derive negative probes; empty if too few are left."""
        alive = bitsets.union(masks)
        strikes = [0] * (self._spare + 1)  # the bases with at least 1, 2, ... negatives
        for example in self._neg_probes:
            mask, _ = self._probe(level, steps, example, alive)
            strikes = [
                now | fewer & mask for now, fewer in zip(strikes, [-1, *strikes], strict=False)
            ]
            alive &= ~strikes[-1]
            if sum(not mask & alive for mask in masks) > self._spare:
                return []
        return [mask & alive for mask in masks]

    def _evaluate(self, level: Level, steps: Steps, masks: Sequence[int]) -> bool:
        """Choose bases on all the examples. True if new probes call for another look."""
        hits = Counter(base for mask in masks for base in bitsets.members(mask))
        room, limit = self.max_clauses - len(steps), self.cost - sum(step.size for step in steps)
        ranked = sorted(
            (
                (n, clause)
                for i, n in hits.items()
                if (clause := level.bases.clause(i)).size < limit
            ),
            key=lambda each: (-each[0], each[1].size),
        )
        if not ranked or (not self._spare and ranked[0][0] * room < len(masks)):
            return False
        shortlist = [clause for _, clause in ranked[:_SHORTLIST]]
        if not self._spare:
            tied = sum(n == ranked[0][0] and c.size == shortlist[0].size for n, c in ranked)
            if tied > _SHORTLIST / 4 and self._add_probes(-1, -1):
                return True
            # The solver is quicker than tabulating every example, and often all that is needed.
            for base in shortlist[: min(tied, _TRIES)] if ranked[0][0] == len(masks) else ():
                if self._confirm([base], steps, self.objective.examples.positives):
                    return False
        self.lossless &= len(ranked) <= _SHORTLIST
        return self._select(shortlist, steps, room)

    def _select(self, bases: Sequence[Clause], steps: Steps, room: int) -> bool:
        examples, exact = self.objective.examples, self.objective.is_exact
        candidates = [
            Candidate(clause, self.language.rule_bits(clause.body), covers)
            for clause, covers in zip(bases, self._coverage(steps, bases), strict=True)
        ]
        sound = [c for c in candidates if not (exact and c.covers & examples.negatives)]
        for _ in range(_TRIES):
            chosen: Sequence[Candidate[Clause]] = greedy(
                sound, examples, not self._spare, max_rules=room
            )
            if (
                exact
                and len(sound) > 1
                and not examples.errors(bitsets.union(c.covers for c in sound))
            ):
                self.meter.add(3000)
                chosen = select(sound, examples, exact=True, max_rules=room).chosen or chosen
            covers = bitsets.union(candidate.covers for candidate in chosen)
            if (missed := examples.positives & ~covers) and not self._spare:
                wrong = bitsets.union(c.covers for c in candidates if c.covers & missed)
                return self._add_probes(missed, wrong)
            if not chosen or self._confirm([candidate.rule for candidate in chosen], steps, covers):
                break
            sound.remove(chosen[0])  # a predicate that cuts can act otherwise on a bound output
        return False

    def _add_probes(self, positives: int, negatives: int) -> bool:
        """Make the smallest of each set of examples a probe, if it is not one yet."""
        added = False
        for probes, ordered, among in (
            (self._pos_probes, self._pos, positives),
            (self._neg_probes, self._neg * (self.objective.false_cost > 0.2), negatives),
        ):
            example = next((e for e in ordered if among >> e & 1 and e not in probes), None)
            if example is not None:
                probes[_PROBES - 1 :] = []
                probes.insert(min(1, len(probes)), example)
                added = True
        return added

    def _coverage(self, steps: Steps, bases: Sequence[Clause]) -> list[int]:
        fixpoint = Fixpoint(steps, answers_of([(base, 1 << i) for i, base in enumerate(bases)]))
        masks = fixpoint.masks(self._atoms, max(self._depths), _PROBE_ROWS * len(self._atoms))
        self.lossless &= not fixpoint.overflowed
        return [bitsets.from_flags(flags) for flags in bitsets.to_matrix(masks, len(bases)).T]

    def _cost(self, clauses: Sequence[Clause]) -> float:
        size = sum(clause.size for clause in clauses)
        bits = sum(self.language.rule_bits(clause.body) for clause in clauses)
        return size + (bits - size * self.language.literal_bits) * self.objective.extra_rate

    def _confirm(self, bases: Sequence[Clause], steps: Steps, covers: int) -> bool:
        """Run a program that would be the best on the solver. False if it covers otherwise."""
        language, problem, clauses = self.language, self.problem, [*bases, *steps]
        cost = self._cost(clauses)
        if cost + self.objective.data_cost(covers) >= self.cost - 1e-6:
            return True
        rules = tuple(language.rule(clause.body) for clause in clauses)
        if problem.bias.constraints.violated(rules):
            return False
        # Over stored facts a table costs little, and keeps the program safe on cyclic data.
        computes = any(isinstance(g.relation, Computed) for clause in clauses for g in clause.body)
        for tabled in [(), (problem.target,)] if computes else [(problem.target,)]:
            program = Program(rules, tabled)
            if STUCK not in (outcomes := problem.run(program)):
                actual = bitsets.from_flags([outcome > 0 for outcome in outcomes])
                if (total := cost + self.objective.data_cost(actual)) < self.cost - 1e-6 and (
                    self._spare or not self.objective.examples.positives & ~actual
                ):
                    self.cost, bits = total, tuple(language.rule_bits(c.body) for c in clauses)
                    self._found(Hypothesis(program, bits, actual, total))
                return actual == covers
        return False
