"""Keys by which equal rows are found."""

import hashlib
from collections.abc import Hashable

import numpy as np

from dendril._typing import Array
from dendril.kernels.threads import spans

_DIGESTED_VALUES = 1 << 16
_WHOLE_VALUES = 64  # a short row is its own key


def identities(rows: Array) -> list[Hashable]:
    """A key for each row of a matrix. Rows with equal values have equal keys, in any dtype."""
    if rows.dtype == object or rows.shape[1] == 1:
        return list(map(tuple, rows.tolist()))
    if rows.shape[1] <= _WHOLE_VALUES:
        return _exact(rows).view(f"V{8 * rows.shape[1]}").ravel().tolist()
    blocks = spans(len(rows), max(1, _DIGESTED_VALUES // rows.shape[1]))
    return [hashlib.sha256(row).digest() for block in blocks for row in _exact(rows[block])]


def _exact(rows: Array) -> Array:
    return np.add(rows, 0.0, dtype=float, order="C")  # −0 + 0 is 0
