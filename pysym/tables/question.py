"""What is asked of a table or a database, and how it is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError
from pysym.files import StrPath
from pysym.tabular.fitting import Settings
from pysym.tabular.reader import Reader
from pysym.tabular.weights import ClassWeight


@dataclass
class RowQuestion:
    """The fields are the options of `pysym solve --target`."""

    target: str
    knowledge: Sequence[StrPath] = ()
    background: str = ""
    """More knowledge, as text."""
    rules: StrPath | None = None
    """A file of those that are to come first."""
    ignore: Sequence[str] = ()
    links: Sequence[str] = ()
    predict: Literal["class", "number"] | None = None
    """None: as the table suggests."""
    sample_weight: str | None = None
    """The column that has each row's weight."""
    class_weight: ClassWeight = None
    detail: float | None = None
    noisy: bool = False
    timeout: float | None = None
    seed: int = 0
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    dates: str | None = None

    def __post_init__(self) -> None:
        if self.detail is not None and not self.detail > 0:
            raise InputError("--detail must be above 0")
        if self.predict not in (None, "class", "number"):
            raise InputError('predict must be "class" or "number"')
        if isinstance(self.ignore, str):
            self.ignore = [self.ignore]
        if isinstance(self.links, str):
            self.links = [self.links]

    def settings(self, deadline: Deadline | None = None) -> Settings:
        """Those of one search. By default, its clock starts now."""
        deadline = deadline or Deadline(self.timeout)
        return Settings(self.detail, seed=self.seed, deadline=deadline, noisy=self.noisy)

    def reader(self, deadline: Deadline = NEVER, forgiving: bool = False) -> Reader:
        """One that settles what is in doubt as the options do."""
        return Reader(self.decimal, self.dates, deadline, forgiving)
