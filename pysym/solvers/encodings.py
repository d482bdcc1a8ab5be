"""The `.lp` files in `asp/`, any of which a user's folder may replace, and solving with them.

A bundled file is solved in this process. A replacement is a user's program, so it is solved in the
limited child, and its faults are named by file and line.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

import pysym.asp
from pysym.deadline import NEVER, Deadline
from pysym.errors import InputError, did_you_mean
from pysym.files import StrPath, digest
from pysym.logic.terms import Struct
from pysym.solvers import asp_source
from pysym.solvers.asp_source import Source
from pysym.solvers.optimum import Optimum

BUNDLED = Path(pysym.asp.__file__).parent

Replacements = tuple[tuple[str, Source], ...]
"""Users' files, each after the name of the encoding that it replaces."""

_in_force: ContextVar[Replacements] = ContextVar("encodings", default=())


@contextmanager
def encodings(folder: StrPath) -> Iterator[None]:
    """Within the block, the `.lp` files in `folder` replace the bundled ones of the same name."""
    with replacing(read_replacements(folder)):
        yield


@contextmanager
def replacing(files: Replacements) -> Iterator[None]:
    """Put files that were already read in force, as a worker process must."""
    token = _in_force.set(tuple((dict(_in_force.get()) | dict(files)).items()))
    try:
        yield
    finally:
        _in_force.reset(token)


def read_replacements(folder: StrPath) -> Replacements:
    """Read and check a folder of encodings. A file that would replace nothing is an error."""
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: no such folder of encodings")
    known, found = [path.name for path in BUNDLED.glob("*.lp")], []
    for path in sorted(path for path in Path(folder).iterdir() if path.suffix.lower() == ".lp"):
        if path.name not in known:
            hint = did_you_mean(path.name, known)
            raise InputError(f"{path}: no bundled encoding has this name{hint}")
        first, *included = asp_source.read_sources([path])
        found.append((path.stem, Source(first.name, asp_source.join([first, *included]))))
    if not found:
        raise InputError(f"{folder}: no .lp files; copy those to change from {BUNDLED}")
    return tuple(found)


def replacements() -> Replacements:
    """The replacements in force. Whatever caches an encoding's answers has this in its key."""
    return _in_force.get()


def digests() -> dict[str, str]:
    """The SHA-256 of each replacement in force, by its file's name."""
    return {
        f"{name}.lp": digest(file.text.removesuffix("\n")) for name, file in sorted(_in_force.get())
    }


def is_replaced(*names: str) -> bool:
    """Whether a user's file stands in for any of these."""
    return any(name in names for name, _ in _in_force.get())


def source(name: str) -> Source:
    """An encoding by its name without the suffix, to solve beside a user's background."""
    return dict(_in_force.get()).get(name) or bundled(name)


def encoding(name: str) -> str:
    """The text of an encoding."""
    return source(name).text


def answer_sets(
    name: str, facts: str, limit: int = 0, options: Sequence[str] = ()
) -> list[list[Struct]]:
    """The shown atoms of each answer set of an encoding, up to `limit` of them (0: all)."""
    if is_replaced(name):
        return asp_source.answer_sets([source(name)], facts, limit, options)
    from pysym.solvers import asp

    return asp.answer_sets(f"{encoding(name)}\n{facts}", limit, options)


def consequences(name: str, facts: str) -> list[Struct]:
    """The shown atoms of an encoding that must have one answer set, such as a bias."""
    if is_replaced(name):
        return asp_source.consequences([source(name)], facts)
    from pysym.solvers import asp

    return asp.consequences(f"{encoding(name)}\n{facts}")


def optimise(
    name: str, facts: str, conflicts: int, options: Sequence[str] = (), deadline: Deadline = NEVER
) -> Optimum:
    """The best answer set of an encoding that is found within so many conflicts."""
    if is_replaced(name):
        return asp_source.optimise([source(name)], facts, conflicts, options, deadline)
    from pysym.solvers import asp

    return asp.optimise(f"{encoding(name)}\n{facts}", conflicts, options, deadline)


@cache
def bundled(name: str) -> Source:
    """An encoding as it is shipped, whether or not it is replaced."""
    return Source(f"{name}.lp", (BUNDLED / f"{name}.lp").read_text(encoding="utf-8"))
