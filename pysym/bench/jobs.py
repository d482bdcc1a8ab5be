"""What a suite hands to the harness: jobs, and the result of each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pysym.core.theory import Theory

LEARNING_SECONDS = "CPU s to learn"
"""The metric by which a learner's speed is set against a peer's."""


@dataclass(frozen=True)
class Options:
    quick: bool = False
    """Only jobs that need no outside data and take seconds."""
    data: Path | None = None
    """The folder of public data; suites leave out the jobs whose data is absent."""
    seeds: tuple[int, ...] = (0,)
    preset: str = "small"
    """The size of the transformer control."""
    timeout: float = 30
    """Seconds for each task, in the suites that take peers."""
    peers: Mapping[str, str] = field(default_factory=dict)
    """Shell commands to run beside pysym, by name."""

    def find(self, pattern: str) -> list[Path]:
        """The public data that matches a glob."""
        return [] if self.quick or not self.data else sorted(self.data.glob(pattern))


@dataclass(frozen=True)
class Job:
    """One run: one learner or control on one task, with one seed."""

    suite: str
    table: str
    """The table of the report in which the run belongs."""
    task: str
    learner: str
    seed: int = 0
    control: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    """JSON data."""
    inputs: Mapping[str, Path] = field(default_factory=dict)
    """Every file or folder that the run reads. The harness hashes them, and may move them."""


@dataclass(frozen=True)
class Result:
    metrics: Mapping[str, float]
    """The first is the run's headline figure."""
    parameters: int = 0
    theory: Theory | None = None
    curves: Mapping[str, list[tuple[float, float]]] = field(default_factory=dict)
    """Points to plot, by a title of the form "y by x"."""
    note: str = ""
    checkpoint: bytes = field(default=b"", repr=False)
    """The weights of a neural control, kept beside the run's record."""
    also: Mapping[tuple[str, str], Mapping[str, float]] = field(default_factory=dict)
    """The same model's metrics on further tasks, by (table, task): it need be trained only once."""
