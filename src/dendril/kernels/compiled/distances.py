"""`distances.city_block`: both sides are read where they lie, with vectors along the rows.

Short rows would leave vectors empty, so a strip of them is turned on its side instead.
"""

import numpy as np

from dendril._typing import Array, DType
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.row_sums import STRIP_VECTORS, distance_tile, strip_distances
from dendril.kernels.compiled.target import target
from dendril.kernels.loading import Kernel

_SIDE = 3  # nine sums and their operands fill 16 registers


def build(a: DType, b: DType, skips_nan: bool, is_short: bool) -> Kernel:
    result = np.dtype(np.int32) if a == np.uint8 else a
    real = np.promote_types(a, np.float32).name  # exact for a few bytes
    full = STRIP_VECTORS * target().vector_bytes // np.dtype(real).itemsize

    def across(A: Array, B: Array, D: Array) -> None:
        length, left = A.shape[1], A.astype(real)
        strip, last = np.zeros((length, full), real), np.empty(full, D.dtype)
        top, columns = np.int64(left.ctypes.data), np.int64(strip.ctypes.data)
        for first in range(0, len(B), full):
            width = min(full, len(B) - first)
            for k in range(length):
                for j in range(width):
                    strip[k, j] = B[np.uint64(first + j), k]
            for i in range(len(A)):
                inside = np.int64(D.ctypes.data) + i * D.strides[0] + first * D.itemsize
                out = inside if width == full else np.int64(last.ctypes.data)
                strip_distances(
                    skips_nan, left, D, (top + i * left.strides[0], columns, out), length
                )
                for j in range(width % full):
                    D[i, np.uint64(first + j)] = last[j]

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
