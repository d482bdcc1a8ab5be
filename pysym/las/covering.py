"""The cheapest rules for some needs: price, propose, select, and again (column generation).

    price    each class of atoms is worth what a rule would save by deriving it
    propose  the engine finds rules that earn more than they cost
    select   clingo chooses rules and possibilities together, by `asp/las_cover.lp`

At prices that no program can exceed, a search that runs to its end has met every useful rule.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pysym.core import bitsets
from pysym.core.candidates import Candidate, Examples
from pysym.core.select import undominated
from pysym.deadline import Deadline
from pysym.errors import InputError
from pysym.las.possibilities import Case, Need, Possibility, renumbered
from pysym.las.scoring import Scores
from pysym.las.sweeps import Proposal, Proposer, Sweep, Values
from pysym.las.task import PricedRule
from pysym.logic.reification import description
from pysym.logic.terms import Rule
from pysym.relational.joins.meter import SECOND
from pysym.solvers import encodings

# These trade time for the chance of a cheaper program. They were set on FastLAS's public tasks.
BRIEF, ROUND, THOROUGH = 0.03 * SECOND, 0.3 * SECOND, 0.5 * SECOND
"""The work of a first try at meeting every rule, of each priced search, and of the last try."""
EFFORTS = (12, 100, 1000)
"""The breadth of the priced searches: the next is taken when one gains nothing."""
TAKEN, POOL = 200, 3000
"""The rules of one search that join the pool, beside the best for each class; and the most."""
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
        proposer: Proposer,
        needs: Sequence[Need],
        size: int,
        score: Callable[[Sequence[Rule]], Scores] | None,
        max_cost: int | None,
        deadline: Deadline,
    ) -> None:
        self.best: list[Proposal] = []
        self._proposer, self._needs, self._size = proposer, needs, size
        self._score, self._max_cost, self._deadline = score, max_cost, deadline
        self._pool: list[Proposal] = []
        self._offered: list[Proposal] = []
        self._masks = {
            each: (_mask(each.must), _mask(each.must_not))
            for need in needs
            for case in need.cases
            for each in case
        }
        wanted, unwanted = (bitsets.union(m[i] for m in self._masks.values()) for i in (0, 1))
        self._sides = Examples(wanted, unwanted << size, 1)
        self._dearest = float(proposer.tariff.head + RULE_LITERALS * proposer.tariff.literal + 1)
        self._outcome = self._outcome_of([])

    @property
    def fits(self) -> bool:
        """Whether the best program covers every required example."""
        return not self._outcome.violated

    @property
    def program(self) -> tuple[PricedRule, ...]:
        """The best program, by head and then with the widest rules first."""
        best = sorted(self.best, key=lambda each: -each.derives.bit_count())
        rules = (PricedRule(self._proposer.rule(each), each.cost) for each in best)
        return tuple(sorted(rules, key=lambda each: each.rule.head.signature))

    def run(self, prove: bool, any_fit: bool = False) -> bool:
        """Improve the program. True if the proposer's rules can make none cheaper."""
        if self._exhaust(BRIEF, prove):
            return True
        for effort in EFFORTS:
            while self._improve(effort):
                if any_fit and self.fits:
                    return False
        return self._exhaust(math.inf if prove or not self.fits else THOROUGH, prove)

    def widen(self) -> None:
        """Of the programs that cost as much as the best, take one whose rules apply most widely."""
        if self._offered and not self._score:
            self._select(self._offered, False, by_support=True)

    def _exhaust(self, work: float, prove: bool) -> bool:
        prices = np.zeros(self._size)
        for need in self._needs:
            wanted = {n for case in need.cases for each in case for n in each.must}
            prices[list(wanted)] += need.weight or math.inf
        most = self._outcome.cost if self.fits and not self._score else math.inf
        # No rule has more literals than there are, so a higher price would prune no less.
        longest = (
            self._proposer.tariff.head + self._proposer.tariff.literal * self._proposer.literals
        )
        prices = np.minimum(prices, 2 ** int(min(most, longest)).bit_length())
        sweep = Sweep(prices, self._losses(0), most, 0.0, 0.0, math.inf, work)
        found, is_complete = self._proposer.sweep(sweep)
        if not is_complete:
            return False
        pool = self._undominated([*self.best, *found])
        if len(pool) > POOL and math.isfinite(work):
            return False
        return self._select(pool, prove) and not self._score

    def _improve(self, effort: float) -> bool:
        """One round. True if it gained."""
        before, prices = self._outcome, self._prices()
        losses = self._losses(bitsets.union(each.derives for each in self.best))
        most = before.cost if self.fits and not self._score else math.inf
        slack = self._proposer.tariff.literal / 2
        sweep = Sweep(prices, losses, most, OWN_LOSSES, slack, effort, ROUND)
        known = {each.derives: each.cost for each in self._pool}
        found = [
            each
            for each in self._proposer.sweep(sweep)[0]
            if each.cost < known.get(each.derives, math.inf)
        ]
        if not found:
            return False
        matrix = bitsets.to_matrix([each.derives for each in found], self._size)
        costs = np.array([each.cost for each in found]) + matrix @ losses
        order = np.argsort(-(matrix @ prices) / np.maximum(costs, 1), kind="stable")
        leaders = order[matrix[order][:, prices > 0].argmax(axis=0)]
        taken = [found[place] for place in dict.fromkeys([*order[:TAKEN], *leaders])]
        self._pool = self._undominated([*self.best, *taken, *self._pool][:POOL])
        self._select(self._pool, False)
        return self._outcome < before

    def _prices(self) -> Values:
        """An uncovered need pays for what it lacks, and a rule for what it alone derives."""
        prices, derived = np.zeros(self._size), bitsets.union(each.derives for each in self.best)
        used = 0
        for need in self._needs:
            nearest = [self._nearest(case, derived) for case in need.cases if case]
            wanted = bitsets.union(self._masks[each][0] for each in nearest)
            used |= wanted
            if lacking := wanted & ~derived:
                share = (need.weight or self._dearest) / lacking.bit_count()
                prices[list(bitsets.members(lacking))] += share
        for each in self.best:
            others = bitsets.union(other.derives for other in self.best if other is not each)
            if own := each.derives & used & ~others:
                loss = self._losses(others) @ bitsets.to_flags(each.derives, self._size)
                prices[list(bitsets.members(own))] += (each.cost + loss) / own.bit_count()
        return prices

    def _losses(self, derived: int) -> Values:
        """The weight of each need not yet lost, spread over the classes that would lose it."""
        losses = np.zeros(self._size)
        for need in self._needs:
            if need.weight and len(need.cases) == 1 and len(case := next(iter(need.cases))) == 1:
                (each,) = case
                if not self._masks[each][1] & derived:
                    for number in each.must_not:
                        losses[number] += need.weight / len(each.must_not)
        return losses

    def _nearest(self, case: Case, derived: int) -> Possibility:
        return min(case, key=lambda each: (self._errors(each, derived), self._masks[each]))

    def _errors(self, possibility: Possibility, derived: int) -> int:
        must, must_not = self._masks[possibility]
        return (must & ~derived | must_not & derived).bit_count()

    def _outcome_of(self, program: Sequence[Proposal]) -> _Outcome:
        derived = bitsets.union(each.derives for each in program)
        missed = [
            need.weight
            for need in self._needs
            if any(all(self._errors(each, derived) for each in case) for case in need.cases)
        ]
        cost = sum(each.cost for each in program) + sum(filter(None, missed))
        return _Outcome(missed.count(None), cost)

    def _undominated(self, pool: list[Proposal]) -> list[Proposal]:
        if self._proposer.keeps_twins:
            return list({each[:2]: each for each in pool}.values())
        candidates = [Candidate(p, p.cost, p.derives | p.derives << self._size) for p in pool]
        return [each.rule for each in undominated(candidates, self._sides, self._deadline)]

    def _select(self, pool: list[Proposal], prove: bool, by_support: bool = False) -> bool:
        """Let clingo choose. True if nothing cheaper can be made of the pool."""
        self._offered, facts = pool, []
        if by_support:
            supports = ((each.derives & self._sides.positives).bit_count() for each in pool)
            facts += [f"support({place},{count})." for place, count in enumerate(supports)]
        if self._score:
            by_rule = {self._proposer.rule(each): each for each in pool}
            candidates, final = self._score(list(by_rule))
            pool = [by_rule[rule]._replace(cost=cost) for rule, cost in candidates]
            facts.append(final)
        if encodings.is_replaced("las_cover"):
            facts += [description(i, self._proposer.rule(each)) for i, each in enumerate(pool)]
        if self._max_cost is not None:
            facts.append(f"max_cost({self._max_cost}).")
        in_hand = {each[:2] for each in self.best}
        facts += [f"start({i})." for i, each in enumerate(pool) if each[:2] in in_hand]
        instance = "\n".join([*facts, *self._instance(pool)])
        for options in (
            ["--opt-strategy=usc,oll,stratify"],
            ["--opt-strategy=bb", "--heuristic=Domain"],
        ):
            self._deadline.check()
            conflicts = 2**31 - 1 if prove else CONFLICTS
            found = encodings.optimise("las_cover", instance, conflicts, options, self._deadline)
            if found.proved:
                break
        if found.atoms is None:
            if found.proved:
                raise InputError("las_cover.lp and #final_bias allow no choice of rules")
            return False
        picks = {each.args[0] for each in found.atoms if each.signature == ("pick", 1)}
        program = [each for place, each in enumerate(pool) if place in picks]
        if (outcome := self._outcome_of(program)) <= self._outcome or found.proved:
            self.best, self._outcome = program, outcome
        return found.proved or not pool

    def _instance(self, pool: Sequence[Proposal]) -> Iterable[str]:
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


def _mask(classes: Iterable[int]) -> int:
    return sum(1 << number for number in classes)
