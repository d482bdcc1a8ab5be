"""One step as the cell laws see it, once the laws about entities have made their draft."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pysym.frames.cells.readings import ANCHORS, NOWHERE, TILES, Sheets
from pysym.frames.describe import Fact, Situation
from pysym.frames.history import Successors
from pysym.frames.looks import Entity, Grid


class FrameDraft:
    """The next frame by the laws about entities. Whatever is read of it is worked out on demand."""

    def __init__(
        self,
        situation: Situation,
        fates: Mapping[int, Entity | None],
        frame: Grid,
        successors: Successors,
    ):
        self.situation, self.fates, self.frame = situation, fates, frame
        self.successors = successors

    @cached_property
    def gates(self) -> frozenset[Fact]:
        """Those of the step, the counters, and what the draft has happen."""
        situation, scene = self.situation, self.situation.scene
        gates = [*situation.gate, *situation.memory.history.gates(situation.action[0])]
        for i, fate in self.fates.items():
            look, x, y = scene.entities[i]
            gates.append(("changing", look.colour))
            if fate and i < scene.sprites and fate[1:] != (x, y):
                gates += [("moving", look.colour), ("arrives", look.colour, fate.x, fate.y)]
                gates.append(("goes", look.colour, fate.x - x, fate.y - y))
        if not np.array_equal(self.frame, scene.frame):
            gates.append(("stirs",))
        return frozenset(gates)

    @cached_property
    def sheets(self) -> Sheets:
        """The step as a stack of one."""
        boxes = self._boxes()
        stack = np.array([[boxes.get(anchor, NOWHERE) for anchor in ANCHORS]], np.int16)
        return Sheets(_Planes(self.situation, self.frame, self.successors), stack, self.frame.shape)

    def _boxes(self) -> dict[str, tuple[int, ...]]:
        situation, found = self.situation, dict[str, tuple[int, ...]]()
        scene, memory, lattice = situation.scene, situation.memory, situation.lattice
        clicks = memory.history.clicks
        if situation.action[1] >= 0:
            clicks = (situation.action[1:], *clicks)
        for (click, tile), (x, y) in zip(TILES.items(), clicks, strict=False):
            if y < self.frame.shape[0] and x < self.frame.shape[1]:
                colour = int(scene.frame[y, x])
                found[tile] = (*lattice.corner(x, y), lattice.size, lattice.size, colour)
                found[click] = (x, y, 1, 1, colour)
        mover = None
        if scene.sprites:
            i = max(range(scene.sprites), key=lambda i: (i in situation.headings, i in self.fates))
            mover = self.fates.get(i) or scene.entities[i]
        entities = {"clicked": situation.clicked, "selected": memory.selected, "mover": mover}
        for name, entity in entities.items():
            if entity:
                look, x, y = entity
                found[name] = (x, y, look.width, look.height, look.colour)
        return found


class _Planes(dict[str, NDArray[Any]]):
    def __init__(self, situation: Situation, draft: Grid, successors: Successors) -> None:
        scene = situation.scene
        super().__init__(cell=scene.frame[None], draft=draft[None], ground=scene.ground[None])
        self.situation, self.successors = situation, successors

    def __missing__(self, name: str) -> NDArray[Any]:
        scene, clicked = self.situation.scene, self.situation.clicked
        if name == "successor":
            plane = self.successors.plane(scene.frame)
        elif name != "clicked_cell":
            plane = self.situation.memory.history.plane(name, scene.frame, self.situation.action[0])
        elif clicked:
            plane = (scene.owner == scene.index[clicked]).astype(np.int16)
        else:
            plane = np.zeros_like(scene.frame)
        self[name] = plane[None]
        return plane[None]
