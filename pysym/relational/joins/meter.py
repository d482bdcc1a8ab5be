"""Work done so far. Searches stop by work, not by the clock, so results do not depend on load."""

from collections.abc import Callable

from pysym.relational.knowledge.background import Background

SECOND = 1_000_000
"""A unit of work is about a microsecond, on a task of up to a thousand examples."""
_CALL = 9


class Meter:
    def __init__(self, background: Background, examples: int, show: Callable[[], None]) -> None:
        self._background, self._show, self._own = background, show, 0.0
        self.per_row = 1 / max(1.0, examples / 1000)
        """Rows count for less in a larger task, which so gets the same search in linear time."""

    @property
    def spent(self) -> float:
        return self._own + self._background.calls * _CALL * self.per_row

    def add(self, work: float, row_work: float = 0.0) -> None:
        self._own += work + row_work * self.per_row

    def check(self) -> None:
        """Show progress, and raise `TimeUpError` once the user's time is up."""
        self._show()
        self._background.deadline.check()
