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
from pysym.induce.bias import ConditionBias
from pysym.lessons.arrays import ArrayColumn, EpisodeArrays, Masks
from pysym.lessons.set_expressions import CALL, Evaluated, Expression, Sets, above, below, in_turn
from pysym.logic.terms import Term

Words = NDArray[np.uint64]
Numbers = NDArray[np.float64]

MAX_SET_SIZE = 6
MAX_OPERANDS = 60
MAX_RANKED = 1500
"""The largest set, and of each size the numbers to compute with and the sets to rank by.

They trade reach for time, and were checked on the benchmark's lessons.
"""
TIE_BITS = 0.005
"""Spread over the tests of one size, so that the plainer of two wins."""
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


class ChoiceTest(NamedTuple):
    expression: Expression
    negated: bool = False


class AnswerRule(NamedTuple):
    tests: tuple[ChoiceTest, ...]
    preference: Preference | None = None
    guess: bool = False
    """Whether it only fills in for the episodes that the other rules leave open."""


_Block = tuple[Words, Callable[[int], Expression]]
"""Tests, a column each, and the way to write one of them down."""
_COMPARISONS = (("meets", np.equal, False), ("less", np.greater, False), ("less", np.less, True))


def _test(
    op: str, left: Evaluated | Score, others: Sequence[Evaluated | Score], flip: bool, index: int
) -> Expression:
    pair = (left.expression, others[index].expression)
    return Expression(op, pair[::-1] if flip else pair)


def words(masks: Masks) -> Words:
    """The masks, eight bytes at a time."""
    return np.ascontiguousarray(masks).view(np.uint64)


def operations(bias: ConditionBias) -> set[Term]:
    """What the bias lets expressions and lists of rules use."""
    return {each.args[0] for each in bias.others if each.signature == ("operation", 1)}


class ChoiceTests:
    """The distinct tests and preferences so far, evaluated on every episode."""

    def __init__(
        self, arrays: EpisodeArrays, bias: ConditionBias, constant_answers: bool, deadline: Deadline
    ) -> None:
        self.arrays, self.bias, self.constant_answers = arrays, bias, constant_answers
        self.deadline, self.operations = deadline, operations(bias)
        self.sets = Sets(arrays, self.operations)
        self.size, self.work = 0, 0
        self.tests = np.empty((len(words(arrays.choices)), 0), np.uint64)
        """[word, test]: the choices that pass each test."""
        self.bits, self.negation_bits = np.empty(0), np.empty(0)
        self.preferences: list[Preference] = []
        self.preference_bits = np.empty(0)
        self.rivals = self.tests.copy()
        """[word, preference]: the choices that score as well as the right one, or better."""
        self._makers: list[Callable[[int], Expression]] = []
        self._origins = np.empty((2, 0), np.intp)
        self._mixers = np.random.default_rng(0).integers(2**63, size=(len(self.tests), 1)) * 2 + 1
        self._hashes = self._hash(words(np.stack([arrays.choices, arrays.choices * 0])).T)
        self._scores: dict[int, list[Score]] = defaultdict(list)
        self._computed_scores: dict[int, list[Score]] = defaultdict(list)
        self._seen: set[int] = set()
        self._ranked = 0
        self.sets.grow(2**62, deadline)

    def expression(self, test: int) -> Expression:
        """A test, by its number."""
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
        self._keep([b for b in self.deadline.watch(blocks) if b[1](0).op in self.bias.conditions])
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
        prices: list[float] = []
        negations: list[float] = []
        for number, (block, maker) in enumerate(blocks):
            if len(new := first[cuts[number] : cuts[number + 1]] - ends[number]):
                tests.append(block[:, new])
                origins.append(np.stack([np.full(len(new), len(self._makers)), new]))
                self._makers.append(maker)
                kind = maker(0).op
                prices += [self.bias.conditions[kind]] * len(new)
                negations += [self.bias.negatable.get(kind, math.inf)] * len(new)
        self.tests, self._origins = np.hstack(tests), np.hstack(origins)
        place = bits.choice(self.tests.shape[1]) + np.linspace(0, TIE_BITS, len(prices))
        self.bits = np.append(self.bits, place + prices)
        self.negation_bits = np.append(self.negation_bits, negations)

    def _existences(self) -> Iterator[_Block]:
        found = [
            each for home in self.arrays.homes for each in self.sets.found[home, self.size - 1]
        ]
        if found := [each for each in found if each.relative or self._allows_guards()]:
            some = np.stack([np.bitwise_or.reduce(each.members) for each in found])
            yield words(some).T, lambda i: Expression("some", (found[i].expression,))

    def _comparisons(self, allowance: int) -> Iterator[_Block]:
        """Sums and arithmetic against small plain numbers, the choice itself among them."""
        for size in (1, 2):
            computed = self._computed_scores[self.size - size]
            plain = self._scores[size][:MAX_OPERANDS]
            room = allowance // 4 // (self.arrays.width * self.arrays.most_choices * 4)
            computed = computed[: room // (len(plain) + 1)]
            if not computed:
                continue
            numbers = np.stack([score.numbers for score in computed])
            for other in plain:
                for op, compare, flip in _COMPARISONS:
                    block = (
                        self.arrays.gather(compare(numbers, other.numbers)) & self.arrays.choices
                    )
                    yield words(block).T, partial(_test, op, other, computed, flip)

    def _allows_guards(self) -> bool:
        return self.constant_answers or self.size <= GUARD_SIZE

    def _pair_tests(self, allowance: int) -> Iterator[_Block]:
        """Test each set against all those of a size at once; short of work, only the plainest."""
        blocks = []
        for sort in self.arrays.sorts:
            for size in range(1, self.size // 2 + 1):
                small, large = self.sets.found[sort, size], self.sets.found[sort, self.size - size]
                for kinds in ((True, False), (False, True), (True, True), (False, False)):
                    if any(kinds) or self._allows_guards():
                        lefts = [each for each in small if each.relative == kinds[0]]
                        rights = [each for each in large if each.relative == kinds[1]]
                        lefts, rights = sorted((lefts, rights), key=len)
                        each = (sort.everything.size // 8 + 150) * (3 if sort.numeric else 2)
                        work = len(lefts) * (len(rights) * each + 10 * CALL)
                        if lefts:
                            blocks.append((work, sort.numeric, lefts, rights))
        blocks.sort(key=lambda block: block[0])
        for done, (work, numeric, lefts, rights) in enumerate(blocks):
            share = min(work, allowance // (len(blocks) - done))
            allowance -= share
            part = math.sqrt(share / work)
            lefts, rights = (sets[: math.ceil(len(sets) * part)] for sets in (lefts, rights))
            if lefts:
                yield from self._compare(lefts, rights, numeric)

    def _compare(
        self, lefts: Sequence[Evaluated], rights: Sequence[Evaluated], numeric: bool
    ) -> Iterator[_Block]:
        def stacked(sets: Sequence[Evaluated]) -> Words:
            return np.stack([words(each.members) for each in sets], axis=-1)

        def overlap(members: Masks, others: Words) -> Words:
            found: Words = np.bitwise_or.reduce(words(members)[..., None] & others)
            return found

        choices = words(self.arrays.choices)[:, None]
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
        for expression, members, relative, single in self.sets.found[
            self.arrays.numbers, self.size
        ]:
            if single and expression.op != "shift" and len(self._scores[self.size]) < MAX_OPERANDS:
                score = Score(expression, self._extreme(members, np.fmax), relative)
                if self._is_new(score.numbers):
                    self._scores[self.size].append(score)
        for score in in_turn([self._totals(), *map(self._arithmetic, range(1, self.size))]):
            self.work += 2 * CALL
            if self.work > limit:
                return
            if score.expression.op in self.operations and self._is_new(score.numbers):
                self._computed_scores[self.size].append(score)
                yield score

    def _totals(self) -> Iterator[Score]:
        def down(column: ArrayColumn) -> Iterator[Score]:
            cells = np.nan_to_num(column.sort.numbers.take(column.values))[..., None]
            for rows in self.sets.found[column.table, self.size - 1]:
                if not rows.single:
                    self.work += cells.size * self.arrays.most_choices
                    total = (self.arrays.spread(rows.members) * cells).sum(axis=0)
                    yield Score(
                        Expression("total", (rows.expression, column)), total, rows.relative
                    )

        columns = (column for table in self.arrays.tables for column in table.columns)
        return in_turn(down(c) for c in columns if c.sort.numeric and not c.cost)

    def _arithmetic(self, size: int) -> Iterator[Score]:
        numeric_answers = any(isinstance(c, int) for c in self.arrays.cases[0].choices)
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
                constant = "const" in (left.expression.op, right.expression.op)
                if not numeric_answers and (constant or not either):
                    continue
                # Adding the same to every choice ranks them no differently.
                useful = ARITHMETIC if both or numeric_answers else ("*", "gap")
                for op in (op for op in useful if op == "-" or 2 * size <= self.size):
                    expression = Expression(op, (left.expression, right.expression))
                    yield Score(expression, ARITHMETIC[op](left.numbers, right.numbers), either)

    def _is_new(self, numbers: Numbers) -> bool:
        before = len(self._seen)
        self._seen.add(hash(numbers.tobytes()))
        return len(self._seen) > before

    def _extreme(self, members: Masks, pick: np.ufunc) -> Numbers:
        self.work += 4 * CALL + members.size * self.arrays.most_choices
        values = np.where(
            self.arrays.spread(members), self.arrays.numbers.numbers[..., None], np.nan
        )
        found: Numbers = pick.reduce(values)
        return found

    def _prefer(self, scores: Sequence[Score]) -> None:
        arrays, options = self.arrays, []
        ranked = [s for s in self.sets.found[arrays.numbers, self.size] if s.relative][:MAX_RANKED]
        for head, pick in (("highest", np.fmax), ("lowest", np.fmin)):
            for each in ranked:
                options.append(
                    (head, Score(each.expression, self._extreme(each.members, pick), True))
                )
            options += [(head, score) for score in scores if score.relative]
        options = [option for option in options if option[0] in self.bias.conditions]
        if not options:
            return
        self._ranked += len(options)
        # Preferences are numbered after the tests of the same size.
        place = bits.choice(len(self.bits) + self._ranked)
        new = [Preference(h, score, place + self.bias.conditions[h]) for h, score in options]
        signed = np.stack([s.numbers if head == "highest" else -s.numbers for head, s in options])
        right = signed[:, np.arange(arrays.width), arrays.spread(arrays.truth).argmax(axis=-1)]
        rivals = arrays.gather(signed >= right[..., None]) & arrays.choices
        self.preferences += new
        self.preference_bits = np.append(self.preference_bits, [each.bits for each in new])
        self.rivals = np.hstack([self.rivals, words(rivals).T])
