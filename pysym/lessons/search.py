"""Search for a list of rules. The first rule that singles out one choice gives the answer."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.core import bits, bitsets
from pysym.core.candidates import Candidate
from pysym.core.select import select_list
from pysym.deadline import Deadline, TimeUpError
from pysym.lessons.conditions import Conditions, Preference, words
from pysym.lessons.expressions import Expression
from pysym.lessons.tables import Masks, World
from pysym.logic.terms import Term
from pysym.progress import progress

ALLOWANCE = 200_000_000
"""Array elements to evaluate for each size, at an effort of 1."""
MAX_SIZE = 8
PATIENCE = 5
"""From this size on, a nearly right program that a further size does not better is kept."""
BEAM = 3
MAX_TESTS = 4
MAX_RULES = 5
MAX_CASES = 8
MAX_SPLITS = 6
CASE_TESTS = 20_000
MARGIN = 3
"""Bits that a program must save: luck does as well about once in 2 ** MARGIN tries at most."""
ERROR_BITS = 4.0
"""What it costs to point at one wrong answer among a few."""

Flags = NDArray[np.bool_]


class Test(NamedTuple):
    expression: Expression
    negated: bool = False


class Clause(NamedTuple):
    tests: tuple[Test, ...]
    preference: Preference | None = None


class Partial(NamedTuple):
    """A rule in the making."""

    tests: tuple[Test, ...]
    bits: float
    passes: Masks
    gain: float = 0.0


class Program(NamedTuple):
    rules: tuple[Candidate[Clause], ...]
    bits: float
    """The rules, their exceptions, and the answers that they leave open."""
    errors: int


def data_bits(choices: Sequence[int], deciders: Sequence[int], right: Sequence[bool]) -> float:
    """The cost of the answers, given each one's number of choices and deciding rule (0: none).

    Exceptions are listed, or else the answers that the last rule only guesses at are spelt out.
    """

    def cost(trusted: int) -> float:
        said = [
            (n, ok) for n, by, ok in zip(choices, deciders, right, strict=True) if 0 < by <= trusted
        ]
        wrong = [n for n, ok in said if not ok]
        which = bits.subset(len(said), len(wrong)) - bits.choice(len(said) + 1)
        listed = which + bits.natural(len(wrong)) + sum(bits.choice(n - 1) for n in wrong)
        unsaid = sum(map(bits.choice, choices)) - sum(bits.choice(n) for n, _ in said)
        return unsaid + (listed if said else 0)

    last = max(deciders)
    return min(cost(last), cost(last - 1) + bits.END)


class Search:
    def __init__(self, world: World, effort: float, deadline: Deadline) -> None:
        self.world, self.effort, self.deadline = world, effort, deadline
        self.count = len(world.cases)
        self.sizes = [len(case.choices) for case in world.cases]
        self.everything = world.choices != 0
        self.information = np.log2(np.maximum(np.bitwise_count(world.choices), 1), dtype=float)
        self.error_bits = ERROR_BITS + bits.choice(np.mean(self.sizes) - 1)
        self.heads = list(self._constant_answers())
        self.conditions = Conditions(world, bool(self.heads), deadline)

    def run(self) -> Program:
        """The best program found; it has no rules if nothing compresses the answers."""
        best, conditions = self._program(()), self.conditions
        for size in progress(range(1, MAX_SIZE + 1), "searching"):
            try:
                self.deadline.check()
                conditions.grow(int(ALLOWANCE * self.effort))
            except TimeUpError:
                break
            previous = best
            for rules in self._lists() if size > 1 else ():
                best = min(best, self._select(rules), key=self._loss)
                # No longer test, and no case split, can do better than one rule this cheap.
                if not best.errors and best.bits < conditions.bits.max(initial=0) + 6:
                    return best
            nearly_right = best.errors <= self.count / 8 and size >= PATIENCE
            if best is previous and (nearly_right or not best.errors):
                break
        return self._with_guess(best)

    def _loss(self, program: Program) -> tuple[bool, float]:
        """Among programs that compress, a bit more for each miss favours the more complete."""
        fails = bool(program.rules) and program.bits > self.information.sum() - MARGIN
        return fails, program.bits + program.errors

    def _with_guess(self, program: Program) -> Program:
        """A lesson that grades even the episodes that it leaves open is asking for a guess."""
        decided = bitsets.union(rule.covers for rule in program.rules)
        left = self.everything & ~bitsets.to_flags(decided, self.world.width)
        if not 1 < left.sum() <= self.count / 2:
            return program
        guess = self._defaults(Partial((), bits.END, self.world.choices), left, 1)
        guessing = self._program([*program.rules, *guess])
        return guessing if guessing.bits < self._program(()).bits - MARGIN else program

    def _constant_answers(self) -> Iterator[Partial]:
        """A start for each answer that is a word of the lesson, and not of the episode."""
        cases = self.world.cases
        answers = Counter(case.answer for case in cases)
        for answer, count in answers.most_common(MAX_CASES):
            offered = [1 << c.choices.index(answer) if answer in c.choices else 0 for c in cases]
            if count > 1 and sum(map(bool, offered)) >= 0.9 * len(cases):
                test = Test(Expression("meets", (Expression("choice"), _constant(answer))))
                yield Partial((test,), bits.choice(len(answers)), self.world.masks(offered))

    def _lists(self) -> Iterator[list[Candidate[Clause]]]:
        """Rules for all the episodes, and then rules for each case of each likely case split."""
        start = Partial((), bits.END, self.world.choices)
        yield self._cover(start, len(self.conditions.bits))
        splits = list(self._splits())[:MAX_SPLITS]
        for slot, cases in splits:
            rules = []
            for value, inside in cases.items():
                guard = Test(Expression("meets", (slot, _constant(value))))
                # The split is named once, and its cases then come in order.
                cost = bits.END + (bits.END + bits.choice(len(splits))) / len(cases)
                affordable = min(2 ** min(self.information[inside].sum() + 2, 30), CASE_TESTS)
                rules += self._cover(
                    Partial((guard,), cost, start.passes * inside), int(affordable)
                )
            yield rules + self._defaults(start, self.everything, len(self.heads))

    def _splits(self) -> Iterator[tuple[Expression, dict[Term, Flags]]]:
        """The expressions that have one of a few symbols in each episode."""
        for size in (1, 2):
            for sort in (sort for sort in self.world.sorts if not sort.numeric):
                for slot in self.conditions.sets.found[sort, size]:
                    if slot.single and not slot.relative:
                        cases = defaultdict[Term, Flags](lambda: np.zeros_like(self.everything))
                        for member, episode in np.argwhere(slot.members).tolist():
                            cases[list(sort.slots[episode])[member]][episode] = True
                        covered = sum(inside.sum() for inside in cases.values())
                        answers = cases.keys() <= {case.answer for case in self.world.cases}
                        if 1 < len(cases) <= MAX_CASES and covered == self.count and not answers:
                            yield slot.expression, cases

    def _cover(self, start: Partial, tests: int) -> list[Candidate[Clause]]:
        """Take the best rule, then the best for the episodes that it leaves, and so on."""
        rules: list[Candidate[Clause]] = []
        left = start.passes != 0
        while len(rules) < MAX_RULES and left.any() and self.deadline.left():
            if any(not (left & (head.passes != self.world.truth)).any() for head in self.heads):
                break
            options = [
                self._finish(partial, left, preference)
                for partial in self._partials(start, left, tests)
                for preference in self._preferences(partial, left, tests)
            ]
            rests = [left & ~bitsets.to_flags(rule.covers, len(left)) for _, rule in options]
            worths = [w + self._guessed(rest) for (w, _), rest in zip(options, rests, strict=True)]
            best = int(np.argmax(worths))
            if worths[best] <= self._guessed(left):
                break
            rules.append(options[best][1])
            left = rests[best]
        return rules + self._defaults(start, left, 1)

    def _guessed(self, left: Flags) -> float:
        """What the best constant answer is worth on these episodes."""
        worths = (self._worth(h.passes == self.world.truth, left, left) for h in self.heads)
        return max(0.0, *worths, 0.0)

    def _worth(self, right: Flags, decided: Flags, left: Flags) -> float:
        wrong = np.count_nonzero(decided & ~right & left)
        return float((self.information[right & left] + 1).sum() - wrong * self.error_bits)

    def _defaults(self, start: Partial, left: Flags, count: int) -> list[Candidate[Clause]]:
        options = [self._finish(_joined(start, head), left, None) for head in self.heads]
        return [rule for _, rule in sorted(options, key=lambda option: -option[0])[:count]]

    def _partials(self, start: Partial, left: Flags, tests: int) -> Iterator[Partial]:
        """A beam search for conjunctions, by information gained less bits spent."""
        few = len(self.heads) <= MAX_CASES
        # Of two answers, a rule for one is the negated rule for the other: no bit is due.
        heads = [head._replace(bits=0) if len(self.heads) == 2 else head for head in self.heads]
        beam = [start, *(_joined(start, head) for head in heads if few)]
        yield start
        seen = set()
        for _ in range(MAX_TESTS):
            steps = [step for parent in beam for step in self._refine(parent, left, tests)]
            beam = []
            for step in sorted(steps, key=lambda step: step.bits - step.gain):
                passes = step.passes * left
                if (key := passes.tobytes()) not in seen:
                    seen.add(key)
                    yield step
                    if len(beam) < BEAM and (passes & ~self.world.truth).any():
                        beam.append(step)

    def _refine(self, parent: Partial, left: Flags, tests: int) -> Iterator[Partial]:
        conditions, truth = self.conditions, self.world.truth
        pool, passes = conditions.tests[:, :tests], parent.passes * left
        good, good_total = _counts(pool, passes & truth)
        bad, bad_total = _counts(pool, passes & ~truth)
        if not good_total or not pool.size:
            return
        good, bad = np.hstack([good, good_total - good]), np.hstack([bad, bad_total - bad])
        # A good choice is worth the bits by which the test raises its odds.
        log = np.log2(np.arange(good_total + bad_total + 1, dtype=np.float32).clip(1))
        gain = good * (log[good] - log[good + bad] - log[good_total] + log[-1])
        costs = conditions.bits[:tests]
        profit = gain - np.hstack([costs, costs + 0.01]).astype(np.float32) / 2
        for index in (index for index in _least(-profit, 2 * BEAM) if profit[index] > 0):
            negated, test = divmod(index, pool.shape[1])
            mask = pool[:, test].copy().view(truth.dtype)
            narrowed = parent.passes & (~mask if negated else mask)
            hits = np.count_nonzero((narrowed & truth)[left])
            prior = np.bitwise_count(self.world.choices[left]).mean()
            total = hits * math.log2(prior * hits / np.bitwise_count(narrowed[left]).sum())
            tested = (*parent.tests, Test(conditions.expression(test), bool(negated)))
            cost = parent.bits + bits.END + costs[test] + 0.01 * negated
            yield Partial(tested, cost, narrowed, total)

    def _preferences(self, partial: Partial, left: Flags, limit: int) -> list[Preference | None]:
        """No preference, and those under which the right choice most often stands alone."""
        truth, passes = self.world.truth, partial.passes * left
        rivals = self.conditions.rivals[:, :limit]
        if not rivals.size or not (passes & (passes - 1)).any():
            return [None]
        # An episode that is not in play is given a mark that nothing matches.
        wanted = words(np.where(passes & truth, truth, 1).astype(truth.dtype))[:, None]
        missed = (rivals & words(passes * (passes & truth != 0))[:, None]) ^ wanted
        lanes = (missed.view(truth.dtype) == 0).view(np.uint8)
        alone = lanes.sum(axis=0, dtype=np.uint8).reshape(rivals.shape[1], -1) @ np.ones(
            8 // truth.itemsize, np.int32
        )
        best = _least(self.conditions.preference_bits[:limit] - alone * self.error_bits, 2)
        return [None, *(self.conditions.preferences[index] for index in best)]

    def _finish(
        self, partial: Partial, left: Flags, preference: Preference | None
    ) -> tuple[float, Candidate[Clause]]:
        """The finished rule, and the bits that it is worth on the episodes that are left."""
        world, passes, cost = self.world, partial.passes, partial.bits
        if preference:
            numbers = preference.score.numbers * (1 if preference.head == "highest" else -1)
            numbers = np.where(world.spread(passes), numbers, np.nan)
            passes = world.gather(numbers == np.fmax.reduce(numbers, axis=1, keepdims=True))
            cost += preference.bits
        decided, right = np.bitwise_count(passes) == 1, (passes == world.truth) & self.everything
        worth = self._worth(right, decided, left) - cost
        covers, rights = bitsets.from_flags(decided), bitsets.from_flags(right)
        return worth, Candidate(Clause(partial.tests, preference), float(cost), covers, rights)

    def _select(self, rules: Sequence[Candidate[Clause]]) -> Program:
        whole = self._program(rules)
        if len(rules) < 2:
            return whole
        everything = bitsets.full(self.count)
        chosen = select_list(
            rules, everything, self.error_bits, start=rules, deadline=self.deadline
        )
        # A last guess is cheaper left unsaid when it is no better than chance.
        options = [chosen.chosen[:end] for end in range(len(chosen.chosen), 0, -1)]
        return min([*map(self._program, options), whole], key=self._loss)

    def _program(self, rules: Sequence[Candidate[Clause]]) -> Program:
        deciders, right = np.zeros(self.count, int), 0
        for number, rule in reversed(list(enumerate(rules, 1))):
            right = right & ~rule.covers | rule.right
            deciders[bitsets.to_flags(rule.covers, self.count)] = number
        good = bitsets.to_flags(right, self.count).tolist()
        total = sum(rule.bits for rule in rules) + data_bits(self.sizes, deciders.tolist(), good)
        return Program(tuple(rules), total, self.count - right.bit_count())


def _constant(value: Term) -> Expression:
    return Expression("const", (value,))


def _joined(start: Partial, head: Partial) -> Partial:
    return Partial(start.tests + head.tests, start.bits + head.bits, start.passes & head.passes)


def _least(costs: NDArray[Any], count: int) -> list[int]:
    """Where the lowest costs are, in order; of equals, the first."""
    bound = np.partition(costs, count)[count] if len(costs) > count else np.inf
    near = np.flatnonzero(costs <= bound)
    return [int(index) for index in near[np.argsort(costs[near], kind="stable")[:count]]]


def _counts(pool: NDArray[np.uint64], choices: Masks) -> tuple[NDArray[np.int16], int]:
    """How many of these choices pass each test, and how many there are."""
    counts = np.zeros(pool.shape[1], np.int16)
    for row, word in zip(pool, words(choices), strict=True):
        if word:
            counts += np.bitwise_count(row & word)
    return counts, int(np.bitwise_count(choices).sum())
