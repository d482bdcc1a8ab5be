"""A public agent that hands its work to whichever engine suits the world."""

import copy
from typing import Any, Self

from pysym.core.learner import Learner
from pysym.core.theory import Theory

_SETTINGS = ("observe", "planner", "timeout", "names", "imagine")


class Front(Learner):
    """Its settings, and any public member that it lacks, are those of its `engine`."""

    engine: Any
    observe: Any

    def __getattr__(self, name: str) -> Any:
        if name == "engine" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.engine, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _SETTINGS:
            setattr(self.engine, name, value)
        else:
            super().__setattr__(name, value)

    def __copy__(self) -> Self:
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self), engine=copy.copy(self.engine))
        return twin

    def reset(self) -> None:
        """Start a new episode. What has been learned stays, and so does any aim."""
        self.engine.reset()

    def act(self, observation: Any) -> Any:
        """The next action. Raises `UnreachableError` if the laws allow no way to a set aim."""
        return self.engine.act(observation)

    def explain(self) -> list[str]:
        """The laws or the rule behind the action just chosen, in words; or that it was a guess."""
        return list(self.engine.explain())

    @property
    def theory(self) -> Theory:
        theory: Theory = self.engine.theory
        return theory

    def _adopt(self, theory: Theory) -> None:
        self.engine._adopt(theory)
