"""Choose a policy's rule list: by MDL on examples, then by rollouts in imagined worlds."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from pysym.core import bits
from pysym.core.bitsets import Weights, full
from pysym.induce.sets import Condition, induce_list
from pysym.worlds.laws.bias import Test, cost, negatable
from pysym.worlds.perceive.frame import NEIGHBOURS
from pysym.worlds.policy.percepts import Percept, tests
from pysym.worlds.policy.simulator import Simulator

WORK = 1_500_000
"""How many imagined steps the editing of a list may take."""
_LOSS_BITS, _STEP_BITS, _ERROR_BITS, _STEP_LIMIT = 100.0, 0.05, 2.0, 400

Key = tuple[int, bool]
"""A test's number, and whether it must hold or must not."""


class PolicyRule(NamedTuple):
    keys: tuple[Key, ...]
    action: int


Policy = tuple[PolicyRule, ...]
"""The last entry has no conditions."""


class ListOptimiser:
    def __init__(self, actions: Sequence[int]) -> None:
        self.actions = actions
        self.tests: list[Test] = []
        self.prices: list[float] = []
        self._numbers: dict[Test, int] = {}
        self._percepts: dict[Percept, int] = {}
        self._holding: list[set[int]] = []
        self._examples: list[tuple[int, int, int]] = []
        self._work = 0

    def number(self, percept: Percept) -> int:
        if percept not in self._percepts:
            self._percepts[percept] = len(self._holding)
            for test in (holding := tests(percept)):
                if self._numbers.setdefault(test, len(self.tests)) == len(self.tests):
                    self.tests.append(test)
                    self.prices.append(bits.END + cost((0j, *NEIGHBOURS), test))
            self._holding.append({self._numbers[test] for test in holding})
        return self._percepts[percept]

    def bits(self, entry: PolicyRule) -> float:
        head = bits.END + bits.choice(len(self.actions))
        return head + sum(self.prices[test] + (not sign) for test, sign in entry.keys)

    def decider(self, policy: Policy, percept: int) -> int:
        """The position of the first entry that applies."""
        holding = self._holding[percept]
        for position, (keys, _) in enumerate(policy):
            for test, sign in keys:
                if (test in holding) != sign:
                    break
            else:
                return position
        return len(policy) - 1

    def imitate(self, examples: Counter[tuple[int, int]]) -> Policy:
        """The cheapest list for some counted (percept, action) pairs, selected by clingo."""
        masks, outcomes = defaultdict[int, int](int), defaultdict[int, int](int)
        for row, (percept, action) in enumerate(examples):
            outcomes[action] |= 1 << row
            for test in self._holding[percept]:
                masks[test] |= 1 << row
        everything, conditions = full(len(examples)), list[Condition[Key]]()
        for test, mask in sorted(masks.items()):
            conditions.append(Condition((test, True), self.prices[test], mask))
            if negatable(self.tests[test]):
                conditions.append(
                    Condition((test, False), self.prices[test] + 1, everything ^ mask)
                )
        # Repeats of one situation are not independent evidence of what the teacher means.
        self._examples = [(p, a, count.bit_length()) for (p, a), count in examples.items()]
        weights = Weights([weight for _, _, weight in self._examples])
        chosen = induce_list(conditions, outcomes, everything, weights=weights).chosen
        return tuple(PolicyRule(*candidate.rule) for candidate in chosen)

    def improve(self, policy: Policy, simulated: Simulator) -> Policy:
        """Edit the list while that lowers its bits plus the price of half of the imagined
        episodes. Of the lists passed on the way, keep the best on all of them."""
        starts, passed = simulated.starts[::2], [policy]
        best, lost = self._score(policy, simulated, starts, float("inf"))
        while self._work < WORK:
            # Trying the lost episodes first shows soonest that an edit is no help.
            starts.sort(key=lambda start: start not in lost)
            previous = policy
            for edit in self._edits(policy, simulated, bool(lost)):
                score, losses = self._score(edit, simulated, starts, best, len(lost))
                if score < best:
                    best, policy, fewer = score, edit, losses
                if self._work >= WORK:
                    break
            if policy is previous:
                break
            lost = fewer
            passed.append(policy)
        return min(
            passed, key=lambda p: self._score(p, simulated, simulated.starts, float("inf"))[0]
        )

    def wins(self, policy: Policy, simulated: Simulator) -> float:
        lost = self._score(policy, simulated, simulated.starts, float("inf"))[1]
        return sum(start not in lost for start in simulated.starts) / len(simulated.starts)

    def _score(
        self, policy: Policy, simulated: Simulator, starts: list[int], limit: float, losing: int = 0
    ) -> tuple[float, set[int]]:
        """The list's price, and the starts from which it loses. It gives up at the limit, or if
        it mends none of the first few of the `losing` episodes, which come first."""

        @cache
        def decide(percept: int) -> int:
            return policy[self.decider(policy, percept)].action

        total, lost = sum(map(self.bits, policy)), set[int]()
        for tried, start in enumerate(starts, 1):
            won, steps = simulated.run(start, decide, _STEP_LIMIT)
            self._work += steps + 5
            total += _STEP_BITS * steps if won else _LOSS_BITS
            lost.update([start] * (not won))
            if total >= limit or (
                tried == min(losing, 6) and len(lost) == tried and len(policy) > 1
            ):
                return float("inf"), lost
        total += _ERROR_BITS * sum([n for p, action, n in self._examples if decide(p) != action])
        self._work += len(self._examples)
        return total, lost

    def _edits(self, policy: Policy, simulated: Simulator, losing: bool) -> Iterator[Policy]:
        *rules, last = policy
        for k, (keys, action) in enumerate(rules):
            yield (*rules[:k], *rules[k + 1 :], last)
            for key in keys if len(keys) > 1 else ():
                shorter = PolicyRule(tuple(other for other in keys if other != key), action)
                yield (*rules[:k], shorter, *rules[k + 1 :], last)
        if not losing:
            return
        useful = list(dict.fromkeys(entry.action for entry in policy))
        singles = [
            PolicyRule((key,), action) for key in self._telling(simulated) for action in useful
        ]
        for default in useful:
            for entry in (entry for entry in singles if entry.action != default):
                yield (*rules, entry, PolicyRule((), default))
                yield (entry, PolicyRule((), default))
        for entry in singles:
            yield (entry, *policy)
        for k, (keys, action) in enumerate(rules):
            for key in self._telling(simulated):
                yield (*rules[:k], PolicyRule((*keys, key), action), *rules[k + 1 :], last)

    def _telling(self, simulated: Simulator) -> list[Key]:
        """The cheapest condition for each way of splitting the imagined percepts."""
        masks: dict[int, int] = defaultdict(int)
        for percept in set(simulated.percepts):
            for test in self._holding[percept]:
                masks[test] |= 1 << percept
        cheapest = {masks[t]: t for t in sorted(masks, key=lambda t: (-self.prices[t], -t))}
        found = sorted(cheapest.values(), key=lambda test: (self.prices[test], test))
        return [
            (t, sign) for t in found for sign in (True, False) if sign or negatable(self.tests[t])
        ]
