"""The best theory so far under each objective, and which of them to believe."""

import math
from typing import Literal

from pysym.core import bits, bitsets
from pysym.relational.search.generation import RuleSearch
from pysym.relational.search.objective import Hypothesis, Objective
from pysym.relational.search.problem import Problem

Fit = Literal["auto", "exact", "noisy"]

# What tells clean data from noisy. These were set on Popper's tasks and on planted flips.
RARE_ERRORS = 0.025
"""Errors on no more than this share of the examples are what ordinary labelling leaves."""
RARE_AMONG_POSITIVES = 0.25
"""They must also be few beside the positives, or a rare class would be all noise."""
SPOTLESS = 0.0002
"""Nobody labels with so few errors: within a listed bias, they are rare cases."""
FLIPS = 2
"""So many rare errors earn no allowance: a rule for them must save bits outright."""
DOUBLED = 12
"""Each error that an exact theory removes earns it a literal, and the first so many earn two."""
A_MISS = 2
"""So a rule that takes more literals than this for each positive is no sign of a clean task."""
FAR = 3
"""Nor is a gain that leaves the exact theory so many times as long as the noisy one."""
SMALL_TASK = 8
"""Further literals, where examples are too few to tell a rare case from a flipped label."""
MANY_POSITIVES = 30
"""Within a listed bias, a lone positive among fewer may be a rare case."""
EVIDENT_NOISE = 0.02
"""Derived negatives, as a share of the positives, past which the exact search is cut short."""
UNSEEN = (0, 3, 30)
"""With positives only: the guesses at how many true atoms there are for each one given."""
SMALLEST_STRUCTURE = 3
"""No recursive or inventive program has fewer literals."""


class Attempt:
    """The best theory under one objective: a set of plain rules, or one structured program."""

    def __init__(self, problem: Problem, objective: Objective) -> None:
        self.problem, self.objective = problem, objective
        self.flat = RuleSearch(problem.sweeper, objective)
        self.structured: Hypothesis | None = None
        """A recursive or inventive program, while it is cheaper than the plain rules."""
        self.rival: Attempt | None = None
        """The noisy attempt, if this exact one has to come near it to be believed."""
        self.recursion_proved = not problem.language.recursion
        self._taken: dict[Attempt, float] = {}
        self._patches: tuple[object, list[int]] = ((), [])

    @property
    def _winner(self) -> Hypothesis | RuleSearch:
        if self.structured and self.structured.cost < self.flat.cost:
            return self.structured
        return self.flat

    @property
    def is_structured(self) -> bool:
        return self._winner is not self.flat

    @property
    def cost(self) -> float:
        return self._winner.cost

    @property
    def standing(self) -> float:
        """The cost by which progress is judged. Patches that would not be believed are none."""
        if not self.rival:
            return self.cost
        rules = self.cost - self.objective.data_cost(self.covers)
        return min(rules + A_MISS * self.errors, FAR * (self.rival.cost + SMALL_TASK))

    @property
    def covers(self) -> int:
        return self._winner.covers

    @property
    def size(self) -> int:
        return self._winner.size

    @property
    def errors(self) -> int:
        return (self.covers ^ self.flat.examples.positives).bit_count()

    @property
    def literals(self) -> float:
        """The theory's bits, constants and thresholds included, in literals."""
        if self.structured and self.is_structured:
            return sum(self.structured.bits) / self.objective.literal_bits
        values = sum(entry.rule.extra_bits for entry in self.flat.chosen)
        return self.size + values / self.objective.literal_bits

    @property
    def patches(self) -> int:
        """The literals in rules that are there for no more examples than they have goals."""
        return sum(self._patch_sizes)

    @property
    def _patch_sizes(self) -> list[int]:
        if self.is_structured:
            return []
        if (chosen := self.flat.chosen) is not self._patches[0]:
            sizes = []
            for entry in chosen:
                others = bitsets.union(each.covers for each in chosen if each is not entry)
                if (entry.covers & ~others).bit_count() <= entry.rule.size:
                    sizes.append(1 + entry.rule.size)
            self._patches = chosen, sizes
        return self._patches[1]

    @property
    def has_needless_errors(self) -> bool:
        return bool(self.errors) and self.errors > self.problem.contradictions

    @property
    def is_convincing(self) -> bool:
        return not self.has_needless_errors and not self.patches

    @property
    def may_be_chance(self) -> bool:
        """Whether the theory is mostly patches, or no shorter than a list of the positives."""
        objective = self.objective
        each = bits.exception(objective.positives + objective.negatives) / objective.literal_bits
        saved = (objective.positives - self.errors) * each
        if self.is_structured:  # it may build terms, and each cell of one is a bit or more to list
            saved += self.problem.cells / objective.literal_bits
        return self.literals >= saved or 2 * len(self._patch_sizes) > len(self.flat.chosen)

    @property
    def proved(self) -> bool:
        return self.flat.proved and self.structure_proved

    @property
    def structure_proved(self) -> bool:
        """Whether recursion, invention, aggregates and patterns, if allowed, can do no better."""
        if self.cost <= SMALLEST_STRUCTURE:
            return True
        language = self.problem.language
        is_wider = language.invention or language.aggregates or self.problem.shaped
        return self.recursion_proved and not is_wider

    def best(self) -> Hypothesis:
        """The theory as local search has it. `pysym.relational.choice` makes the final choice."""
        return self.structured if self.structured and self.is_structured else self.flat.hypothesis()

    def offer(self, found: Hypothesis | None) -> None:
        """Keep a structured program if it is the cheapest yet."""
        if found and found.cost < self.cost - 1e-6:
            self.structured, self.flat.ceiling = found, found.cost

    def learn_from(self, other: "Attempt") -> None:
        """Take over the rules that another objective has turned up since the last time."""
        if other is self or self._taken.get(other) == other.cost:
            return
        self._taken[other] = other.cost
        if other.flat.pool:
            self.flat.adopt([entry.rule for entry in other.flat.pool.values()])
        if found := other.structured:
            self.offer(found._replace(cost=found.size + self.objective.data_cost(found.covers)))


class Attempts:
    """One target's attempts. `choice` is a theory at every moment, so a search may be cut off."""

    def __init__(self, problem: Problem, fit: Fit) -> None:
        self.problem, self.fit = problem, fit
        sizes = problem.pos.size, problem.neg.size, problem.language.literal_bits
        self.exact = Attempt(problem, Objective.exact(*sizes))
        self.noisy = Attempt(problem, Objective.noisy(*sizes))
        self.all = {"exact": [self.exact], "noisy": [self.noisy]}.get(fit, [self.exact, self.noisy])
        if problem.assumed:
            self.all = [self.exact, *map(self._as_sample, UNSEEN)]
        elif fit == "auto":
            self.exact.rival = self.noisy

    @property
    def choice(self) -> Attempt:
        if self.problem.assumed:
            return min(self.all, key=self._sample_bits)
        if self.fit != "auto":
            return self.all[0]
        return self.exact if not self.noisy.flat.started or self._looks_clean else self.noisy

    @property
    def has_evident_noise(self) -> bool:
        """Whether the cheapest theory derives negatives, and no exact one comes near it."""
        wrong = self.noisy.objective.split(self.noisy.covers)[1].bit_count()
        return wrong > EVIDENT_NOISE * self.problem.pos.size and not self._looks_clean

    @property
    def rare_errors(self) -> float:
        """How many errors ordinary labelling would leave among these examples."""
        pos, neg = self.problem.pos.size, self.problem.neg.size
        return min(RARE_ERRORS * (pos + neg), RARE_AMONG_POSITIVES * pos)

    @property
    def _looks_clean(self) -> bool:
        """Noise costs a rule or so for each flipped example; a rare case costs much less."""
        return not self.exact.errors and self.exact.literals <= self.noisy.literals + self._leeway

    @property
    def _leeway(self) -> float:
        """By how many literals the exact theory may be longer than the noisy one."""
        exact, noisy, errors = self.exact, self.noisy, self.noisy.errors
        earned = errors + min(errors, DOUBLED)
        if not 0 < errors <= self.rare_errors:
            return earned + SMALL_TASK
        # Rare errors are flips, if constants or an open choice of predicates can explain any away.
        memorises = exact.literals - exact.size > noisy.literals - noisy.size + 1e-6
        if memorises or (self.problem.bias.is_open and errors <= FLIPS):
            return max(0, earned - 2 * FLIPS)
        examples = self.problem.pos.size + self.problem.neg.size
        if 1 < errors <= SPOTLESS * examples and not self.problem.bias.is_open:
            return math.inf
        if errors > 1:
            return earned + 1
        return 0 if self.problem.pos.size >= MANY_POSITIVES else earned + SMALL_TASK

    def _as_sample(self, unseen: int) -> Attempt:
        """An attempt that takes the positives to be a sample of the true atoms."""
        # The slope of n log2(n + covered), where the theory covers so many unseen atoms each.
        slope = self.problem.assumed / (1 + unseen) / math.log(2)
        objective = self.exact.objective
        return Attempt(self.problem, objective._replace(false_cost=slope / objective.literal_bits))

    def _sample_bits(self, attempt: Attempt) -> tuple[int, float]:
        """Write the theory, then name each positive among the atoms that it derives."""
        problem = self.problem
        found, extra = (side.bit_count() for side in attempt.objective.split(attempt.covers))
        if extra == problem.neg.size:
            return problem.pos.size + 1, 0.0
        naming = found * math.log2(max(found + extra * problem.assumed, 1))
        return problem.pos.size - found, attempt.size * problem.language.literal_bits + naming
