"""`distances.city_block`: both sides are read where they lie, with vectors along the rows."""

import numpy as np

from dendril._typing import Array, DType
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.row_sums import distance_tile
from dendril.kernels.loading import Kernel

_SIDE = 3  # nine sums and their operands fill 16 registers


def build(a: DType, b: DType, skips_nan: bool) -> Kernel:
    def distances(A: Array, B: Array, D: Array) -> None:
        (rows, columns), length = D.shape, A.shape[1]
        top, down = np.int64(A.ctypes.data), length * A.itemsize
        base, step = np.int64(B.ctypes.data), length * B.itemsize
        apart, whole = -(-columns // _SIDE), rows - rows % _SIDE
        for j in range(apart):  # three long runs suit the prefetcher
            js = (j, min(j + apart, columns - 1), min(j + 2 * apart, columns - 1))
            ys = (base + js[0] * step, base + js[1] * step, base + js[2] * step)
            for i in range(0, whole, _SIDE):
                x = top + i * down
                tile = distance_tile(skips_nan, A, B, (x, x + down, x + 2 * down), ys, length)
                for cell in range(_SIDE * _SIDE):
                    D[i + cell // _SIDE, js[cell % _SIDE]] = tile[cell]
            for i in range(whole, rows):
                strip = distance_tile(skips_nan, A, B, (top + i * down,), ys, length)
                for cell in range(_SIDE):
                    D[i, js[cell]] = strip[cell]

    results = array_type(np.dtype(np.int32) if a == np.uint8 else a, 2, writes=True)
    reads = array_type(a, 2, "C"), array_type(b, 2, "C")
    return compile_kernel(distances, (a, b, skips_nan), *reads, results)
