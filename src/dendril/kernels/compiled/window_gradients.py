"""The gradients of `windows.window_extremes`."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from dendril._typing import Array, DType
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.race import Softness
from dendril.kernels.compiled.stacks import unsigned
from dendril.kernels.compiled.vectors import I64, Value, Vectors
from dendril.kernels.compiled.windows import BAND, SETTINGS, SPARE, pack, start_of
from dendril.kernels.loading import Kernel


@intrinsic
def _spread_run(_: Any, run: Any, weight: Any, heat: Any) -> Any:
    """Add one tap's share of a run of gradients to its pixels. Gives their total."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        gradients, tops, x, to_x, length = cgutils.unpack_tuple(builder, arguments[0])
        emit = Vectors(builder, weight.name)
        softness, total = Softness(emit, arguments[2]), cgutils.alloca_once(builder, emit.type)
        builder.store(emit.constant(0), total)
        with cgutils.for_range_slice(builder, I64(0), length, I64(emit.lanes)) as (j, _):
            term = emit.add(emit.load(x, j), emit.splat(arguments[1]))
            part = emit.multiply(emit.load(gradients, j), softness.share(term, emit.load(tops, j)))
            emit.store(emit.add(emit.load(to_x, j), part), to_x, j)
            builder.store(emit.add(builder.load(total), part), total)
        return emit.fold(emit.add, builder.load(total))

    return weight(types.UniTuple(types.int64, 5), weight, types.float64), generate


def build(dtype: DType, is_soft: bool) -> Kernel:
    """A kernel that fills `to_x` and `to_weights`. The weights' sums are long, so are float64."""
    size = dtype.itemsize

    def by_winners(
        G: Array,
        winners: Array,
        to_x: Array,
        to_weights: Array,
        height: int,
        width: int,
        down: int,
        across: int,
        top: int,
        left: int,
    ) -> None:
        (_, rows, columns), sums = to_x.shape, np.empty(height * width)
        last = unsigned(len(sums) - 1)  # a wrong index must not write outside the array
        places = np.empty((len(sums), 2), np.int64)
        for tap in range(len(sums)):
            places[tap, 0], places[tap, 1] = tap // width - top, tap % width - left
        for plane in range(G.shape[0]):
            pixels = to_x[plane].ravel()
            pixels.fill(0)
            sums.fill(0)
            for i in range(G.shape[1]):
                for j in range(G.shape[2]):
                    won, gradient = min(unsigned(winners[plane, i, j]), last), G[plane, i, j]
                    row, column = i * down + places[won, 0], j * across + places[won, 1]
                    if unsigned(row) < unsigned(rows) and unsigned(column) < unsigned(columns):
                        pixels[unsigned(row * columns + column)] += gradient
                    sums[won] += gradient
            for tap in range(len(sums)):
                to_weights[plane, tap] = sums[tap]

    def by_shares(
        G: Array,
        out: Array,
        X: Array,
        weights: Array,
        to_x: Array,
        to_weights: Array,
        rows: Array,
        columns: Array,
        taps: Array,
        pitch: int,
        length: int,
        sign: int,
        temperature: float,
    ) -> None:
        (planes, m, n), flip, sums = G.shape, X.dtype.type(sign), np.empty(len(taps))
        packed, found = np.full(length + SPARE, -np.inf, X.dtype), np.empty(length + SPARE, X.dtype)
        # Between the rows, an infinite top gives every term a share of 0.
        tops = np.full(m * pitch + SPARE, np.inf, X.dtype)
        gradients = np.zeros(len(tops), X.dtype)
        for plane in range(planes):
            pack(X[plane], rows, columns, flip, packed)
            found.fill(0)
            sums.fill(0)
            for i in range(m):
                for j in range(n):
                    place, top = unsigned(i * pitch + j), flip * out[plane, i, j]
                    tops[place], gradients[place] = top, top if np.isnan(top) else G[plane, i, j]
            stop = (m - 1) * pitch + n
            for at in range(0, stop, BAND):
                results = start_of(gradients) + at * size, start_of(tops) + at * size
                for tap in range(len(taps)):
                    offset = (at + np.int64(taps[tap])) * size
                    pixels = start_of(packed) + offset, start_of(found) + offset
                    run = (*results, *pixels, min(BAND, stop - at))
                    sums[tap] += _spread_run(run, flip * weights[plane, tap], temperature)
            for i in range(len(rows)):
                for j in range(len(columns)):
                    to_x[plane, i, j] = found[rows[i] + columns[j]]
            for tap in range(len(taps)):
                to_weights[plane, tap] = sums[tap]

    stack, matrix = array_type(dtype, 3, "C"), array_type(dtype, 2, "C")
    writes = [array_type(dtype, dimensions, "C", writes=True) for dimensions in (3, 2)]
    if is_soft:
        return compile_kernel(by_shares, (dtype,), *[stack] * 3, matrix, *writes, *SETTINGS)
    winners = array_type(np.dtype(np.int32), 3, "C")
    return compile_kernel(by_winners, (dtype,), stack, winners, *writes, *[types.int64] * 6)
