"""The one way in which pysym writes a user's files: whole, and never at the cost of another file.

An output replaces only an empty file, or one with an unbroken seal for the same kind of output.
"""

import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from pysym.core import seals
from pysym.errors import InputError
from pysym.files import StrPath, decoded, digest

# A name with one of these promises a format. Any other suffix, or none, promises nothing.
_FORMATS = """
    .json .jsonl .ndjson .lp .pl .las .asp .pddl .sql .py .csv .tsv .xls .xlsx .parquet .db .sqlite
    .sqlite3 .yaml .yml .toml .xml .html .htm .md .pdf .png .svg .jpg .jpeg .gif .mp4 .webm .npy
    .npz .pt .onnx .zip .gz .bz2 .xz
"""
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


class Kind(NamedTuple):
    """A kind of output. Its name is part of its seal, so it may never change."""

    name: str
    suffixes: tuple[str, ...]
    syntax: seals.Syntax
    unsealed: Callable[[Path], bool] | None = None
    """Whether a file looks as pysym 0.1, which had no seals, left it."""
    backup: bool = True
    """Whether to keep such a file as NAME.bak, since looks can hide an edit."""


DUMP = Kind("selection problem", (".lp", ".asp"), seals.PERCENT)
EPISODES = Kind("file of episodes", (".jsonl", ".ndjson", ".json"), seals.JSON_LINES)
TRANSITIONS = Kind("trace", (".jsonl", ".ndjson", ".json"), seals.JSON_LINES)
FRAMES = Kind("trace", (".npz",), seals.ZIP)
ANIMATION = Kind("GIF", (".gif",), seals.GIF)
CHECKPOINT = Kind("checkpoint", (".pt",), seals.ZIP)
_PICTURES = {
    ".png": seals.PNG,
    ".svg": seals.MARKUP,
    ".pdf": seals.PERCENT,
    ".jpg": seals.JPEG,
}


class Output(NamedTuple):
    """A file to be written."""

    path: StrPath
    kind: Kind
    known: str = ""
    """The digest of a text that may be replaced though it was edited, because it was read."""

    def is_ours(self) -> bool:
        """Whether the file that is there was written by pysym, and holds no edit to lose."""
        return self._is_spare() or self._is_unsealed()

    def _is_spare(self) -> bool:
        if seals.is_sealed(Path(self.path), self.kind.syntax, self.kind.name):
            return True
        try:
            return bool(self.known) and digest(decoded(Path(self.path).read_bytes())) == self.known
        except UnicodeDecodeError:
            return False

    def _is_unsealed(self) -> bool:
        return bool(self.kind.unsealed and self.kind.unsealed(Path(self.path)))


def picture(path: StrPath) -> Output:
    """A plot, in the format that its name asks for."""
    if (suffix := Path(path).suffix.lower()) not in _PICTURES:
        raise InputError(f"{path}: a plot's name must end in one of {', '.join(sorted(_PICTURES))}")
    return Output(path, Kind("plot", (suffix,), _PICTURES[suffix]))


def is_stream(path: StrPath) -> bool:
    """Whether this is a pipe or a device, such as /dev/null, which is written and not replaced."""
    with suppress(OSError):
        mode = os.stat(path).st_mode
        named = os.path.abspath(path).startswith(_DESCRIPTORS)
        return named or stat.S_ISCHR(mode) or stat.S_ISFIFO(mode)
    return False


def same_file(one: StrPath, other: StrPath) -> bool:
    """Whether two paths lead to one file, which need not exist yet."""
    try:
        return os.path.samefile(one, other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def check(outputs: Iterable[Output], inputs: Iterable[StrPath] = ()) -> None:
    """Refuse outputs that could not be written, or only at the cost of a file. Writes nothing."""
    inputs, files = list(inputs), [output for output in outputs if not is_stream(output.path)]
    for index, output in enumerate(files):
        path, kind = output.path, output.kind
        with _diagnosed(path):
            if any(same_file(path, each) for each in inputs):
                raise InputError(
                    f"{path} is an input, and the {kind.name} would overwrite it: use another name"
                )
            if any(same_file(path, other.path) for other in files[:index]):
                raise InputError(f"two outputs would both be written to {path}: rename one")
            if os.path.isdir(path) or not os.path.basename(path):
                raise InputError(f"{path} is a folder: give the name of a file")
            suffix = Path(path).suffix.lower()
            if suffix in _FORMATS.split() and suffix not in kind.suffixes:
                raise InputError(
                    f"{path}: a {kind.name} is no {suffix} file; end its name in {kind.suffixes[0]}"
                )
            _check_existing(output)
            check_folder(Path(os.path.realpath(path)).parent, path)


def check_folder(folder: Path, name: StrPath) -> None:
    """Refuse a folder in which no file could be made. `name` is what the user asked for."""
    there = next(each for each in (folder, *folder.absolute().parents) if os.path.exists(each))
    if not there.is_dir():
        raise InputError(f"cannot write {name}: {there} is not a folder")
    if not os.access(there, os.W_OK | os.X_OK):
        raise InputError(f"cannot write {name}: the folder {there} is read-only")


def _check_existing(output: Output) -> None:
    path = output.path
    try:
        found = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return
    if not stat.S_ISREG(found.st_mode) or (found.st_size and not output.is_ours()):
        raise InputError(
            f"{path} is not overwritten: it was edited, or is not a {output.kind.name} that pysym"
            " wrote. Use another name, or move it away"
        )
    if not found.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    if _descriptor(path):
        raise InputError(f"{path} is also where the output is redirected: use another name")


@contextmanager
def writing(
    outputs: Sequence[Output], inputs: Iterable[StrPath] = (), stale: Sequence[Output] = ()
) -> Iterator[list[Path]]:
    """Yield a scratch path to fill for each output. All take their places at the end, or none.

    The `stale` files, which must be pysym's own, go at the same time.
    """
    check(outputs, inputs)
    scratches: list[Path] = []
    try:
        for output in outputs:
            with _diagnosed(output.path):
                scratches.append(_scratch(output.path))
        with _diagnosed(outputs[0].path):
            yield scratches
        for output, scratch in zip(outputs, scratches, strict=True):
            if not is_stream(output.path):
                with _diagnosed(output.path):
                    seals.add_seal(scratch, output.kind.syntax, output.kind.name)
                    with scratch.open("rb+") as written:
                        os.fsync(written.fileno())
        for output in (*outputs, *stale):
            with _diagnosed(output.path):
                _back_up(output)
        for output in stale:
            with _diagnosed(output.path):
                os.unlink(output.path)
        for output, scratch in zip(outputs, scratches, strict=True):
            with _diagnosed(output.path):
                _deliver(scratch, output.path)
    finally:
        for scratch in scratches:
            scratch.unlink(missing_ok=True)


@contextmanager
def replacing(path: StrPath, kind: Kind, inputs: Iterable[StrPath] = ()) -> Iterator[Path]:
    """`writing`, for one file."""
    with writing([Output(path, kind)], inputs) as (scratch,):
        yield scratch


def write(
    contents: dict[Output, str | bytes],
    inputs: Iterable[StrPath] = (),
    stale: Sequence[Output] = (),
) -> None:
    """`writing`, for contents that are at hand. Text is saved as UTF-8."""
    with writing(list(contents), inputs, stale) as scratches:
        for scratch, content in zip(scratches, contents.values(), strict=True):
            scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def _scratch(path: StrPath) -> Path:
    name = f".pysym-{os.urandom(6).hex()}{Path(path).suffix[:8]}"
    if is_stream(path):
        from tempfile import gettempdir

        scratch, mode = Path(gettempdir(), name), 0o600
    else:
        target = Path(path).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch, mode = target.with_name(name), target.stat().st_mode if target.exists() else 0o666
    scratch.touch(mode, exist_ok=False)
    return scratch


def _back_up(output: Output) -> None:
    path, kind = Path(output.path), output.kind
    if not (kind.unsealed and kind.backup) or is_stream(path) or not path.exists():
        return
    if path.stat().st_size and not output._is_spare():
        backup = Path(f"{path}.bak")
        while os.path.lexists(backup):
            backup = Path(f"{backup}.bak")
        shutil.copy2(path, backup)


def _deliver(scratch: Path, path: StrPath) -> None:
    if not is_stream(path):
        scratch.replace(Path(path).resolve())
        return
    # Opened afresh, a redirected stdout would have a second position, and overwrite itself.
    if descriptor := _descriptor(path):
        sys.stdout.flush()
    with scratch.open("rb") as source, open(descriptor or path, "ab", closefd=not descriptor) as to:
        shutil.copyfileobj(source, to)


def _descriptor(path: StrPath) -> int | None:
    """1 or 2, if this is the file behind stdout or stderr."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def _diagnosed(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
