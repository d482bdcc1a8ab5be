"""An animation of play, each picture captioned with the law behind the step."""

import textwrap
from collections.abc import Sequence
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from pysym.core.outputs import ANIMATION, replacing
from pysym.files import StrPath

MAX_PICTURES = 1000
_WIDTH, _LINE, _COLUMNS, _MILLISECONDS = 480, 16, 72, 450


class Film:
    def __init__(self) -> None:
        self._shots: list[tuple[Image.Image, list[str]]] = []

    def add(self, picture: Any, facts: Sequence[str], caption: Sequence[str]) -> None:
        """A picture as the environment renders it; if it renders none, the facts are shown."""
        if len(self._shots) >= MAX_PICTURES:
            return
        if picture is None:
            image = Image.new("RGB", (_WIDTH, 15 * _LINE), "white")
            _write(image, _wrap(["  ".join(facts)])[:14], 0)
        else:
            image = Image.fromarray(picture).convert("RGB")
            height = max(1, image.height * _WIDTH // image.width)
            image = image.resize((_WIDTH, height), Image.Resampling.NEAREST)
        self._shots.append((image.quantize(), _wrap(caption)))

    def save(self, path: StrPath) -> None:
        top = max(image.height for image, _ in self._shots)
        lines = max(len(caption) for _, caption in self._shots)
        pages = []
        for image, caption in self._shots:
            page = Image.new("RGB", (_WIDTH, top + (lines + 1) * _LINE), "white")
            page.paste(image)
            _write(page, caption, top)
            pages.append(page.quantize())
        with replacing(path, ANIMATION) as scratch:
            pages[0].save(
                scratch,
                "GIF",
                save_all=True,
                append_images=pages[1:],
                duration=_MILLISECONDS,
                loop=0,
            )


def _wrap(paragraphs: Sequence[str]) -> list[str]:
    return [line for text in paragraphs for line in textwrap.wrap(text.replace("∧", "&"), _COLUMNS)]


def _write(image: Image.Image, lines: Sequence[str], top: int) -> None:
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(13)
    for row, line in enumerate(lines):
        draw.text((8, top + _LINE // 2 + row * _LINE), line, "black", font)
