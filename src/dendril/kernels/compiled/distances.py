"""`distances.city_block`: both sides are read where they lie, with vectors along the rows.

Short rows would leave vectors empty, so a strip of them is turned on its side instead.
"""

import numpy as np

from dendril._typing import Array, DType
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.row_sums import distance_tile
from dendril.kernels.loading import Kernel

_SIDE = 3  # nine sums and their operands fill 16 registers
_STRIP = 128


def build(a: DType, b: DType, skips_nan: bool, is_short: bool) -> Kernel:
    result = np.dtype(np.int32) if a == np.uint8 else a
    real = np.promote_types(a, np.float32).name  # exact for a few bytes

    def across(A: Array, B: Array, D: Array) -> None:
        strip, sums = np.empty((B.shape[1], _STRIP), real), np.empty(_STRIP, real)
        for first in range(0, len(B), _STRIP):
            width = min(_STRIP, len(B) - first)
            for j in range(width):
                for k in range(B.shape[1]):
                    strip[k, j] = B[np.uint64(first + j), k]
            for i in range(len(A)):
                for j in range(width):
                    sums[j] = 0
                for k in range(A.shape[1]):
                    x = sums.dtype.type(A[i, k])
                    if x == x or not skips_nan:
                        for j in range(width):
                            sums[j] += abs(strip[k, j] - x)
                for j in range(width):
                    D[i, np.uint64(first + j)] = sums[j]

    def along(A: Array, B: Array, D: Array) -> None:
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

    arrays = array_type(a, 2, "C"), array_type(b, 2, "C"), array_type(result, 2, writes=True)
    return compile_kernel(across if is_short else along, (a, b, skips_nan), *arrays)
