"""A solver in a child process: the only way to stop a grounding, or to survive `halt`."""

import os
import select
import subprocess
from collections.abc import Sequence
from types import TracebackType
from typing import Self

from pysym.deadline import Deadline
from pysym.errors import InputError, LimitError


class Worker:
    """Answers each request with one line. It is killed on exit, whatever it is doing."""

    def __init__(self, command: Sequence[str], name: str) -> None:
        self._name = name
        # In a session of its own, Ctrl-C reaches only the parent, which decides what to print.
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._pending = bytearray()

    def send(self, request: str) -> None:
        assert self._process.stdin
        try:
            self._process.stdin.write(request.encode() + b"\n")
            self._process.stdin.flush()
        except BrokenPipeError:
            raise InputError(f"{self._name} ended unexpectedly") from None

    def receive(self, deadline: Deadline, seconds: float) -> str:
        """The next line, within both the user's deadline and the stated limit for one request."""
        assert self._process.stdout
        stream, limit, searched = self._process.stdout.fileno(), Deadline(seconds), 0
        while (end := self._pending.find(b"\n", searched)) < 0:
            searched = len(self._pending)
            if not select.select([stream], [], [], min(deadline.left(), limit.left()))[0]:
                deadline.check()
                raise LimitError(f"{self._name} did not finish within the limit of {seconds:g} s")
            if not (chunk := os.read(stream, 1 << 20)):
                raise InputError(f"{self._name} ended unexpectedly")
            self._pending += chunk
        line = self._pending[:end].decode()
        del self._pending[: end + 1]
        return line

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self.close()
