"""What the agents behind `WorldAgent` have in common."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from pysym.core.learner import Learner
from pysym.errors import InputError
from pysym.logic.parser import parse_body
from pysym.logic.terms import Literal

STEPS = 5000
"""How many steps an environment is explored for, unless the user says."""

HELD_OUT = 0.2
"""The share of the steps on which laws are tested that were fitted on the others."""

NO_USE = "These laws are no use in this world"
UNTAUGHT = "the agent has learned nothing yet: call fit first"
TOO_FEW = "There are too few steps to hold any out."

_SOME_USE = 0.4
"""Laws are of use if they get right more than this share of what doing without them gets wrong."""

Prediction = tuple[Any, float]
"""A next state and its probability."""


def accuracy(steps: int, wrong: int, eventful: int) -> dict[str, float]:
    """The figures of held-out steps: the laws got some `wrong`, and having none the `eventful`."""
    return {
        "held_out_steps": steps,
        "held_out_accuracy": round(1 - wrong / steps, 4),
        "held_out_baseline": round(1 - eventful / steps, 4),
    }


def is_of_use(figures: Mapping[str, float]) -> bool:
    """Whether laws of this `accuracy` do much better than saying that nothing happens."""
    right, still = figures.get("held_out_accuracy", 0), figures.get("held_out_baseline", 0)
    return right >= 1 or right - still > _SOME_USE * (1 - still)


def accuracy_notes(figures: Mapping[str, float], advice: str) -> Iterator[str]:
    """An `accuracy` in words, with the `advice` if the laws are no use."""
    if steps := figures.get("held_out_steps"):
        right, still = figures.get("held_out_accuracy", 0), figures.get("held_out_baseline", 0)
        yield (
            f"On {steps:,} steps held out of a second fit, the laws predicted {right:.1%};"
            f" saying that nothing happens predicts {still:.1%}."
        )
        if not figures.get("useful", is_of_use(figures)):
            yield f"{NO_USE}: most of what happens, they miss. {advice}"


def parse_aim(goal: str) -> tuple[Literal, ...]:
    """A conjunction, as a user types it or as a law's words show it."""
    return parse_body(goal.replace("∧", ",").strip().removesuffix("."))


class UnreachableError(InputError):
    """The laws allow no way to the aim."""


class WorldLearner(Learner):
    """An agent for one kind of world. It has the members that `WorldAgent` lists."""

    kind: ClassVar[str] = "world"
    timeout: float | None = None
    """The seconds that one search for a plan may take."""

    def warnings(self) -> list[str]:
        """What someone who plays by its rules should know."""
        return []
