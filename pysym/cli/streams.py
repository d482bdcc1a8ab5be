"""Standard streams that may be closed, full, or read by nobody."""

import io
import os
import sys
from typing import Any


class OutputLostError(Exception):
    """Standard output takes no more, and the command has no other reason to go on."""


class Outlet(io.FileIO):
    """Remembers the first write that fails, and drops all that follows it."""

    error: OSError | None = None
    patient = False
    """Whether the command goes on after that, because it has files to save."""

    def write(self, data: Any, /) -> int:
        if not self.error:
            try:
                return super().write(data)
            except OSError as error:
                self.error = error
                if not self.patient:
                    raise OutputLostError from None
        return len(data)


def install() -> Outlet:
    """Put outlets under stdout and stderr, and give the one under stdout."""
    for descriptor, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)):
        if stream is None:  # closed: the next file opened would take its number, and its text
            os.dup2(os.open(os.devnull, os.O_RDONLY), descriptor)
            os.set_inheritable(descriptor, True)
    sys.stdin = sys.stdin or open(0, closefd=False)  # noqa: SIM115
    out, err = Outlet(1, "w", closefd=False), Outlet(2, "w", closefd=False)
    err.patient = True
    prompt = out.isatty() or getattr(sys.stdout, "write_through", False)
    # UTF-8, because clingo reads no other.
    sys.stdout = io.TextIOWrapper(io.BufferedWriter(out), "utf-8", "backslashreplace", None, prompt)
    encoding = getattr(sys.stderr, "encoding", "utf-8")
    sys.stderr = io.TextIOWrapper(io.BufferedWriter(err), encoding, "backslashreplace", None, True)
    return out


def carry_on() -> None:
    """From now on, a stdout that fails does not stop the command."""
    if isinstance(outlet := getattr(getattr(sys.stdout, "buffer", None), "raw", None), Outlet):
        outlet.patient = True
