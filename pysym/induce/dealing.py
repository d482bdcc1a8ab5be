"""Examples dealt into folds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pysym.errors import InputError


def assigned(
    labels: NDArray[Any], folds: int, seed: int, groups: NDArray[np.intp] | None = None
) -> NDArray[np.intp]:
    """Each one's fold. They are dealt in order of class, so that every fold has its share.

    Those with one number in `groups` stay together, if there are groups enough.
    """
    if groups is not None:
        _, firsts, positions = np.unique(groups, return_index=True, return_inverse=True)
        if len(firsts) >= folds:
            return assigned(labels[firsts], folds, seed)[positions]
    if len(labels) < folds:
        raise InputError(f"{folds} folds need as many cases, and there are {len(labels)}")
    ties = np.random.default_rng(seed % 2**64).random(len(labels))
    places = np.empty(len(labels), np.intp)
    places[np.lexsort((ties, labels))] = np.arange(len(labels)) % folds
    return places
