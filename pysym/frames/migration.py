"""What it takes to open the frames models that earlier versions saved."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any, Literal

from pysym.core.stored import Count, check, decode
from pysym.core.theory import ScoredRule
from pysym.frames import printing, soundness
from pysym.frames.cells.laws import CellLaw, Gate
from pysym.frames.cells.readings import Reading
from pysym.frames.describe import State
from pysym.frames.given import split_background, with_encoding
from pysym.frames.history import StepHistory
from pysym.frames.model_parts import ModelParts

_ENCODINGS = ("04a402f41b30206b", "877e90d05e5b0023", "91e2373cdc087597")
"""Digests of the earlier texts of `asp/frames.lp`."""
_Undo = tuple[Literal["Undo"], int, bool, Count, Count, Any]
"""Its action, whether it also took back steps that changed nothing, hits, misses and frames."""


def current_background(background: str) -> str:
    """With today's `frames.lp` in the place of an earlier one that was not edited."""
    encoding, own = split_background(background)
    is_earlier = sha256(encoding.encode()).hexdigest().startswith(_ENCODINGS)
    return with_encoding(own) if is_earlier else background


def restore_undos(model: ModelParts, data: Any, value: Callable[[Any], Any]) -> None:
    """Make a cell law of each action that had been found to undo, and a history of its stack."""
    _, listed = decode(data, tuple[Literal["Undos"], list[Any]])
    laws: dict[int, CellLaw] = {}
    stack: Any = ["list"]
    undos = decode(listed[1:], list[_Undo])
    for _, action, always, hits, misses, frames in sorted(undos, key=lambda u: u[3] - 3 * u[4]):
        if hits - 3 * misses >= 2:
            source = Reading("before" if always else "earlier")
            laws[action], stack = CellLaw(source, (Gate(("action", action), True),)), frames
    model.cells.restore(model.cells.window, [laws[each] for each in sorted(laws)], model.language)
    trail = decode(value(stack), list[Any])
    check(all(map(soundness.is_grid, trail)), "", "a stack holds what is no frame")
    if model.now and all(frame.shape == model.now.scene.frame.shape for frame in trail):
        history, (scene, memory) = StepHistory(), model.now
        for frame, following in zip(trail, [*trail[1:], scene.frame], strict=False):
            history = history.after(frame, (0, -1, -1), following)
        model.now = State(scene, memory._replace(history=history))


def as_released(model: ModelParts) -> list[ScoredRule]:
    """The rules as version 0.1 printed them, which wrote both kinds of undo alike."""
    return [
        scored._replace(rule=law._replace(source=Reading("earlier")).rule())
        if isinstance(law, CellLaw)
        else scored
        for law, scored in printing.learned(model)
    ]
