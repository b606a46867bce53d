"""`active_set.solve`, compiled, over any number of pixels."""

import numpy as np
from numba import types
from numba.extending import register_jitable

from dendril._typing import Array
from dendril.kernels import active_set
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.lanes import LANES, as_rows
from dendril.kernels.lanes import rows_from
from dendril.kernels.loading import Kernel

_FLOAT = np.dtype(np.float64)

for _function in (active_set.solve, active_set._solve_free, active_set._reach):
    register_jitable(forceinline=True)(_function)


def _solve_all(
    gram: Array, weight: float, targets: Array, solutions: Array, explained: Array, memory: Array
) -> None:
    pixels, count = targets.shape
    address = np.int64(memory.ctypes.data)
    skipped = -address % (8 * LANES)
    target, flat = as_rows(address + skipped), memory[skipped // 8 :]
    solution, scratch = rows_from(target, count), rows_from(target, 2 * count)
    for first in range(0, pixels, LANES):
        live = min(LANES, pixels - first)
        for i in range(count):
            for lane in range(LANES):
                flat[i * LANES + lane] = targets[first + (lane if lane < live else 0), i]
        target[0] = active_set.solve(gram, weight, target, solution, scratch)
        for lane in range(live):
            explained[first + lane] = flat[lane]
            for i in range(count):
                solutions[first + lane, i] = flat[(count + i) * LANES + lane]


def build() -> Kernel:
    """kernel(gram, sum_weight, targets, solutions, explained), with a row for each pixel."""
    reads = array_type(_FLOAT, 2, "C"), types.float64, array_type(_FLOAT, 2)
    vector = array_type(_FLOAT, 1, "C", writes=True)
    kernel = compile_kernel(
        _solve_all, (), *reads, array_type(_FLOAT, 2, writes=True), vector, vector
    )

    def run(gram: Array, sum_weight: float, *arrays: Array) -> None:
        rows = 2 * len(gram) + active_set.scratch_rows(len(gram))
        kernel(gram, sum_weight, *arrays, np.empty((rows + 1) * LANES))

    return run
