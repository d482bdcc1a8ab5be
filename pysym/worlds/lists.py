"""Choose a policy's rule list: by MDL on examples, then by rollouts in imagined worlds."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from pysym.core import bits
from pysym.core.bitsets import Weights, full
from pysym.induce.sets import Condition, induce_list
from pysym.worlds.conditions import Test, cost, negatable
from pysym.worlds.frame import NEIGHBOURS
from pysym.worlds.imagine import Dream
from pysym.worlds.senses import Percept, tests

WORK = 1_500_000
"""How many imagined steps the editing of a list may take."""
_LOSS_BITS, _STEP_BITS, _ERROR_BITS, _STEP_LIMIT = 100.0, 0.05, 2.0, 400

Key = tuple[int, bool]
"""A test's number, and whether it must hold or must not."""


class Entry(NamedTuple):
    keys: tuple[Key, ...]
    action: int


Policy = tuple[Entry, ...]
"""The last entry has no conditions."""


class Lists:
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

    def bits(self, entry: Entry) -> float:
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
        return tuple(Entry(*candidate.rule) for candidate in chosen)

    def improve(self, policy: Policy, dream: Dream) -> Policy:
        """Edit the list while that lowers its bits plus the price of half of the imagined
        episodes. Of the lists passed on the way, keep the best on all of them."""
        starts, passed = dream.starts[::2], [policy]
        best, lost = self._score(policy, dream, starts, float("inf"))
        while self._work < WORK:
            # Trying the lost episodes first shows soonest that an edit is no help.
            starts.sort(key=lambda start: start not in lost)
            previous = policy
            for edit in self._edits(policy, dream, bool(lost)):
                score, losses = self._score(edit, dream, starts, best, len(lost))
                if score < best:
                    best, policy, fewer = score, edit, losses
                if self._work >= WORK:
                    break
            if policy is previous:
                break
            lost = fewer
            passed.append(policy)
        return min(passed, key=lambda p: self._score(p, dream, dream.starts, float("inf"))[0])

    def wins(self, policy: Policy, dream: Dream) -> float:
        lost = self._score(policy, dream, dream.starts, float("inf"))[1]
        return sum(start not in lost for start in dream.starts) / len(dream.starts)

    def _score(
        self, policy: Policy, dream: Dream, starts: list[int], limit: float, losing: int = 0
    ) -> tuple[float, set[int]]:
        """The list's price, and the starts from which it loses. It gives up at the limit, or if
        it mends none of the first few of the `losing` episodes, which come first."""

        @cache
        def decide(percept: int) -> int:
            return policy[self.decider(policy, percept)].action

        total, lost = sum(map(self.bits, policy)), set[int]()
        for tried, start in enumerate(starts, 1):
            won, steps = dream.run(start, decide, _STEP_LIMIT)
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

    def _edits(self, policy: Policy, dream: Dream, losing: bool) -> Iterator[Policy]:
        *rules, last = policy
        for k, (keys, action) in enumerate(rules):
            yield (*rules[:k], *rules[k + 1 :], last)
            for key in keys if len(keys) > 1 else ():
                shorter = Entry(tuple(other for other in keys if other != key), action)
                yield (*rules[:k], shorter, *rules[k + 1 :], last)
        if not losing:
            return
        useful = list(dict.fromkeys(entry.action for entry in policy))
        singles = [Entry((key,), action) for key in self._telling(dream) for action in useful]
        for default in useful:
            for entry in (entry for entry in singles if entry.action != default):
                yield (*rules, entry, Entry((), default))
                yield (entry, Entry((), default))
        for entry in singles:
            yield (entry, *policy)
        for k, (keys, action) in enumerate(rules):
            for key in self._telling(dream):
                yield (*rules[:k], Entry((*keys, key), action), *rules[k + 1 :], last)

    def _telling(self, dream: Dream) -> list[Key]:
        """The cheapest condition for each way of splitting the imagined percepts."""
        masks: dict[int, int] = defaultdict(int)
        for percept in set(dream.percepts):
            for test in self._holding[percept]:
                masks[test] |= 1 << percept
        cheapest = {masks[t]: t for t in sorted(masks, key=lambda t: (-self.prices[t], -t))}
        found = sorted(cheapest.values(), key=lambda test: (self.prices[test], test))
        return [
            (t, sign) for t in found for sign in (True, False) if sign or negatable(self.tests[t])
        ]
