"""The counting kernel: how many of some examples lie in each of many sets, all at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]

_BLOCK_WORDS = 1 << 15  # what fits the processor's cache
_BLOCK_ROWS = 1023  # so that 16 bits hold a block's counts


def to_words(masks: Sequence[int], size: int) -> Words:
    """One row of 64-bit words for each set of examples below `size`."""
    width = (size + 63) // 64
    data = b"".join([mask.to_bytes(8 * width, "little") for mask in masks])
    return np.frombuffer(data, "<u8").reshape(len(masks), width)


def pack(masks: Sequence[int], size: int) -> Words:
    """The sets as the columns of a matrix, so that words with no example in them are skipped."""
    matrix = np.empty(((size + 63) // 64, len(masks)), np.uint64)
    for first in range(0, len(masks), 256):
        matrix[:, first : first + 256] = to_words(masks[first : first + 256], size).T
    return matrix


def count(matrix: Words, among: Words, used: NDArray[np.intp] | None = None) -> NDArray[np.int64]:
    """For each column of `matrix`, the size of its overlap with `among`, in the `used` words."""
    if used is None:
        used = among.nonzero()[0]
    total = np.zeros(matrix.shape[1], np.int64)
    step = min(_BLOCK_WORDS // (len(total) + 1) + 4, _BLOCK_ROWS)
    for first in range(0, len(used), step):
        rows = used[first : first + step]
        block = matrix[rows]
        block &= among[rows, None]
        total += np.add.reduce(np.bitwise_count(block), 0, np.uint16)
    return total
