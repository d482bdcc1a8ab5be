"""Progress on a terminal's stderr; silence in a pipe."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T] | None, label: str, total: int | None = None) -> "tqdm[T]":
    """A tqdm bar that appears once the work has taken a second, and is erased at the end."""
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, disable=None, leave=False, delay=1)
