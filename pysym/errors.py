"""The errors that pysym reports to its users."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Bad input or usage. The message names the cause and, where known, the file and line."""


class LimitError(InputError):
    """The input went past a stated limit on time, memory or size."""


class DamageError(InputError):
    """A field of a stored model holds what pysym cannot have written."""

    def __init__(self, field: str, cause: str, file: str = "") -> None:
        super().__init__(field, cause, file)
        self.field, self.cause, self.file = field, cause, file

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.file, "damaged model", self.field, self.cause]))


@contextmanager
def opening(file: str = "", field: str = "") -> Iterator[None]:
    """While a model is read, any InputError is damage: name its file, and the field around it."""
    try:
        yield
    except DamageError as error:
        inner = ".".join(filter(None, [field, error.field]))
        raise DamageError(inner, error.cause, file or error.file) from None
    except LimitError:
        raise
    except InputError as error:
        raise DamageError(field, str(error), file) from None


class MissingExtraError(ImportError):
    """An optional dependency is not installed. The message says how to add it."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'this needs {module} ({error}): run pip install ".[{extra}]" in the pysym checkout'
        ) from error


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A hint to append to a message about a misspelt word; empty when nothing is close."""
    from difflib import get_close_matches

    close = get_close_matches(word, sorted(known), n=1, cutoff=0.7)
    return f"; did you mean {close[0]}?" if close else ""
