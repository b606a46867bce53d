"""`circuits.evaluate`, compiled, over any number of samples."""

import numpy as np
from numba.extending import register_jitable

from dendril._typing import Array
from dendril.kernels.circuits import evaluate
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.lanes import LANES, as_rows, gather
from dendril.kernels.lanes import any_lane, spread, where
from dendril.kernels.loading import Kernel

_FLOAT, _INDEX = np.dtype(np.float64), np.dtype(np.uint32)

register_jitable(forceinline=True)(evaluate)


def _run_all(
    nodes: Array,
    sources: Array,
    numbers: Array,
    X: Array,
    wanted: Array,
    results: Array,
    memory: Array,
) -> bool:
    samples, width = X.shape
    start, address = np.int64(X.ctypes.data), np.int64(memory.ctypes.data)
    skipped = -address % (8 * LANES)
    values, flat = as_rows(address + skipped), memory[skipped // 8 :]
    seen = spread(0.0)
    for first in range(0, samples, LANES):
        live = min(LANES, samples - first)
        at, step = start + first * X.strides[0], X.strides[0] if live == LANES else 0
        for i in range(width):
            values[i] = value = gather(at + i * X.strides[1], step)
            seen = where(value != value, value, seen)
        if 1 < live < LANES:
            for i in range(width):
                for lane in range(1, live):
                    flat[i * LANES + lane] = X[first + lane, i]
                seen = where(values[i] != values[i], values[i], seen)
        evaluate(nodes, sources, numbers, values, width)
        for lane in range(live):
            for i in range(len(wanted)):
                results[first + lane, i] = flat[wanted[i] * LANES + lane] + 0.0  # no −0
    return any_lane(seen != seen)


def build() -> Kernel:
    """kernel(nodes, sources, numbers, X, wanted, results): true if X holds NaN."""
    kernel = compile_kernel(
        _run_all,
        (),
        array_type(_INDEX, 2, "C"),
        array_type(_INDEX, 1, "C"),
        array_type(_FLOAT, 2, "C"),
        array_type(_FLOAT, 2),
        array_type(np.dtype(np.intp), 1, "C"),
        array_type(_FLOAT, 2, "C", writes=True),
        array_type(_FLOAT, 1, "C", writes=True),
    )

    def run(nodes: Array, sources: Array, numbers: Array, X: Array, *out: Array) -> bool:
        memory = np.empty((X.shape[1] + len(nodes) + 1) * LANES)
        return kernel(nodes, sources, numbers, X.astype(_FLOAT, copy=False), *out, memory)

    return run
