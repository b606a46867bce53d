"""Sums along rows, which are given by their addresses. A row may be shorter than a vector."""

import itertools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from dendril.kernels.compiled.target import target
from dendril.kernels.compiled.vectors import I64, Value, Vectors

STRIP_VECTORS = 8  # their sums and two operands fit 16 registers
_BYTE_SUMS = {16: "sse2.psad.bw", 32: "avx2.psad.bw", 64: "avx512.psad.bw.512"}

_Terms = Callable[[Vectors, Vectors, Callable[[Value, str], Value]], list[Value]]


def _summed(emit: Vectors, sums: Vectors, length: Value, count: int, terms: _Terms) -> list[Value]:
    """The totals of `terms(emit, sums, load)`, which must all be 0 where the rows are."""
    builder = emit.builder
    results = [cgutils.alloca_once(builder, sums.scalar) for _ in range(count)]

    def total(emit: Vectors, sums: Vectors) -> None:
        totals = [cgutils.alloca_once_value(builder, sums.constant(0)) for _ in results]

        def add(start: Value, is_new: Value) -> None:
            def load(row: Value, stored: str) -> Value:
                vector = emit.load(row, start, stored)
                return emit.masked(is_new, vector) if is_new else vector

            for each, term in zip(totals, terms(emit, sums, load), strict=True):
                builder.store(sums.add(term, builder.load(each)), each)

        emit.sweep(length, add)
        for result, each in zip(results, totals, strict=True):
            builder.store(sums.fold(sums.add, builder.load(each)), result)

    with builder.if_else(builder.icmp_signed("<", length, I64(emit.lanes))) as (short, long):
        with short:
            total(Vectors(builder, emit.dtype.name, 1), Vectors(builder, sums.dtype.name, 1))
        with long:
            sums.add_by_fma()
            total(emit, sums)
    return list(map(builder.load, results))


def _gaps(emit: Vectors, sums: Vectors, x: Value, y: Value, skips_nan: bool) -> Value:
    """|x − y|, in the lanes of `sums`."""
    builder = emit.builder
    if emit.is_float:
        gaps = emit.absolute(builder.fsub(x, y))
        return emit.max(gaps, emit.constant(0)) if skips_nan else gaps
    if emit.lanes == sums.lanes:
        return builder.zext(emit.subtract(emit.max(x, y), emit.min(x, y)), sums.type)
    signature = ir.FunctionType(ir.VectorType(I64, emit.lanes // 8), [emit.type] * 2)
    name = f"llvm.x86.{_BYTE_SUMS[emit.lanes]}"
    by_eights = builder.call(
        cgutils.get_or_insert_function(builder.module, signature, name), [x, y]
    )
    return builder.bitcast(by_eights, sums.type)


@intrinsic(prefer_literal=True)
def distance_tile(_: Any, skips_nan: Any, A: Any, B: Any, xs: Any, ys: Any, length: Any) -> Any:
    """The city-block distance from each row at `xs`, of A's dtype, to each at `ys`, of B's."""
    scalar = types.int32 if A.dtype == types.uint8 else A.dtype
    result = types.UniTuple(scalar, len(xs) * len(ys))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        emit = Vectors(builder, A.dtype.name)
        sums = Vectors(builder, scalar.name, emit.lanes if target().is_arm else None)
        lefts, rights = (cgutils.unpack_tuple(builder, each) for each in arguments[-3:-1])

        def terms(emit: Vectors, sums: Vectors, load: Any) -> list[Value]:
            pairs = itertools.product(
                [load(row, A.dtype.name) for row in lefts],
                [load(row, B.dtype.name) for row in rights],
            )
            return [_gaps(emit, sums, x, y, skips_nan.literal_value) for x, y in pairs]

        totals = _summed(emit, sums, arguments[-1], len(result), terms)
        return context.make_tuple(builder, result, totals)

    return result(skips_nan, A, B, xs, ys, types.int64), generate


@intrinsic(prefer_literal=True)
def strip_distances(
    _: Any, skips_nan: Any, strip: Any, out: Any, addresses: Any, length: Any
) -> Any:
    """From one row to each column of a strip that is `STRIP_VECTORS` wide.

    The addresses are those of the row, which has the strip's dtype, the strip and the results.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        emit = Vectors(builder, strip.dtype.name)
        written = Vectors(builder, out.dtype.name, emit.lanes)
        row, columns, results = cgutils.unpack_tuple(builder, arguments[3])
        starts = range(0, STRIP_VECTORS * emit.lanes, emit.lanes)
        totals = [cgutils.alloca_once_value(builder, emit.constant(0)) for _ in starts]
        emit.add_by_fma()
        with cgutils.for_range(builder, arguments[4]) as loop:
            offset = builder.mul(loop.index, I64(emit.dtype.itemsize))
            x = emit.load_splat(builder.add(row, offset), emit.dtype.name)
            line = builder.add(columns, builder.mul(offset, I64(starts.stop)))
            for start, total in zip(starts, totals, strict=True):
                gaps = _gaps(emit, emit, x, emit.load(line, start), skips_nan.literal_value)
                builder.store(emit.add(gaps, builder.load(total)), total)
        for start, total in zip(starts, map(builder.load, totals), strict=True):
            sums = total if written.is_float else builder.fptosi(total, written.type)
            written.store(sums, results, start)
        return context.get_dummy_value()

    return types.void(skips_nan, strip, out, addresses, types.int64), generate


@intrinsic
def moments(_: Any, B: Any, weights: Any, values: Any, row: Any, level: Any, length: Any) -> Any:
    """Σ z, Σ z² and Σ z · values, for z = weights · (row − level). Only `row` is not float64."""
    result = types.UniTuple(types.float64, 3)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        _, weights, values, row, level, length = arguments

        def terms(emit: Vectors, sums: Vectors, load: Any) -> list[Value]:
            heights = builder.fsub(load(row, B.dtype.name), emit.splat(level))
            z = emit.multiply(load(weights, "float64"), heights)
            return [z, emit.multiply(z, z), emit.multiply(z, load(values, "float64"))]

        totals = _summed(Vectors(builder, "float64"), Vectors(builder, "float64"), length, 3, terms)
        return context.make_tuple(builder, result, totals)

    return result(B, types.int64, types.int64, types.int64, types.float64, types.int64), generate
