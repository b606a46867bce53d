"""`windows.window_extremes`. Vectors run along a packed plane, and on from one row to the next."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from dendril._typing import Array, DType
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.race import Race, Softness
from dendril.kernels.compiled.stacks import unsigned
from dendril.kernels.compiled.target import target
from dendril.kernels.compiled.vectors import I64, Value, Vectors
from dendril.kernels.loading import Kernel
from dendril.kernels.semirings import MAX_PLUS

BAND = 2048  # windows whose results stay in cache
SPARE = 64  # floats past the end of a packed plane, which the last vectors may reach
SETTINGS = (  # a `Layout`, the sign and the temperature
    *[array_type(np.dtype(np.uint64), 1, "C")] * 3,
    *[types.int64] * 3,
    types.float64,
)
_VECTORS = 4  # independent running results, to hide each instruction's latency


@register_jitable(forceinline=True)
def start_of(array: Array) -> Any:
    return np.int64(array.ctypes.data)


@register_jitable
def pack(plane: Array, rows: Array, columns: Array, sign: Any, packed: Array) -> bool:
    """True if the plane holds NaN."""
    has_nan, pixels, width = False, plane.ravel(), len(columns)
    for pixel in range(len(pixels)):
        has_nan |= np.isnan(pixels[pixel])
    is_dense = width > 8
    for j in range(1, width):
        is_dense &= columns[j] - columns[j - 1] == 1
    for i in range(len(rows)):
        row, first = rows[i], rows[i] + columns[0]
        if is_dense:  # then the compiler can use vectors
            for j in range(width):
                packed[first + unsigned(j)] = sign * plane[i, j]
        else:
            for j in range(width):
                packed[row + columns[j]] = sign * plane[i, j]
    return has_nan


@intrinsic(prefer_literal=True)
def _run(_: Any, is_soft: Any, vectors: Any, X: Any, run: Any, heat: Any) -> Any:
    """The maxima and winners of that many vectors of windows."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        weights, taps, count, x, tops, winners = cgutils.unpack_tuple(builder, arguments[3])
        emit = Vectors(builder, X.dtype.name)
        offsets, numbers = Vectors(builder, "int64", 1), Vectors(builder, "int32", emit.lanes)
        places = range(0, vectors.literal_value * emit.lanes, emit.lanes)

        def terms(tap: Value) -> list[Value]:
            offset = builder.extract_element(offsets.load(taps, tap), I64(0))
            weight = builder.add(weights, builder.mul(tap, I64(emit.dtype.itemsize)))
            weight = emit.load_splat(weight, emit.dtype.name)
            return [emit.add(emit.load(x, builder.add(offset, I64(at))), weight) for at in places]

        races, tap_numbers = [Race(emit, MAX_PLUS) for _ in places], emit.integers()
        with cgutils.for_range(builder, count) as loop:
            number = tap_numbers.splat(builder.trunc(loop.index, tap_numbers.scalar))
            for race, term in zip(races, terms(loop.index), strict=True):
                race.enter(term, number)
        values = [builder.load(race.best) for race in races]
        if is_soft.literal_value:
            softness = Softness(emit, arguments[4])
            totals = [cgutils.alloca_once_value(builder, emit.constant(0)) for _ in places]
            with cgutils.for_range(builder, count) as loop:
                for top, total, term in zip(values, totals, terms(loop.index), strict=True):
                    builder.store(emit.add(builder.load(total), softness.share(term, top)), total)
            values = list(map(softness.maximum, values, map(builder.load, totals)))
        for race, value, place in zip(races, values, places, strict=True):
            emit.store(value, tops, place)
            numbers.store(builder.trunc(builder.load(race.winner), numbers.type), winners, place)
        return context.get_dummy_value()

    fields = types.UniTuple(types.int64, 6)
    return types.void(is_soft, vectors, X, fields, types.float64), generate


@register_jitable
def _spread_nan(
    packed: Array, weights: Array, taps: Array, pitch: int, out: Array, winners: Array
) -> None:
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            for tap in range(len(taps)):
                if np.isnan(packed[unsigned(i * pitch + j) + taps[tap]]) or np.isnan(weights[tap]):
                    out[i, j], winners[i, j] = np.nan, tap
                    break


def build(dtype: DType, is_soft: bool) -> Kernel:
    """kernel(X, weights, out, winners, *layout, sign, temperature)."""
    size, lanes = dtype.itemsize, target().vector_bytes // dtype.itemsize

    def windows(
        X: Array,
        weights: Array,
        out: Array,
        winners: Array,
        rows: Array,
        columns: Array,
        taps: Array,
        pitch: int,
        length: int,
        sign: int,
        temperature: float,
    ) -> None:
        (planes, m, n), flip, zero = out.shape, X.dtype.type(sign), X.dtype.type(0)
        packed, signed = np.full(length + SPARE, -np.inf, X.dtype), np.empty(len(taps), X.dtype)
        band = min(m, max(1, BAND // pitch))
        tops, wins = (
            np.empty(band * pitch + SPARE, X.dtype),
            np.empty(band * pitch + SPARE, np.int32),
        )
        for plane in range(planes):
            has_nan = pack(X[plane], rows, columns, flip, packed)
            for tap in range(len(taps)):
                signed[tap] = flip * weights[plane, tap]
                has_nan |= np.isnan(signed[tap])
            for first in range(0, m, band):
                count = min(band, m - first)
                stop = (count - 1) * pitch + n
                for at in range(0, stop, _VECTORS * lanes):
                    x = start_of(packed) + (first * pitch + at) * size
                    results = start_of(tops) + at * size, start_of(wins) + at * 4
                    run = (start_of(signed), start_of(taps), len(taps), x, *results)
                    if stop - at > lanes:
                        _run(is_soft, _VECTORS, X, run, temperature)
                    else:
                        _run(is_soft, 1, X, run, temperature)
                for i in range(count):
                    row = unsigned(first + i)
                    for j in range(n):  # adding 0 turns −0 into 0
                        out[plane, row, j] = flip * tops[unsigned(i * pitch + j)] + zero
                    for j in range(n):
                        winners[plane, row, j] = wins[unsigned(i * pitch + j)]
            if has_nan:
                _spread_nan(packed, signed, taps, pitch, out[plane], winners[plane])

    reads = array_type(dtype, 3, "C"), array_type(dtype, 2, "C")
    writes = (array_type(each, 3, "C", writes=True) for each in (dtype, np.dtype(np.int32)))
    return compile_kernel(windows, (dtype, is_soft), *reads, *writes, *SETTINGS)
