"""Runs: a model learning from a recorded trace, or an agent playing live, step by step."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pysym.core.outputs import FRAMES, replacing
from pysym.envs.arc import RESET, WON, Game, Observation
from pysym.errors import InputError, LimitError
from pysym.files import StrPath
from pysym.frames.agent import CuriousAgent
from pysym.frames.describe import Action
from pysym.frames.model import FrameModel, Report, checked_action, checked_frame
from pysym.frames.printing import Figures

MAX_TRACE_BYTES = 2**31


class Step(NamedTuple):
    """One transition."""

    frame: NDArray[Any]
    action: Action
    next_frame: NDArray[Any]


class Player(Protocol):
    """Whatever chooses actions."""

    def act(self, observation: Observation) -> Action: ...


@dataclass
class Run:
    """How well each step was predicted before it was learned from, and the theory's size after."""

    hits: list[int] = field(default_factory=list)
    """The cells that changed and were given their new colour."""
    stakes: list[int] = field(default_factory=list)
    """The cells that changed, plus those predicted to."""
    exact: list[bool] = field(default_factory=list)
    figures: list[tuple[int, Figures]] = field(default_factory=list)
    shown: dict[str, tuple[int, Step, NDArray[Any]]] = field(default_factory=dict)
    """Steps to look at, each with its number and its prediction."""

    @property
    def f1(self) -> float:
        """Over the changed cells of all steps."""
        return 2 * sum(self.hits) / sum(self.stakes) if any(self.stakes) else 1.0

    @property
    def exact_share(self) -> float:
        """The share of steps whose whole next frame was right."""
        return sum(self.exact) / max(len(self.exact), 1)

    def add(self, step: Step, predicted: NDArray[Any], model: FrameModel | None = None) -> None:
        """Score a step. With a `model`, its figures are sampled too."""
        changed, right = step.frame != step.next_frame, predicted == step.next_frame
        self.hits.append(int(np.count_nonzero(changed & right)))
        self.stakes.append(int(changed.sum() + np.count_nonzero(predicted != step.frame)))
        self.exact.append(exact := bool(right.all()))
        number = len(self.exact)
        if not exact or changed.any():
            self.shown["last hit" if exact else "last miss"] = number, step, predicted
        if not exact:
            self.shown.setdefault("first miss", (number, step, predicted))
        if model and number % (1 + number // 100) == 0:
            self.figures.append((number, model.figures))


def read_trace(path: StrPath) -> list[Step]:
    """The steps of an `.npz` file: its arrays `frames`, `action` and, for clicks, `x` and `y`."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
        if size <= MAX_TRACE_BYTES:
            with np.load(path, allow_pickle=False) as file:
                arrays = {k: _whole(file[k]) for k in ("frames", "action", "x", "y") if k in file}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not a NumPy .npz file of plain arrays ({error})") from None
    if size > MAX_TRACE_BYTES:
        raise LimitError(f"{path}: a trace may unpack to {MAX_TRACE_BYTES >> 30} GiB; split it")
    needed = ["frames", "action"]
    if "x" in arrays or "y" in arrays:
        needed += ["x", "y"]
    for name in needed:
        if name not in arrays:
            raise InputError(f"{path}: there is no array named {name}")
    frames = arrays["frames"]
    if frames.ndim != 3 or len(frames) < 2:
        raise InputError(f"{path}: frames must be [t, y, x], with two or more; not {frames.shape}")
    columns = [arrays.get(name, np.full(len(frames) - 1, -1)) for name in ("action", "x", "y")]
    for name, column in zip(("action", "x", "y"), columns, strict=True):
        if column.shape != (len(frames) - 1,):
            wanted = f"{len(frames)} frames need {len(frames) - 1} values of {name}"
            raise InputError(f"{path}: {wanted}, not {column.shape}")
    steps = []
    for t, action in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        try:
            checked_frame(frames[t + 1])
            action = checked_action(action, checked_frame(frames[t]))
        except InputError as error:
            raise type(error)(f"{path}: step {t}: {error}") from None
        steps.append(Step(frames[t], action, frames[t + 1]))
    return steps


def _whole(stored: Any) -> NDArray[Any]:
    """Whole numbers as integers: `np.zeros`, which recorders fill, gives floats."""
    array = np.asarray(stored)
    if array.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            integers = array.astype(np.int16)
        if np.array_equal(integers, array):
            return integers
    return array


def write_trace(path: StrPath, steps: Iterable[Step]) -> None:
    """Save consecutive steps in the form that `read_trace` reads."""
    frames, actions, following = zip(*steps, strict=True)
    action, x, y = np.array(actions).T
    with replacing(path, FRAMES) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, frames=[frames[0], *following], action=action, x=x, y=y)


def replay(
    model: FrameModel, steps: Iterable[Step], revise: bool = True
) -> Iterator[tuple[Step, Report]]:
    """Learn from recorded steps, which begin a new life. So does each action 0."""
    model.reset()
    for step in steps:
        if step.action[0] == RESET:
            model.reset()
        else:
            yield step, model.learn(*step, revise=revise)


def record(player: Player, game: Game, steps: int) -> list[Step]:
    """The steps of a player that does not learn."""
    return [step for step, _ in islice(play(player, game), steps)]


def play(player: Player, game: Game) -> Iterator[tuple[Step, Report | None]]:
    """Play on until the game is won. A curious agent learns as it goes, and reports."""
    while (seen := game.observation).state != WON:
        after = game.step(action := player.act(seen))
        report = player.observe(after) if isinstance(player, CuriousAgent) else None
        yield Step(seen.frame, action, after.frame), report
