"""`signed_sums.SignedRows`: a few samples at a time, with the rows along the vectors."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from dendril._typing import Array, DType
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.target import target
from dendril.kernels.compiled.vectors import I64, Value, Vectors
from dendril.kernels.loading import Kernel

_SAMPLES, _VECTORS = 6, 2


@intrinsic
def _copy(_: Any, X: Any, panel: Any, addresses: Any, v: Any) -> Any:
    """One sample into the panel, with 0 for NaN. Gives its largest magnitude."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        (source, stride, out), v = cgutils.unpack_tuple(builder, arguments[2]), arguments[3]
        whole = Vectors(builder, panel.dtype.name)
        largest = cgutils.alloca_once(builder, whole.scalar)

        def copy(emit: Vectors) -> None:
            given = Vectors(builder, X.dtype.name, emit.lanes)
            peak = cgutils.alloca_once_value(builder, emit.constant(0))

            def visit(start: Value, _: Value) -> None:
                address = builder.add(source, builder.mul(start, stride))
                values = emit._widen(given.gather(address, stride), given)
                values = emit.masked(emit.compare("==", values, values), values)
                emit.store(values, out, start)
                builder.store(emit.max(emit.absolute(values), builder.load(peak)), peak)

            emit.sweep(v, visit)
            builder.store(emit.fold(emit.max, builder.load(peak)), largest)

        with builder.if_else(builder.icmp_signed("<", v, I64(whole.lanes))) as (few, many):
            with few:
                copy(Vectors(builder, panel.dtype.name, 1))
            with many:
                copy(whole)
        return builder.load(largest)

    return panel.dtype(X, panel, addresses, types.int64), generate


@intrinsic
def _tile(_: Any, panel: Any, addresses: Any, sizes: Any) -> Any:
    """Sums one tile of rows from `row` on, adds their handicaps, and raises each sample's peak."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        values, signs, handicaps, totals, peaks = cgutils.unpack_tuple(builder, arguments[1])
        row, v, step, width = cgutils.unpack_tuple(builder, arguments[2])
        emit = Vectors(builder, panel.dtype.name)
        columns = [builder.add(row, I64(each * emit.lanes)) for each in range(_VECTORS)]
        sums = [
            [cgutils.alloca_once_value(builder, emit.load(handicaps, at)) for at in columns]
            for _ in range(_SAMPLES)
        ]
        with cgutils.for_range(builder, v) as loop:
            line = builder.add(signs, builder.mul(loop.index, step))
            weights = [emit.load(line, at, "int8") for at in columns]
            for sample, own in enumerate(sums):
                place = builder.add(builder.mul(v, I64(sample)), loop.index)
                address = builder.add(values, builder.mul(place, I64(emit.dtype.itemsize)))
                x = emit.load_splat(address, emit.dtype.name)
                for total, weight in zip(own, weights, strict=True):
                    builder.store(emit.multiply_add(x, weight, builder.load(total)), total)
        for sample, own in enumerate(sums):
            peak = emit.load(peaks, sample * emit.lanes)
            for total, at in zip(map(builder.load, own), columns, strict=True):
                emit.store(total, totals, builder.add(builder.mul(width, I64(sample)), at))
                peak = emit.max(total, peak)
            emit.store(peak, peaks, sample * emit.lanes)
        return context.get_dummy_value()

    return types.void(panel, addresses, sizes), generate


@intrinsic
def _first_highest(_: Any, panel: Any, totals: Any, width: Any, peaks: Any) -> Any:
    """The first place in `totals` that holds the highest of a vector of peaks."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        _, totals, width, peaks = arguments
        emit = Vectors(builder, panel.dtype.name)
        highest, places = emit.splat(emit.fold(emit.max, emit.load(peaks))), emit.integers()
        first = cgutils.alloca_once_value(builder, places.constant(1 << 30))
        with cgutils.for_range_slice(builder, I64(0), width, I64(emit.lanes)) as (done, _):
            start = builder.sub(builder.sub(width, I64(emit.lanes)), done)
            here = builder.add(places.splat(builder.trunc(start, places.scalar)), places.counting())
            is_highest = emit.compare("==", emit.load(totals, start), highest)
            builder.store(builder.select(is_highest, here, builder.load(first)), first)
        return builder.sext(places.fold(places.min, builder.load(first)), I64)

    return types.int64(panel, types.int64, types.int64, types.int64), generate


def build(given: DType, dtype: type) -> Kernel:
    """kernel(X, signs, origin, step, is_alive, sums, winners) fills one of the last two.

    Line j's signs start at `origin + j · step`. It tells whether no sum could overflow.
    """
    real = np.dtype(dtype)
    size, lanes, largest = real.itemsize, target().vector_bytes // real.itemsize, np.finfo(real).max

    def signed_sums(
        X: Array, signs: Array, origin: int, step: int, is_alive: Array, sums: Array, winners: Array
    ) -> bool:
        (samples, v), count, tile = X.shape, len(is_alive), _VECTORS * lanes
        width, most = count + -count % tile, largest / v
        panel, totals = np.zeros((_SAMPLES, v), sums.dtype), np.empty((_SAMPLES, width), sums.dtype)
        peaks, handicaps = np.empty((_SAMPLES, lanes), sums.dtype), np.empty(width, sums.dtype)
        for row in range(width):
            handicaps[row] = 0 if row < count and is_alive[row] else -np.inf
        values, out = np.int64(panel.ctypes.data), np.int64(totals.ctypes.data)
        tops, starts = np.int64(peaks.ctypes.data), np.int64(handicaps.ctypes.data)
        addresses = values, np.int64(signs.ctypes.data) + origin, starts, out, tops
        for first in range(0, samples, _SAMPLES):
            taken, blanks = min(_SAMPLES, samples - first), 0
            for sample in range(taken):
                source = np.int64(X.ctypes.data) + (first + sample) * X.strides[0]
                magnitude = _copy(X, panel, (source, X.strides[1], values + sample * v * size), v)
                if magnitude > most:
                    return False
                blanks |= (magnitude == 0) << sample
                for lane in range(lanes):
                    peaks[sample, lane] = -np.inf
            for row in range(0, width, tile):
                _tile(panel, addresses, (row, v, step, width))
            for sample in range(taken):
                if len(sums):
                    for row in range(np.uint64(count)):
                        total = totals[sample, row]
                        sums[np.uint64(first + sample), row] = total if total > -np.inf else 0
                    continue
                at = out + sample * width * size, width, tops + sample * lanes * size
                winner = _first_highest(panel, *at)
                is_chosen = is_alive[winner] and not blanks >> sample & 1
                winners[first + sample] = winner if is_chosen else -1
        return len(handicaps) > 0  # true; and Numba must not free it while its address is in use

    wiring = array_type(np.dtype(np.int8), 1, "C"), types.int64, types.int64
    reads = array_type(given, 2), *wiring, array_type(np.dtype(bool), 1, "C")
    writes = array_type(real, 2, "C", writes=True), array_type(np.dtype(np.int64), 1, "C", True)
    return compile_kernel(signed_sums, (given, real), *reads, *writes)
