"""The searches among which the main loop shares its work, each with the share that it claims."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING

from pysym.relational.attempts import SMALLEST_STRUCTURE, Attempt
from pysym.relational.joins.meter import SECOND
from pysym.relational.knowledge.relations import Stored

if TYPE_CHECKING:
    from pysym.relational.recursion.portfolio import Portfolio

# Shares were set on Popper's public tasks, with and without their biases, and on planted rules.
GAIN = 0.02
"""A turn is fruitful if it takes this share off the cost, or off `GAIN_SCALE` literals."""
GAIN_SCALE = 100
SHORT, TIDY, SPRAWLING = 6, 9, 36
"""Literals and errors: nothing is left to skim or invent; recursion is unlikely; skim in full."""
PATCHWORK = 30
"""With more literals of patches than this, new predicates would only memorise more briefly."""
HEAD_START = 0.01 * SECOND
"""The unit in which searches wait for the others: about one sweep of plain rules."""
SLICE = 0.01 * SECOND
"""One turn of a search whose steps are tiny. Shorter turns spend more on choosing the next."""
RIVAL = 0.3
"""The share of its work that goes to a shorter rival of a long recursive program."""
FEW_EXAMPLES, FOR_A_CONSTANT = 40, 0.6 * SECOND
"""Over facts, a task so small gets so much work for a shorter base, such as `even(0).`"""
URGENT = 4
"""How many times as often recursion goes next while lists or trees are unexplained."""
OVER_TERMS = 3.0 * SECOND
"""For recursion over lists and trees, while no theory explains the examples."""


class Turns(ABC):
    """One search, and its account of work."""

    head_start = 0.0
    """Work that the others get first, because this search is dear to set up or seldom needed."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.problem, self.bias = attempt, attempt.problem, attempt.problem.bias
        self.worked = 0.0
        self.fruitless = 0.0
        """The work since its last gain."""

    @abstractmethod
    def share(self) -> float:
        """How promising it is, beside plain rules, given the theory so far. 0 rules it out."""

    @abstractmethod
    def step(self, allowed: float) -> bool:
        """Do some work, but not much more than is allowed. False if there was none to do."""

    def least(self) -> float:
        """The allowance that it gets however little doubt the theory leaves."""
        return 0.0

    def urgency(self) -> float:
        """How many times sooner than its allowance says it spends that."""
        return 1.0

    def prove(self) -> None:  # noqa: B027
        """Go on to the end, if that proves anything."""

    def take_turn(self, allowed: float) -> None:
        meter, before = self.problem.meter, self.attempt.standing
        start = meter.spent
        did_work = self.step(allowed)
        spent = max(meter.spent - start, 1) if did_work else allowed + 1
        self.worked += spent
        self.fruitless += spent
        if before - (after := self.attempt.standing) > GAIN * min(after, GAIN_SCALE):
            self.fruitless = 0.0


class PlainRules(Turns):
    """Rules without recursion, by column generation. It alone is complete, and gives proofs."""

    def share(self) -> float:
        if self.attempt.flat.exhausted:
            return 0.0
        return 0.25 if "enable_recursion" in self.bias.flags and self.attempt.errors else 1.0

    def step(self, allowed: float) -> bool:
        self.attempt.flat.step(allowed)
        return True

    def prove(self) -> None:
        self.attempt.flat.prove()


class Skim(Turns):
    """Constants and thresholds let the first few joins fit any data: this looks at many others."""

    head_start = 5 * HEAD_START

    def share(self) -> float:
        attempt = self.attempt
        if not self.problem.language.has_values or attempt.is_structured or attempt.flat.exhausted:
            return 0.0
        sprawl = min(1, (attempt.size + attempt.errors - SHORT) / (SPRAWLING - SHORT))
        return max(0, sprawl) * (1 if attempt.objective.is_exact else 3)

    def step(self, allowed: float) -> bool:
        return self.attempt.flat.skim(allowed)


class RecursiveRules(Turns):
    """Recursive clauses with their base cases, by the searches of `recursion/portfolio`."""

    def __init__(self, attempt: Attempt) -> None:
        super().__init__(attempt)
        self._is_declared = "enable_recursion" in self.bias.flags
        self.head_start = HEAD_START * (1 if attempt.objective.needs_all else 10)

    def share(self) -> float:
        attempt = self.attempt
        if not self.problem.language.recursion or attempt.cost <= SMALLEST_STRUCTURE:
            return 0.0
        if self._is_left_to_others:
            return 0.0
        if attempt.is_structured:
            return 1.0 if attempt.errors else 3.0
        if self._is_declared:
            if not attempt.objective.needs_all:
                return 1.0
            return 2.0 if self.problem.language.invention else 1.5
        if self._is_doubtful:
            return 1.5
        return 0.5 if attempt.size > TIDY else 0.2

    def least(self) -> float:
        """On lists and trees, what plain rules take for noise is often a recursion."""
        attempt, problem = self.attempt, self.problem
        if not self.share() or not attempt.objective.is_exact:
            return 0.0
        if attempt.is_structured and self._is_over_facts and attempt.size > SHORT:
            return FOR_A_CONSTANT
        if attempt.is_structured:
            return RIVAL * self.worked if attempt.size > TIDY else 0.0
        if not self._is_doubtful:
            return 0.0
        if problem.assumed or not (attempt.errors or attempt.may_be_chance):
            return 0.0
        return OVER_TERMS if self._has_terms else 0.0

    def urgency(self) -> float:
        return URGENT if self.least() >= OVER_TERMS else 1.0

    def step(self, allowed: float) -> bool:
        attempt = self.attempt
        speculate = self._is_doubtful or (attempt.is_structured and not self._is_over_facts)
        did_work = self._portfolio.advance(attempt.cost, allowed, speculate)
        attempt.recursion_proved = self._portfolio.proved
        return did_work

    def prove(self) -> None:
        if self.share():
            self._portfolio.prove(self.attempt.cost)
            self.attempt.recursion_proved = self._portfolio.proved

    @property
    def _is_doubtful(self) -> bool:
        """Whether the theory is patched, or so long that it could fit these examples by chance."""
        is_long = self.attempt.literals >= max(SHORT, self.problem.pos.size / 2)
        return not self.attempt.is_convincing or (is_long and not self.attempt.is_structured)

    @cached_property
    def _is_over_facts(self) -> bool:
        """With no bias and only facts, `programs` finds recursions sooner, save constant bases."""
        problem = self.problem
        if not self.bias.is_open or problem.background.has_contexts or problem.entangled:
            return False
        are_stored = all(isinstance(each, Stored) for each in problem.language.relations)
        return are_stored and not self._has_terms

    @property
    def _is_left_to_others(self) -> bool:
        problem = self.problem
        is_small = problem.pos.size + (0 if problem.assumed else problem.neg.size) <= FEW_EXAMPLES
        return self._is_over_facts and not (is_small and self.attempt.objective.is_exact)

    @cached_property
    def _has_terms(self) -> bool:
        """Whether the examples' terms differ much in size, as recursive ones do."""
        cells = self.problem.background.cells(self.problem.pos.columns.T[:100].tolist())
        return len(set(cells)) > 2

    @cached_property
    def _portfolio(self) -> "Portfolio":
        from pysym.relational.recursion.portfolio import Portfolio

        return Portfolio(self.problem, self.attempt.objective, self.attempt.offer)


class Invention(Turns):
    """New predicates. It goes last and once, since it rewrites the theory that the others leave."""

    head_start = math.inf

    def share(self) -> float:
        attempt = self.attempt
        if self.worked or not self.problem.language.invention:
            return 0.0
        if "enable_pi" in self.bias.flags:
            return 1.0 if attempt.errors else 10.0
        if attempt.patches > PATCHWORK:
            return 0.0
        return (
            min(0.5, (attempt.size - SHORT) / 3) if attempt.errors else (attempt.size - SHORT) / 3
        )

    def step(self, allowed: float) -> bool:
        from pysym.relational.invention.definitions import invent

        attempt = self.attempt
        attempt.offer(invent(self.problem, attempt.objective, attempt.best(), allowed))
        return True


PLAIN_SEARCHES = (PlainRules, Skim)
SEARCHES = (*PLAIN_SEARCHES, RecursiveRules, Invention)
