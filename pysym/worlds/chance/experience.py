"""The steps that an agent of chance has taken, and how its observations become states."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from typing import Any

from pysym.envs.episodes import Env, Transition, take
from pysym.errors import InputError
from pysym.induce.background import parsed
from pysym.logic.program import Signature
from pysym.logic.terms import Struct
from pysym.worlds.chance.slots import State, find_clocks
from pysym.worlds.chance.table import StateStep
from pysym.worlds.laws.transitions import episodes
from pysym.worlds.perceive.frame import is_coordinate, parse_fact
from pysym.worlds.perceive.observations import FactReader, Observe
from pysym.worlds.perceive.readings import NAME, ReadingGauge, is_numeric

WARM_UP = 300
"""How many random steps show the ranges of an observation's numbers, at most."""
_DERIVED_STEPS = 10
"""On how many steps it is tried whether a predicate is derived, or also observed."""
_CLOCK_VALUES, _CLOCK_STEPS = 16, 2000
"""A step counter is left out if it passes so many values, in a sample of so many steps. A shorter
one may be the days of a season, on which the laws depend."""


@dataclass(frozen=True)
class Experience:
    """`steps` hold facts. A world of numbers has a `gauge`, with `levels` for each decimal."""

    levels: int
    observe: Observe | None = None
    gauge: ReadingGauge | None = None
    steps: list[Transition] = field(default_factory=list)
    derived: frozenset[Signature] = frozenset()
    """The predicates that a background has added to some steps. They are no part of a state."""

    def read(self, observation: Any) -> tuple[str, ...]:
        """An observation as facts."""
        return self._facts(self.observe(observation) if self.observe else observation)

    def _facts(self, seen: Any) -> tuple[str, ...]:
        if self.gauge:
            return self.gauge(seen)
        if self.steps and is_numeric(seen):
            raise InputError("this model was learned from facts, not from numbers: set observe")
        return FactReader()(seen)

    def as_facts(self, observed: Iterable[Transition]) -> list[Transition]:
        """Steps to which `observe` has been applied already, with facts for their observations."""
        read = self._facts
        return [type(x)(read(x[0]), x.action, read(x[2]), *x[3:]) for x in observed]

    def plus(self, observed: Sequence[Transition]) -> "Experience":
        """With these steps too. The first numbers that it meets set the gauge."""
        new = self
        if observed and not self.steps and is_numeric(observed[0].observation):
            sample = observed[:: len(observed) // (10 * WARM_UP) + 1]
            seen = [each for step in sample for each in (step.observation, step.next_observation)]
            new = replace(self, gauge=ReadingGauge.fitted(seen, self.levels))
        return replace(new, steps=[*self.steps, *new.as_facts(observed)])

    def with_derived(self, steps: list[Transition], background: str) -> "Experience":
        """With steps whose facts include what the background derives from the others."""
        sample = [step.observation for step in steps[:: len(steps) // _DERIVED_STEPS + 1]]
        defined, derived = parsed(background).defines, set[Signature]()
        if sample:
            for signature in defined:
                read = FactReader(None, background, frozenset(defined))
                rests = (
                    [x for x in facts if parse_fact(x).signature != signature] for facts in sample
                )
                if all(
                    {*read(rest)} >= {*facts} for rest, facts in zip(rests, sample, strict=True)
                ):
                    derived.add(signature)
        return replace(self, steps=steps, derived=frozenset(derived))

    def warmed_up(self, env: Env, actions: Sequence[int], budget: int, seed: int) -> "Experience":
        """With some random steps, if it has none."""
        if self.steps:
            return self
        chance, steps, seen = random.Random(seed), list[Transition](), None
        # Some environments write each observation into the same array.
        observe: Callable[[Any], Any] = self.observe or deepcopy
        for _ in range(min(WARM_UP, budget, budget // 10 + 20)):
            if not steps or steps[-1].terminated or steps[-1].truncated:
                seen = observe(env.reset(seed=chance.getrandbits(31) | 1 << 30)[0])
            step = take(env, seen, chance.choice(actions))
            steps.append(step._replace(next_observation=(seen := observe(step.next_observation))))
        if steps and not steps[-1].terminated:
            steps[-1] = steps[-1]._replace(truncated=True)
        return self.plus(steps)

    def state(self, facts: tuple[str, ...]) -> State:
        """The facts that laws speak of."""
        return _state(facts, self.ignored)

    @cached_property
    def ignored(self) -> frozenset[Signature]:
        if self.gauge:
            return self.derived
        sample = self.steps[:_CLOCK_STEPS]
        pairs = {(_state(x[0], self.derived), _state(x[2], self.derived)) for x in sample}
        return self.derived | find_clocks(pairs, _CLOCK_VALUES)

    def counted(self, steps: Iterable[Transition]) -> Counter[StateStep]:
        """The distinct transitions between states."""
        found: Counter[StateStep] = Counter()
        for (before, action, after, reward, ended), count in Counter(x[:5] for x in steps).items():
            found[
                StateStep(self.state(before), action, self.state(after), reward, bool(ended))
            ] += count
        return found

    @cached_property
    def states(self) -> set[State]:
        seen = {step.observation for step in self.steps} | {x.next_observation for x in self.steps}
        return set(map(self.state, seen))

    @cached_property
    def facts(self) -> State:
        return frozenset[Struct]().union(*self.states)

    @cached_property
    def limit(self) -> int | None:
        """The step at which episodes are cut off, if two were."""
        runs = episodes(self.steps)
        longest = max(map(len, runs), default=0)
        cut = sum(len(run) == longest and run[-1].truncated for run in runs)
        return longest if cut > 1 else None

    def credible(self, others: Iterable[Struct]) -> Callable[[State], bool]:
        """A test that a state's numbers lie among those seen. In a world of facts, the numbers of
        new `others`, such as a larger size, widen every range."""
        if self.gauge and self.gauge.rounds:  # rounding blurs the laws into every state there is
            return self.states.__contains__
        news = () if self.gauge else (fact for fact in others if fact not in self.facts)
        wider = [arg for fact in news for arg in fact.args if is_coordinate(arg)]
        ranges: dict[object, tuple[int, int]] = {}

        def numbers(fact: Struct) -> Iterable[tuple[object, int]]:
            key = fact.args[:-1] if fact.name == NAME else fact.signature
            return (((key, k), x) for k, x in enumerate(fact.args) if isinstance(x, int))

        extremes = min(wider, default=0), max(wider, default=0)
        for key, number in (each for fact in self.facts for each in numbers(fact)):
            low, high = ranges.get(key, extremes if wider else (number, number))
            ranges[key] = min(low, number), max(high, number)

        @cache
        def fits(fact: Struct) -> bool:
            return all(
                k not in ranges or ranges[k][0] <= x <= ranges[k][1] for k, x in numbers(fact)
            )

        return lambda state: all(map(fits, state))


@lru_cache(maxsize=1 << 15)
def _state(facts: tuple[str, ...], ignored: frozenset[Signature]) -> State:
    return frozenset(fact for fact in map(parse_fact, facts) if fact.signature not in ignored)
