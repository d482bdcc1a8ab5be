"""The FF heuristic: the length of a plan for the task in which nothing is ever lost.

That a fact is false counts as a fact of its own, which a deletion adds. A derived fact is false
once each of its rules has a literal that fails.
"""

from collections.abc import Collection, Iterable, Sequence
from heapq import heappop, heappush

from pysym.worlds.lifted.task import FactTest, GroundTask, bits_of

_FREE = -1
"""In place of an operator's number, for a rule that costs no step."""


class Relaxation:
    def __init__(self, task: GroundTask, stages: Sequence[Sequence[FactTest]]) -> None:
        """Each stage is a goal, as its alternatives."""
        self.stage = 0
        """The number of the one to which estimates lead."""
        self._always, self._nodes = len(task.facts), len(task.facts) + 1
        self._goals = [self._node() for _ in stages]
        self._task, self._falsity = task, dict[int, int]()
        self._rules: list[tuple[list[int], list[int], int]] = []
        self._bodies: dict[int, list[FactTest]] = {}
        self._looping = 0
        for group in task.axioms:
            for true, false, head in group.rules:
                self._bodies.setdefault(head.bit_length() - 1, []).append(FactTest(true, false))
                self._looping |= head if group.is_recursive else 0
        for head, bodies in self._bodies.items():
            for body in bodies:
                self._add(self._needs(*body), [head], _FREE)
        for node, goals in zip(self._goals, stages, strict=True):
            for goal in goals:
                self._add(self._needs(*goal), [node], _FREE)
        effects = [
            (
                self._needs(operator.true | true, operator.false | false),
                adds,
                deletes & ~adds,
                number,
            )
            for number, operator in enumerate(task.operators)
            for true, false, adds, deletes in (
                (0, 0, operator.adds, operator.deletes),
                *operator.conditional,
            )
        ]
        self._negated = sum(1 << fact for fact in self._falsity)
        for needs, adds, deletes, number in effects:
            falsified = (self._falsity[fact] for fact in bits_of(deletes & self._negated))
            self._add(needs, [*bits_of(adds), *falsified], number)
        self._index()

    def _node(self) -> int:
        self._nodes += 1
        return self._nodes - 1

    def _add(self, needs: list[int], gains: list[int], operator: int) -> None:
        self._rules.append((needs or [self._always], gains, operator))

    def _needs(self, true: int, false: int) -> list[int]:
        return [*bits_of(true), *map(self._false, bits_of(false))]

    def _false(self, fact: int) -> int:
        if fact not in self._falsity:
            node = self._falsity[fact] = self._node()
            if self._looping >> fact & 1:
                self._add([], [node], _FREE)
            elif fact in self._bodies:
                self._add([self._failing(body) for body in self._bodies[fact]], [node], _FREE)
        return self._falsity[fact]

    def _failing(self, body: FactTest) -> int:
        node = self._node()
        for cause in self._needs(body.false, body.true):
            self._add([cause], [node], _FREE)
        return node

    def _index(self) -> None:
        """Keep only what can lead to the goal."""
        makers: list[list[int]] = [[] for _ in range(self._nodes)]
        for number, (_, gains, _) in enumerate(self._rules):
            for gain in gains:
                makers[gain].append(number)
        wanted, queue, useful = set(self._goals), self._goals.copy(), set[int]()
        for node in queue:
            for number in set(makers[node]) - useful:
                useful.add(number)
                queue += set(self._rules[number][0]) - wanted
                wanted.update(self._rules[number][0])
        kept = [self._rules[number] for number in sorted(useful)]
        self._rules = [(needs, [x for x in gains if x in wanted], op) for needs, gains, op in kept]
        self._users: list[list[int]] = [[] for _ in range(self._nodes)]
        for number, (needs, _, _) in enumerate(self._rules):
            for need in needs:
                self._users[need].append(number)
        self._waiting = [len(needs) for needs, _, _ in self._rules]
        self._steps = [int(operator != _FREE) for _, _, operator in self._rules]
        self._gains = [gains for _, gains, _ in self._rules]
        self._wanted = sum(1 << node for node in wanted if node < self._always)
        self.work = 30 + (sum(self._waiting) + sum(map(len, self._gains))) // 8
        """About how many microseconds one estimate takes."""

    def _holding(self, state: int) -> Iterable[int]:
        absent = (self._falsity[fact] for fact in bits_of(self._negated & ~state))
        return self._always, *bits_of(state & self._wanted), *absent

    def estimate(self, state: int) -> tuple[int, Collection[int]] | None:
        """The length and the operators of a relaxed plan; None if there is none."""
        users, gains, goal = self._users, self._gains, self._goals[self.stage]
        waiting, sums = self._waiting.copy(), self._steps.copy()
        costs, best = [1 << 60] * self._nodes, [-1] * self._nodes
        buckets, levels = {0: list(self._holding(state))}, [0]
        for node in buckets[0]:
            costs[node] = 0
        while levels and levels[0] < costs[goal]:
            cost = heappop(levels)
            for node in buckets[cost]:
                if costs[node] < cost:
                    continue
                for rule in users[node]:
                    sums[rule] += cost
                    waiting[rule] -= 1
                    if not waiting[rule]:
                        total = sums[rule]
                        for gain in gains[rule]:
                            if total < costs[gain]:
                                costs[gain], best[gain] = total, rule
                                if total in buckets:
                                    buckets[total].append(gain)
                                else:
                                    buckets[total] = [gain]
                                    heappush(levels, total)
        if best[goal] < 0:
            return None
        used, queue = set[int](), [goal]
        for node in queue:
            if (rule := best[node]) >= 0 and rule not in used:
                used.add(rule)
                queue += self._rules[rule][0]
        operators = {self._rules[rule][2] for rule in used} - {_FREE}
        return len(operators), operators
