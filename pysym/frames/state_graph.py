"""The state graph of one level: the frames it has seen or imagined, and the moves between them."""

import random
from dataclasses import dataclass, field

import numpy as np

from pysym.envs.arc import CLICK
from pysym.frames.describe import Action, Fact, Memory, State
from pysym.frames.looks import Entity, Grid
from pysym.frames.perception import NOBODY, Perception, Scene

MAX_CLICKS, BACKDROP_CLICKS = 64, 3
"""How many clicks on entities, and on none, a frame offers. More find more, and take longer."""
_SITE = 8
"""Clicks on the backdrop within a square of so many cells count as one site."""


@dataclass(eq=False, slots=True)
class Move:
    """An edge: one action from one frame."""

    action: Action
    kind: Fact
    """The key, or the look of what is clicked: moves of a kind tend to be alike."""
    site: Fact
    """The same, with the place."""
    to: str = ""
    """The name of the place that it leads to, if that is known."""
    tried: int = 0
    """Once it has been, `to` is what happened and no longer what the laws expect."""
    failed: int = 0
    """How many plans to make this move went astray."""
    fatal: bool = False
    version: int = -1
    """That of the laws which `to` and `goals` come from."""
    goals: tuple[tuple[float, Fact], ...] = ()
    """What it would achieve, each with its worth the first time."""
    ceiling: float = float("inf")
    """Its worth when last asked, which can only have fallen since."""


@dataclass(eq=False, slots=True)
class Place:
    """A node: one frame, kept small."""

    name: str
    cells: bytes
    memory: Memory
    sprites: tuple[Entity, ...]
    visits: int = 0
    moves: list[Move] = field(default_factory=list)

    def state(self, perception: Perception, shape: tuple[int, ...]) -> State:
        """The frame, perceived again."""
        frame: Grid = np.frombuffer(self.cells, np.uint8).reshape(shape).astype(np.int16)
        return State(perception.see(frame, self.sprites), self.memory)


def moves_in(scene: Scene, available: tuple[int, ...], rng: random.Random) -> list[Move]:
    """Each key, a click on each entity, and a few on the backdrop; in a random order."""
    moves = [Move((k, -1, -1), ("press", k), ("press", k)) for k in available if k != CLICK]
    if CLICK in available:
        # Where there are too many entities, every look still gets its turn.
        seen: dict[str, int] = {}
        turns: list[tuple[int, int, int]] = []
        for i in rng.sample(range(len(scene.entities)), len(scene.entities)):
            look = scene.entities[i].look
            seen[look] = seen.get(look, 0) + 1
            turns.append((seen[look], len(turns), i))
        for *_, i in sorted(turns)[:MAX_CLICKS]:
            entity = scene.entities[i]
            box, _ = entity.clip(scene.frame.shape)
            rows, columns = (scene.owner[box] == i).nonzero()
            if len(rows):
                cell = rng.randrange(len(rows))  # the halves of a button may differ
                x, y = box[1].start + int(columns[cell]), box[0].start + int(rows[cell])
                kind = ("click", entity.look.colour, str(entity.look))
                moves.append(
                    Move((CLICK, x, y), kind, ("click_at", entity.look.shape, *entity[1:]))
                )
        bare = np.flatnonzero(scene.owner == NOBODY)
        for spot in rng.choices(bare, k=BACKDROP_CLICKS if len(bare) else 0):
            y, x = divmod(int(spot), scene.frame.shape[1])
            kind = ("click", int(scene.frame[y, x]), "backdrop")
            moves.append(
                Move((CLICK, x, y), kind, ("click_at", "backdrop", x - x % _SITE, y - y % _SITE))
            )
    rng.shuffle(moves)
    return moves
