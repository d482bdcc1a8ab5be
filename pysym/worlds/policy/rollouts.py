"""Choose a policy's rule list: by MDL on examples, then by rollouts in imagined worlds."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from operator import and_

from pysym.core import bits
from pysym.core.bitsets import Weights, full
from pysym.core.candidates import Candidate
from pysym.core.select import select_list
from pysym.induce.conditions import Condition
from pysym.induce.lists import decision_list
from pysym.induce.rules import PropositionalRule
from pysym.logic.terms import Rule, atom
from pysym.worlds.laws.bias import world_bias
from pysym.worlds.laws.conditions import Test, assemble
from pysym.worlds.perceive.frame import NEIGHBOURS
from pysym.worlds.policy.percepts import Percept, tests
from pysym.worlds.policy.rules import CASE
from pysym.worlds.policy.simulator import Simulator

# These trade a list's length against its rollouts. They were checked on the policies of
# `pysym bench worlds`.
WORK = 1_500_000
"""How many imagined steps the editing of a list may take. Starting an episode counts as five."""
_SET_UP = 5
_LOSS_BITS, _STEP_BITS, _ERROR_BITS = 100.0, 0.05, 2.0
"""The price of a lost episode, of a step of a won one, and of differing from an example."""
_STEP_LIMIT = 400
_FIRST_FEW = 6
"""An edit is dropped if it mends none of the first so many lost episodes."""

Key = tuple[int, bool]
"""A test's number, and whether it must hold or must not."""
Entry = PropositionalRule[int, Key]
Policy = tuple[Entry, ...]
"""The last entry has no conditions."""


class ListOptimiser:
    """Numbers percepts and their tests, and learns lists over those numbers."""

    def __init__(self, actions: Sequence[int]) -> None:
        self.actions, self._bias = actions, world_bias()
        self.notes: list[str] = []
        self._tests: list[Test] = []
        self._prices: dict[Key, float] = {}
        self._numbers: dict[Test, int] = {}
        self._percepts: dict[Percept, int] = {}
        self._holding: list[set[int]] = []
        self._examples: list[tuple[int, int, int]] = []
        self._work = 0

    def number(self, percept: Percept) -> int:
        """The percept's number; a new one if it has not been met."""
        if percept not in self._percepts:
            self._percepts[percept] = len(self._holding)
            for test in (holding := tests(percept, self._bias.thresholds)):
                if self._numbers.setdefault(test, len(self._tests)) == len(self._tests):
                    for option in self._bias.options(test, (0j, *NEIGHBOURS), 0, 0):
                        self._prices[len(self._tests), option.key[1]] = option.bits
                    self._tests.append(test)
            self._holding.append({self._numbers[test] for test in holding})
        return self._percepts[percept]

    def bits(self, entry: Entry) -> float:
        """What an entry costs."""
        return (
            bits.END
            + bits.choice(len(self.actions))
            + sum(map(self._prices.__getitem__, entry.body))
        )

    def rule(self, action: int, keys: tuple[Key, ...], number: int = 0) -> Rule:
        """An entry as a rule of the theory."""
        _, body = assemble((), (), [(self._tests[test], sign) for test, sign in keys], None)
        return Rule(atom("rule", number, CASE, action), body)

    def decider(self, policy: Policy, percept: int) -> int:
        """The position of the first entry that applies."""
        holding = self._holding[percept]
        for position, entry in enumerate(policy):
            for test, sign in entry.body:
                if (test in holding) != sign:
                    break
            else:
                return position
        return len(policy) - 1

    def imitate(self, examples: Counter[tuple[int, int]]) -> Policy:
        """The cheapest list for some counted (percept, action) pairs, selected by clingo."""
        outcomes = defaultdict[int, int](int)
        for row, (_, action) in enumerate(examples):
            outcomes[action] |= 1 << row
        # Repeats of one situation are not independent evidence of what the teacher means.
        self._examples = [(p, a, count.bit_length()) for (p, a), count in examples.items()]
        weights = Weights([weight for _, _, weight in self._examples])
        conditions = self._conditions([percept for percept, _ in examples])
        rules, notes = decision_list(conditions, outcomes, self.rule, weights=weights)
        self.notes += notes
        return tuple(rules)

    def _conditions(self, percepts: Sequence[int]) -> list[Condition[Key]]:
        """Each condition that holds of some of the percepts or is the negation of one that does."""
        masks, everything = defaultdict[int, int](int), full(len(percepts))
        for row, percept in enumerate(percepts):
            for test in self._holding[percept]:
                masks[test] |= 1 << row
        return [
            Condition((test, sign), price, masks[test] if sign else everything ^ masks[test])
            for (test, sign), price in self._prices.items()
            if test in masks
        ]

    def select(self, policy: Policy) -> Policy:
        """clingo's choice among the entries, if each percept wants what the whole list does."""
        percepts = range(len(self._holding))
        holds = {each.key: each.holds for each in self._conditions(percepts)}
        everything, wanted = full(len(percepts)), defaultdict[int, int](int)
        for percept in percepts:
            wanted[policy[self.decider(policy, percept)].head] |= 1 << percept
        candidates = [
            Candidate(x, self.bits(x), reduce(and_, map(holds.__getitem__, x.body)), wanted[x.head])
            for x in policy[:-1]
        ]
        selection = select_list(
            candidates,
            everything,
            _LOSS_BITS,
            describe=lambda x: self.rule(x.head, x.body),
            default=wanted[policy[-1].head],
            start=candidates,
        )
        self.notes += selection.notes
        return (*(each.rule for each in selection.chosen), policy[-1])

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
        """The share of the imagined episodes that the list wins."""
        lost = self._score(policy, simulated, simulated.starts, float("inf"))[1]
        return sum(start not in lost for start in simulated.starts) / len(simulated.starts)

    def _score(
        self, policy: Policy, simulated: Simulator, starts: list[int], limit: float, losing: int = 0
    ) -> tuple[float, set[int]]:
        """The list's price, and the starts from which it loses. It gives up at the limit, or if
        it mends none of the first few of the `losing` episodes, which come first."""

        @cache
        def decide(percept: int) -> int:
            return policy[self.decider(policy, percept)].head

        total, lost = sum(map(self.bits, policy)), set[int]()
        for tried, start in enumerate(starts, 1):
            won, steps = simulated.run(start, decide, _STEP_LIMIT)
            self._work += steps + _SET_UP
            total += _STEP_BITS * steps if won else _LOSS_BITS
            if not won:
                lost.add(start)
            if total >= limit or (
                tried == min(losing, _FIRST_FEW) and len(lost) == tried and len(policy) > 1
            ):
                return float("inf"), lost
        total += _ERROR_BITS * sum([n for p, action, n in self._examples if decide(p) != action])
        self._work += len(self._examples)
        return total, lost

    def _edits(self, policy: Policy, simulated: Simulator, losing: bool) -> Iterator[Policy]:
        *rules, last = policy
        for k, (action, keys, *_) in enumerate(rules):
            yield (*rules[:k], *rules[k + 1 :], last)
            for key in keys:
                if rest := tuple(other for other in keys if other != key):
                    yield (*rules[:k], Entry(action, rest), *rules[k + 1 :], last)
        if not losing:
            return
        useful = list(dict.fromkeys(entry.head for entry in policy))
        singles = [Entry(action, (key,)) for key in self._telling(simulated) for action in useful]
        for default in useful:
            for entry in (entry for entry in singles if entry.head != default):
                yield (*rules, entry, Entry(default))
                yield (entry, Entry(default))
        for entry in singles:
            yield (entry, *policy)
        for k, (action, keys, *_) in enumerate(rules):
            for key in self._telling(simulated):
                yield (*rules[:k], Entry(action, (*keys, key)), *rules[k + 1 :], last)

    def _telling(self, simulated: Simulator) -> list[Key]:
        """The cheapest condition for each way of splitting the imagined percepts."""
        cheapest: dict[int, Key] = {}
        conditions = self._conditions(sorted(set(simulated.percepts)))
        for condition in sorted(conditions, key=lambda each: each.bits):
            cheapest.setdefault(condition.holds, condition.key)
        return list(cheapest.values())
