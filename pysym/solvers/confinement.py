"""Start a process that the Linux kernel keeps from changing files or opening sockets.

Landlock refuses every write to the file system, and a seccomp filter the system calls that Landlock
does not cover. Both bind a thread and whatever it starts, for good. So a thread that lives only to
start the child takes them on, and the rest of this process is left as it was.
"""

import ctypes
import errno
import os
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple, TypeVar

from pysym.errors import InputError

T = TypeVar("T")


class _Machine(NamedTuple):
    audit_arch: int
    refused: tuple[int, ...]
    """socket, kill, ptrace, truncate, and the calls that set modes, owners, times or attributes."""


_MACHINES = {
    "x86_64": _Machine(
        0xC000003E,
        (
            41,
            62,
            101,
            76,
            *range(90, 95),
            260,
            268,
            132,
            235,
            261,
            280,
            188,
            189,
            190,
            197,
            198,
            199,
        ),
    ),
    "aarch64": _Machine(0xC00000B7, (198, 129, 117, 45, *range(52, 56), 88, 5, 6, 7, 14, 15, 16)),
}
_REFUSED_EVERYWHERE = (425, 452, 463, 466, 469)
"""io_uring_setup, fchmodat2, setxattrat, removexattrat and file_setattr."""

# From linux/landlock.h, prctl.h, capability.h, filter.h and seccomp.h.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _REMOVE_OR_MAKE, _SCOPE_SIGNAL, _FIRST_WITH_SCOPES = 0x2, 0x1FF0, 0x2, 6
_SET_NO_NEW_PRIVS, _SET_SECCOMP, _MODE_FILTER = 38, 22, 2
_CAPABILITY_VERSION, _READ_ANY_FILE = 0x20080522, 1 << 2
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _REFUSE, _X32_CALLS = 0x7FFF0000, 0x50000 | errno.EPERM, 0x40000000


def is_available() -> bool:
    """Whether this kernel can confine a process: Linux 5.13 or later, with Landlock enabled."""
    return _landlock_version() > 0


def confined(start: Callable[[], T]) -> T:
    """Call `start`, and confine the processes that it starts. The kernel must be able to."""
    results: list[T | Exception] = []

    def run() -> None:
        try:
            _confine_thread()
            results.append(start())
        except Exception as error:
            results.append(error)

    thread = threading.Thread(target=run)
    thread.start()
    thread.join()
    if isinstance(result := results[0], Exception):
        raise result
    return result


def _confine_thread() -> None:
    _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    scoped = _SCOPE_SIGNAL if _landlock_version() >= _FIRST_WITH_SCOPES else 0
    handled = struct.pack("QQQ", _WRITE_FILE | _REMOVE_OR_MAKE, 0, scoped)
    ruleset = _call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    null = os.open(os.devnull, os.O_RDONLY)
    try:
        _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", _WRITE_FILE, null), 0)
        _call("syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(null)
        os.close(ruleset)
    # Of root's powers only reading is left. Asking for it fails where the thread does not have it.
    for kept in (_READ_ANY_FILE, 0):
        with suppress(InputError):
            powers = struct.pack("6I", kept, kept, 0, 0, 0, 0)
            _call("capset", struct.pack("Ii", _CAPABILITY_VERSION, 0), powers)
            break
    steps = _seccomp_filter(_MACHINES[os.uname().machine])
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    _call("prctl", _SET_SECCOMP, _MODE_FILTER, program, 0, 0)


def _seccomp_filter(machine: _Machine) -> list[tuple[int, int, int, int]]:
    """Each step is an operation, the steps to skip if it holds and if it does not, and a value."""
    refuse = (_RETURN, 0, 0, _REFUSE)
    steps = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, machine.audit_arch), refuse]
    steps += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _X32_CALLS), refuse]
    for number in (*machine.refused, *_REFUSED_EVERYWHERE):
        steps += [(_IF_EQUAL, 0, 1, number), refuse]
    return [*steps, (_RETURN, 0, 0, _ALLOW)]


@cache
def _landlock_version() -> int:
    if sys.platform == "linux" and os.uname().machine in _MACHINES and sys.maxsize > 2**32:
        with suppress(InputError):
            return _call("syscall", _CREATE_RULESET, 0, 0, 1)
    return 0


def _call(name: str, *arguments: int | bytes) -> int:
    function = getattr(ctypes.CDLL(None, use_errno=True), name)
    result: int = function(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        cause = os.strerror(ctypes.get_errno())
        raise InputError(f"the kernel will not confine Prolog ({name}: {cause}); see --trust")
    return result
