"""Sets of examples as Python integers: bit i stands for example i."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray


def full(size: int) -> int:
    """The set of all of so many members."""
    return (1 << size) - 1


def from_flags(flags: ArrayLike) -> int:
    """The set of the positions whose flag is true."""
    return int.from_bytes(np.packbits(np.asarray(flags), bitorder="little").tobytes(), "little")


def from_members(indices: Iterable[int]) -> int:
    """The set of these members."""
    chosen = np.fromiter(indices, np.int64)
    return from_flags(np.bincount(chosen) > 0) if len(chosen) else 0


def to_matrix(masks: Sequence[int], size: int) -> NDArray[np.bool_]:
    """One row of `size` flags for each set."""
    width = (size + 7) // 8
    data = np.frombuffer(b"".join([mask.to_bytes(width, "little") for mask in masks]), np.uint8)
    rows = np.unpackbits(data.reshape(len(masks), width), axis=1, count=size, bitorder="little")
    return rows.view(np.bool_)


def to_flags(mask: int, size: int) -> NDArray[np.bool_]:
    """For each possible member, whether it is in the set."""
    return to_matrix([mask], size).reshape(size)


def members(mask: int) -> Iterator[int]:
    """The members, in order."""
    return iter(np.flatnonzero(to_flags(mask, mask.bit_length())).tolist())


def union(masks: Iterable[int]) -> int:
    """The members of any of the sets."""
    total = 0
    for mask in masks:
        total |= mask
    return total


class Weights:
    """How many times each example occurred. `weights.of(mask)` totals a set of them."""

    def __init__(self, counts: ArrayLike | None = None) -> None:
        self._counts = None if counts is None else np.asarray(counts, np.int64)
        self._planes: list[tuple[int, int]] = []
        if self._counts is not None:
            depth = int(self._counts.max(initial=0)).bit_length()
            self._planes = [(k, from_flags(self._counts >> k & 1)) for k in range(depth)]

    def of(self, mask: int) -> int:
        if self._counts is None:
            return mask.bit_count()
        return sum([(mask & plane).bit_count() << k for k, plane in self._planes])

    def array(self, size: int) -> NDArray[np.int64]:
        return np.ones(size, np.int64) if self._counts is None else self._counts[:size]


ONCE = Weights()


def merge_alike(
    masks: Sequence[int], among: int, weights: Weights = ONCE
) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """Merge the examples in `among` that none of the sets tells apart.

    Returns the sets over the merged examples, a row each, and the merged examples' weights.
    """
    size = among.bit_length()
    wanted = np.flatnonzero(to_flags(among, size))
    matrix = to_matrix([among] + [mask & among for mask in masks], size)[:, wanted]
    packed = np.ascontiguousarray(np.packbits(matrix, axis=0).T)
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    totals = np.bincount(group, weights.array(size)[wanted], len(first))
    return matrix[1:, first], totals.astype(np.int64)
