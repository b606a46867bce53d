"""`boxes.cut`."""

import numpy as np
from numba import types

from dendril._typing import Array
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.loading import Kernel

_SAMPLE = 64
_MOST_RANKED = 1 << 14  # a sample places a larger cut well enough


def _widest(points: Array, scales: Array, rows: Array, values: Array) -> bool:
    """Fill `values` from the feature with the widest spread. False if all the points are equal."""
    widest, across = 0.0, -1
    for step in (len(rows) // _SAMPLE + 1, 1):
        for i in range(len(scales)):
            spread = 0.0
            for j in range(step, len(rows), step):
                spread += abs(points[rows[j], i] - points[rows[j - step], i])
            if spread and (across < 0 or spread / scales[i] > widest):
                widest, across = spread / scales[i], i
        if across >= 0:
            for j, row in enumerate(rows):
                values[j] = points[np.uint64(row), across]
            return True
    return False


def _split(values: Array, threshold: float, rows: Array, spare: Array) -> int:
    """Move the rows below the threshold to the front, keeping their order, and count them."""
    low, high = 0, 0
    for j, value in enumerate(values):
        rows[np.uint64(low)], spare[np.uint64(high)] = rows[j], rows[j]
        low, high = low + (value < threshold), high + (value >= threshold)
    for j in range(high):
        rows[np.uint64(low + j)] = spare[j]
    return low


def build() -> Kernel:
    real = np.dtype(np.float64)
    vector, places = (array_type(np.dtype(each), 1, "C", True) for each in (real, np.int64))
    given = array_type(real, 2, "C"), array_type(real, 1, "C")
    widest = compile_kernel(_widest, (), *given, places, vector)
    split = compile_kernel(_split, (), vector, types.float64, places, places)

    def run(points: Array, scales: Array, rows: Array, share: float) -> int:
        values, spare = np.empty(len(rows)), np.empty_like(rows)
        if not widest(points, scales, rows, values):
            return 0
        ranked = values[:: len(rows) // _MOST_RANKED + 1].copy()
        ranked.partition(rank := int(share * len(ranked)))
        low = split(values, ranked[rank], rows, spare)
        return low or split(values, np.nextafter(ranked[rank], np.inf), rows, spare)

    return run
