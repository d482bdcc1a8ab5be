"""What a rule can ask of a choice: tests on sets, and scores to take the highest or lowest of.

    test   some S | meets S T | within S T | less S T; meets and less also compare scores
    score  S | total ROWS C | SCORE + - * or gap SCORE

Which tests exist depends on the episodes and never on their answers, so one is coded by its
number in the order of enumeration.
"""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.core import bits
from pysym.deadline import Deadline
from pysym.lessons.expressions import CALL, Expression, Found, Sets, above, below, in_turn
from pysym.lessons.tables import Column, Masks, World

Words = NDArray[np.uint64]
Numbers = NDArray[np.float64]

SIZE_BITS = 1.5
"""Say how far the enumeration had to go."""
MAX_SET_SIZE = 6
MAX_OPERANDS = 60
MAX_RANKED = 1500
GUARD_SIZE = 3
"""Where no answer recurs, a test that ignores the choice is a mere guard, and must be small."""
ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "gap": lambda left, right: abs(left - right),
}


class Score(NamedTuple):
    expression: Expression
    numbers: Numbers
    """[episode, choice]; NaN where there is none."""
    relative: bool


class Preference(NamedTuple):
    head: str
    score: Score
    bits: float


_Block = tuple[Words, Callable[[int], Expression]]
"""Tests, a column each, and the way to write one of them down."""
_COMPARISONS = (("meets", np.equal, False), ("less", np.greater, False), ("less", np.less, True))


def _test(
    op: str, left: Found | Score, others: Sequence[Found | Score], flip: bool, index: int
) -> Expression:
    pair = (left.expression, others[index].expression)
    return Expression(op, pair[::-1] if flip else pair)


def words(masks: Masks) -> Words:
    return np.ascontiguousarray(masks).view(np.uint64)


class Conditions:
    def __init__(self, world: World, constant_answers: bool, deadline: Deadline) -> None:
        self.world, self.sets, self.constant_answers = world, Sets(world), constant_answers
        self.deadline = deadline
        self.size, self.work = 0, 0
        self.tests = np.empty((len(words(world.choices)), 0), np.uint64)
        """[word, test]: the choices that pass each test."""
        self.bits = np.empty(0)
        self.preferences: list[Preference] = []
        self.preference_bits = np.empty(0)
        self.rivals = self.tests.copy()
        """[word, preference]: the choices that score as well as the right one, or better."""
        self._makers: list[Callable[[int], Expression]] = []
        self._origins = np.empty((2, 0), np.intp)
        self._mixers = np.random.default_rng(0).integers(2**63, size=(len(self.tests), 1)) * 2 + 1
        self._hashes = self._hash(words(np.stack([world.choices, world.choices * 0])).T)
        self._scores: dict[int, list[Score]] = defaultdict(list)
        self._computed_scores: dict[int, list[Score]] = defaultdict(list)
        self._seen: set[int] = set()
        self._ranked = 0
        self.sets.grow(2**62, deadline)

    def expression(self, test: int) -> Expression:
        maker, index = self._origins[:, test]
        return self._makers[int(maker)](int(index))

    def grow(self, allowance: int) -> None:
        """Add the tests and preferences of the next size, within so much work."""
        self.size += 1
        self.sets.grow(allowance * 2 // 3 if self.size <= MAX_SET_SIZE else 0, self.deadline)
        scores = list(self.deadline.watch(self._new_scores(self.work + allowance // 6)))
        blocks = chain(
            self._pair_tests(allowance), self._existences(), self._comparisons(allowance)
        )
        self._keep(list(self.deadline.watch(blocks)))
        self._prefer(scores)

    def _hash(self, block: Words) -> Words:
        mixed = block * self._mixers.view(np.uint64)
        total: Words = ((mixed ^ mixed >> 29) * self._mixers.view(np.uint64)).sum(axis=0)
        return total

    def _keep(self, blocks: Sequence[_Block]) -> None:
        """Keep the tests that pass other choices than every earlier one."""
        if not blocks:
            return
        hashes = [self._hashes, *(self._hash(block) for block, _ in blocks)]
        ends = np.cumsum([len(each) for each in hashes])
        self._hashes, first = np.unique(np.concatenate(hashes), return_index=True)
        first.sort()
        cuts = np.searchsorted(first, ends)
        tests, origins = [self.tests], [self._origins]
        for number, (block, maker) in enumerate(blocks):
            if len(new := first[cuts[number] : cuts[number + 1]] - ends[number]):
                tests.append(block[:, new])
                origins.append(np.stack([np.full(len(new), len(self._makers)), new]))
                self._makers.append(maker)
        self.tests, self._origins = np.hstack(tests), np.hstack(origins)
        count = self.tests.shape[1]
        # One more bit says whether the test is negated.
        cost = bits.choice(count) + SIZE_BITS + 1
        self.bits = np.concatenate(
            [self.bits, cost + np.linspace(0, 0.005, count - len(self.bits))]
        )

    def _existences(self) -> Iterator[_Block]:
        found = [each for home in self.world.homes for each in self.sets.found[home, self.size - 1]]
        if found := [each for each in found if each.relative or self._allows_guards()]:
            some = np.stack([np.bitwise_or.reduce(each.members) for each in found])
            yield words(some).T, lambda i: Expression("some", (found[i].expression,))

    def _comparisons(self, allowance: int) -> Iterator[_Block]:
        """Sums and arithmetic against small plain numbers, the choice itself among them."""
        for size in (1, 2):
            computed = self._computed_scores[self.size - size]
            plain = self._scores[size][:MAX_OPERANDS]
            room = allowance // 4 // (self.world.width * self.world.most_choices * 4)
            computed = computed[: room // (len(plain) + 1)]
            if not computed:
                continue
            numbers = np.stack([score.numbers for score in computed])
            for other in plain:
                for op, compare, flip in _COMPARISONS:
                    block = self.world.gather(compare(numbers, other.numbers)) & self.world.choices
                    yield words(block).T, partial(_test, op, other, computed, flip)

    def _allows_guards(self) -> bool:
        return self.constant_answers or self.size <= GUARD_SIZE

    def _pair_tests(self, allowance: int) -> Iterator[_Block]:
        """Test each set against all those of a size at once; short of work, only the plainest."""
        blocks = []
        for sort in self.world.sorts:
            for size in range(1, self.size // 2 + 1):
                small, large = self.sets.found[sort, size], self.sets.found[sort, self.size - size]
                for kinds in ((True, False), (False, True), (True, True), (False, False)):
                    if any(kinds) or self._allows_guards():
                        lefts = [each for each in small if each.relative == kinds[0]]
                        rights = [each for each in large if each.relative == kinds[1]]
                        lefts, rights = sorted((lefts, rights), key=len)
                        each = (sort.everything.size // 8 + 150) * (2 + sort.numeric)
                        work = len(lefts) * (len(rights) * each + 10 * CALL)
                        blocks += [(work, sort.numeric, lefts, rights)] * bool(lefts)
        blocks.sort(key=lambda block: block[0])
        for done, (work, numeric, lefts, rights) in enumerate(blocks):
            share = min(work, allowance // (len(blocks) - done))
            allowance -= share
            part = math.sqrt(share / work)
            lefts, rights = (sets[: math.ceil(len(sets) * part)] for sets in (lefts, rights))
            yield from self._compare(lefts, rights, numeric) if lefts else ()

    def _compare(
        self, lefts: Sequence[Found], rights: Sequence[Found], numeric: bool
    ) -> Iterator[_Block]:
        def stacked(sets: Sequence[Found]) -> Words:
            return np.stack([words(each.members) for each in sets], axis=-1)

        def overlap(members: Masks, others: Words) -> Words:
            found: Words = np.bitwise_or.reduce(words(members)[..., None] & others)
            return found

        choices = words(self.world.choices)[:, None]
        plural = [each for each in rights if not each.single]
        stack, plural_stack = stacked(rights), stacked(plural or rights[:1])
        outside = ~plural_stack
        for left in lefts:
            members = left.members
            yield overlap(members, stack), partial(_test, "meets", left, rights, False)
            if numeric:
                yield overlap(above(members), stack), partial(_test, "less", left, rights, False)
                yield overlap(below(members), stack), partial(_test, "less", left, rights, True)
            if plural:
                inside = choices & ~overlap(~members, plural_stack)
                yield inside, partial(_test, "within", left, plural, True)
            if plural and not left.single:
                inside = choices & ~overlap(members, outside)
                yield inside, partial(_test, "within", left, plural, False)

    def _new_scores(self, limit: int) -> Iterator[Score]:
        """The sums and arithmetic of this size."""
        for expression, members, relative, single in self.sets.found[self.world.numbers, self.size]:
            if single and expression.op != "shift" and len(self._scores[self.size]) < MAX_OPERANDS:
                score = Score(expression, self._extreme(members, np.fmax), relative)
                self._scores[self.size] += [score] * self._is_new(score.numbers)
        for score in in_turn([self._totals(), *map(self._arithmetic, range(1, self.size))]):
            self.work += 2 * CALL
            if self.work > limit:
                return
            if self._is_new(score.numbers):
                self._computed_scores[self.size].append(score)
                yield score

    def _totals(self) -> Iterator[Score]:
        def down(column: Column) -> Iterator[Score]:
            cells = np.nan_to_num(column.sort.numbers.take(column.values))[..., None]
            for rows in self.sets.found[column.table, self.size - 1]:
                if not rows.single:
                    self.work += cells.size * self.world.most_choices
                    total = (self.world.spread(rows.members) * cells).sum(axis=0)
                    yield Score(
                        Expression("total", (rows.expression, column)), total, rows.relative
                    )

        columns = (column for table in self.world.tables for column in table.columns)
        return in_turn(down(c) for c in columns if c.sort.numeric and not c.cost)

    def _arithmetic(self, size: int) -> Iterator[Score]:
        numeric_answers = any(isinstance(c, int) for c in self.world.cases[0].choices)
        lefts, rights = (
            [*self._scores[n], *self._computed_scores[n]] for n in (size, self.size - size)
        )
        # The plainest pairs first: in a square that grows from the corner.
        for edge in range(max(len(lefts), len(rights))):
            pairs = chain(
                product(lefts[edge : edge + 1], rights[: edge + 1]),
                product(lefts[:edge], rights[edge : edge + 1]),
            )
            for left, right in pairs:
                both, either = left.relative and right.relative, left.relative or right.relative
                # Adding the same to every choice ranks them no differently.
                useful = ARITHMETIC if both or numeric_answers else ("*", "gap") * either
                if "const" in (left.expression.op, right.expression.op) and not numeric_answers:
                    continue
                for op in (op for op in useful if op == "-" or 2 * size <= self.size):
                    expression = Expression(op, (left.expression, right.expression))
                    yield Score(expression, ARITHMETIC[op](left.numbers, right.numbers), either)

    def _is_new(self, numbers: Numbers) -> bool:
        before = len(self._seen)
        self._seen.add(hash(numbers.tobytes()))
        return len(self._seen) > before

    def _extreme(self, members: Masks, pick: np.ufunc) -> Numbers:
        self.work += 4 * CALL + members.size * self.world.most_choices
        values = np.where(self.world.spread(members), self.world.numbers.numbers[..., None], np.nan)
        found: Numbers = pick.reduce(values)
        return found

    def _prefer(self, scores: Sequence[Score]) -> None:
        world, options = self.world, []
        ranked = [s for s in self.sets.found[world.numbers, self.size] if s.relative][:MAX_RANKED]
        for head, pick in (("highest", np.fmax), ("lowest", np.fmin)):
            for each in ranked:
                options.append(
                    (head, Score(each.expression, self._extreme(each.members, pick), True))
                )
            options += [(head, score) for score in scores if score.relative]
        if not options:
            return
        self._ranked += len(options)
        # Preferences are numbered after the tests of the same size, and say so in a bit.
        cost = bits.choice(len(self.bits) + self._ranked) + SIZE_BITS + 2 + bits.END
        signed = np.stack([s.numbers if head == "highest" else -s.numbers for head, s in options])
        right = signed[:, np.arange(world.width), world.spread(world.truth).argmax(axis=-1)]
        rivals = world.gather(signed >= right[..., None]) & world.choices
        self.preferences += [Preference(head, score, cost) for head, score in options]
        self.preference_bits = np.append(self.preference_bits, [cost] * len(options))
        self.rivals = np.hstack([self.rivals, words(rivals).T])
