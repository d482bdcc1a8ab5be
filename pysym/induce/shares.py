"""Decision lists in which each rule codes its examples by their own class shares, or their mean.

So a rule pays for itself by sharpening a probability, even if the likeliest class stays. In turns:

    split   part a subgroup from the examples of each rule, as a new rule just before it
    edit    from the last rule to the first: drop or swap conditions, or drop the rule

Splitting alone would grow a tree. Editing makes it a list: a rule sheds what the rules before it
make needless, and then also takes examples from other branches. clingo makes the last choice.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from pysym.core import bits
from pysym.core.bitsets import full, to_flags
from pysym.deadline import NEVER, Deadline
from pysym.induce.conditions import Beam, Condition, Vocabulary
from pysym.induce.list_choice import GradedRule, choose_graded
from pysym.induce.lists import SHORTER_FORMS
from pysym.induce.rules import PropositionalRule
from pysym.induce.subgroups import Subgroups
from pysym.induce.targets import Floats, Rows, Target
from pysym.logic.terms import Rule
from pysym.solvers import encodings

K = TypeVar("K")
Conjunction: TypeAlias = tuple[Condition[K], ...]
Tuner: TypeAlias = Callable[[Condition[K], Rows, Floats], Condition[K]]
"""The form of a condition that gains most, given what each of some examples gains if it holds."""

SHARE_BEAM = Beam(2, 8)
PRICE = 0.6
"""What a rule is charged, as a multiple of its code length. It is below 1 because conditions
overlap, so that there are fewer real choices than names. Less ranks better, with more rules."""
SHORT, AVOIDED = 12, 0.1
"""A list of at most so many rules is reordered, where a condition keeps out examples of which
this share go to one later rule."""
ROUNDS, WORTH_A_ROUND = 6, 0.03
"""There are at most so many rounds, for as long as one saves this share of the bits."""
SLOW = 2e7
"""Beyond so many rules times examples a round takes seconds, and none follows it."""


class _Trial(NamedTuple, Generic[K]):
    bits: float
    body: Conjunction[K]
    totals: Floats


class ShareSearch(Generic[K]):
    """A list under construction. `bodies` is always a whole answer, whose last body is empty.

    More `detail` gives more rules. The search stops at the deadline, or when the vocabulary's
    work reaches `budget`.
    """

    def __init__(
        self,
        vocabulary: Vocabulary[K],
        target: Target,
        beam: Beam = SHARE_BEAM,
        deadline: Deadline = NEVER,
        budget: float = math.inf,
        detail: float = 1.0,
        tuner: Tuner[K] | None = None,
    ) -> None:
        self.vocabulary, self.target, self.beam, self.tuner = vocabulary, target, beam, tuner
        self.deadline, self.budget, self.detail = deadline, budget, detail
        self.bodies: list[Conjunction[K]] = [()]
        self._everything, self._price = full(target.size), PRICE / detail
        self._subgroups = Subgroups(vocabulary, target)
        self._settled: set[int] = set()

    @property
    def stopped(self) -> bool:
        """Whether the time or the work has run out."""
        return self.vocabulary.work >= self.budget or not self.deadline.left()

    def deciding(self) -> Rows:
        """For each example, the position of its rule."""
        positions = np.zeros(self.target.size, np.intp)
        for position, (body, left) in enumerate(zip(self.bodies, self._reaching(), strict=True)):
            positions[self._rows(body, left)] = position
        return positions

    def totals(self) -> Floats:
        """A row of the target's totals for each rule."""
        everyone = np.arange(self.target.size)
        return self.target.totals(everyone, self.deciding(), len(self.bodies)).T

    def cost(self) -> float:
        """The bits of the outcomes, and what the rules are charged."""
        return float(self.target.bits(self.totals().T).sum()) + sum(map(self._charge, self.bodies))

    def rules(self) -> list[PropositionalRule[Any, K]]:
        """The list. Each head is the number of a class, or a mean."""
        rules = []
        for body, left in zip(self.bodies, self._reaching(), strict=True):
            rows = self._rows(body, left)
            cost = _bits(body) + self.target.head_bits(len(rows))
            rules.append(PropositionalRule(self._outcome(rows), _keys(body), cost))
        return rules

    def improve(self) -> None:
        """Split and edit, for as long as that is worth while."""
        for number in range(ROUNDS):
            stale = self.cost()
            self._price = PRICE / self.detail * max(self.target.reprice(self.totals().T), 1)
            if not math.isclose(before := self.cost(), stale, rel_tol=WORTH_A_ROUND):
                self._settled.clear()
            if not self.split() and number:
                break
            self.edit()
            self.reorder()
            is_slow = len(self.bodies) * self.target.size > SLOW
            if is_slow or (number and self.cost() > before * (1 - WORTH_A_ROUND)):
                break

    def split(self) -> bool:
        """Part subgroups from each rule's examples while they pay. Says whether any did."""
        bodies: list[Conjunction[K]] = []
        for body, left in zip(self.bodies, self._reaching(), strict=True):
            own, beam = _covered(body, left), self.beam._replace(depth=self.beam.depth - len(body))
            while own and own not in self._settled and not self.stopped:
                found = self._subgroups.best(own, beam, self._price)
                narrower = tuple(self.vocabulary.conditions[index] for index in found)
                if found and self._pays(narrower, own):
                    bodies.append(body + narrower)
                    own ^= _covered(narrower, own)
                else:
                    self._settled.add(own)
            bodies.append(body)
        grew, self.bodies = len(bodies) > len(self.bodies), bodies
        return grew

    def edit(self) -> None:
        """From the last rule to the first, give each its cheapest form nearby, or drop it."""
        target, count = self.target, len(self.bodies)
        reaching, totals = self._reaching(), self.totals().T
        fallback = np.full(target.size, count - 1)  # each example's rule after the one in hand
        for position in reversed(range(count - 1)):
            body, left = self.bodies[position], reaching[position]
            rows = self._rows(body, left)
            without = totals + target.totals(rows, fallback[rows], count)
            without[:, position] = 0
            best = self._cheapest(body, position, left, fallback, without)
            if best.bits < target.bits(without).sum():
                _, self.bodies[position], totals = best
                fallback[self._rows(best.body, self._everything)] = position
            else:
                del self.bodies[position]
                totals = without

    def reorder(self) -> None:
        """In a short list, put a rule before one that has a condition only to avoid it."""
        if len(self.bodies) > SHORT:
            return
        before = self.bodies
        cost, reaching, deciding = self.cost(), self._reaching(), self.deciding()
        for position, body in enumerate(before[:-2]):
            for shorter in filter(None, _shorter(body)):
                rows = self._rows(shorter, reaching[position + 1])
                avoided = np.bincount(deciding[rows], minlength=len(before))[:-1]
                for other in np.flatnonzero(avoided > AVOIDED * len(rows)).tolist():
                    rest = before[position + 1 : other] + before[other + 1 :]
                    self.bodies = [*before[:position], before[other], shorter, *rest]
                    if self.cost() < cost:
                        self.edit()
                        if self.cost() < cost:
                            self.reorder()
                        return
        self.bodies = before

    def merge_alike(self, labels: Rows) -> None:
        """Drop each rule of one label whose examples would go to rules of only that label."""
        for position in reversed(range(len(self.bodies) - 1)):
            own, before = self.deciding() == position, self.bodies[:]
            del self.bodies[position]
            deciding = self.deciding()
            if len(np.unique(labels[np.isin(deciding, deciding[own])])) > 1:
                self.bodies = before

    def select(self, describe: Callable[[tuple[K, ...], Any], Rule]) -> tuple[str, ...]:
        """Let clingo choose the list from the rules and their shorter forms. Returns its notes."""
        while True:
            before = self.rules()
            notes = self._select(describe)
            # Without some rules, others may name another class: a user's encoding must see that.
            if not encodings.is_replaced("select_list") or len(self.bodies) >= len(before):
                return notes

    def _select(self, describe: Callable[[tuple[K, ...], Any], Rule]) -> tuple[str, ...]:
        is_short = sum(len(body) + 1 for body in self.bodies) <= SHORTER_FORMS
        pool: list[tuple[Conjunction[K], Rows]] = []
        start = set()
        for body, left in zip(self.bodies, self._reaching(), strict=True):
            start.add(len(pool))
            forms = [body, *filter(None, _shorter(body))] if is_short else [body]
            pool += [(form, self._rows(form, left)) for form in forms]
        totals = np.hstack([self.target.totals(rows, 0 * rows, 1) for _, rows in pool])
        offered = [
            GradedRule(self._charge(body), self._rows(body, self._everything)) for body, _ in pool
        ]
        chosen, notes = choose_graded(
            offered,
            start,
            lambda rows, rules: self.target.losses(totals, rows, rules),
            lambda number: describe(_keys(pool[number][0]), self._outcome(pool[number][1])),
            self.deadline,
        )
        self.bodies = [*(pool[number][0] for number in chosen), ()]
        return notes

    def _cheapest(
        self, body: Conjunction[K], position: int, left: int, fallback: Rows, without: Floats
    ) -> _Trial[K]:
        """The best form of a rule that the examples `left` reach. `without` it are those totals."""
        target, vocabulary = self.target, self.vocabulary

        def trial(body: Conjunction[K]) -> _Trial[K]:
            rows = self._rows(body, left)
            taken = target.totals(rows, fallback[rows], without.shape[1])
            totals = without - taken
            totals[:, position] = taken.sum(axis=1)
            return _Trial(float(target.bits(totals).sum()) + self._charge(body), body, totals)

        best = trial(body)
        while len(best.body) > 1:
            shorter = min(map(trial, _shorter(best.body)), key=lambda each: each.bits)
            if shorter.bits > best.bits:
                break
            best = shorter
        for index in range(len(best.body)):
            before, own, after = best.body[:index], best.body[index], best.body[index + 1 :]
            if not len(rows := self._rows(before + after, left)):
                break
            gains = target.losses(without, rows, fallback[rows])
            gains -= target.losses(best.totals, rows, position)
            if vocabulary.conditions and not self.stopped:
                sums = vocabulary.sums(rows, gains) - self._price * vocabulary.bits
                other = vocabulary.conditions[int(sums.argmax())]
                if (
                    other is not own
                    and (swapped := trial((*before, other, *after))).bits < best.bits
                ):
                    best, own = swapped, other
            if self.tuner and (tuned := self.tuner(own, rows, gains)).key != own.key:
                best = trial((*before, tuned, *after))
        return best

    def _pays(self, body: Conjunction[K], among: int) -> bool:
        """Whether parting these examples saves bits. The beam only counted them roughly."""
        rows = self._rows((), among)
        inside = to_flags(_covered(body, among), self.target.size)[rows]
        parts = self.target.totals(rows, inside.astype(np.intp), 2)
        saved = self.target.bits(parts.sum(axis=1)) - self.target.bits(parts).sum()
        return bool(saved > self._charge(body))

    def _reaching(self) -> list[int]:
        """The examples that are still undecided before each rule."""
        reaching = [self._everything]
        for body in self.bodies[:-1]:
            reaching.append(reaching[-1] ^ _covered(body, reaching[-1]))
        return reaching

    def _rows(self, body: Conjunction[K], among: int) -> Rows:
        return to_flags(_covered(body, among), self.target.size).nonzero()[0]

    def _outcome(self, rows: Rows) -> Any:
        return self.target.outcome(rows if len(rows) else np.arange(self.target.size))

    def _charge(self, body: Conjunction[K]) -> float:
        return self._price * _bits(body)


def _bits(body: Conjunction[K]) -> float:
    return bits.END + sum([condition.bits for condition in body])


def _keys(body: Conjunction[K]) -> tuple[K, ...]:
    return tuple(condition.key for condition in body)


def _covered(body: Conjunction[K], among: int) -> int:
    for condition in body:
        among &= condition.holds
    return among


def _shorter(body: Conjunction[K]) -> Iterator[Conjunction[K]]:
    return (body[:index] + body[index + 1 :] for index in range(len(body)))
