"""Observations made of numbers, as facts: Discrete, MultiDiscrete, Tuple, Dict and Box."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from pysym.envs.observe import ADVICE, is_board
from pysym.errors import InputError, LimitError
from pysym.logic.terms import Struct, Term, atom

NAME = "obs"
MAX_READINGS = 128
"""The most numbers in one observation. Beyond that it is a picture, which needs perceiving."""
_FEW_VALUES = 40
"""Decimals that take no more values than this, each repeatedly, are kept exactly."""
_LARGEST = 1 << 29  # so that the sum of two readings fits clingo's integers

Path = tuple[int | str, ...]
_NUMBERS = (int, float, np.number, np.bool_)


def is_numeric(observation: Any) -> bool:
    """Whether an observation is numbers, and not facts, a board or a MiniGrid view."""
    if isinstance(observation, Mapping):
        return "image" not in observation
    if isinstance(observation, list | tuple) and (
        not observation or isinstance(observation[0], str)
    ):
        return False
    if isinstance(observation, np.ndarray) and observation.shape[2:] == (3,):
        return False
    return isinstance(observation, (*_NUMBERS, list, tuple, np.ndarray)) and not is_board(
        observation
    )


def readings(observation: Any) -> list[tuple[Path, Any]]:
    """Each number or text of an observation, with the keys and indices that lead to it."""
    if isinstance(observation, np.ndarray) and observation.size > MAX_READINGS:
        found = []
    elif len(found := list(_leaves(observation, ()))) <= MAX_READINGS:
        return found
    raise LimitError(f"an observation has over {MAX_READINGS} numbers; {ADVICE}")


def _leaves(part: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    if isinstance(part, np.ndarray | np.generic):
        part = part.tolist()
    if isinstance(part, int | str) or (isinstance(part, float) and math.isfinite(part)):
        yield path, part
    elif isinstance(part, Mapping):
        for key in sorted(part, key=str):
            yield from _leaves(part[key], (*path, str(key)))
    elif isinstance(part, list | tuple):
        for place, each in enumerate(part):
            yield from _leaves(each, (*path, place))
    else:
        raise InputError(f"an observation holds {part!r:.60}, which is no finite number; {ADVICE}")


@dataclass
class ReadingGauge:
    """Writes each reading as `obs(Key, ..., Value)`, where the value counts whole `units`."""

    units: dict[Path, float] = field(default_factory=dict)
    """Of every reading, in order."""
    rounds: bool = False
    """Whether some reading loses digits."""

    @classmethod
    def fitted(cls, observations: Sequence[Any], levels: int) -> "ReadingGauge":
        """Units that keep whole numbers, and part the range of others into `levels` or more."""
        columns: dict[Path, list[Any]] = {}
        for observation in observations:
            for path, value in readings(observation):
                columns.setdefault(path, []).append(value)
        gauge = cls(dict.fromkeys(columns, 1.0))
        for path, column in columns.items():
            values = np.unique([x for x in column if not isinstance(x, str)]).astype(np.float64)
            scales = (10.0**-k for k in range(4 if len(values) <= _FEW_VALUES else 1))
            exact = (u for u in scales if np.allclose(values / u, np.rint(values / u), 0, 1e-3))
            unit = next(exact, None) if 2 * len(values) <= len(column) else None
            if unit is None and (values % 1).any():
                width = (float(np.ptp(values)) or abs(float(values[0]))) / levels
                power = 10.0 ** math.floor(math.log10(width))
                unit = max(k * power for k in (0.5, 1, 2, 5) if k * power <= width)
                gauge.rounds = True
            gauge.units[path] = float(f"{unit or 1:.1g}")
        return gauge

    def values(self, observation: Any) -> list[int | str]:
        """The readings in whole units."""
        found = readings(observation)
        if [path for path, _ in found] != list(self.units):
            raise InputError(f"the observation {observation!r:.60} is not of this world's shape")
        values = [x if isinstance(x, str) else round(x / self.units[path]) for path, x in found]
        if any(not isinstance(x, str) and abs(x) > _LARGEST for x in values):
            raise LimitError(
                f"the observation {observation!r:.60} is too large for clingo; {ADVICE}"
            )
        return values

    def __call__(self, observation: Any) -> tuple[str, ...]:
        return tuple(map(_text, self.units, self.values(observation)))

    def rebuilt(self, model: Any, facts: frozenset[Struct]) -> Any:
        """The observation that the facts state, in the form of a `model` observation."""
        values = {
            fact.args[:-1]: fact.args[-1] for fact in facts if fact.name == NAME and fact.args
        }

        def build(part: Any, path: Path) -> Any:
            if isinstance(part, np.ndarray):
                return np.array(build(part.tolist(), path), part.dtype)
            if isinstance(part, Mapping):
                return {key: build(each, (*path, str(key))) for key, each in part.items()}
            if isinstance(part, list | tuple):
                parts = [build(each, (*path, place)) for place, each in enumerate(part)]
                return parts if isinstance(part, list) else tuple(parts)
            return self.real(path, values.get(path, part))

        return build(model, ())

    def real(self, path: Path, value: Term) -> Any:
        """A reading in the world's own units."""
        unit = self.units[path]
        return float(f"{value * unit:.12g}") if isinstance(value, int) and unit != 1 else value

    def note(self) -> list[str]:
        """The units, for a theory's reader, unless all are 1."""
        scaled = [f"{name_of(path)} {unit:g}" for path, unit in self.units.items() if unit != 1]
        return [f"The rules count in whole units of: {', '.join(scaled)}."] if scaled else []

    def to_data(self) -> dict[str, Any]:
        """The gauge as JSON data."""
        return {
            "units": [[list(path), unit] for path, unit in self.units.items()],
            "rounds": self.rounds,
        }


def name_of(path: Sequence[Term]) -> str:
    """A reading as Python would name it, such as `obs[2]`."""
    return NAME + "".join(f"[{key}]" for key in path)


@lru_cache(maxsize=1 << 16)
def _text(path: Path, value: int | str) -> str:
    return str(atom(NAME, *path, value))
