"""Wall-clock limits that long work polls."""

import math
import time


class TimeUpError(Exception):
    """The user's time limit passed. Learners catch this and report their best theory so far."""


class Deadline:
    """A moment some seconds from now; `Deadline()` never arrives."""

    def __init__(self, seconds: float | None = None) -> None:
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    def left(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def check(self) -> None:
        if time.monotonic() >= self._end:
            raise TimeUpError


NEVER = Deadline()
