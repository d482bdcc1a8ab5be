"""Wall-clock limits that long work polls."""

import math
import time
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import TypeVar

_T = TypeVar("_T")


class TimeUpError(Exception):
    """The user's time limit passed. Learners catch this and report their best theory so far."""


class Stop(Enum):
    """How a run ended."""

    FINISHED = "finished"
    TIMEOUT = "the time ran out"
    INTERRUPTED = "it was interrupted"

    @classmethod
    def of(cls, signal: BaseException) -> "Stop":
        return cls.TIMEOUT if isinstance(signal, TimeUpError) else cls.INTERRUPTED

    @property
    def word(self) -> str:
        return self.name.lower()


class Deadline:
    """A moment some seconds from now; `Deadline()` never arrives."""

    def __init__(self, seconds: float | None = None) -> None:
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    def left(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def check(self) -> None:
        if time.monotonic() >= self._end:
            raise TimeUpError

    def watch(self, items: Iterable[_T]) -> Iterator[_T]:
        """The items, with a `check` before each."""
        for item in items:
            self.check()
            yield item

    def until(self, items: Iterable[_T]) -> Iterator[_T]:
        """The items, for as long as there is time. The first always comes."""
        for item in items:
            yield item
            if not self.left():
                return

    def extended(self, seconds: float) -> "Deadline":
        """So many seconds after this deadline or, if it has passed, from now."""
        return Deadline(self.left() + seconds)


NEVER = Deadline()
