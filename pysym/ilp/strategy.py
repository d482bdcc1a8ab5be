"""Which searches to run for a target, for how long, and which of their theories to believe."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from pysym.core import bitsets
from pysym.ilp.convention import conventional, plain
from pysym.ilp.meter import SECOND
from pysym.ilp.objective import Hypothesis, Objective
from pysym.ilp.problem import Problem
from pysym.ilp.search import FIRST_BUDGET, Search

if TYPE_CHECKING:
    from pysym.ilp.recursion import Recursion

Mode = Literal["auto", "exact", "noisy"]

_SMALLEST_STRUCTURE = 3
_UNEXPLAINED = 10
_SHORT, _TIDY, _LONG = 6, 9, 36
_PATCHWORK = 30
"""With more literals of patches than this, new predicates would only memorise more briefly."""
_RARE_ERRORS = 0.025
"""Errors on no more than this share of the examples are what ordinary labelling leaves."""
_RARE_AMONG_POSITIVES = 0.25
"""They must also be few beside the positives, or a rare class would be all noise."""
_FLIPS = 2
"""So many rare errors earn no allowance: a rule for them must save bits outright."""
_DOUBLED = 12
"""Each error that an exact theory removes earns it a literal, and the first so many earn two."""
_SMALL_TASK = 8
"""Further literals, where examples are too few to tell a rare case from a flipped label."""
_MANY_POSITIVES = 30
"""Within a listed bias, a lone positive among fewer may be a rare case. Set on Popper's tasks."""
GLANCE = 0.03 * SECOND
"""Enough work to tell an easy task from a hard one."""
POLISH = 0.1 * SECOND
"""Work without gain after which a theory that fits is taken as it is."""
NOISY = 0.4 * SECOND
"""The same, where errors are expected."""
PERSIST = 2.0 * SECOND
"""The same, while examples that look clean are unexplained."""
SURVEY = 1.5 * SECOND
"""The most work spent skimming: none if literals and errors are `_SHORT`, all if `_LONG`."""


class Attempt:
    """Everything tried under one objective: flat rules, recursion, and invented predicates."""

    def __init__(self, problem: Problem, objective: Objective) -> None:
        self.problem, self.objective = problem, objective
        self.flat = Search(problem.explorer, objective)
        self.structured: Hypothesis | None = None
        self._recursion: Recursion | None = None

    @property
    def _recursive(self) -> bool:
        return self.problem.bias.allows("enable_recursion")

    @property
    def _inventive(self) -> bool:
        return self.problem.bias.allows("enable_pi")

    @property
    def cost(self) -> float:
        return min(self.flat.cost, self.structured.cost if self.structured else math.inf)

    @property
    def covers(self) -> int:
        return (
            self.structured.covers if self.structured and self._is_structured else self.flat.covers
        )

    @property
    def size(self) -> int:
        return self.structured.size if self.structured and self._is_structured else self.flat.size

    @property
    def errors(self) -> int:
        return (self.covers ^ self.flat.examples.positives).bit_count()

    @property
    def proved(self) -> bool:
        return self.flat.proved and self.structure_proved

    @property
    def structure_proved(self) -> bool:
        """Whether recursion and invention, where the bias has them, can do no better."""
        if self.cost <= _SMALLEST_STRUCTURE:
            return True
        return not self._inventive and (
            self._recursion.proved if self._recursion else not self._recursive
        )

    @property
    def _is_structured(self) -> bool:
        return self.cost < self.flat.cost

    @property
    def patches(self) -> int:
        """The literals in rules that are there for no more examples than they have goals."""
        chosen = () if self._is_structured else self.flat.chosen
        own = [e.covers & ~bitsets.union(o.covers for o in chosen if o is not e) for e in chosen]
        sizes = [entry.rule.size for entry in chosen]
        return sum(
            1 + size for size, alone in zip(sizes, own, strict=True) if alone.bit_count() <= size
        )

    @property
    def convincing(self) -> bool:
        return not self.errors and not self.patches

    @property
    def _doubtful(self) -> bool:
        """Whether the theory is patched, or so long that it could fit these examples by chance."""
        return not self.convincing or self.literals > max(5, self.problem.pos.size / 2)

    @property
    def literals(self) -> float:
        """The theory's bits, constants and thresholds included, in literals."""
        if self.structured and self._is_structured:
            return sum(self.structured.bits) / self.objective.literal_bits
        return (
            self.size
            + sum(e.rule.extra_bits for e in self.flat.chosen) / self.objective.literal_bits
        )

    def best(self) -> Hypothesis:
        return (
            self.structured if self.structured and self._is_structured else self.flat.hypothesis()
        )

    def share(self, other: "Attempt") -> None:
        """Take over the rules that another objective turned up."""
        self.flat.adopt([entry.rule for entry in other.flat.pool.values()])
        if found := other.structured:
            self._take(found._replace(cost=found.size + self.objective.data_cost(found.covers)))

    def glance(self) -> None:
        declared = "enable_recursion" in self.problem.bias.flags
        effort = GLANCE / 4 if declared else GLANCE
        self.flat.run(lambda: effort, most=self.flat.worked + 2 * effort)
        limit = PERSIST / 2 if self.objective.needs_all else NOISY
        if self._recursive and self._doubtful:
            self._recurse_in(conventional(self.problem), limit)
        if self._recursive and (declared or not self.convincing):
            self._recurse(lambda: self._patience(limit if declared else GLANCE))

    def survey(self, most: float = SURVEY) -> None:
        """Constants and thresholds let the first few joins fit any data: look at the others."""

        def allowance() -> float:
            return most * min(1, (self.size + self.errors - _SHORT) / (_LONG - _SHORT))

        if self.problem.language.has_values and not self._is_structured:
            self.flat.survey(allowance)

    def pursue(self, limit: float) -> None:
        """Search on, for as long as the best theory leaves room for doubt, but within a limit."""
        self.flat.run(lambda: min(self._patience(limit), POLISH))
        if self._recursive:
            self._pursue_recursion(limit)
        if self.errors + self.patches > _UNEXPLAINED and not self._is_structured:
            self.flat.abduce()
        self.flat.run(lambda: self._patience(limit))
        declared = "enable_pi" in self.problem.bias.flags
        if self._inventive and (declared or self.patches <= _PATCHWORK):
            from pysym.ilp.invention import invent

            budget = limit if declared else min(limit / 2, POLISH * (self.size - _SHORT) / 3)
            self._take(invent(self.problem, self.objective, self.best(), budget))

    def prove(self) -> None:
        if self._recursive:
            self._recurse(
                lambda: math.inf if self._recursion and self._recursion.screen.lossless else 0
            )
        self.flat.prove()

    def _patience(self, limit: float) -> float:
        if self.problem.assumed:
            limit = min(limit, 0.004 * SECOND * self.problem.pos.size)
        if self._is_structured and not self.errors:
            return GLANCE
        if self.errors:
            return limit
        doubt = 1 + (self.patches / 12) ** 2 + (self.size / 40) ** 2
        return min(limit, POLISH * doubt) if self.size > 4 else GLANCE

    def _pursue_recursion(self, limit: float) -> None:
        problem, language = self.problem, self.problem.language
        if problem.bias.is_open and self.objective.is_exact and self._doubtful:
            self._recurse_in(plain(problem, language.head, language.relations), limit / 2)
        share = 2.0 if self.objective.needs_all else 1.0
        if "enable_recursion" not in problem.bias.flags:
            share *= 0.1 if self.convincing and self.size <= _TIDY else 0.5
            limit = min(limit, NOISY)
        self._recurse(lambda: share * self._patience(limit))

    def _recurse(self, patience: Callable[[], float]) -> None:
        from pysym.ilp.recursion import Recursion

        self._recursion = self._recursion or Recursion(self.problem, self.objective, self._take)
        self._recursion.run(self.cost, patience)

    def _recurse_in(self, narrow: Problem | None, limit: float) -> None:
        from pysym.ilp.recursion import Recursion

        if narrow:
            search = Recursion(narrow, self.objective, self._take)
            search.run(self.cost, lambda: POLISH if self._is_structured else limit)

    def _take(self, found: Hypothesis | None) -> None:
        if found and found.cost < self.cost - 1e-6:
            self.structured, self.flat.ceiling = found, found.cost


class Strategy:
    """`choice` is the best theory so far at every moment, so `run` may be interrupted."""

    def __init__(self, problem: Problem, mode: Mode, prove: bool) -> None:
        self.problem, self.mode, self.prove = problem, mode, prove
        sizes = problem.pos.size, problem.neg.size, problem.language.literal_bits
        self.exact = Attempt(problem, Objective.exact(*sizes))
        self.noisy = Attempt(problem, Objective.noisy(*sizes))
        self._partial: list[Attempt] = []

    def run(self) -> None:
        if not self.problem.neg.size:
            return
        if self.problem.assumed:
            self._from_positives()
        elif self.mode == "auto":
            self._decide()
        else:
            self.choice.glance()
            self.choice.survey()
            self.choice.pursue(PERSIST if self.mode == "exact" else NOISY)
        if self.prove:
            self.choice.prove()

    @property
    def choice(self) -> Attempt:
        if self.problem.assumed:
            return min([self.exact, *self._partial], key=self._sample_bits)
        if self.mode != "auto":
            return self.exact if self.mode == "exact" else self.noisy
        untried = not self.noisy.flat.worked
        return self.exact if untried or self._looks_clean else self.noisy

    @property
    def _looks_clean(self) -> bool:
        """Noise costs a rule or so for each flipped example; a rare case costs much less."""
        return not self.exact.errors and self.exact.literals <= self.noisy.literals + self._leeway

    @property
    def _leeway(self) -> float:
        """By how many literals the exact theory may be longer than the noisy one."""
        exact, noisy, errors = self.exact, self.noisy, self.noisy.errors
        earned = errors + min(errors, _DOUBLED)
        if not 0 < errors <= self._rare:
            return earned + _SMALL_TASK
        # Rare errors are flips, if constants or an open choice of predicates can explain any away.
        memorises = exact.literals - exact.size > noisy.literals - noisy.size + 1e-6
        if memorises or (self.problem.bias.is_open and errors <= _FLIPS):
            return max(0, earned - 2 * _FLIPS)
        if errors > 1:
            return earned + 1
        return 0 if self.problem.pos.size >= _MANY_POSITIVES else earned + _SMALL_TASK

    @property
    def _rare(self) -> float:
        """How many errors ordinary labelling would leave among these examples."""
        pos, neg = self.problem.pos.size, self.problem.neg.size
        return min(_RARE_ERRORS * (pos + neg), _RARE_AMONG_POSITIVES * pos)

    def _decide(self) -> None:
        """Put the effort into whichever kind of theory the data so far supports."""
        exact, noisy = self.exact, self.noisy
        exact.glance()
        if exact.errors or exact.patches > 6:
            noisy.share(exact)
            noisy.glance()
            noisy.survey()
            if self._has_flips():
                noisy.pursue(NOISY)
            exact.share(noisy)
        if not self._has_flips():
            exact.survey(SURVEY / 4 if noisy.flat.worked else SURVEY)
        exact.pursue(POLISH if self._has_flips() else PERSIST)
        if not exact.convincing:
            noisy.share(exact)
            if exact.errors or noisy.flat.worked:
                noisy.pursue(GLANCE)
            else:
                noisy.glance()
        elif exact.size > 2 and not exact.flat.errors and self._rare >= 1:
            # A flipped label also hides as a needless literal, or as one rule split in two.
            noisy.share(exact)
            noisy.flat.run(lambda: FIRST_BUDGET, most=noisy.flat.worked + GLANCE)

    def _has_flips(self) -> bool:
        """Whether the cheapest theory derives negatives, and no exact one comes near it."""
        wrong = self.noisy.objective.split(self.noisy.covers)[1].bit_count()
        return wrong > 0.02 * self.problem.pos.size and not self._looks_clean

    def _from_positives(self) -> None:
        """First take the positives to be all there are; failing that, to be a sample."""
        problem, exact = self.problem, self.exact
        exact.glance()
        exact.pursue(POLISH if problem.pos.size > 10 else GLANCE)
        for unseen in () if exact.convincing else (0, 3, 30):
            # The slope of n log2(n + covered), where the theory covers so many unseen atoms each.
            slope = problem.assumed / (1 + unseen) / math.log(2) / problem.language.literal_bits
            attempt = Attempt(problem, exact.objective._replace(false_cost=slope))
            attempt.flat.adopt(
                [e.rule for a in (exact, *self._partial) for e in a.flat.pool.values()]
            )
            self._partial.append(attempt)
            attempt.pursue(POLISH if problem.pos.size > 10 else GLANCE)

    def _sample_bits(self, attempt: Attempt) -> tuple[int, float]:
        """Write the theory, then name each positive among the atoms that it derives."""
        problem = self.problem
        found, extra = (side.bit_count() for side in attempt.objective.split(attempt.covers))
        if extra == problem.neg.size:
            return problem.pos.size + 1, 0.0
        naming = found * math.log2(max(found + extra * problem.assumed, 1))
        return problem.pos.size - found, attempt.size * problem.language.literal_bits + naming
