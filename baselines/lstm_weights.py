"""The size of LSTM-A2C and its stored weights, which can be checked without loading torch."""

import base64

import numpy as np
from numpy.typing import NDArray

BUCKETS, EMBEDDING, HIDDEN = 2048, 24, 48
_READER, _MEMORY = 4 * HIDDEN * (EMBEDDING + HIDDEN + 2), 3 * HIDDEN * (2 * HIDDEN + 2)
_CRITIC, _ACTOR = HIDDEN + 1, (2 * HIDDEN + 1) * HIDDEN + HIDDEN + 1
PARAMETERS = BUCKETS * EMBEDDING + 2 * _READER + _MEMORY + _CRITIC + _ACTOR


def pack(weights: NDArray[np.float32]) -> str:
    """The weights, at half precision, as text."""
    return base64.b64encode(weights.astype("<f2").tobytes()).decode()


def unpack(data: str) -> NDArray[np.float32]:
    """The inverse of `pack`. Raises `ValueError` for any other text."""
    weights = np.frombuffer(base64.b64decode(data), "<f2").astype(np.float32)
    if len(weights) != PARAMETERS or not np.isfinite(weights).all():
        raise ValueError("the weights do not fit the network")
    return weights
