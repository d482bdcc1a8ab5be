"""Search for a list of rules. The first rule that singles out one choice gives the answer."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysym.core import bits, bitsets
from pysym.core.candidates import Candidate
from pysym.core.select import Selection, select_list
from pysym.deadline import Deadline, TimeUpError
from pysym.induce.bias import ConditionBias
from pysym.lessons.arrays import EpisodeArrays, Masks
from pysym.lessons.choice_tests import AnswerRule, ChoiceTest, ChoiceTests, Preference, words
from pysym.lessons.held_out import HeldOutScore
from pysym.lessons.rule_writer import as_one_rule
from pysym.lessons.set_expressions import Expression
from pysym.logic.terms import Term
from pysym.progress import progress
from pysym.solvers import encodings

ALLOWANCE = 200_000_000
"""Array elements to evaluate for each size, at an effort of 1."""
MAX_SIZE = 8
PATIENCE = 5
"""From this size on, a nearly right program that a further size does not better is kept."""

# These trade reach for time. They were checked on the benchmark's lessons.
NEARLY_RIGHT = 1 / 8
"""The share of the episodes that such a program may miss."""
BEAM = 3
MAX_TESTS = 4
MAX_RULES = 5
MAX_CASES = 8
MAX_SPLITS = 6
CASE_TESTS = 20_000
"""The first tests, which are all that a rule for one case may use."""
RUNNERS_UP = 12
"""The rules offered beside each best one, when a user's encoding may refuse that."""
UNBEATABLE_BITS = 6
"""No longer test, and no case split, betters a program this little dearer than one test."""
STANDING_SHARE = 0.9
"""An answer on offer in this share of the episodes is a word of the lesson."""

Flags = NDArray[np.bool_]


class PartialRule(NamedTuple):
    """A rule in the making."""

    tests: tuple[ChoiceTest, ...]
    bits: float
    passes: Masks
    gain: float = 0.0


class RuleList(NamedTuple):
    rules: tuple[Candidate[AnswerRule], ...]
    bits: float
    """The rules, their exceptions, and the answers that they leave open."""
    errors: int


def answer_bits(choices: Sequence[int], deciders: Sequence[int], right: Sequence[bool]) -> float:
    """The cost of the answers, given each one's number of choices and deciding rule (0: none).

    Exceptions are listed, or else the answers that the last rule only guesses at are spelt out.
    This code wastes no bits, so what a program saves under it tells skill from luck.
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


class AnswerSearch:
    """Grows tests by size, covers the episodes with them, and lets clingo select."""

    def __init__(
        self, arrays: EpisodeArrays, bias: ConditionBias, effort: float, deadline: Deadline
    ) -> None:
        self.arrays, self.effort, self.deadline = arrays, effort, deadline
        self.margin = bias.price("margin")
        self.count = len(arrays.cases)
        self.sizes = [len(case.choices) for case in arrays.cases]
        self.everything = arrays.choices != 0
        """The episodes whose answers the search may see."""
        self.information = np.log2(np.maximum(np.bitwise_count(arrays.choices), 1), dtype=float)
        self.error_bits = bias.price("error") + bits.choice(np.mean(self.sizes) - 1)
        self.heads = list(self._constant_answers())
        self.conditions = ChoiceTests(arrays, bias, bool(self.heads), deadline)
        self._reach = 0
        """How many tests there were when the best list was found."""

    def run(self) -> Selection[AnswerRule]:
        """The rules that clingo chooses; none if nothing compresses the answers."""
        return self._select(self._with_guess(self._best()))

    @property
    def was_rationed(self) -> bool:
        """Whether it reached the sizes at which the allowance leaves expressions untried."""
        return self.conditions.size >= PATIENCE

    def held_out(self, hidden: Sequence[int]) -> HeldOutScore:
        """After `run`: search the same tests blind to these episodes' answers, and score them.

        Which tests exist owes nothing to the answers, so they need not be enumerated anew.
        """
        blind = copy(self)
        blind.everything, blind.information = self.everything.copy(), self.information.copy()
        blind.everything[list(hidden)], blind.information[list(hidden)] = False, 0
        lists = [blind._pruned(rules) for rules in blind._lists(self._reach)]
        rules = blind._with_guess(min(lists, key=blind._loss))
        score = HeldOutScore(len(hidden))
        for episode in hidden:
            if by := next((each for each in rules if each.covers >> episode & 1), None):
                score = score.marked(bool(by.right >> episode & 1), by.rule.guess)
        return score

    def _best(self) -> RuleList:
        best, conditions = self._program(()), self.conditions
        for size in progress(range(1, MAX_SIZE + 1), "searching"):
            try:
                self.deadline.check()
                conditions.grow(int(ALLOWANCE * self.effort))
            except TimeUpError:
                break
            previous = best
            if size == 1:
                continue
            for rules in self._lists(len(conditions.bits)):
                if self._loss(found := self._pruned(rules)) < self._loss(best):
                    best, self._reach = found, len(conditions.bits)
                if not best.errors and best.bits < conditions.bits.max(initial=0) + UNBEATABLE_BITS:
                    return best
            nearly_right = best.errors <= NEARLY_RIGHT * self.count and size >= PATIENCE
            if best is previous and (nearly_right or not best.errors):
                break
        return best

    def _loss(self, program: RuleList) -> tuple[bool, float]:
        """Among programs that compress, a bit more for each miss favours the more complete."""
        fails = bool(program.rules) and program.bits > self.information.sum() - self.margin
        return fails, program.bits + program.errors

    def _with_guess(self, program: RuleList) -> Sequence[Candidate[AnswerRule]]:
        """A lesson that grades even the episodes that it leaves open is asking for a guess."""
        rules = program.rules
        constant = len(rules) > 1 and rules[-1].rule in [AnswerRule(h.tests) for h in self.heads]
        if constant and self._program(rules[:-1]).bits < program.bits:  # no better than chance
            return [*rules[:-1], *self._guesses(rules[-1:])]
        decided = bitsets.union(rule.covers for rule in rules)
        left = self.everything & ~bitsets.to_flags(decided, self.arrays.width)
        if not 1 < left.sum() <= self.count / 2:
            return rules
        defaults = self._defaults(PartialRule((), bits.END, self.arrays.choices), left, 1)
        guessing = [*rules, *self._guesses(defaults)]
        pays = self._program(guessing).bits < self._program(()).bits - self.margin
        return guessing if pays else rules

    def _guesses(self, rules: Sequence[Candidate[AnswerRule]]) -> list[Candidate[AnswerRule]]:
        if "guess" not in self.conditions.operations:
            return []
        return [each._replace(rule=each.rule._replace(guess=True)) for each in rules]

    def _constant_answers(self) -> Iterator[PartialRule]:
        """A start for each answer that is a word of the lesson, and not of the episode."""
        cases = self.arrays.cases
        answers = Counter(case.answer for case in cases)
        for answer, count in answers.most_common(MAX_CASES):
            offered = [1 << c.choices.index(answer) if answer in c.choices else 0 for c in cases]
            if count > 1 and sum(map(bool, offered)) >= STANDING_SHARE * len(cases):
                test = ChoiceTest(Expression("meets", (Expression("choice"), _constant(answer))))
                yield PartialRule((test,), bits.choice(len(answers)), self.arrays.masks(offered))

    def _lists(self, tests: int) -> Iterator[list[Candidate[AnswerRule]]]:
        """Rules for all the episodes, and then rules for each case of each likely case split."""
        start = PartialRule((), bits.END, self.arrays.choices)
        yield self._cover(start, tests)
        if "cases" not in self.conditions.operations:
            return
        splits = list(self._splits())[:MAX_SPLITS]
        for slot, cases in splits:
            rules = []
            for value, inside in cases.items():
                guard = ChoiceTest(Expression("meets", (slot, _constant(value))))
                # The split is named once, and its cases then come in order.
                cost = bits.END + (bits.END + bits.choice(len(splits))) / len(cases)
                affordable = min(2 ** min(self.information[inside].sum() + 2, 30), CASE_TESTS)
                rules += self._cover(
                    PartialRule((guard,), cost, start.passes * inside), min(int(affordable), tests)
                )
            yield rules + self._defaults(start, self.everything, len(self.heads))

    def _splits(self) -> Iterator[tuple[Expression, dict[Term, Flags]]]:
        """The expressions that have one of a few symbols in each episode."""
        for size in (1, 2):
            for sort in (sort for sort in self.arrays.sorts if not sort.numeric):
                for slot in self.conditions.sets.found[sort, size]:
                    if slot.single and not slot.relative:
                        cases = defaultdict[Term, Flags](lambda: np.zeros_like(self.everything))
                        for member, episode in np.argwhere(slot.members).tolist():
                            cases[list(sort.slots[episode])[member]][episode] = True
                        covered = sum(inside.sum() for inside in cases.values())
                        answers = cases.keys() <= {case.answer for case in self.arrays.cases}
                        if 1 < len(cases) <= MAX_CASES and covered == self.count and not answers:
                            yield slot.expression, cases

    def _cover(self, start: PartialRule, tests: int) -> list[Candidate[AnswerRule]]:
        """Take the best rule, then the best for the episodes that it leaves, and so on."""
        rules: list[Candidate[AnswerRule]] = []
        left = (start.passes != 0) & self.everything
        for _ in range(MAX_RULES):
            if not left.any() or not self.deadline.left():
                break
            if any(not (left & (head.passes != self.arrays.truth)).any() for head in self.heads):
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
            if encodings.is_replaced("select_list"):
                ranked = _least(-np.array(worths), 1 + RUNNERS_UP)
                rules += [options[index][1] for index in ranked[1:]]
            left = rests[best]
        return rules + self._defaults(start, left, 1)

    def _guessed(self, left: Flags) -> float:
        """What the best constant answer is worth on these episodes."""
        worths = (self._worth(h.passes == self.arrays.truth, left, left) for h in self.heads)
        return max([0.0, *worths])

    def _worth(self, right: Flags, decided: Flags, left: Flags) -> float:
        wrong = np.count_nonzero(decided & ~right & left)
        return float((self.information[right & left] + 1).sum() - wrong * self.error_bits)

    def _defaults(self, start: PartialRule, left: Flags, count: int) -> list[Candidate[AnswerRule]]:
        options = [self._finish(_joined(start, head), left, None) for head in self.heads]
        return [rule for _, rule in sorted(options, key=lambda option: -option[0])[:count]]

    def _partials(self, start: PartialRule, left: Flags, tests: int) -> Iterator[PartialRule]:
        """A beam search for conjunctions, by information gained less bits spent."""
        # Of two answers, a rule for one is the negated rule for the other: no bit is due.
        heads = [head._replace(bits=0) if len(self.heads) == 2 else head for head in self.heads]
        beam = [start, *(_joined(start, head) for head in heads)]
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
                    if len(beam) < BEAM and (passes & ~self.arrays.truth).any():
                        beam.append(step)

    def _refine(self, parent: PartialRule, left: Flags, tests: int) -> Iterator[PartialRule]:
        conditions, truth = self.conditions, self.arrays.truth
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
        costs = np.hstack([costs, costs + conditions.negation_bits[:tests]])
        # Half price: a test that does not pay alone may do so with the next.
        profit = gain - costs.astype(np.float32) / 2
        for index in (index for index in _least(-profit, 2 * BEAM) if profit[index] > 0):
            negated, test = divmod(index, pool.shape[1])
            mask = pool[:, test].copy().view(truth.dtype)
            narrowed = parent.passes & (~mask if negated else mask)
            hits = np.count_nonzero((narrowed & truth)[left])
            prior = np.bitwise_count(self.arrays.choices[left]).mean()
            total = hits * math.log2(prior * hits / np.bitwise_count(narrowed[left]).sum())
            tested = (*parent.tests, ChoiceTest(conditions.expression(test), bool(negated)))
            cost = parent.bits + bits.END + costs[index]
            yield PartialRule(tested, cost, narrowed, total)

    def _preferences(
        self, partial: PartialRule, left: Flags, limit: int
    ) -> list[Preference | None]:
        """No preference, and those under which the right choice most often stands alone."""
        truth, passes = self.arrays.truth, partial.passes * left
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
        self, partial: PartialRule, left: Flags, preference: Preference | None
    ) -> tuple[float, Candidate[AnswerRule]]:
        """The finished rule, and the bits that it is worth on the episodes that are left."""
        arrays, passes, cost = self.arrays, partial.passes, partial.bits
        if preference:
            numbers = preference.score.numbers * (1 if preference.head == "highest" else -1)
            numbers = np.where(arrays.spread(passes), numbers, np.nan)
            passes = arrays.gather(numbers == np.fmax.reduce(numbers, axis=1, keepdims=True))
            cost += preference.bits
        decided, right = np.bitwise_count(passes) == 1, (passes == arrays.truth) & (passes != 0)
        worth = self._worth(right, decided, left) - cost
        covers, rights = bitsets.from_flags(decided), bitsets.from_flags(right)
        return worth, Candidate(AnswerRule(partial.tests, preference), float(cost), covers, rights)

    def _select(self, rules: Sequence[Candidate[AnswerRule]]) -> Selection[AnswerRule]:
        seen, price = bitsets.from_flags(self.everything), self.error_bits
        return select_list(
            rules, seen, price, describe=as_one_rule, start=rules, deadline=self.deadline
        )

    def _pruned(self, rules: Sequence[Candidate[AnswerRule]]) -> RuleList:
        """What clingo keeps of the rules, less any at the end that do no better than chance."""
        if len(rules) > 1 or encodings.is_replaced("select_list"):
            rules = self._select(rules).chosen
        starts = [self._program(rules[:end]) for end in range(len(rules), 0, -1)]
        return min(starts or [self._program(())], key=self._loss)

    def _program(self, rules: Sequence[Candidate[AnswerRule]]) -> RuleList:
        deciders, right = np.zeros(self.count, int), 0
        for number, rule in reversed(list(enumerate(rules, 1))):
            right = right & ~rule.covers | rule.right
            deciders[bitsets.to_flags(rule.covers, self.count)] = number
        seen = self.everything[: self.count]
        good = bitsets.to_flags(right, self.count)[seen].tolist()
        data = answer_bits(np.array(self.sizes)[seen].tolist(), deciders[seen].tolist(), good)
        return RuleList(tuple(rules), sum(rule.bits for rule in rules) + data, good.count(False))


def _constant(value: Term) -> Expression:
    return Expression("const", (value,))


def _joined(start: PartialRule, head: PartialRule) -> PartialRule:
    return PartialRule(start.tests + head.tests, start.bits + head.bits, start.passes & head.passes)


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
