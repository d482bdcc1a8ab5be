"""The searches among which the main loop shares its work, each with the share that it claims."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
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
HEAD_START = 0.01 * SECOND
"""The unit in which searches wait for the others: about one sweep of plain rules."""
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

    head_start = 5 * HEAD_START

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

    head_start = 10 * HEAD_START

    def share(self) -> float:
        attempt = self.attempt
        wanted = attempt.errors + attempt.patches > UNEXPLAINED and not attempt.is_structured
        return float(
            wanted
            and not self.worked
            and self.problem.target[1] > 1
            and not self.problem.background.has_contexts
        )

    def step(self, allowed: float) -> bool:
        self.attempt.flat.abduce()
        return True


class RecursiveRules(Turns):
    """Recursive clauses with their base cases: in narrower languages first, then in the whole."""

    def __init__(self, attempt: Attempt) -> None:
        super().__init__(attempt)
        self._is_declared = "enable_recursion" in self.bias.flags
        self.head_start = HEAD_START * (1 if attempt.objective.needs_all else 10)
        self._languages = self._narrow_first()
        self._recursion: Recursion | None = None
        self._is_whole = False

    def share(self) -> float:
        attempt = self.attempt
        if not self.problem.language.recursion or attempt.cost <= SMALLEST_STRUCTURE:
            return 0.0
        if not self._is_whole and self._is_doubtful:
            return 0.5 if attempt.errors and attempt.objective.needs_all else 1.0
        if not self._is_whole and attempt.is_structured:
            return 3.0
        if self._is_declared:
            return 2.0 if attempt.objective.needs_all else 1.0
        return 0.5 if attempt.patches or attempt.size > TIDY else 0.2

    def step(self, allowed: float) -> bool:
        self._recursion = self._recursion or next(self._languages)
        did_work = self._recursion.advance(self.attempt.cost, min(allowed, SLICE), allowed)
        if self._is_whole:
            self.attempt.recursion_proved = self._recursion.proved
            return did_work
        if not did_work or allowed <= SLICE:  # the next language gets an allowance of its own
            self._recursion, self.fruitless = None, 0.0
        return True

    def prove(self) -> None:
        if not self._is_whole:
            self._recursion = self._whole()
        while self.share() and self._recursion and self._recursion.tester.lossless:
            if not self.step(math.inf):
                break

    @property
    def _is_doubtful(self) -> bool:
        """Whether the theory is patched, or so long that it could fit these examples by chance."""
        is_long = self.attempt.literals >= max(SHORT, self.problem.pos.size / 2)
        return not self.attempt.is_convincing or (is_long and not self.attempt.is_structured)

    def _narrow_first(self) -> Iterator["Recursion"]:
        from pysym.relational.recursion.modes import directed, plain

        problem, language = self.problem, self.problem.language
        if self._is_doubtful and (guess := directed(problem)):
            yield self._within(guess)
        if self._is_doubtful and self.bias.is_open:
            yield self._within(plain(problem, language.head, language.relations))
        yield self._whole()

    def _whole(self) -> "Recursion":
        self._is_whole = True
        return self._within(self.problem)

    def _within(self, problem: Problem) -> "Recursion":
        from pysym.relational.recursion.agenda import Recursion

        return Recursion(problem, self.attempt.objective, self.attempt.offer)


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


PLAIN_SEARCHES = (PlainRules, Skim, Paths)
SEARCHES = (*PLAIN_SEARCHES, RecursiveRules, Invention)
