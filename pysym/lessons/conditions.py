"""What a rule can ask of a choice: tests on sets, and scores to take the highest or lowest of.

    test   some S | meets S T | within S T | less S T | equals SCORE
    score  S | total ROWS C | SCORE + - * or gap SCORE

Which tests exist depends on the episodes and never on their answers, so one is coded by its
number in the order of enumeration.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.core import bits
from pysym.lessons.expressions import CALL, Expression, Found, Sets, above, below
from pysym.lessons.tables import Masks, World

Words = NDArray[np.uint64]
Numbers = NDArray[np.float64]

SIZE_BITS = 1.5
"""Say how far the enumeration had to go."""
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


def words(masks: Masks) -> Words:
    return np.ascontiguousarray(masks).view(np.uint64)


class Conditions:
    def __init__(self, world: World, constant_answers: bool) -> None:
        self.world, self.sets, self.constant_answers = world, Sets(world), constant_answers
        self.size, self.work = 0, 0
        self.tests = np.empty((len(words(world.choices)), 0), np.uint64)
        """[word, test]: the choices that pass each test."""
        self.bits = np.empty(0)
        self.preferences: list[Preference] = []
        self.rivals = self.tests.copy()
        """[word, preference]: the choices that score as well as the right one, or better."""
        self._makers: list[Callable[[int], Expression]] = []
        self._origins = np.empty((2, 0), np.intp)
        self._mixers = np.random.default_rng(0).integers(2**63, size=(len(self.tests), 1)) * 2 + 1
        self._hashes = self._hash(words(np.stack([world.choices, world.choices * 0])).T)
        self._scores: dict[int, list[Score]] = defaultdict(list)
        self._seen: set[int] = set()
        self._ranked = 0
        self.sets.grow(2**62)

    def expression(self, test: int) -> Expression:
        maker, index = self._origins[:, test]
        return self._makers[int(maker)](int(index))

    def grow(self, budget: int) -> bool:
        """Add the next size, within so much work in all. False once nothing more can be added."""
        self.size += 1
        if self.sets.complete:
            self.sets.grow(budget // 3)
        scores = list(self._new_scores(self.work + budget // 12))
        blocks = [*self._single_tests(scores), *self._pair_tests(budget // 2)]
        before = len(self.bits) + len(self.preferences)
        self._keep(blocks)
        self._prefer(scores)
        return len(self.bits) + len(self.preferences) > before or self.size < 4

    def _hash(self, block: Words) -> Words:
        mixed = block * self._mixers.view(np.uint64)
        total: Words = ((mixed ^ mixed >> 29) * self._mixers.view(np.uint64)).sum(axis=0)
        return total

    def _keep(self, blocks: Sequence[tuple[Words, Callable[[int], Expression]]]) -> None:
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

    def _single_tests(
        self, scores: Sequence[Score]
    ) -> Iterator[tuple[Words, Callable[[int], Expression]]]:
        world = self.world
        found = [each for home in world.homes for each in self.sets.found[home, self.size - 1]]
        if found := [each for each in found if each.relative or self._allows_guards()]:
            some = np.stack([np.bitwise_or.reduce(each.members) for each in found])
            yield words(some).T, lambda i: Expression("some", (found[i].expression,))
        offered = np.full((world.width, world.most_choices), np.nan)
        for episode, case in enumerate(world.cases):
            row = [c if isinstance(c, int) else np.nan for c in case.choices]
            offered[episode, : len(row)] = row
        if scores and not np.isnan(offered).all():
            equal = np.stack([world.gather(score.numbers == offered) for score in scores])
            yield words(equal).T, lambda i: Expression("equals", (scores[i].expression,))

    def _allows_guards(self) -> bool:
        return self.constant_answers or self.size <= GUARD_SIZE

    def _pair_tests(self, budget: int) -> Iterator[tuple[Words, Callable[[int], Expression]]]:
        """Test each set against all those of a size at once, the cheapest such blocks first."""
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
        for work, numeric, lefts, rights in sorted(blocks, key=lambda block: block[0]):
            if self.work + work > budget:
                break
            self.work += work
            yield from self._compare(lefts, rights, numeric)

    def _compare(
        self, lefts: Sequence[Found], rights: Sequence[Found], numeric: bool
    ) -> Iterator[tuple[Words, Callable[[int], Expression]]]:
        def stacked(sets: Sequence[Found]) -> Words:
            return np.stack([words(each.members) for each in sets], axis=-1)

        def test(op: str, left: Found, others: Sequence[Found], flip: bool, i: int) -> Expression:
            pair = (left.expression, others[i].expression)
            return Expression(op, pair[::-1] if flip else pair)

        def overlap(members: Masks, others: Words) -> Words:
            found: Words = np.bitwise_or.reduce(words(members)[..., None] & others)
            return found

        choices = words(self.world.choices)[:, None]
        plural = [each for each in rights if not each.single]
        stack, plural_stack = stacked(rights), stacked(plural or rights[:1])
        outside = ~plural_stack
        for left in lefts:
            members = left.members
            yield overlap(members, stack), partial(test, "meets", left, rights, False)
            if numeric:
                yield overlap(above(members), stack), partial(test, "less", left, rights, False)
                yield overlap(below(members), stack), partial(test, "less", left, rights, True)
            if plural:
                inside = choices & ~overlap(~members, plural_stack)
                yield inside, partial(test, "within", left, plural, True)
            if plural and not left.single:
                inside = choices & ~overlap(members, outside)
                yield inside, partial(test, "within", left, plural, False)

    def _new_scores(self, budget: int) -> Iterator[Score]:
        """The numbers of this size that can be an answer or rank the choices."""
        world, found, numbers = self.world, self.sets.found, self.world.numbers
        for each in found[numbers, self.size - 1]:
            if each.single:
                value = self._extreme(each.members, np.fmax)
                self._is_new(value)
                self._scores[self.size - 1].append(Score(each.expression, value, each.relative))
        numeric_answers = any(isinstance(c, int) for c in world.cases[0].choices)
        for score in self._computed(numeric_answers):
            self.work += 2 * CALL
            if self.work > budget:
                return
            if self._is_new(score.numbers):
                self._scores[self.size].append(score)
                yield score

    def _computed(self, numeric_answers: bool) -> Iterator[Score]:
        for table in self.world.tables:
            for column in (c for c in table.columns if c.sort.numeric and not c.cost):
                cells = np.nan_to_num(column.sort.numbers.take(column.values))[..., None]
                for rows in self.sets.found[table, self.size - 2]:
                    if not rows.single:
                        total = (self.world.spread(rows.members) * cells).sum(axis=0)
                        expression = Expression("total", (rows.expression, column))
                        yield Score(expression, total, rows.relative)
        for size in range(1, self.size - 1):
            for left in self._scores[size]:
                for right in self._scores[self.size - 1 - size]:
                    relative = left.relative or right.relative
                    for op, apply in ARITHMETIC.items() if relative or numeric_answers else ():
                        if op == "-" or 2 * size < self.size:
                            expression = Expression(op, (left.expression, right.expression))
                            yield Score(expression, apply(left.numbers, right.numbers), relative)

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
        for head, pick in (("highest", np.fmax), ("lowest", np.fmin)):
            for each in self.sets.found[world.numbers, self.size]:
                if each.relative:
                    score = Score(each.expression, self._extreme(each.members, pick), True)
                    options.append((head, score))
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
        self.rivals = np.hstack([self.rivals, words(rivals).T])
