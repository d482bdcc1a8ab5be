"""The search for the cheapest set of non-recursive rules: price, sweep, select, and again."""

import heapq
import math
from collections.abc import Hashable, Sequence

import numpy as np

from pysym.core import bitsets
from pysym.core.candidates import Candidate
from pysym.core.greedy import greedy, improve
from pysym.core.select import select
from pysym.relational.joins.meter import Work
from pysym.relational.joins.tuning import tuned
from pysym.relational.knowledge.background import RuleSet
from pysym.relational.knowledge.relations import Indices
from pysym.relational.search.conjoin import Bounds
from pysym.relational.search.objective import Hypothesis, Objective
from pysym.relational.search.parts import RulePart
from pysym.relational.search.prices import Prices, price
from pysym.relational.search.sweeper import Sweeper
from pysym.solvers.optimum import UNLIMITED

# These trade time for the chance of a better theory. They were checked on Popper's tasks.
FIRST_BUDGET, _BUDGET_GROWTH = 12_000, 3
"""The work of a sweep, and its growth each time that one is cut short with no gain."""
_FIRST_EFFORT, _EFFORT_GROWTH = 3, 2.5
"""The same for `Bounds.effort`."""
_FIRST_FOCUS, _FOCUS_GROWTH = 9.0, 2.5
"""Sweeps first seek rules that would make a theory of so many literals, which prunes far more."""
_SKIM_GROWTH, _SKIM_RATIO, _SKIM_STALE = 4, 3.0, 0.8
"""A skim's growth in work; the most that it asks a rule to earn; the fall that renews prices."""
_RANKED, _TAKEN, _LEADING, _POOL = 300, 30, 4, 150
"""Rules of a sweep that greedy search sees, that join the pool, and that are tuned; its size."""
_CONFLICTS = 2000
"""The effort of clingo's choice from the pool, before prices are shifted."""
_BREADTH_GROWTH, _MAX_BREADTH = 4, 400
"""How the number of constants tried in one place grows when a search runs dry."""
_REPRICINGS = (0, 4, 12, 40)
"""The rounds of each new try at prices that bring a gain or a proof."""
_OWN_NEGATIVES, _KNOWN_NEGATIVE = 0.6, 0.5
"""What a rule must earn back of a negative: in a sweep, and in the pool if another derives it."""
_NEGATIVE_WEIGHT = 2
"""In ranking conjuncts, how much more all negatives weigh than all prices."""
_APART = 0.5
"""`Bounds.apart`, unless there are comparisons, which may well link two groups."""
_VALUE_LITERALS = 4
"""What constants may add to the cost of the longest rule, and so to a missed positive's price."""

Entry = Candidate[RulePart]


class RuleSearch:
    """Anytime: `chosen` is always a theory, and `run` may be called again to go on."""

    def __init__(self, sweeper: Sweeper, objective: Objective) -> None:
        self.sweeper, self.objective, self.meter = sweeper, objective, sweeper.meter
        self.examples = objective.examples
        self.pool: dict[Hashable, Entry] = {}
        self.chosen: Sequence[Entry] = ()
        self.cost = objective.data_cost(0)
        self.ceiling = math.inf
        """The cost of a theory found elsewhere: only a cheaper one is of interest."""
        self.bound = 0.0
        """No theory that covers as much has fewer literals."""
        self.proved = False
        self.exhausted = False
        """Whether going on would find nothing new."""
        self.worked = 0.0
        self._skimmed: Prices | None = None
        self._skim_budget, self._skim_ended = float(_SKIM_GROWTH * FIRST_BUDGET), False
        self._level, self._focus, self._repricing = 0, _FIRST_FOCUS, 0
        self._unselected = False
        self._dual: tuple[Prices, float] | None = None
        self._priced: tuple[tuple[float, int], Prices] | None = None
        self._broadened: Sequence[Entry] | None = None

    @property
    def covers(self) -> int:
        return bitsets.union(entry.covers for entry in self.chosen)

    @property
    def errors(self) -> int:
        return (self.covers ^ self.examples.positives).bit_count()

    @property
    def size(self) -> int:
        return sum(1 + entry.rule.size for entry in self.chosen)

    @property
    def started(self) -> bool:
        return bool(self.worked or self.pool)

    def hypothesis(self, rules: Sequence[RulePart] | None = None) -> Hypothesis:
        """Some rules, by default the chosen ones, as a program: the widest first."""
        if rules is None:
            rules = [entry.rule for entry in self.chosen]
        rules = sorted(rules, key=lambda r: -r.pos.bit_count())
        language, covers = self.sweeper.language, bitsets.union(map(self._covers, rules))
        bodies = [language.in_reading_order(self.sweeper.body(rule)) for rule in rules]
        program = RuleSet(tuple(map(language.rule, bodies)))
        cost = sum(map(self.literals, rules)) + self.objective.data_cost(covers)
        return Hypothesis(program, tuple(map(language.rule_bits, bodies)), covers, cost)

    def step(self, allowed: float) -> None:
        """One sweep, longer each time that the last was cut short with no gain."""
        budget = min(FIRST_BUDGET * _BUDGET_GROWTH**self._level, max(allowed, FIRST_BUDGET))
        self._sweep(budget, _FIRST_EFFORT * _EFFORT_GROWTH**self._level)

    def run(self, patience: float, most: float) -> None:
        """A short search by itself: until `patience` gains nothing, or `most` is spent."""
        limit = patience
        while not self.exhausted and (left := min(limit, most) - self.worked) > 0:
            before = self.cost
            self.step(left)
            if self.cost < before:
                limit = self.worked + patience

    def skim(self, allowed: float) -> bool:
        """Look briefly at many joins for rules of wide support, where `step` digs into a few.

        A missed positive is priced like one that a patch covers, so neither draws the search.
        False if every join has been looked at.
        """
        prices = self._new_prices(1.0)
        if self._skimmed and prices.total >= _SKIM_STALE * self._skimmed.total:
            prices, self._skim_budget = self._skimmed, _SKIM_GROWTH * self._skim_budget
            if self._skim_ended:
                return False
        start, budget = self.meter.spent, min(self._skim_budget, allowed)
        ratio = min(_SKIM_RATIO, max(1.0, prices.total / _FIRST_FOCUS))
        bounds = self._bounds(prices, ratio, _FIRST_EFFORT, budget)._replace(apart=1.0)
        rules, _ = self.sweeper.sweep(prices, bounds)
        self._skimmed, self._skim_ended = prices, self.meter.spent - start < budget / 2
        self._add_to_pool(rules, prices)
        return True

    def prove(self) -> None:
        """Go on until the theory is proved the cheapest, or it is clear that it cannot be."""
        miner = self.sweeper.miner
        for wide in (False, True):
            if wide and miner.sampled and not self.proved:
                miner.restart(miner.joiner.proposer.breadth, wide)
                self.exhausted, self._repricing = False, 0
            while not self.exhausted:
                self._sweep(math.inf, math.inf)
        if self.proved or not self.sweeper.lossless:
            return
        if self._dual and self.ceiling == math.inf:
            # At prices that no rule beats, one that loses more than the gap cannot help.
            prices, ratio = self._dual
            slack = self._rule_cost - self._resolution - self.bound + 1e-6
        else:
            prices, ratio, slack = price(self.objective.positives, (), self._miss_price), 1.0, 0.0
        bounds = self._bounds(prices, ratio, math.inf, math.inf)._replace(slack=slack, shared=0.0)
        rules, complete = self.sweeper.sweep(prices, bounds)
        entries = [self.entry(rule) for rule in rules if self.is_allowed(rule)]
        optimal = self._select([*self.chosen, *entries], UNLIMITED)
        self.proved = optimal and complete and self.sweeper.lossless
        if not self.proved:
            self.meter.check()

    def adopt(self, rules: Sequence[RulePart]) -> None:
        """Consider rules that were found by other means."""
        self._add_to_pool(rules, self._prices())

    def reconsider(self) -> None:
        """A short sweep, now that the miner has parts that were found by other means."""
        self.exhausted = self.proved = False
        self._sweep(FIRST_BUDGET, _FIRST_EFFORT)

    def dearest(self) -> Indices:
        """The positives, from the worst explained on. Like ones are spread out."""
        values = self._prices().values
        return np.lexsort((np.random.default_rng(0).random(len(values)), -values))

    def exchange(self, old: Sequence[RulePart], new: Sequence[Entry]) -> None:
        """Make the new rules the theory, and put them in the pool in place of the old."""
        language = self.sweeper.language
        for rule in old:
            self.pool.pop(rule.identity(language), None)
        self.pool.update((entry.rule.identity(language), entry) for entry in new)
        self.chosen, self.cost = (), math.inf
        self._offer(new)

    def _settle(self) -> None:
        """Let clingo choose from the pool, which local search has only sampled."""
        if self._unselected and not self.proved and len(self.pool) > len(self.chosen):
            self._unselected = False
            self._select(list(self.pool.values()), _CONFLICTS)

    def _sweep(self, budget: float, effort: float) -> None:
        """One sweep. It first looks only for rules that earn several times their cost."""
        start, prices = self.meter.spent, self._prices()
        ratio = max(1.0, prices.total / min(self._focus, self.ceiling))
        last = ratio == 1 or self._focus >= self.ceiling
        bounds = self._bounds(prices, ratio, effort, budget)
        rules, complete = self.sweeper.sweep(prices, bounds)
        before = self.cost
        self._add_to_pool(rules, prices)
        if last and self.cost == before and complete:
            self._conclude(prices, ratio, rules)
        self.worked += self.meter.spent - start
        if self.cost < before:
            return
        if not last:
            self._focus = self._focus * _FOCUS_GROWTH if complete else math.inf
        elif not complete:
            self._level, self._focus = self._level + 1, _FIRST_FOCUS * 2

    def _conclude(self, prices: Prices, ratio: float, rules: Sequence[RulePart]) -> None:
        """A sweep ran to its end and gained nothing: draw the bound, or widen the search."""
        proposer = self.sweeper.miner.joiner.proposer
        if self.objective.is_exact and self.sweeper.lossless:
            ratio = max([ratio, *(prices.worth(r.pos) / self.literals(r) for r in rules)])
            if self.ceiling < math.inf:
                self.proved = prices.total / ratio > min(self.cost, self.ceiling) - self._resolution
            elif (bound := prices.worth(self.covers) / ratio) >= self.bound:
                self.bound, self._dual = bound, (prices, ratio)
                self.proved = bound > self._rule_cost - self._resolution
        if self.proved:
            self.exhausted = True
        elif rules and self.objective.is_exact and self._repricing + 1 < len(_REPRICINGS):
            self._settle()
            self._repricing += 1
        elif (
            proposer.truncated
            and proposer.breadth < _MAX_BREADTH
            and self.chosen != self._broadened
        ):
            self._broadened = self.chosen if not self.errors else None
            self.sweeper.miner.restart(proposer.breadth * _BREADTH_GROWTH)
        else:
            self.exhausted = True

    @property
    def _rule_cost(self) -> float:
        return sum(self.literals(entry.rule) for entry in self.chosen)

    @property
    def _resolution(self) -> float:
        """By how much a better theory is at least cheaper."""
        return 1e-3 if self.sweeper.language.has_extras else 1 - 1e-6

    @property
    def _miss_price(self) -> float:
        language = self.sweeper.language
        values = _VALUE_LITERALS if language.has_values else 0
        return min(self.objective.miss_cost, language.max_body + 2 + values)

    def _prices(self) -> Prices:
        """The same object for as long as they stand, so that tables need not be searched again."""
        state = self.cost, self._repricing
        if not self._priced or self._priced[0] != state:
            self._priced = state, self._new_prices(self._miss_price)
        return self._priced[1]

    def _new_prices(self, miss: float) -> Prices:
        theory, rivals = [], []
        for entry in self.chosen:
            cost = self.literals(entry.rule)
            others = bitsets.union(e.covers for e in self.chosen if e is not entry)
            if wrong := self.objective.split(entry.covers & ~others)[1].bit_count():
                cost += wrong * self.objective.false_cost
            theory.append((entry.rule.pos, cost))
        if rounds := _REPRICINGS[self._repricing]:
            rivals = [(e.rule.pos, self.literals(e.rule)) for e in self.pool.values()]
        self.meter.add(Work.PRICE, rounds)
        return price(self.objective.positives, theory, miss, rivals, rounds)

    def _bounds(self, prices: Prices, ratio: float, effort: float, budget: float) -> Bounds:
        language, false_cost = self.sweeper.language, self.objective.false_cost
        return Bounds(
            ratio,
            slack=0.0,
            false_cost=false_cost,
            most=min(self.cost, self.ceiling),
            shared=_OWN_NEGATIVES,
            balance=min(
                prices.total / max(self.objective.negatives, 1) * _NEGATIVE_WEIGHT, false_cost
            ),
            max_body=language.max_body,
            max_vars=language.max_vars,
            effort=effort,
            work_limit=self.meter.spent + budget,
            extra_rate=self.objective.extra_rate,
            apart=0.0 if language.compares else _APART,
        )

    def literals(self, rule: RulePart) -> float:
        """What a rule costs."""
        return 1 + rule.size + rule.extra_bits * self.objective.extra_rate

    def _covers(self, rule: RulePart) -> int:
        return rule.pos | rule.neg << self.objective.positives

    def entry(self, rule: RulePart) -> Entry:
        """A rule as a candidate for selection."""
        bits = self.literals(rule) * self.objective.literal_bits
        return Candidate(rule, bits, self._covers(rule))

    def is_allowed(self, rule: RulePart) -> bool:
        """No rule may cover everything, and no exact one a negative."""
        if self.objective.is_exact:
            return not rule.neg
        return rule.neg.bit_count() < self.objective.negatives

    def _add_to_pool(self, rules: Sequence[RulePart], prices: Prices) -> None:
        """Take the most profitable rules into the pool, and improve the theory with them."""
        wrong_already = self.objective.split(self.covers)[1]
        language, false_cost = self.sweeper.language, min(self.objective.false_cost, 1e6)

        def profit(rule: RulePart) -> float:
            wrong = rule.neg.bit_count() - _KNOWN_NEGATIVE * (rule.neg & wrong_already).bit_count()
            return prices.worth(rule.pos) - self.literals(rule) - false_cost * wrong

        def is_new(rule: RulePart) -> bool:
            known = self.pool.get(rule.identity(language))
            return not known or self.literals(rule) < self.literals(known.rule)

        self.meter.add(Work.RANK_RULES, len(rules))
        rules = [rule for rule in rules if is_new(rule) and self.is_allowed(rule)]
        ranked = heapq.nlargest(_RANKED, rules, key=profit)
        ranked[:0] = filter(is_new, (self.tuned(rule, prices) for rule in ranked[:_LEADING]))
        if not ranked:
            return
        entries = [self.entry(rule) for rule in ranked]
        exact = self.objective.needs_all
        fresh = entries[:_TAKEN] + greedy([*self.chosen, *entries], self.examples, exact)
        for entry in fresh:
            if is_new(entry.rule):
                self.pool[entry.rule.identity(language)] = entry
        pool = list(self.pool.values())
        self.meter.add(Work.ITEM, len(entries) * (3 + len(self.chosen)))
        self.meter.add(Work.LOCAL_SEARCH, len(pool) * (2 + len(self.chosen)))
        self._offer(improve(self.chosen, pool, self.examples, exact, leads=fresh[:_LEADING]))
        kept = heapq.nlargest(_POOL, pool, key=lambda entry: profit(entry.rule))
        self.pool = {entry.rule.identity(language): entry for entry in (*kept, *self.chosen)}
        self._unselected = True

    def tuned(self, rule: RulePart, prices: Prices) -> RulePart:
        """The rule with each threshold where it earns most."""
        sweeper = self.sweeper
        if all(goal.threshold is None for part in rule.parts for goal in part):
            return rule
        self.meter.add(Work.TUNE, rows=sweeper.pos.size + sweeper.neg.size)
        untuned, numbers = sweeper.body(rule), sweeper.language.background.numbers
        false_cost = self.objective.false_cost
        body = tuned(untuned, sweeper.pos, sweeper.neg, prices.values, false_cost, numbers)
        pos, neg = sweeper.pos.covered(body), sweeper.neg.covered(body)
        size = rule.size + len(body) - len(untuned)
        return rule._replace(pos=pos, neg=neg, size=size, parts=(body,))

    def _select(self, entries: Sequence[Entry], conflicts: int) -> bool:
        self.meter.add(Work.SELECT_RULES, len(entries))
        selection = select(
            entries,
            self.examples,
            describe=lambda rule: self.sweeper.language.rule(self.sweeper.body(rule)),
            exact=self.objective.is_exact,
            conflicts=conflicts,
            deadline=self.sweeper.language.background.deadline,
        )
        self._offer(selection.chosen)
        return selection.optimal

    def _offer(self, chosen: Sequence[Entry]) -> None:
        covers = bitsets.union(entry.covers for entry in chosen)
        cost = sum(self.literals(entry.rule) for entry in chosen)
        cost += self.objective.data_cost(covers)
        if cost < self.cost - 1e-6:
            if covers & ~self.covers:
                self.bound, self._dual = 0.0, None
            self.chosen, self.cost = tuple(chosen), cost
            self._repricing, self.exhausted, self.proved = 0, False, False
