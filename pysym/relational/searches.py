"""The searches among which the main loop shares its work, each with the share that it claims."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING

from pysym.relational.attempts import SMALLEST_STRUCTURE, Attempt
from pysym.relational.joins.meter import SECOND
from pysym.relational.search.problem import Problem

if TYPE_CHECKING:
    from pysym.relational.recursion.agenda import Recursion

# Shares were set on Popper's public tasks, with and without their biases, and on planted rules.
GAIN = 0.02
"""A turn is fruitful if it takes this share off the cost, or off `GAIN_SCALE` literals."""
GAIN_SCALE = 100
SHORT, TIDY, SPRAWLING = 6, 9, 36
"""Literals and errors: nothing is left to skim or invent; recursion is unlikely; skim in full."""
UNEXPLAINED = 10
"""Errors and literals of patches past which single examples are worth explaining."""
PATCHWORK = 30
"""With more literals of patches than this, new predicates would only memorise more briefly."""
SLICE = 0.01 * SECOND
"""One turn of a search whose steps are tiny. Shorter turns spend more on choosing the next."""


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

    def prove(self) -> None:  # noqa: B027
        """Go on to the end, if that proves anything."""

    def take_turn(self, allowed: float) -> None:
        meter, before = self.problem.meter, self.attempt.cost
        start = meter.spent
        did_work = self.step(allowed)
        spent = max(meter.spent - start, 1) if did_work else allowed + 1
        self.worked += spent
        self.fruitless += spent
        if before - self.attempt.cost > GAIN * min(self.attempt.cost, GAIN_SCALE):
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

    head_start = 0.05 * SECOND

    def share(self) -> float:
        attempt = self.attempt
        if not self.problem.language.has_values or attempt.is_structured or attempt.flat.exhausted:
            return 0.0
        sprawl = min(1, (attempt.size + attempt.errors - SHORT) / (SPRAWLING - SHORT))
        return max(0, sprawl) * (1 if attempt.objective.is_exact else 3)

    def step(self, allowed: float) -> bool:
        return self.attempt.flat.skim(allowed)


class Paths(Turns):
    """Long chains of joins, abduced from single examples that nothing shorter explains."""

    head_start = 0.1 * SECOND

    def share(self) -> float:
        attempt = self.attempt
        wanted = attempt.errors + attempt.patches > UNEXPLAINED and not attempt.is_structured
        return float(wanted and not self.worked and self.problem.target[1] > 1)

    def step(self, allowed: float) -> bool:
        self.attempt.flat.abduce()
        return True


class RecursiveRules(Turns):
    """Recursive clauses with their base cases, in the whole language."""

    def __init__(self, attempt: Attempt) -> None:
        super().__init__(attempt)
        self._declared = "enable_recursion" in self.bias.flags
        self.head_start = 0.01 * SECOND if self._declared else 0.03 * SECOND

    def share(self) -> float:
        attempt = self.attempt
        if not self.bias.allows("enable_recursion") or attempt.cost <= SMALLEST_STRUCTURE:
            return 0.0
        share = 2.0 if attempt.objective.needs_all else 1.0
        if self._declared:
            return share
        if attempt.is_convincing and attempt.size <= TIDY:
            return 0.1 * share
        return 0.1 * share if attempt.errors and attempt.objective.needs_all else 0.5 * share

    def step(self, allowed: float) -> bool:
        if not self._recursion:
            return False
        worked = self._recursion.advance(self.attempt.cost, min(allowed, SLICE), allowed)
        if type(self) is RecursiveRules:
            self.attempt.recursion_proved = self._recursion.proved
        return worked

    def prove(self) -> None:
        while self.share() and self._recursion and self._recursion.tester.lossless:
            if not self.step(math.inf):
                break

    def narrowed(self) -> Problem | None:
        """The problem in the language that is searched; None if there is no such language."""
        return self.problem

    @cached_property
    def _recursion(self) -> "Recursion | None":
        from pysym.relational.recursion.agenda import Recursion

        problem = self.narrowed()
        return Recursion(problem, self.attempt.objective, self.attempt.offer) if problem else None


class NarrowRecursion(RecursiveRules, ABC):
    """Recursion in a smaller language, which finds the usual programs sooner."""

    def share(self) -> float:
        attempt = self.attempt
        # So long a theory could fit these examples by chance.
        is_long = attempt.literals > max(SHORT - 1, self.problem.pos.size / 2)
        if not self.bias.allows("enable_recursion") or (attempt.is_convincing and not is_long):
            return 0.0
        return 1.0

    def prove(self) -> None:
        """A proof must cover the whole language."""


class DirectedRecursion(NarrowRecursion):
    """With the directions and types that a Prolog background seems to be written for."""

    def narrowed(self) -> Problem | None:
        from pysym.relational.recursion.modes import directed

        return directed(self.problem)


class ConstantFreeRecursion(NarrowRecursion):
    """Without the constants that an open bias allows."""

    def share(self) -> float:
        return 0.5 * super().share() if self.bias.is_open and self.attempt.objective.is_exact else 0

    def narrowed(self) -> Problem | None:
        from pysym.relational.recursion.modes import plain

        return plain(self.problem, self.problem.language.head, self.problem.language.relations)


class Invention(Turns):
    """New predicates. It goes last and once, since it rewrites the theory that the others leave."""

    head_start = math.inf

    def share(self) -> float:
        attempt = self.attempt
        if self.worked or not self.bias.allows("enable_pi"):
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


SEARCHES = (
    PlainRules,
    Skim,
    Paths,
    DirectedRecursion,
    ConstantFreeRecursion,
    RecursiveRules,
    Invention,
)
