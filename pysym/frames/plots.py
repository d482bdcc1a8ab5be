"""Pictures of a run: its learning curves, and frame, prediction and error side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pysym.core import outputs
from pysym.errors import require
from pysym.files import StrPath
from pysym.frames.runs import Run

# The sixteen colours of ARC-AGI-3. Higher ones go round again.
_HEX = "ffffff cccccc 999999 666666 333333 000000 e53aa3 ff7bcc f93c31 1e93ff 88d8f1 ffdc00 ff851b"
PALETTE = np.frombuffer(bytes.fromhex(f"{_HEX} 921231 4fcc30 a356d6"), np.uint8).reshape(-1, 3)
_WRONG, _RIGHT = (220, 30, 30), (40, 160, 70)


def canvas(path: StrPath) -> Any:
    """An empty figure, if this kind of file can be drawn: ask before a long run."""
    outputs.check([outputs.picture(path)])
    return require("matplotlib.figure", "report").Figure(figsize=(11, 11), layout="constrained")


def plot(run: Run, path: StrPath, title: str = "") -> None:
    """Draw a run's curves and some of its steps."""
    figure = canvas(path)
    figure.suptitle(title, parse_math=False)
    panels = figure.subplots(1 + len(run.shown), 4, squeeze=False)
    window = np.ones(max(len(run.exact) // 10, 1))

    def lately(values: Sequence[float]) -> NDArray[Any]:
        return np.convolve([*values, 0], window)[: len(values)]

    accuracy, steps = panels[0][0], np.arange(1, len(run.exact) + 1)
    accuracy.plot(steps, 2 * lately(run.hits) / lately(run.stakes).clip(1), label="cell F1")
    accuracy.plot(steps, lately(run.exact) / steps.clip(max=len(window)), label="exact frame")
    accuracy.set(title="accuracy before learning", xlabel="step", ylim=(0, 1.02))
    accuracy.legend()
    for axes, name in zip(panels[0][1:], ("theory_bits", "residual_bits", "laws"), strict=True):
        axes.plot([t for t, _ in run.figures], [getattr(each, name) for _, each in run.figures])
        axes.set(title=name.replace("_", " "), xlabel="step", ylim=(0, None))
    shown = sorted(run.shown.items(), key=lambda item: item[1][0])
    for row, (name, (number, step, predicted)) in zip(panels[1:], shown, strict=True):
        error = 200 + _coloured(step.next_frame) // 5
        error[step.next_frame != step.frame] = _RIGHT
        error[step.next_frame != predicted] = _WRONG
        pictures = {
            f"{name}: step {number}, action {step.action[0]}": _coloured(step.frame),
            "prediction": _coloured(predicted),
            "next frame": _coloured(step.next_frame),
            "error (red), right change (green)": error,
        }
        for axes, (label, picture) in zip(row, pictures.items(), strict=True):
            axes.imshow(picture, interpolation="nearest")
            axes.set(xticks=[], yticks=[])
            axes.set_title(label, fontsize=10)
    with outputs.writing([outputs.picture(path)]) as (scratch,):
        figure.savefig(scratch)


def animate(frames: Sequence[NDArray[Any]], path: StrPath) -> None:
    """Save frames as a GIF."""
    first, *rest = (
        Image.fromarray((frame % len(PALETTE)).astype(np.uint8).repeat(4, 0).repeat(4, 1))
        for frame in frames
    )
    for image in (first, *rest):
        image.putpalette(PALETTE.tobytes())
    with outputs.replacing(path, outputs.ANIMATION) as scratch:
        first.save(scratch, "GIF", save_all=True, append_images=rest, duration=120, loop=0)


def _coloured(frame: NDArray[Any]) -> NDArray[np.uint8]:
    picture: NDArray[np.uint8] = PALETTE[frame % len(PALETTE)]
    return picture
