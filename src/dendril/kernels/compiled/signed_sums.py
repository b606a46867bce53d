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


@intrinsic(prefer_literal=True)
def _tile(_: Any, panel: Any, samples: Any, addresses: Any, sizes: Any) -> Any:
    """Sums one tile of rows from `row` on, adds their handicaps, and raises each sample's peak."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        values, signs, handicaps, totals, peaks = cgutils.unpack_tuple(builder, arguments[2])
        row, v, step, width = cgutils.unpack_tuple(builder, arguments[3])
        emit = Vectors(builder, panel.dtype.name)
        columns = [builder.add(row, I64(each * emit.lanes)) for each in range(_VECTORS)]
        sums = [
            [cgutils.alloca_once_value(builder, emit.load(handicaps, at)) for at in columns]
            for _ in range(samples.literal_value)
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

    return types.void(panel, samples, addresses, sizes), generate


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
    """kernel(X, signs, layout, is_alive, sums, winners) fills one of the last two, or fails.

    `layout` has each wiring's lines, rows, origin and step. Line j starts at origin + j step.
    """
    real = np.dtype(dtype)
    size, lanes, largest = real.itemsize, target().vector_bytes // real.itemsize, np.finfo(real).max
    tile = _VECTORS * lanes

    def signed_sums(
        X: Array, signs: Array, layout: Array, is_alive: Array, sums: Array, winners: Array
    ) -> bool:
        side = tile
        for place in range(len(layout)):
            side = max(side, layout[place, 0], layout[place, 1] + tile)
        # Samples' lines, their totals, the rows' handicaps, and the samples' peaks
        scratch = np.zeros((3 * _SAMPLES + 1) * side, sums.dtype)
        values, (stride, line_stride) = np.int64(scratch.ctypes.data), X.strides
        totals, handicaps, peaks = _SAMPLES * side, 2 * _SAMPLES * side, (2 * _SAMPLES + 1) * side
        out, starts, tops = values + totals * size, values + handicaps * size, values + peaks * size
        first_line = first_row = 0
        for place in range(len(layout)):
            v, count = layout[place, 0], layout[place, 1]
            origin, step = layout[place, 2], layout[place, 3]
            width, most = count + -count % tile, largest / v
            for row in range(width):
                scratch[handicaps + row] = (
                    0 if row < count and is_alive[first_row + row] else -np.inf
                )
            lines = np.int64(X.ctypes.data) + first_line * line_stride
            addresses = values, np.int64(signs.ctypes.data) + origin, starts, out, tops
            for first in range(0, len(X), _SAMPLES):
                taken, blanks = min(_SAMPLES, len(X) - first), 0
                for sample in range(taken):
                    copying = (
                        lines + (first + sample) * stride,
                        line_stride,
                        values + sample * v * size,
                    )
                    magnitude = _copy(X, scratch, copying, v)
                    if magnitude > most:
                        return False
                    blanks |= (magnitude == 0) << sample
                for lane in range(_SAMPLES * lanes):
                    scratch[np.uint64(peaks + lane)] = -np.inf
                for row in range(0, width, tile):
                    if taken == 1:
                        _tile(scratch, 1, addresses, (row, v, step, width))
                    else:
                        _tile(scratch, _SAMPLES, addresses, (row, v, step, width))
                for sample in range(taken):
                    if len(sums):
                        own = np.uint64(totals + sample * width)
                        for each in range(np.uint64(count)):
                            total = scratch[own + each]
                            total = total if total > -np.inf else np.float32(0)
                            sums[np.uint64(first + sample), np.uint64(first_row) + each] = total
                        continue
                    at = out + sample * width * size, width, tops + sample * lanes * size
                    winner = _first_highest(scratch, *at)
                    is_chosen = is_alive[first_row + winner] and not blanks >> sample & 1
                    winners[first + sample, place] = winner if is_chosen else -1
            first_line, first_row = first_line + v, first_row + count
        return True

    int8, int64, flag = map(np.dtype, (np.int8, np.int64, bool))
    wirings = array_type(int8, 1, "C"), array_type(int64, 2, "C"), array_type(flag, 1, "C")
    writes = array_type(real, 2, "C", writes=True), array_type(int64, 2, "C", writes=True)
    return compile_kernel(signed_sums, (given, real), array_type(given, 2), *wirings, *writes)
