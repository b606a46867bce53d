"""`active_set.solve`, compiled, over any number of pixels."""

import numpy as np
from numba import types
from numba.extending import register_jitable

from dendril._typing import Array
from dendril.kernels import active_set
from dendril.kernels.aligned import aligned_zeros
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.lanes import LANES, as_rows
from dendril.kernels.lanes import rows_from
from dendril.kernels.loading import Kernel

_FLOAT = np.dtype(np.float64)

for _function in (active_set.solve, active_set._solve_free, active_set._reach):
    register_jitable(forceinline=True)(_function)


def _solve_all(gram: Array, slack: float, targets: Array, solutions: Array, rows: Array) -> None:
    pixels, count = targets.shape
    target = as_rows(np.int64(rows.ctypes.data))
    solution, scratch = rows_from(target, count), rows_from(target, 2 * count)
    for first in range(0, pixels, LANES):
        for lane in range(LANES):
            pixel = min(first + lane, pixels - 1)
            for i in range(count):
                rows[i, lane] = targets[pixel, i]
        active_set.solve(gram, slack, target, solution, scratch)
        for lane in range(min(LANES, pixels - first)):
            for i in range(count):
                solutions[first + lane, i] = rows[count + i, lane]


def build() -> Kernel:
    """kernel(gram, slack, targets, solutions), with a pixel in each row of the last two."""
    reads, writes = array_type(_FLOAT, 2, "C"), array_type(_FLOAT, 2, "C", writes=True)
    kernel = compile_kernel(_solve_all, (), reads, types.float64, reads, writes, writes)

    def run(gram: Array, slack: float, targets: Array, solutions: Array) -> None:
        rows = 2 * len(gram) + active_set.scratch_rows(len(gram))
        kernel(gram, slack, targets, solutions, aligned_zeros((rows, LANES), _FLOAT))

    return run
