"""Observations as facts. This decodes formats; it says nothing of what anything does."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pysym.errors import InputError

# The code tables of MiniGrid's image, in the order of its three channels.
_TYPES = (
    *("unseen", "empty", "wall", "floor", "door", "key"),
    *("ball", "box", "goal", "lava"),
)
_COLOURS = ("red", "green", "blue", "purple", "yellow", "grey")
_STATES = ("open", "closed", "locked")
ADVICE = 'pass observe= (--observe module:function), to make strings such as "at(cat,1,2)"'
_UNSEEN, _EMPTY, _DOOR, _AGENT = 0, 1, 4, 10
_PLAIN = 1 << 24
"""Marks the code of a cell of which only the type is known."""


def to_facts(
    observation: Any, before: Sequence[str] = (), action: int | None = None
) -> Collection[str]:
    """The facts of a MiniGrid observation, of a board of whole numbers, or of an observation that
    is a collection of facts already. `before` and `action` are the step that led to it."""
    if isinstance(observation, Mapping):
        if "image" in observation:
            return minigrid_facts(observation, before, action)
    elif isinstance(observation, np.ndarray) and observation.ndim == 3:
        return minigrid_facts({"image": observation}, before, action)
    elif is_board(observation):
        board = np.asarray(observation).astype(np.int64)
        tiles = [f"tile({board[y, x]},{x},{y})" for y, x in np.argwhere(board).tolist()]
        return (*tiles, f"width({board.shape[1]})", f"height({board.shape[0]})")
    elif isinstance(observation, list | tuple | set | frozenset):
        if not all(map(isinstance, observation, repeat(str))):
            odd = next(fact for fact in observation if not isinstance(fact, str))
            raise InputError(f"a fact must be a string, not {odd!r:.60}; {ADVICE}")
        return observation
    raise InputError(f"an observation of type {type(observation).__name__} is not facts; {ADVICE}")


def is_board(observation: Any) -> bool:
    """Whether it is rows of whole numbers, at least 3 by 3, and of a type that has no others."""
    if isinstance(observation, list) and observation and isinstance(observation[0], list):
        rows = [row for row in observation if isinstance(row, list)]
        is_even = len(rows) == len(observation) and len({*map(len, rows)}) == 1
        if not is_even or any(type(cell) is not int for row in rows for cell in row):
            return False
        observation = np.array(rows)
    if not isinstance(observation, np.ndarray) or observation.ndim != 2:
        return False
    return min(observation.shape) >= 3 and observation.dtype.kind in "iub"


def minigrid_facts(
    observation: Mapping[str, Any], before: Sequence[str] = (), action: int | None = None
) -> tuple[str, ...]:
    """MiniGrid's view, with the agent at 0,0, X to its right and Y ahead of it.

    `see(Type,Colour,State,X,Y)` for each other cell in sight, with `none` for what does not apply
    or is not shown. `holds(Type,Colour)` for the agent's own cell, which shows what it carries. A
    view of the whole grid does not, so it has `took(Action,Type,Colour)` for each thing that has
    left the grid. `named1(Colour,Type)`, `named2` and so on for the things that the mission's
    text names, and `mission(Colour,Type)` for those that have a colour.
    """
    image = np.asarray(observation["image"])
    if image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise InputError(f"an image of shape {image.shape} is not a MiniGrid view; {ADVICE}")
    image = image.astype(np.int64)
    codes, direction = image @ (1 << 16, 1 << 8, 1), None
    if not image[0, :, 0].any() and np.array_equal(
        image[..., :2].T, np.indices(codes.T.shape)[::-1]
    ):
        codes = np.where(image[..., 2] < 0, _EMPTY, image[..., 2]) << 16 | _PLAIN
        if (direction := observation.get("direction")) is None:
            raise InputError(f"a symbolic MiniGrid view needs its direction; {ADVICE}")
        if (image[..., 2] == _DOOR).any():
            raise InputError(
                "MiniGrid's symbolic view does not show whether a door is open, so no law could"
                " lead through one: use FullyObsWrapper, or no wrapper"
            )
    agents = np.argwhere(codes >> 16 & 255 == _AGENT).tolist()
    if len(agents) == 1:
        x, y = agents[0]
        cells = _from_agent(codes, x, y, int(image[x, y, 2] if direction is None else direction))
        cells += _taken(before, action, cells)
    elif (size := len(image)) == image.shape[1]:
        cells = [
            _cell(place // size - size // 2, size - 1 - place % size, code)
            for place, code in enumerate(codes.ravel().tolist())
            if code >> 16 != _UNSEEN
        ]
    else:
        raise InputError(f"an image of shape {image.shape} is not a MiniGrid view; {ADVICE}")
    return (*cells, *_named(str(observation.get("mission", ""))))


def _from_agent(codes: NDArray[np.int64], x: int, y: int, direction: int) -> list[str]:
    """A whole grid's other cells, as the agent would see them."""
    xs, ys = np.indices(codes.shape).reshape(2, -1)
    offsets = (xs - x - 1j * (ys - y)) * 1j ** ((direction + 1) % 4)
    rights, aheads = (np.rint(part).astype(int).tolist() for part in (offsets.real, offsets.imag))
    cells = zip(rights, aheads, codes.ravel().tolist(), strict=True)
    return [_cell(right, ahead, code) for right, ahead, code in cells if right or ahead]


def _taken(before: Sequence[str], action: int | None, cells: list[str]) -> list[str]:
    """What was taken and is not back, and any thing that alone has gone from the view."""
    taken = [fact for fact in before if fact.startswith("took(")]
    old = {fact for fact in before if fact.startswith("see(")}
    lost, gained = (Counter(map(_thing, part)) for part in (old - {*cells}, {*cells} - old))
    if lost.total() == gained.total() == 1 and lost != gained:
        if back := [fact for fact in taken if fact.endswith(f",{min(gained)})")]:
            taken.remove(back[0])
        if not min(lost).startswith("empty,") and action is not None:
            taken.append(f"took({action},{min(lost)})")
    return sorted(set(taken))


@lru_cache(maxsize=1 << 14)
def _thing(fact: str) -> str:
    return ",".join(fact.removeprefix("see(").split(",")[:2])


@lru_cache(maxsize=1 << 14)
def _cell(x: int, y: int, code: int) -> str:
    is_plain, kind, colour, state = (code % (1 << 32)).to_bytes(4)
    if is_plain > 1 or kind >= len(_TYPES) or colour >= len(_COLOURS) or state >= len(_STATES):
        raise InputError(
            f"{kind}, {colour}, {state} is not a cell of MiniGrid's own view; {ADVICE}"
        )
    thing = f"{_TYPES[kind]},{'none' if kind == _EMPTY or is_plain else _COLOURS[colour]}"
    if x == y == 0:
        return f"holds({thing})"
    return f"see({thing},{_STATES[state] if kind == _DOOR else 'none'},{x},{y})"


@lru_cache(maxsize=256)
def _named(mission: str) -> tuple[str, ...]:
    words = mission.lower().replace(",", " ").split()
    things = [(a if a in _COLOURS else "none", b) for a, b in pairwise(["", *words]) if b in _TYPES]
    coloured = [f"mission({colour},{kind})" for colour, kind in things if colour != "none"]
    return (*coloured, *(f"named{k}({c},{kind})" for k, (c, kind) in enumerate(things, 1)))
