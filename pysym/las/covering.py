"""The cheapest rules for some needs: price, propose, select, and again (column generation).

    price    each class of atoms is worth what a rule would save by deriving it
    propose  the engine finds rules that earn more than they cost
    select   clingo chooses rules and possibilities together, by `asp/las_cover.lp`

At prices that no program can exceed, a search that runs to its end has met every useful rule.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from pysym.core import bitsets
from pysym.core.candidates import Candidate, Examples
from pysym.core.select import undominated
from pysym.deadline import Deadline
from pysym.errors import InputError
from pysym.las.possibilities import Case, Need, Possibility, renumbered
from pysym.las.scoring import Scores
from pysym.las.sweeps import Stakes, SweepTerms, TableRule, TableSearch, Values
from pysym.las.task import PricedRule
from pysym.logic.reification import description
from pysym.logic.terms import Rule
from pysym.relational.joins.meter import SECOND
from pysym.solvers import encodings
from pysym.solvers.optimum import UNLIMITED, Optimum, flags, optimum

# These trade time for the chance of a cheaper program. They were set on FastLAS's public tasks.
BRIEF, ROUND, THOROUGH = 0.06 * SECOND, 0.3 * SECOND, 0.5 * SECOND
"""The work of a first try at meeting every rule, of each priced search, and of the last try."""
EFFORTS = ((12, False), (40, True), (400, False))
"""The breadth of each kind of priced search, and whether an example offers its whole weight for
each class that it lacks. The next kind is taken when one gains nothing."""
SPARE = 200
"""The rules of a priced search that may join the pool beside those that it would choose itself."""
POOL, WHOLE_POOL = 15_000, 200_000
"""The classes that the rules of one selection derive in all: in a round, and in a last try."""
RULES = 4000
"""A try at meeting every rule gives up at so many, unless a proof or a fit is still needed."""
CONFLICTS = 5000
"""The effort of one selection, unless a proof is asked for."""
OWN_LOSSES = 0.6
"""How much a rule must earn back of the penalties that it brings."""
RULE_LITERALS = 30
"""A priced search values a required example as a rule of so many literals."""


class _Outcome(NamedTuple):
    """Of a program. The less the better."""

    violated: int
    cost: int


class Covering:
    """`best` is a program at every moment. `score` gives the true costs, if they are not known."""

    def __init__(
        self,
        search: TableSearch,
        needs: Sequence[Need],
        size: int,
        score: Callable[[Sequence[Rule]], Scores] | None,
        max_cost: int | None,
        deadline: Deadline,
    ) -> None:
        self.best: list[TableRule] = []
        self._search, self._needs, self._size = search, needs, size
        self._score, self._max_cost, self._deadline = score, max_cost, deadline
        self._offered: list[TableRule] = []
        every = [each for need in needs for case in need.cases for each in case]
        wanted = bitsets.from_members(n for each in every for n in each.must)
        unwanted = bitsets.from_members(n for each in every for n in each.must_not)
        self._sides = Examples(wanted, unwanted << size, 1)
        self._all_stakes = self._stakes(set())
        self._dearest = float(search.tariff.head + RULE_LITERALS * search.tariff.literal + 1)
        self._outcome = self._outcome_of([])

    @property
    def fits(self) -> bool:
        """Whether the best program covers every required example."""
        return not self._outcome.violated

    @property
    def program(self) -> tuple[PricedRule, ...]:
        """The best program, by head and then with the widest rules first."""
        best = sorted(self.best, key=lambda each: -each.derives.bit_count())
        rules = (PricedRule(self._search.rule(each), each.cost) for each in best)
        return tuple(sorted(rules, key=lambda each: each.rule.head.signature))

    def run(self, prove: bool, any_fit: bool = False) -> bool:
        """Improve the program. True if the search's rules can make none cheaper."""
        if any(need.weight is None and not all(need.cases) for need in self._needs):
            return False
        if self._exhaust(BRIEF, prove):
            return True
        for effort, is_generous in EFFORTS:
            while self._improve(effort, is_generous):
                if any_fit and self.fits:
                    return False
            if not self.fits and self._is_hopeless():
                return False
        return self._exhaust(math.inf if prove or not self.fits else THOROUGH, prove)

    def break_ties(self) -> None:
        """Of programs that cost the same, take one that keeps closest to its heads' variables."""
        if any(each.detours for each in self.best) and not self._score:
            self._select(self._offered, False, by_detours=True)

    def _exhaust(self, work: float, prove: bool) -> bool:
        prices = np.zeros(self._size)
        for need in self._needs:
            wanted = {n for case in need.cases for each in case for n in each.must}
            prices[list(wanted)] += need.weight or math.inf
        most = self._outcome.cost if self.fits and not self._score else math.inf
        # No rule has more literals than there are, so a higher price would prune no less.
        longest = self._search.tariff.head + self._search.tariff.literal * self._search.literals
        prices = np.minimum(prices, 2 ** int(min(most, longest)).bit_length())
        sweep = SweepTerms(prices, self._all_stakes, most, 0.0, 0.0, math.inf, work)
        found = self._search.every(sweep, RULES if math.isfinite(work) else math.inf)
        if found is None:
            return False
        pool = self._undominated([*self.best, *found])
        if math.isfinite(work) and len(_within(WHOLE_POOL, pool)) < len(pool):
            return False
        return self._select(pool, prove) and not self._score

    def _improve(self, effort: float, is_generous: bool) -> bool:
        """One round. True if it gained."""
        before, derived = self._outcome, _derived(self.best)
        most = before.cost if self.fits and not self._score else math.inf
        prices, slack = self._prices(derived, is_generous), self._search.tariff.literal / 2
        sweep = SweepTerms(prices, self._stakes(derived), most, OWN_LOSSES, slack, effort, ROUND)
        together, alone = self._search.promising(sweep, SPARE)
        pool = self._undominated([*self.best, *together, *_within(POOL, alone + self._offered)])
        if not set(pool) <= set(self._offered):
            self._select(pool, False)
        return self._outcome < before

    def _is_hopeless(self) -> bool:
        """Whether some required need lacks what no rule can derive."""
        derived, can_derive = _derived(self.best), cache(self._search.can_derive)
        return any(
            not any(all(map(can_derive, each.must - derived)) for each in case)
            for need in self._needs
            if need.weight is None
            for case in need.cases
        )

    def _prices(self, derived: set[int], is_generous: bool) -> Values:
        """An uncovered need pays for what it lacks, and a rule for what it alone derives."""
        prices, used = np.zeros(self._size), set[int]()
        for need in self._needs:
            nearest = (min(case, key=partial(_errors, derived)) for case in need.cases if case)
            wanted = {number for each in nearest for number in each.must}
            used |= wanted
            for number in (lacking := wanted - derived):
                parts = 1 if is_generous else len(lacking)
                prices[number] += (need.weight or self._dearest) / parts
        flags = [bitsets.to_flags(each.derives, self._size) for each in self.best]
        is_once = sum(flags, np.zeros(self._size, np.int64)) == 1
        is_used = bitsets.to_flags(bitsets.from_members(used), self._size)
        for each, derives in zip(self.best, flags, strict=True):
            if (own := derives & is_once & is_used).any():
                prices[own] += (each.cost + self._all_stakes.loss(derives & is_once)) / own.sum()
        return prices

    def _stakes(self, derived: set[int]) -> Stakes:
        """The needs that have one possibility, and that these classes do not already lose."""
        weights, pairs = list[int](), list[tuple[int, int]]()
        for need in self._needs:
            if need.weight and len(need.cases) == 1 and len(case := next(iter(need.cases))) == 1:
                ((_, must_not),) = case
                if must_not.isdisjoint(derived):
                    pairs += [(len(weights), number) for number in must_not]
                    weights.append(need.weight)
        needs, classes = np.array(pairs, np.intp).reshape(-1, 2).T
        return Stakes(np.array(weights, np.float64), needs, classes)

    def _outcome_of(self, program: Sequence[TableRule]) -> _Outcome:
        errors = partial(_errors, _derived(program))
        missed = [n.weight for n in self._needs if any(all(map(errors, case)) for case in n.cases)]
        cost = sum(each.cost for each in program) + sum(filter(None, missed))
        return _Outcome(missed.count(None), cost)

    def _undominated(self, pool: list[TableRule]) -> list[TableRule]:
        if self._search.keeps_twins:
            return list({each[:2]: each for each in pool}.values())
        candidates = [Candidate(p, p.cost, p.derives | p.derives << self._size) for p in pool]
        return [each.rule for each in undominated(candidates, self._sides, self._deadline)]

    def _select(self, pool: list[TableRule], prove: bool, by_detours: bool = False) -> bool:
        """Let clingo choose. True if nothing cheaper can be made of the pool."""
        self._offered, facts = pool, []
        if by_detours:
            facts += [f"detours({place},{each.detours})." for place, each in enumerate(pool)]
        if self._score:
            by_rule = {self._search.rule(each): each for each in pool}
            candidates, final = self._score(list(by_rule))
            pool = [by_rule[rule]._replace(cost=cost) for rule, cost in candidates]
            facts.append(final)
        if encodings.is_replaced("las_cover"):
            facts += [description(i, self._search.rule(each)) for i, each in enumerate(pool)]
        if self._max_cost is not None:
            facts.append(f"max_cost({self._max_cost}).")
        in_hand = {each[:2] for each in self.best}
        facts += [f"start({i})." for i, each in enumerate(pool) if each[:2] in in_hand]
        instance = "\n".join([*facts, *self._instance(pool)])
        conflicts, deadline = UNLIMITED if prove else CONFLICTS, self._deadline

        def search(strategy: str) -> Optimum:
            deadline.check()
            return encodings.optimise("las_cover", instance, conflicts, flags(strategy), deadline)

        found = optimum(search)
        if found.atoms is None:
            if found.proved:
                raise InputError("las_cover.lp and #final_bias allow no choice of rules")
            return False
        program = [pool[place] for place in found.picks("las_cover", len(pool))]
        if (outcome := self._outcome_of(program)) <= self._outcome or found.proved:
            self.best, self._outcome = program, outcome
        return found.proved or not pool

    def _instance(self, pool: Sequence[TableRule]) -> Iterable[str]:
        """The facts, with the classes merged that no rule of the pool tells apart."""
        matrix = bitsets.to_matrix([each.derives for each in pool], self._size)
        groups = {bytes((len(pool) + 7) // 8): -1}
        columns = np.packbits(matrix, axis=0).T
        numbers = [groups.setdefault(each.tobytes(), n) for n, each in enumerate(columns)]
        matrix[:, np.array(numbers) != np.arange(self._size)] = False
        for place, (each, row) in enumerate(zip(pool, matrix, strict=True)):
            derived = ";".join(map(str, row.nonzero()[0].tolist()))
            yield f"candidate({place},{each.cost}). derives({place},({derived}))."
        known: dict[Possibility, int] = {}
        for place, need in enumerate(renumbered(self._needs, numbers)):
            yield f"example({place},{need.weight})." if need.weight else f"required({place})."
            for number, case in enumerate(need.cases):
                yield f"case({place},({place},{number}))."
                for one in case:
                    yield f"possibility(({place},{number}),{known.setdefault(one, len(known))})."
        for one, place in known.items():
            yield " ".join(f"must({place},{n})." for n in one.must)
            yield " ".join(f"must_not({place},{n})." for n in one.must_not)


def narrowed(needs: Sequence[Need]) -> list[Need]:
    """The needs without the possibilities that what is required rules out."""
    while True:
        true, false = set[int](), set[int]()
        for case in (case for need in needs if need.weight is None for case in need.cases if case):
            true |= frozenset.intersection(*(each.must for each in case))
            false |= frozenset.intersection(*(each.must_not for each in case))
        fewer = [
            need._replace(cases=frozenset(_compatible(case, true, false) for case in need.cases))
            for need in needs
        ]
        if fewer == needs:
            return fewer
        needs = fewer


def _compatible(case: Case, true: set[int], false: set[int]) -> Case:
    return frozenset(p for p in case if false.isdisjoint(p.must) and true.isdisjoint(p.must_not))


def _derived(program: Iterable[TableRule]) -> set[int]:
    return set(bitsets.members(bitsets.union(each.derives for each in program)))


def _errors(derived: set[int], possibility: Possibility) -> int:
    return len(possibility.must - derived) + len(possibility.must_not & derived)


def _within(classes: int, rules: Sequence[TableRule]) -> list[TableRule]:
    """The first of the rules, while they derive no more than so many classes in all."""
    totals = accumulate(each.derives.bit_count() for each in rules)
    return [each for each, total in zip(rules, totals, strict=True) if total <= classes]
