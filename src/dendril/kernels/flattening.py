"""The scale of the dendrites' inputs: linear near the median, and a fourth root beyond."""

from typing import Any

import numpy as np

from dendril._typing import Array
from dendril.kernels.loading import lazy_kernel

LINEAR = np.float32(1)  # usual deviations from the median
FARTHEST = np.float32(1e4)  # in deviations; there the scale turns level
_ONE, _FOUR = np.float32(1), np.float32(4)
_KERNEL = lazy_kernel("flattening")


def flattened(x: Any, median: Any, deviation: Any, spread: Any) -> Any:
    """In float32, of arrays under NumPy and of single numbers when compiled."""
    steps = np.float32((x - median) / deviation)
    inner = np.minimum(np.maximum(steps, -LINEAR), LINEAR)
    beyond = np.minimum(np.abs(steps - inner) + _ONE, FARTHEST)
    outer = np.copysign(_FOUR * (np.sqrt(np.sqrt(beyond)) - _ONE), steps)
    return (inner + outer) / np.float32(spread)


def flatten(X: Array, medians: Array, deviations: Array, spreads: Array, fill: Array) -> Array:
    """`flattened`, with `fill` in place of NaN. Each of the last four has a float64 a column."""
    X = np.ascontiguousarray(X, float)
    if kernel := _KERNEL.get(16 * X.size):
        inputs = np.empty(X.shape, np.float32)
        kernel(X, medians, deviations, spreads, fill, inputs)
        return inputs
    with np.errstate(over="ignore"):
        inputs = flattened(X, medians, deviations, spreads)
    np.copyto(inputs, fill, where=np.isnan(inputs))
    return inputs
