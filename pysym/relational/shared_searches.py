"""Searches that find parts and rules for all of a target's attempts at once."""

import heapq
import itertools
import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pysym.relational.attempts import Attempt, Attempts
from pysym.relational.bias.bodies import Body, Spelled, concatenate, is_constant, joins_of
from pysym.relational.joins.tuning import tuned
from pysym.relational.knowledge.relations import Computed, Stored
from pysym.relational.search.generation import RuleSearch
from pysym.relational.search.parts import conjoined
from pysym.relational.search.residuals import CommonParts, Residual, residuals
from pysym.relational.searches import HEAD_START, SHORT, SLICE, Turns

if TYPE_CHECKING:
    from pysym.relational.search.by_size import BySize, Lead
    from pysym.relational.search.head_shapes import ShapedTarget

# These were set on planted rules with no bias, and checked on Popper's public tasks.
_PROBES, _MORE_PROBES, _DEAR_SHARE = 32, 160, 0.7
"""Examples of each sign in a round; the same where some joins are taken further, and the share of
the positives that those may be."""
_FOLLOWED = 4
"""Leads that are run on all the examples after each turn."""
_EXTENDED, _FURTHER = 2, 2
"""After each round, the joins of so many leads get so much more weight ahead of their turn."""
_RESIDUAL_SHARE = 3
"""Enough, in a noisy task, for the parts with two joins of a few residuals."""
_UNEXPLAINED = 10
"""Errors and literals of patches past which chains are sought."""
_TIDY = 12
"""Literals of a theory without errors or patches in which no rule is likely to stand in parts."""
_SAME_THEORY = 0.8
"""A round is repeated, on other examples, if it has cut the cost to less than this share."""
_LISTED_SHARE = 0.1
"""Within a listed bias, or beside a convincing theory, the other searches seldom miss a rule."""
_MOST_SHARE = 6
"""For a theory that may be chance. With no bias, any with errors earns more, the dearer it is."""
_SWEPT_SHARE = 0.4
"""The same within a listed bias over facts."""
_OPEN_SHARE = 4
"""With no bias, the least that the search by size gets beside errors or patches."""
_HEAVIER = 4
"""By how much a body's weight may pass that of its literals, for the sake of its wide joins."""
_STRICTNESS = (1, 1 / 6, 6)
"""What a negative weighs when a threshold is set: for a rule alone, beside parts, beside rules."""
_SMALLEST_AGGREGATE = 4
"""No rule with an aggregate has fewer literals."""
_SHAPES_SHARE = 4
"""The most that the shapes claim together, at one share for each."""


class SharedTurns(Turns):
    """It answers to whichever attempt is believed at the time."""

    def __init__(self, attempts: Attempts) -> None:
        super().__init__(attempts.choice)
        self.attempts = attempts

    @cached_property
    def is_swept(self) -> bool:
        """Within a listed bias over facts, the sweeps for plain rules seldom miss one."""
        are_facts = all(isinstance(each, Stored) for each in self.problem.language.relations)
        return are_facts and not self.bias.is_open

    @property
    def suspicion(self) -> float:
        """The share that a theory with errors or patches calls for."""
        if "enable_recursion" in self.bias.flags:  # the recursive search is the likelier
            return _LISTED_SHARE / 2
        if self.attempts.choice.may_be_chance:
            return _SWEPT_SHARE if self.is_swept else _MOST_SHARE
        if not self.bias.is_open:
            return _LISTED_SHARE
        return min(_MOST_SHARE, self.attempts.choice.cost / SHORT)

    def residuals(self) -> list[Residual]:
        """What the theories leave unexplained. An exact one hides that in its patches."""
        attempts, whole = self.attempts, self.problem.sweeper
        attempt = attempts.noisy if attempts.noisy.flat.started else attempts.choice
        return list(residuals([entry.rule for entry in attempt.flat.chosen], whole))

    def hand_over(self, parts: list[Body], beside: tuple[Body, ...] = ()) -> None:
        """Give these parts to the miner, each threshold set where it best parts the examples.

        Each is also tried `beside` the parts of a rule, and in the place of any one of them.
        """
        problem, miner = self.problem, self.problem.sweeper.miner
        gains, balance = np.ones(problem.pos.size), problem.pos.size / problem.neg.size
        sides, numbers = (problem.pos, problem.neg), problem.background.numbers
        variants = [
            tuned(body, *sides, gains, balance * strictness, numbers)
            for body in parts
            for strictness in _STRICTNESS
        ]
        found = [miner.add(body) for body in dict.fromkeys(variants)]
        if found and beside:
            old = [miner.evaluated(body) for body in beside]
            kept = [old, *itertools.combinations(old, len(old) - 1)]
            found += [conjoined([*others, part]) for part in found for others in kept]
        whole = [part for part in found if problem.sweeper.is_rule(part)]
        for attempt in self.attempts.all:
            if found and attempt.flat.started:
                attempt.flat.adopt(whole)
                attempt.flat.reconsider()


class Paths(SharedTurns):
    """Long chains of joins, for the positives that nothing shorter explains."""

    head_start = 10 * HEAD_START

    def __init__(self, attempts: Attempts) -> None:
        super().__init__(attempts)
        self._lengths: Iterator[list[Body]] = iter(())
        self._errors = math.inf
        """Those of the theory for whose dearest positives the chains were last sought."""

    def share(self) -> float:
        attempt, problem = self.attempts.choice, self.problem
        if problem.target[1] < 2 or problem.background.has_contexts or attempt.is_structured:
            return 0.0
        return max(1.0, self.suspicion) if attempt.errors + attempt.patches > _UNEXPLAINED else 0.0

    def step(self, allowed: float) -> bool:
        from pysym.relational.search.paths import chains

        attempt, problem = self.attempts.choice, self.problem
        if attempt.errors < _SAME_THEORY * self._errors:
            pos = problem.pos.columns[:, attempt.flat.dearest()[:_PROBES]]
            neg = problem.neg.columns[:, :: -(-2 * problem.neg.size // _PROBES)]
            self._lengths = chains(problem.language, problem.meter, pos, neg)
            self._errors = attempt.errors
        if (found := next(self._lengths, None)) is None:
            return False
        self.hand_over(found)
        return True


class Residuals(SharedTurns):
    """The parts that would mend one rule, or begin a missing one."""

    head_start = 10 * HEAD_START

    def __init__(self, attempts: Attempts) -> None:
        super().__init__(attempts)
        self._searches: dict[Residual, CommonParts] = {}

    def share(self) -> float:
        attempt = self.attempts.choice
        if not self.bias.is_open or self.problem.assumed or attempt.is_structured:
            return 0.0
        return 0.0 if attempt.is_convincing and attempt.size <= _TIDY else _RESIDUAL_SHARE

    def step(self, allowed: float) -> bool:
        known, whole = self._searches, self.problem.sweeper
        self._searches = {r: known.get(r) or CommonParts(r, whole) for r in self.residuals()}
        due = [(r, search) for r, search in self._searches.items() if not search.is_finished]
        if not due:
            return False
        residual, search = min(due, key=lambda each: each[1].worked / (2 if each[0].parts else 1))
        leads = search.leads(max(4 * SLICE, min(allowed, search.worked / 2)))
        self.hand_over(leads, residual.parts)
        return True


class SmallestFirst(SharedTurns):
    """Every body in order of size, on a few of the worst explained examples."""

    head_start = 3 * HEAD_START

    def __init__(self, attempts: Attempts) -> None:
        super().__init__(attempts)
        self._leads: list[Lead] = []
        self._best: list[Lead] = []
        self._extended: set[Body] = set()
        self._rng = np.random.default_rng(0)
        self._steps = self._rounds()
        self._is_finished = bool(self.bias.declarations)

    @property
    def has_untried(self) -> bool:
        """Whether it has yet to list some part of a rule that is shorter than the theory."""
        return not self._is_finished and self._longest > 1

    def share(self) -> float:
        attempt = self.attempts.choice
        if not self.has_untried or any(each.flat.proved for each in self.attempts.all):
            return 0.0
        if attempt.is_convincing:
            return 0.0 if attempt.size <= SHORT or attempt.is_structured else _LISTED_SHARE
        return max(self.suspicion, _OPEN_SHARE if self.bias.is_open else 0)

    def step(self, allowed: float) -> bool:
        meter = self.problem.meter
        limit = meter.spent + max(min(allowed, self.worked / 4), 2 * SLICE)
        for leads in self._steps:
            self._leads += leads or []
            if meter.spent > limit or (leads is None and self._leads):
                break
        followed = heapq.nlargest(_FOLLOWED, self._leads, self._promise)
        self._leads, self._best = [], self._best + followed
        self.hand_over([lead.body for lead in followed])
        return True

    def _promise(self, lead: "Lead") -> tuple[float, int, bool]:
        """Among equals, computing the head's last argument comes before using it."""
        last = self.problem.language.head.arity - 1
        uses = any(isinstance(g.relation, Computed) and last in g.args[:-1] for g in lead.body)
        return lead.correlation, -len(lead.body), not uses

    @property
    def _longest(self) -> int:
        """The most literals in the body of a rule that is cheaper than the whole theory."""
        return int(min(self.problem.language.max_body, self.attempts.choice.cost - 1.5))

    def _new_joins(self) -> list[Body]:
        """Joins that have not been taken further: the theory's own, and the round's best leads'."""
        arity, chosen = self.problem.language.head.arity, self.attempts.choice.flat.chosen
        own = [part for entry in chosen for part in entry.rule.parts if _is_plain(part)]
        pairs = [
            concatenate(pair, arity)
            for entry in chosen
            for pair in itertools.combinations(filter(_has_bound, entry.rule.parts), 2)
        ]
        best = [lead.body for lead in sorted(self._best, key=self._promise, reverse=True)]
        found = []
        for bodies in (pairs, sorted(own, key=len, reverse=True), best):
            joins = dict.fromkeys(joins_of(body, arity) for body in bodies)
            found += [each for each in joins if each and each not in self._extended][:_EXTENDED]
            self._extended.update(found)
        return found

    def _search(self, most: int) -> "BySize":
        """A search on the worst explained positives, and on negatives drawn at random."""
        from pysym.relational.search.by_size import BySize

        problem = self.problem
        count = min(most, max(_PROBES, int(_DEAR_SHARE * problem.pos.size)))
        pos = problem.pos.columns[:, self.attempts.choice.flat.dearest()[:count]]
        neg = problem.neg.columns[:, self._rng.permutation(problem.neg.size)[:most]]
        return BySize(problem.language, problem.meter, pos, neg)

    def _rounds(self) -> Iterator[list["Lead"] | None]:
        """Leads, and None after each round. A round is repeated if the theory has changed."""
        weight = 2
        while weight <= 2 * self._longest + _HEAVIER:
            attempt, search = self.attempts.choice, self._search(_PROBES)
            before, self._best = attempt.cost, []
            yield from search.round(weight, self._longest)
            yield None
            while weight > _FURTHER and (starts := self._new_joins()):
                cost, self._best = attempt.cost, []
                for joins in starts:
                    yield from self._search(_MORE_PROBES).round(_FURTHER, self._longest, joins)
                    yield None
                if attempt.cost >= cost:
                    break
            if attempt.cost > _SAME_THEORY * before:
                if not search.left_some:
                    break
                weight += 1
        self._is_finished = True


class Aggregates(SharedTurns):
    """Counts, sums, minima and maxima that tell the labels apart."""

    head_start = 3 * HEAD_START

    def __init__(self, attempts: Attempts) -> None:
        super().__init__(attempts)
        self._steps = self._stages()
        self._is_finished = not self.problem.language.aggregates
        self._seen: set[Residual] = set()
        self._beside: tuple[Body, ...] = ()

    def share(self) -> float:
        attempt = self.attempts.choice
        if self._is_finished or attempt.cost <= _SMALLEST_AGGREGATE:
            return 0.0
        return 0.5 if attempt.is_convincing else self.suspicion

    def step(self, allowed: float) -> bool:
        limit = self.problem.meter.spent + min(allowed, 2 * SLICE)
        for parts in self._steps:
            if parts or self.problem.meter.spent > limit:
                self.hand_over(parts, self._beside)
                break
        return True

    def _stages(self) -> Iterator[list[Body]]:
        from pysym.relational.search.aggregation import Aggregation

        problem = self.problem
        language, meter = problem.language, problem.meter
        yield from (overall := Aggregation(language, meter, problem.pos, problem.neg)).parts()
        yield from self._on_residuals()
        yield from overall.parts(further=True)
        yield from self._on_residuals()
        self._is_finished = True

    def _on_residuals(self) -> Iterator[list[Body]]:
        from pysym.relational.search.aggregation import Aggregation

        problem = self.problem
        while new := [each for each in self.residuals()[1:] if each not in self._seen]:
            self._seen.add(new[0])
            self._beside, sides = new[0].parts, new[0].sides(problem.sweeper, _MORE_PROBES)
            yield from Aggregation(problem.language, problem.meter, *sides).parts()
        self._beside = ()


class HeadShapes(Turns):
    """Rules with a pattern in the head: the examples of each shape are searched by themselves."""

    def __init__(self, attempt: Attempt) -> None:
        super().__init__(attempt)
        self._searches: list[tuple[RuleSearch, ShapedTarget]] = []
        for target in self.problem.shaped:
            sizes = {"positives": target.sweeper.pos.size, "negatives": target.sweeper.neg.size}
            search = RuleSearch(target.sweeper, attempt.objective._replace(**sizes))
            self._searches.append((search, target))

    def share(self) -> float:
        return min(_SHAPES_SHARE, sum(not search.exhausted for search, _ in self._searches))

    def step(self, allowed: float) -> bool:
        due = [each for each in self._searches if not each[0].exhausted]
        search, target = min(due, key=lambda each: each[0].worked / each[0].cost)
        before = search.chosen
        search.step(allowed)
        if search.chosen is not before:
            miner, language = self.problem.sweeper.miner, self.problem.language
            bodies = [target.body(entry.rule) for entry in search.chosen]
            self.attempt.flat.adopt([miner.evaluated(b) for b in bodies if language.admits(b)])
        return True


def _is_plain(part: Body) -> bool:
    return not any(isinstance(goal.relation, Spelled) for goal in part)


def _has_bound(part: Body) -> bool:
    """Whether it holds some value to a constant. Two such parts may stand in for one relation."""
    valued = (g.threshold is not None or any(map(is_constant, g.args)) for g in part)
    return any(valued) and _is_plain(part)
