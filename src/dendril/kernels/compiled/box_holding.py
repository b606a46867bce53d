"""`boxes.holding`."""

import numpy as np

from dendril._typing import Array
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.loading import Kernel


def _holding(points: Array, lower: Array, upper: Array, firsts: Array, holds: Array) -> None:
    features = points.shape[1]
    for j in range(len(points)):
        for k in range(len(lower) - 1, -1, -1):
            is_inside = True
            for i in range(features):
                is_inside &= (lower[k, i] <= points[j, i]) & (points[j, i] <= upper[k, i])
                if i % 4 == 3 and not is_inside:  # by now the branch is easy to predict
                    break
            if is_inside:
                firsts[j], holds[k] = k, True


def build() -> Kernel:
    given = [array_type(np.dtype(np.float64), 2, "C")] * 3
    written = (array_type(np.dtype(dtype), 1, "C", writes=True) for dtype in (np.int64, bool))
    return compile_kernel(_holding, (), *given, *written)
