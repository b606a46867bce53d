"""`flattening.flatten`, in one pass."""

import numpy as np
from numba.extending import register_jitable

from dendril._typing import Array
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.flattening import flattened
from dendril.kernels.loading import Kernel

register_jitable(forceinline=True, error_model="numpy")(flattened)


def _flatten(
    X: Array, medians: Array, deviations: Array, spreads: Array, fill: Array, inputs: Array
) -> None:
    for row in range(len(X)):
        for i in range(X.shape[1]):
            value = flattened(X[row, i], medians[i], deviations[i], spreads[i])
            otherwise = np.float32(fill[i])
            inputs[row, i] = value if value == value else otherwise


def build() -> Kernel:
    rows, row = (array_type(np.dtype(float), axes, "C") for axes in (2, 1))
    inputs = array_type(np.dtype(np.float32), 2, "C", writes=True)
    return compile_kernel(_flatten, (), rows, row, row, row, row, inputs)
