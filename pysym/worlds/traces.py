"""Recorded transitions: JSON Lines, and Minari datasets."""

import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from pysym.core.outputs import TRANSITIONS, Output, write
from pysym.envs.episodes import Transition
from pysym.envs.observe import ADVICE
from pysym.errors import InputError, require
from pysym.files import StrPath, read_json_lines
from pysym.worlds.perceive.frame import parse_fact
from pysym.worlds.perceive.observations import FactReader, Observe, actions_of
from pysym.worlds.perceive.readings import is_numeric, readings

_REQUIRED = Transition._fields[:3]
# What other recorders call the optional keys. Ignoring one would lose every reward or ending.
_OTHER_NAMES = {
    "reward": {"rewards", "rew"},
    "terminated": {"done", "dones", "terminal", "terminals", "termination", "terminations"},
    "truncated": {"timeout", "timeouts", "truncation", "truncations"},
}

MINARI = "minari:"


class Observed(list[Transition]):
    """Steps whose observations are facts or numbers, and need no `observe` any more."""


def observed(source: Any, observe: Observe | None, most: int | None = None) -> Observed:
    """At `most` so many steps of a recording, or of transitions or lists of them."""
    if isinstance(source, Observed):
        return source if most is None else Observed(source[:most])
    if isinstance(source, str | Path) or hasattr(source, "iterate_episodes"):
        source = read_recording(source, observe)
    else:
        source = FactReader(observe, keeps_numbers=True).steps(source)
    if not all(map(math.isfinite, map(itemgetter(3), source))):
        raise InputError("each reward must be a finite number")
    return Observed(source[:most])


def prepared(source: Any, observe: Observe | None, steps: int | None) -> tuple[Any, bool]:
    """An environment as it is, or any other source `observed`; and whether it shows numbers."""
    if steps is not None and steps < 0:
        raise InputError(f"steps must be 0 or more, not {steps}")
    if not hasattr(source, "step"):
        found = observed(source, observe, steps)
        return found, bool(found) and is_numeric(found[0].observation)
    actions_of(source)
    first = source.reset(seed=0)[0]
    return source, is_numeric(observe(first) if observe else first)


def read_recording(
    source: Any, observe: Observe | None = None, atoms: bool = False
) -> list[Transition]:
    """A JSON Lines file, or a Minari dataset: the object, its folder, or `minari:ID`."""
    if not isinstance(source, str | Path) or Path(source).is_dir():
        return read_minari(source, observe)
    if str(source).startswith(MINARI):
        return read_minari(str(source).removeprefix(MINARI), observe)
    return read_trace(source, observe, atoms)


def read_trace(
    path: StrPath, observe: Observe | None = None, atoms: bool = False
) -> list[Transition]:
    """The transitions of a JSON Lines file, with observations as facts or numbers. With `atoms`,
    the actions may all be ground atoms as text, of which some take objects."""
    steps = list[Transition]()
    read = FactReader(observe, keeps_numbers=True)
    checked = dict[str, str]()
    shapes: set[object] = set()

    def facts(observation: Any) -> tuple[str, ...]:
        found = read(observation)
        shapes.add(tuple(path for path, _ in readings(found)) if is_numeric(found) else None)
        if len(shapes) > 1:
            raise InputError(f"this observation is not of the same form as the first; {ADVICE}")
        if None not in shapes:
            return found
        for fact in found:
            if fact not in checked:
                parse_fact(fact)
                checked[fact] = fact
        return tuple(map(checked.__getitem__, found))

    for where, record in read_json_lines(path):
        if not isinstance(record, dict) or not record.keys() >= {*_REQUIRED}:
            raise InputError(f"{where}: a transition needs the keys {', '.join(_REQUIRED)}")
        for key, names in _OTHER_NAMES.items():
            if key not in record and (found := names & record.keys()):
                raise InputError(f"{where}: {min(found)} is not read: give the key {key}")
        action, reward = record["action"], record.get("reward", 0)
        ends = [record.get(key, False) for key in ("terminated", "truncated")]
        is_text = atoms and isinstance(steps[0].action if steps else action, str)
        if is_text and not isinstance(action, str):
            raise InputError(f"{where}: the action must be text, as the first is, not {action!r}")
        if not is_text and (type(action) not in (int, float) or action % 1 != 0):
            raise InputError(f"{where}: the action must be a whole number, not {action!r}")
        if type(reward) not in (int, float) or any(end not in (True, False) for end in ends):
            raise InputError(
                f"{where}: reward must be a number; terminated and truncated, booleans"
            )
        if not abs(reward) <= sys.float_info.max:
            raise InputError(f"{where}: the reward must be a finite number")
        try:
            before, after = facts(record["observation"]), facts(record["next_observation"])
            taken: Any = str(parse_fact(action)) if is_text else int(action)
        except (TypeError, ValueError) as error:
            raise InputError(f"{where}: {error}") from None
        steps.append(Transition(before, taken, after, float(reward), *map(bool, ends)))
    if not steps:
        raise InputError(f"{path}: no transitions")
    if isinstance(steps[0].action, str) and not any("(" in str(x.action) for x in steps):
        raise InputError(f"{path}: no action takes objects, so give each as a whole number")
    return steps


def write_trace(path: StrPath, steps: Iterable[Transition]) -> None:
    """Save transitions, such as `agent.experience`, as JSON Lines."""
    lines = (json.dumps(step._asdict(), default=lambda value: value.tolist()) for step in steps)
    write({Output(path, TRANSITIONS): "".join(f"{line}\n" for line in lines)})


def read_minari(dataset: Any, observe: Observe | None = None) -> list[Transition]:
    """The transitions of a `MinariDataset`, or of a local one by its id or folder."""
    if isinstance(dataset, str | Path):
        minari, folder = require("minari", "minari"), Path(dataset)
        try:
            if folder.is_dir():
                dataset = _unexecuted(
                    minari, folder / "data" if (folder / "data").is_dir() else folder
                )
            else:
                root = minari.storage.get_dataset_path(str(dataset))
                dataset = _unexecuted(minari, root / "data")
        except (OSError, KeyError, ValueError) as error:
            raise InputError(f"{folder}: not a local Minari dataset: {error}") from None
    read, steps = FactReader(observe, keeps_numbers=True), list[Transition]()
    for run in dataset.iterate_episodes():
        actions = np.asarray(run.actions)
        if actions.ndim != 1 or actions.dtype.kind not in "iu":
            raise InputError("the dataset's actions must be whole numbers, from a Discrete space")
        seen: list[tuple[str, ...]] = []
        for observation, action in zip(
            _each(run.observations), [None, *actions.tolist()], strict=False
        ):
            seen.append(read(observation, seen[-1] if seen else (), action))
        if not np.isfinite(run.rewards).all():
            raise InputError("the dataset's rewards must be finite numbers")
        flags = (np.asarray(x).tolist() for x in (run.rewards, run.terminations, run.truncations))
        steps += map(Transition, seen, actions.tolist(), seen[1:], *flags)
    return steps


def _unexecuted(minari: Any, folder: Path) -> Any:
    """Open a dataset only if it states its spaces: otherwise Minari would import and run the
    environment that the dataset names, to find them."""
    metadata = json.loads((folder / "metadata.json").read_bytes())
    if not {"observation_space", "action_space"} <= metadata.keys():
        raise ValueError("its metadata does not state the observation and action spaces")
    return minari.MinariDataset(folder)


def _each(batch: Any) -> Iterator[Any]:
    """Minari stores a dict or tuple of columns; give the rows."""
    if isinstance(batch, Mapping):
        rows = zip(*(_each(column) for column in batch.values()), strict=True)
        return (dict(zip(batch, row, strict=True)) for row in rows)
    if isinstance(batch, tuple):
        return zip(*(_each(column) for column in batch), strict=True)
    return (row for row in batch)
