"""Hidden state for an action that takes a step back: the stack of earlier frames."""

from dataclasses import dataclass, field

import numpy as np

from pysym.frames.looks import Grid

DEPTH = 32
UNDO_BITS = 30.0
"""To write the law down."""
MAX_ACTIONS = 16
_HIT_BITS, _MISS_BITS = 20.0, 60.0
"""Two hits make a law, and one miss takes back three. Checked on the recorded ARC-AGI-3 games."""
_HOPELESS = 600.0
"""A hypothesis that has lost so many bits keeps no frames, which saves memory."""


@dataclass(eq=False)
class Undo:
    """The hypothesis that one action restores the frame before the last step."""

    action: int
    always: bool
    """Whether a step that changed nothing is stacked too."""
    hits: int = 0
    misses: int = 0
    stack: list[Grid] = field(default_factory=list)

    @property
    def saving(self) -> float:
        """The bits that it has saved as a law."""
        return self.hits * _HIT_BITS - self.misses * _MISS_BITS - UNDO_BITS

    def expect(self, frame: Grid) -> Grid:
        """The frame on top of the stack, or else the present one."""
        return self.stack[-1] if self.stack and self.stack[-1].shape == frame.shape else frame


@dataclass(eq=False)
class Undos:
    """The hypotheses about every action."""

    hypotheses: list[Undo] = field(default_factory=lambda: [Undo(-1, False), Undo(-1, True)])
    """The first two are never popped: the hypotheses about a new action start from their stacks."""

    def law(self, action: int) -> Undo | None:
        """The hypothesis about this action that saves the most bits, if any does."""
        paying = [undo for undo in self.hypotheses if undo.action == action and undo.saving > 0]
        return max(paying, key=lambda undo: undo.saving, default=None)

    def expect(self, action: int, frame: Grid) -> Grid:
        """The frame that an action restores if it undoes, whether or not that has been seen."""
        own = [undo for undo in self.hypotheses if undo.action == action]
        return max(own, key=lambda undo: undo.saving, default=self.hypotheses[0]).expect(frame)

    def learn(self, frame: Grid, action: int, after: Grid, by_laws: Grid) -> None:
        """A hit counts only where it saves something: where the other laws are wrong."""
        known = self.hypotheses
        if len(known) < 2 * MAX_ACTIONS and all(undo.action != action for undo in known):
            known += [Undo(action, each.always, stack=list(each.stack)) for each in known[:2]]
        same = np.array_equal(frame, after)
        for undo in known:
            if undo.action == action:
                right = np.array_equal(undo.expect(frame), after)
                undo.hits += right and not same and not np.array_equal(by_laws, after)
                undo.misses += not right
                del undo.stack[-1:]
            elif undo.saving < -_HOPELESS:
                undo.stack = []
            elif undo.always or not same:
                undo.stack = [*undo.stack[1 - DEPTH :], frame]

    def reset(self) -> None:
        """Begin a new life."""
        for undo in self.hypotheses:
            undo.stack = []
