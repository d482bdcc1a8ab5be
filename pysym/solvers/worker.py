"""A solver in a child process: the only way to stop a grounding, or to survive `halt`."""

import os
import select
import signal
import subprocess
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from types import TracebackType
from typing import Self

from pysym.deadline import Deadline
from pysym.errors import InputError, LimitError

MEMORY_BYTES = 4 << 30
"""Room for SWI-Prolog's stacks and tables, 1 GB each, and a large database beside them."""
_CHUNK_BYTES = 1 << 20
_LONGEST_POLL_SECONDS = 3600

# `ulimit` fails, harmlessly, where a tighter limit is already in force.
_LIMITED = 'ulimit -c 0; ulimit -d "$0"; exec "$@"'
# Nothing is ever written to this shell. Its input ends when pysym does, even by SIGKILL.
_WATCHDOG = 'read line; kill -s KILL -- "-$0"'

_workers = weakref.WeakSet["Worker"]()


class Worker:
    """Answers each request with one line, using at most `memory` bytes.

    It is killed, whatever it is doing and with all that it started, when it is closed or collected,
    or when this process ends. Any thread may use it, one at a time. After a fork it belongs to the
    parent, and the copy is `closed`.
    """

    def __init__(
        self, command: Sequence[str], name: str, memory: int = MEMORY_BYTES, confine: bool = False
    ) -> None:
        self.name, self.memory = name, memory
        self._unsent, self._unread = bytearray(), bytearray()
        solver = started(lambda: _shell(_LIMITED, str(memory >> 10), *command), confine)
        self._processes = [solver]
        self._end = weakref.finalize(self, _kill, self._processes)
        _workers.add(self)
        self._processes.append(_shell(_WATCHDOG, str(solver.pid)))
        assert solver.stdin
        assert solver.stdout
        self._input, self._output = solver.stdin.fileno(), solver.stdout.fileno()
        os.set_blocking(self._input, False)

    @property
    def closed(self) -> bool:
        """Whether the child is gone, or is another process's."""
        return not self._end.alive or self._processes[0].poll() is not None

    @property
    def status(self) -> int | None:
        """The child's exit status once it is closed; a signal's number is negated."""
        return self._processes[0].returncode

    def send(self, request: str) -> None:
        """Never waits: what the child cannot take yet goes during `receive`, under its limits."""
        self._unsent += request.encode() + b"\n"
        if self._end.alive:
            self._write()

    def receive(self, deadline: Deadline, seconds: float) -> str:
        """The next line, within both the user's deadline and the stated limit for one request."""
        limit, searched = Deadline(seconds), 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            if not self._end.alive:
                raise InputError(f"{self.name} ended unexpectedly")
            wait = min(deadline.left(), limit.left(), _LONGEST_POLL_SECONDS)
            self._exchange(wait)
            if not wait and self._unread.find(b"\n", searched) < 0:
                deadline.check()
                raise LimitError(f"{self.name} did not finish within the limit of {seconds:g} s")
        line = self._unread[:end].decode()
        del self._unread[: end + 1]
        return line

    def close(self) -> None:
        """Kill the child. Closing twice is harmless."""
        self._end()

    def _exchange(self, seconds: float) -> None:
        pipes = select.poll()
        pipes.register(self._output, select.POLLIN)
        if self._unsent:
            pipes.register(self._input, select.POLLOUT)
        for pipe, _ in pipes.poll(1000 * seconds):
            if pipe == self._input:
                self._write()
            elif chunk := os.read(pipe, _CHUNK_BYTES):
                self._unread += chunk
            else:
                self.close()
                return

    def _write(self) -> None:
        try:
            del self._unsent[: os.write(self._input, self._unsent)]
        except BlockingIOError:
            pass
        except BrokenPipeError:  # `receive` finds the child's last words, or its end
            self._unsent.clear()

    def _disown(self) -> None:
        self._end.detach()
        for process in self._processes:
            _close_pipes(process)
            process.poll()  # it learns that it has no such child, and will not warn of one

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self.close()


def started(start: Callable[[], subprocess.Popen[bytes]], confine: bool) -> subprocess.Popen[bytes]:
    """A new process. With `confine` it can change no file and open no socket, on Linux."""
    if confine:
        from pysym.solvers import confinement

        if confinement.is_available():
            return confinement.confined(start)
    return start()


@contextmanager
def watched(leader: subprocess.Popen[bytes]) -> Iterator[None]:
    """Kill this leader of a session, with all that it started, when the block or pysym ends."""
    processes = [leader, _shell(_WATCHDOG, str(leader.pid))]
    try:
        yield
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader.pid, signal.SIGKILL)  # what it started may outlive it
        _kill(processes)


def _shell(script: str, *arguments: str) -> subprocess.Popen[bytes]:
    # In a session of its own, Ctrl-C reaches only the parent, which decides what to print.
    return subprocess.Popen(
        ["/bin/sh", "-c", script, *arguments],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _kill(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        if process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    for process in processes:
        _close_pipes(process)
        process.wait()


def _close_pipes(process: subprocess.Popen[bytes]) -> None:
    for pipe in filter(None, (process.stdin, process.stdout)):
        pipe.close()


def _disown_all() -> None:
    """A fork that kept the pipes would talk over its parent, and keep the watchdog waiting."""
    for worker in list(_workers):
        worker._disown()


os.register_at_fork(after_in_child=_disown_all)
