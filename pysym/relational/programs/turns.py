"""The search for a whole program, as one of those that take turns at a single target."""

from typing import TYPE_CHECKING

import numpy as np

from pysym.core import bitsets
from pysym.relational.attempts import Attempts
from pysym.relational.programs.scope import applies
from pysym.relational.search.objective import Hypothesis
from pysym.relational.searches import HEAD_START, SHORT, Turns

if TYPE_CHECKING:
    from pysym.relational.programs.program import ClauseSet
    from pysym.relational.programs.synthesis import Synthesis

_SHARE, _MOST, _PROMISING, _POLISH = 1.5, 5.0, 8.0, 0.4
"""Its least and most share beside errors or patches; once a clause recurses; beside neither."""
_NOISE, _AN_ERROR = 0.06, 100
"""The share grows with a theory's length, and so fast with a rate of errors past this."""
_TIDY = 12
"""Literals of a theory without errors or patches that is not worth setting this search up for."""


class WholePrograms(Turns):
    """Any number of recursive clauses and invented closures, where every relation is stored."""

    def __init__(self, attempts: Attempts) -> None:
        super().__init__(attempts.choice)
        self._attempts, self._synthesis = attempts, list["Synthesis"]()
        self._offered: list[ClauseSet] = []
        # A listed bias is narrow, so the other search for recursion mostly ends the task at once.
        self.head_start = HEAD_START * (8 if self.bias.is_open else 30)
        self._applies = applies(self.problem)

    def share(self) -> float:
        attempt = self._attempts.choice
        if not self._applies or (attempt.is_convincing and attempt.size <= _TIDY):
            return 0.0
        if attempt.is_convincing:
            return _POLISH
        if self._offered:
            return _PROMISING
        errors = attempt.errors / (self.problem.pos.size + self.problem.neg.size)
        sprawl = max(0, attempt.size - SHORT) / 2 + _AN_ERROR * max(0, errors - _NOISE)
        return min(_MOST, _SHARE + sprawl)

    def step(self, allowed: float) -> bool:
        from pysym.relational.programs.synthesis import Synthesis
        from pysym.relational.programs.targets import target_of

        if not self._synthesis:
            target, attempts = target_of(self.problem), self._attempts
            self._synthesis.append(Synthesis([target], attempts.fit, self.problem.meter))
        (synthesis,) = self._synthesis
        before = synthesis.noisy.noisy_cost
        is_open = synthesis.turn(allowed / 4)
        for program in (synthesis.exact, synthesis.noisy):
            if program.is_recursive and not any(program is each for each in self._offered):
                self._offered = [program, *self._offered[:1]]
                self._offer(program, synthesis)
        if synthesis.noisy.is_recursive and synthesis.noisy.noisy_cost < before - 1:
            self.fruitless = 0.0
        return is_open

    def _offer(self, program: "ClauseSet", synthesis: "Synthesis") -> None:
        from pysym.relational.programs.clauses import AtomSet
        from pysym.relational.programs.program import written

        problem, (target,) = self.problem, synthesis.targets
        rules, bits = written(program.clauses, [target], is_guarded=False)
        if problem.language.forbids(rules.rules):
            return
        examples = np.hstack([problem.pos.columns, problem.neg.columns])
        covers = bitsets.from_flags(AtomSet(program.model[target].tuples).has(examples))
        size = sum(rule.size for rule in rules.rules)
        extra = sum(bits) - size * problem.language.literal_bits
        for attempt in self._attempts.all:
            objective = attempt.objective
            cost = size + extra * objective.extra_rate + objective.data_cost(covers)
            attempt.offer(Hypothesis(rules, tuple(bits), covers, cost))
