"""`WorldAgent`: learn a world's laws from experience, and plan with them."""

from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any, Literal, Self

from pysym.core.theory import Theory
from pysym.envs.episodes import Transition
from pysym.errors import InputError
from pysym.induce.background import parsed
from pysym.worlds.base import STEPS, Prediction
from pysym.worlds.base import UnreachableError as UnreachableError
from pysym.worlds.chance.agent import ChanceAgent
from pysym.worlds.front import Front
from pysym.worlds.grid_agent import GridAgent
from pysym.worlds.lifted import sources
from pysym.worlds.perceive.background import RESERVED
from pysym.worlds.perceive.observations import Observe
from pysym.worlds.traces import prepared, read_recording


class WorldAgent(Front):
    """Learns what each action does, what ends an episode and what it pays, and plans with that.

    `observe` turns an observation into facts; Gymnasium's own spaces, MiniGrid's views and
    collections of facts need none. `background` is the text of an ASP program. `planner` is
    "search" or "asp", and `timeout` the seconds for one plan. The work is done by the `engine`
    that suits the world.
    """

    kind = "world"

    def __init__(
        self,
        observe: Observe | None = None,
        background: str = "",
        planner: Literal["search", "asp"] = "search",
        timeout: float | None = None,
    ) -> None:
        if planner not in ("search", "asp"):
            raise InputError(f'the planner must be "search" or "asp", not {planner!r}')
        self.engine = GridAgent(observe, background, planner)
        self.timeout = timeout

    def fit(self, source: Any, steps: int | None = None, seed: int = 0) -> Self:
        """Learn from an environment, by exploring it for `steps` steps (default 5,000), or from
        at most `steps` recorded ones: transitions, lists of them, a JSON Lines file or a Minari
        dataset. Calls add up."""
        if isinstance(source, Iterator):
            source = list(source)
        if isinstance(source, str | PathLike) and not sources.accepts(source):
            observe, source = self.observe, read_recording(source, self.observe, atoms=True)
            self.observe = None  # the steps are facts already
            try:
                return self.fit(source, steps, seed)
            finally:
                self.observe = observe
        if not isinstance(grid := self.engine, GridAgent):
            grid.fit(source, steps, seed)
        elif sources.accepts(source):
            if grid.experience:
                raise InputError("these actions take objects, and those learned so far do not")
            engine = _lifted()(grid.observe, grid.program.background, grid.planner)
            engine.timeout = grid.timeout
            self.engine = engine.fit(source, steps, seed)
        else:
            self._fit_plain(grid, source, steps, seed)
        return self

    def _fit_plain(self, grid: GridAgent, source: Any, steps: int | None, seed: int) -> None:
        """Learn exact laws, until the world shows that it needs laws of chance."""
        source, is_numbers = prepared(source, grid.observe, steps)
        if is_numbers and not grid.experience:
            self.engine = _of_chance(grid, []).fit(source, steps, seed)
        elif taken := grid.attempt(source, steps, seed, _may_yield(grid)):
            left = (STEPS if steps is None else steps) - len(taken) + len(grid.experience)
            rest = source if hasattr(source, "step") else []
            self.engine = _of_chance(grid, taken).fit(rest, max(left, 0), seed)

    def aim(self, goal: str | None) -> Self:
        """Pursue a conjunction in the world's own vocabulary; with None, what the world pays."""
        self.engine.aim(goal)
        return self

    def plan(self, observation: Any) -> list[Any]:
        """The actions that lead from this observation to the aim, if all goes as is likeliest."""
        return list(self.engine.plan(observation))

    def predict(self, observation: Any, action: Any) -> list[Prediction]:
        """The next states, each with its probability, the likeliest first."""
        return list(self.engine.predict(observation, action))

    def facts(self, observation: Any, action: Any = None) -> list[str]:
        """An observation, and an action to take there, as facts for the theory."""
        return list(self.engine.facts(observation, action))

    def achieved(self, observation: Any) -> bool:
        """Whether the aim holds in the observation that followed the last action."""
        return bool(self.engine.achieved(observation))

    def mispredicted(self, recorded: Iterable[Any]) -> int:
        """How many of some transitions the laws get wrong, or call impossible."""
        return int(self.engine.mispredicted(recorded))

    @property
    def laws(self) -> list[str]:
        """The laws in words, one a line."""
        return list(self.engine.laws)

    @classmethod
    def _restore(cls, theory: Theory) -> Self:
        agent, form = cls(), theory.state.get("form")
        engine = _lifted() if form == "lifted" else ChanceAgent if form == "chance" else GridAgent
        agent.engine = engine._restore(theory)
        return agent


def _lifted() -> Any:
    from pysym.worlds.lifted.agent import LiftedAgent

    return LiftedAgent


def _of_chance(grid: GridAgent, steps: list[Transition]) -> ChanceAgent:
    """An agent of chance with the same settings, and these steps."""
    agent = ChanceAgent(grid.observe, grid.program.background)
    agent.names, agent.timeout, agent.planner = grid.names, grid.timeout, grid.planner
    agent.memory = agent.memory.with_derived(steps, agent.background)
    return agent


def _may_yield(grid: GridAgent) -> bool:
    """Whether the user has given nothing that only exact laws could honour."""
    in_own_terms = parsed(grid.program.background).mentions & RESERVED - {("does", 1)}
    return not (grid.program.adopted or in_own_terms or grid.goal or grid.planner == "asp")
