"""Entity-delta F1, the measure that Cubist reports, for any predicted frame.

Its entities are not the model's, so the score owes nothing to the model's own perception. They are
8-connected patches of two cells up to a fifth of the frame, each joined with what it encloses, and
are matched between frames by least total cost. A delta is one entity's move, change of size,
change of colour counts or disappearance, or an appearance, which is put to the nearest entity.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, optimize

_WORST_MATCH = 60.0


class Blob(NamedTuple):
    """An entity, as this measure sees it."""

    cells: frozenset[int]
    centre: NDArray[np.float64]
    size: NDArray[np.int64]
    colours: NDArray[np.int64]


def delta_f1(frame: NDArray[Any], predicted: NDArray[Any], after: NDArray[Any]) -> float | None:
    """The F1 of one step; None if no entity changed."""
    blobs = _blobs(frame)
    if not (true := _deltas(blobs, _blobs(after))):
        return None
    claimed = true if np.array_equal(predicted, after) else _deltas(blobs, _blobs(predicted))
    return 2 * len(true & claimed) / (len(true) + len(claimed))


def _blobs(frame: NDArray[Any]) -> list[Blob]:
    patches, largest = [], frame.size / 5
    for colour in np.unique(frame):
        labels, _ = ndimage.label(frame == colour, np.ones((3, 3)))
        for label, box in enumerate(ndimage.find_objects(labels), 1):
            if 2 <= np.count_nonzero(mask := labels[box] == label) <= largest:
                patches.append((box, mask, np.argwhere(mask) + [axis.start for axis in box]))
    holder = list(range(len(patches)))
    centres = np.rint([cells.mean(axis=0) for *_, cells in patches]).astype(int).reshape(-1, 2)
    areas = np.array([mask.size for _, mask, _ in patches])
    for j in sorted(holder, key=lambda j: (-areas[j], -j)):  # the smallest holder has the last word
        box, mask, _ = patches[j]
        filled = np.zeros(frame.shape, np.bool_)
        filled[box] = mask if mask.all() else ndimage.binary_fill_holes(mask)
        if np.count_nonzero(filled) <= largest:
            for i in np.flatnonzero(filled[*centres.T] & (areas < areas[j])).tolist():
                holder[i] = j
    groups: dict[int, list[NDArray[Any]]] = {}
    for i, (*_, cells) in enumerate(patches):
        while holder[i] != i:
            i = holder[i]
        groups.setdefault(i, []).append(cells)
    return [
        Blob(
            frozenset(np.ravel_multi_index(cells.T, frame.shape).tolist()),
            cells.mean(axis=0),
            np.ptp(cells, axis=0) + 1,
            np.bincount(frame[*cells.T], minlength=256),
        )
        for cells in map(np.concatenate, groups.values())
    ]


def _deltas(before: list[Blob], after: list[Blob]) -> set[tuple[Any, ...]]:
    was, now = (np.rint([b.centre for b in blobs]).reshape(-1, 2) for blobs in (before, after))
    costs = np.linalg.norm(now[:, None] - was, axis=2)
    for i, new in enumerate(after):
        for j, old in enumerate(before):
            shared, sizes = len(new.cells & old.cells), (len(new.cells), len(old.cells))
            costs[i, j] += abs(sizes[0] - sizes[1]) / 2 - 60 * shared / (sum(sizes) - shared)
    pairs = zip(*optimize.linear_sum_assignment(costs), strict=True)
    matched = {i: j for i, j in pairs if costs[i, j] <= _WORST_MATCH}
    found: set[tuple[Any, ...]] = {(j, "gone") for j in {*range(len(before))} - {*matched.values()}}
    free = list(range(len(before)))
    for i, new in enumerate(after):
        if i in matched:
            old = before[j := matched[i]]
            changes = (
                np.rint(new.centre - old.centre),
                new.size - old.size,
                new.colours - old.colours,
            )
            found |= {
                (j, axis, *delta.tolist()) for axis, delta in enumerate(changes) if delta.any()
            }
        elif free:
            free.remove(j := min(free, key=lambda j: np.abs(was[j] - now[i]).sum()))
            found.add((j, "born", *(now[i] - was[j]), *new.size, *new.colours.tolist()))
    return found
