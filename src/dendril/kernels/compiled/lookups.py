"""`lookups.summed_lookups`: a strip of queries at a time, with the queries along the vectors."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from dendril._typing import Array
from dendril.kernels.aligned import aligned_zeros
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.vectors import I32, I64, Value, Vectors
from dendril.kernels.loading import Kernel
from dendril.kernels.lookups import QUERIES

_ITEMS = 64  # turned round together, so that the sums are written in runs


@intrinsic
def _sum(_: Any, strip: Any, places: Any, count: Any, total: Any) -> Any:
    """Adds the strip's rows at `count` places, and stores that. All but `count` are addresses."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        strip, places, count, total = arguments
        emit = Vectors(builder, "int32", QUERIES)
        running = cgutils.alloca_once_value(builder, emit.constant(0))
        with cgutils.for_range(builder, count) as loop:
            pointer = builder.gep(builder.inttoptr(places, I32.as_pointer()), [loop.index])
            row = builder.mul(builder.zext(builder.load(pointer), I64), I64(QUERIES))
            builder.store(builder.add(builder.load(running), emit.load(strip, row)), running)
        emit.store(builder.load(running), total)
        return context.get_dummy_value()

    return types.void(types.int64, types.int64, types.int64, types.int64), generate


def build() -> Kernel:
    """kernel(table, places, sums)."""

    def lookups(strip: Array, places: Array, sums: Array) -> None:
        (items, count), totals = places.shape, np.empty((_ITEMS, QUERIES), np.int32)
        rows, base = np.int64(strip.ctypes.data), np.int64(places.ctypes.data)
        scratch = np.int64(totals.ctypes.data)
        for first in range(0, items, _ITEMS):
            run = min(_ITEMS, items - first)
            for item in range(run):
                _sum(rows, base + 4 * count * (first + item), count, scratch + 4 * QUERIES * item)
            for query in range(len(sums)):
                for item in range(run):
                    sums[query, np.uint64(first + item)] = totals[item, query]

    int32 = np.dtype(np.int32)
    reads = array_type(int32, 2, "C")
    kernel = compile_kernel(lookups, (), reads, reads, array_type(int32, 2, "C", writes=True))

    def run(table: Array, places: Array, sums: Array) -> None:
        strip, places = (
            aligned_zeros((len(table) + 1, QUERIES), int32),
            np.ascontiguousarray(places),
        )
        for first in range(0, len(sums), QUERIES):
            part = sums[first : first + QUERIES]
            strip[:-1, : len(part)] = table[:, first : first + QUERIES]
            kernel(strip, places, part)

    return run
