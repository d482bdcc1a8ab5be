"""Everything that a frames model holds, apart from how it predicts and learns."""

from pysym.frames.cells.theory import CellTheory
from pysym.frames.describe import Action, Headings, State
from pysym.frames.gauges import Gauges
from pysym.frames.given import GivenProgram
from pysym.frames.history import Successors
from pysym.frames.lattice import Lattice
from pysym.frames.looks import Entity, Grid
from pysym.frames.perception import Perception

MAX_EFFORT = 60
"""How many searches for laws can be saved up: more mend a surprise sooner, in a slower step."""


class ModelParts:
    """What is printed as the theory, and stored."""

    def __init__(self, given: GivenProgram) -> None:
        self.given, self.language = given, given.language()
        self.descent = self.language.descent()
        self.perception, self.headings = Perception(), Headings()
        self.gauges, self.lattice, self.cells = Gauges(), Lattice(), CellTheory()
        self.successors = Successors()
        self.patches: dict[tuple[str, Action], Entity | None] = {}
        """By frame and action, the literal change where the laws do not give it."""
        self.patched: dict[tuple[str, Action], int] = {}
        """The step at which each was last needed."""
        self.steps, self.credit = 0, MAX_EFFORT
        self.raw_bits = 0.0
        """The cost of listing every changed cell so far."""
        self.lost_bits = 0.0
        """The cost of the cells that no rule gives, nor the descent counts as errors."""
        self.now: State | None = None
        self.then: State | None = None
        self.last: tuple[Grid, Action, Grid] | None = None
        """The latest transition, if it was missed: it stands as a patch for one step."""
