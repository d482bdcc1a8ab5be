"""Looks and entities: what a thing in a frame looks like, and where it is."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Grid = NDArray[np.int16]
Mask = NDArray[np.bool_]
Box = tuple[slice, slice]

MAX_SIDE = 256
MAX_COLOUR = 255
CLEAR = -1
"""A transparent cell of a look, or a cell whose colour is not known."""
TURNS = ("same", "left", "about", "right", "flip_x", "diagonal", "flip_y", "antidiagonal")


class Look(str):
    """A picture with transparent cells. As a string it is a name such as `c9_5x3_41ac07`.

    The name (main colour, size, digest) depends on the picture alone, so laws and saved models
    need no table of ids.
    """

    pixels: Grid
    mask: Mask
    colour: int
    area: int
    plain: bool
    """Whether it has one colour."""
    width: int
    height: int

    def __reduce__(self) -> tuple[Any, ...]:
        return look_of, (self.pixels,)

    @cached_property
    def shape(self) -> str:
        """The name of its outline, whatever the colours."""
        digest = blake2b(self.mask.tobytes(), digest_size=3).hexdigest()
        return f"s{self.width}x{self.height}" + ("" if self.mask.all() else f"_{digest}")

    @cached_property
    def turned(self) -> tuple["Look", ...]:
        """The look after each of `TURNS`."""
        return tuple(look_of(turn(self.pixels, way)) for way in range(len(TURNS)))

    @cached_property
    def family(self) -> str:
        """The same for all its turns."""
        return str(min(self.turned))

    @cached_property
    def rims(self) -> tuple[tuple[NDArray[np.intp], ...], ...]:
        """The cells next to it above, below, left and right, in a box one cell larger all round."""
        inside = np.pad(self.mask, 1)
        shifts = ((-1, 0), (1, 0), (-1, 1), (1, 1))
        return tuple((np.roll(inside, by, axis) & ~inside).nonzero() for by, axis in shifts)

    def recoloured(self, colour: int) -> "Look":
        """With another main colour."""
        return look_of(np.where(self.pixels == self.colour, colour, self.pixels))

    def resized(self, wider: int, taller: int) -> "Look | None":
        """Stretched or shrunk where it is most uniform; None if nothing would be left."""
        pixels = self.pixels
        for change in (taller, wider):
            if len(pixels) + change < 1:
                return None
            starts = np.flatnonzero(np.r_[True, (pixels[1:] != pixels[:-1]).any(axis=1)])
            lengths = np.diff(np.r_[starts, len(pixels)])
            lengths[lengths.argmax()] += change
            if lengths.min() < 0:
                return None
            pixels = pixels[starts].repeat(lengths, axis=0).T
        return look_of(pixels) if (pixels != CLEAR).any() else None


class Entity(NamedTuple):
    """A look in a place."""

    look: Look
    x: int
    y: int
    """The top left corner of its box, which may lie outside the frame."""

    def clip(self, shape: tuple[int, ...]) -> tuple[Box, Box]:
        """The part inside a frame: its box in the frame, and its box in the look."""
        look, x, y = self
        top, left = max(y, 0), max(x, 0)
        bottom = max(min(y + look.height, shape[0]), top)
        right = max(min(x + look.width, shape[1]), left)
        inner = slice(top - y, bottom - y), slice(left - x, right - x)
        return (slice(top, bottom), slice(left, right)), inner

    def cells(self, shape: tuple[int, ...]) -> tuple[Box, Mask, Grid]:
        """Its box in a frame, with the mask and the pixels of the part inside."""
        box, inner = self.clip(shape)
        return box, self.look.mask[inner], self.look.pixels[inner]

    def moved(self, dx: int, dy: int) -> "Entity":
        """The same look, so far away."""
        return Entity(self.look, self.x + dx, self.y + dy)

    def gap(self, other: "Entity") -> int:
        """The cells between two boxes: 0 if they touch, less if they overlap."""
        return max(
            other.x - self.x - self.look.width,
            self.x - other.x - other.look.width,
            other.y - self.y - self.look.height,
            self.y - other.y - other.look.height,
        )


def look_of(pixels: NDArray[Any]) -> Look:
    """The look of these pixels."""
    return _look(pixels.shape[1], pixels.astype("<i2", copy=False).tobytes())


def turn(pixels: NDArray[Any], way: int) -> NDArray[Any]:
    """The pixels after one of `TURNS`."""
    return np.rot90(pixels[:, ::-1] if way > 3 else pixels, way % 4)


def joined(parts: Iterable[Entity]) -> Entity:
    """Several entities as one."""
    parts = list(parts)
    left, top = min(part.x for part in parts), min(part.y for part in parts)
    right = max(part.x + part.look.width for part in parts)
    bottom = max(part.y + part.look.height for part in parts)
    pixels = np.full((bottom - top, right - left), CLEAR, np.int16)
    for part in parts:
        draw(pixels, part.moved(-left, -top))
    return Entity(look_of(pixels), left, top)


def draw(canvas: Grid, entity: Entity) -> None:
    """Paint an entity on a frame, in place."""
    box, mask, pixels = entity.cells(canvas.shape)
    np.copyto(canvas[box], pixels, where=mask)


def painted(frame: Grid, *patches: Entity | None) -> Grid:
    """A copy of a frame with these drawn on it."""
    canvas = frame.copy()
    for patch in filter(None, patches):
        draw(canvas, patch)
    return canvas


def difference(before: Grid, after: Grid) -> Entity | None:
    """The patch that turns one frame into another; None if they are the same."""
    if not (changed := before != after).any():
        return None
    rows, columns = changed.nonzero()
    box = slice(int(rows[0]), rows[-1] + 1), slice(int(columns.min()), columns.max() + 1)
    return cut(after, box, changed[box])


def digest(frame: Grid) -> str:
    """A frame's name."""
    return "f" + blake2b(frame.tobytes(), digest_size=6, salt=b"%d" % len(frame)).hexdigest()


def plain_look(name: str) -> Look | None:
    """The rectangle of one colour that a name such as `c9_5x3` stands for."""
    if found := re.fullmatch(r"c(\d{1,3})_([1-9]\d{0,2})x([1-9]\d{0,2})", name):
        colour, width, height = map(int, found.groups())
        if colour <= MAX_COLOUR:
            return look_of(np.full((height, width), colour))
    return None


def is_way(*numbers: int) -> bool:
    """Whether these are sane offsets. Things may lie outside the frame, but not by many frames."""
    return all(abs(number) <= 16 * MAX_SIDE for number in numbers)


def cut(frame: Grid, box: Box, mask: Mask) -> Entity:
    """The cells of a frame under a mask."""
    return Entity(look_of(np.where(mask, frame[box], CLEAR)), box[1].start, box[0].start)


@lru_cache(maxsize=2048)
def _look(width: int, data: bytes) -> Look:
    pixels = np.frombuffer(data, "<i2").reshape(-1, width)
    counts = np.bincount(pixels[mask := pixels != CLEAR])
    colour, digest = int(counts.argmax()), blake2b(data, digest_size=3).hexdigest()
    plain = bool(counts[colour] == counts.sum())
    suffix = "" if plain and mask.all() else f"_{digest}"
    look = Look(f"c{colour}_{width}x{len(pixels)}{suffix}")
    look.pixels, look.mask, look.colour, look.area = pixels, mask, colour, int(counts.sum())
    look.plain, look.width, look.height = plain, width, len(pixels)
    return look
