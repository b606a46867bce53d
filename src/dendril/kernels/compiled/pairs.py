"""`pairs.reduce_pairs`: every row of X meets every row of C, with vectors along the rows."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from dendril._typing import Array, DType
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.race import Softness
from dendril.kernels.compiled.stacks import address
from dendril.kernels.compiled.vectors import Value, Vectors
from dendril.kernels.loading import Kernel

_BLOCK_BYTES = 128 * 1024  # of X, which stay in cache while the rows of C go by


def term(emit: Vectors, has_gains: bool, x: Value, c: Value, gain: Value) -> Value:
    """|gain| |x − c|, or with no gains, x + c."""
    builder = emit.builder
    if has_gains:
        return builder.fmul(emit.absolute(gain), emit.absolute(builder.fsub(x, c)))
    return builder.fadd(x, c)


@intrinsic(prefer_literal=True)
def _tile(
    _: Any, reduce: Any, has_gains: Any, X: Any, xs: Any, cs: Any, gs: Any, length: Any, heat: Any
) -> Any:
    """For each pair of rows at those addresses: a sum or a maximum, and a soft one's shares."""
    result = types.UniTuple(X.dtype, 2 * len(xs) * len(cs))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        emit, gained = Vectors(builder, X.dtype.name), has_gains.literal_value
        rows, centres, gains = (cgutils.unpack_tuple(builder, each) for each in arguments[3:6])
        cells = list(itertools.product(range(len(rows)), range(len(centres))))

        def fold(start_from: float, step: Callable[..., Value], merge: Any) -> list[Value]:
            totals = [cgutils.alloca_once_value(builder, emit.constant(start_from)) for _ in cells]

            def visit(start: Value, is_new: Value) -> None:
                for cell, ((i, j), total) in enumerate(zip(cells, totals, strict=True)):
                    operands = (emit.load(at, start) for at in (rows[i], centres[j], gains[j]))
                    old = builder.load(total)
                    new = step(cell, old, *operands)
                    builder.store(builder.select(is_new, new, old) if is_new else new, total)

            emit.sweep(arguments[-2], visit)
            return [emit.fold(merge, builder.load(total)) for total in totals]

        def add(cell: int, total: Value, x: Value, c: Value, gain: Value) -> Value:
            return emit.multiply_add(emit.absolute(gain), emit.absolute(builder.fsub(x, c)), total)

        def keep_best(cell: int, best: Value, *operands: Value) -> Value:
            return emit.max(term(emit, gained, *operands), best)

        def add_share(cell: int, total: Value, *operands: Value) -> Value:
            share = softness.share(term(emit, gained, *operands), emit.splat(values[cell]))
            return builder.fadd(total, share)

        is_sum = reduce.literal_value == "sum"
        values = sums = fold(0, add, emit.add) if is_sum else fold(-np.inf, keep_best, emit.max)
        if reduce.literal_value == "soft":
            softness = Softness(emit, arguments[-1])
            sums = fold(0, add_share, emit.add)
        return context.make_tuple(
            builder, result, list(itertools.chain(*zip(values, sums, strict=True)))
        )

    return result(reduce, has_gains, X, xs, cs, gs, types.int64, types.float64), generate


def build(dtype: DType, reduce: str, has_gains: bool) -> Kernel:
    """kernel(X, C, gains, temperature, out). A vector may be read before a short row's start."""
    is_soft, size = reduce == "soft", dtype.itemsize

    def pairs(X: Array, C: Array, gains: Array, temperature: float, out: Array) -> None:
        (batch, m, n), length = out.shape, X.shape[2]
        block = 4 * max(1, _BLOCK_BYTES // (4 * length * size))
        for item in range(batch):
            for first in range(0, m, block):
                for j in range(0, n, 2):
                    js = (j, min(j + 1, n - 1))  # the edge repeats
                    cs = (address(C, item, j, 0), address(C, item, js[1], 0))
                    gs = (address(gains, item, j, 0), address(gains, item, js[1], 0))
                    for i in range(first, min(first + block, m), 4):
                        x, down, more = address(X, item, i, 0), X.strides[1], min(3, m - 1 - i)
                        xs = (x, x + min(1, more) * down, x + min(2, more) * down, x + more * down)
                        if more:
                            tile = _tile(reduce, has_gains, X, xs, cs, gs, length, temperature)
                        else:  # as in a batch of one
                            row = _tile(reduce, has_gains, X, xs[:1], cs, gs, length, temperature)
                            tile = row + row + row + row
                        for cell in range(2 * more + 2):
                            value, total_share = tile[2 * cell], tile[2 * cell + 1]
                            if is_soft and total_share > 1:
                                value += temperature * np.log(total_share)
                            out[item, i + cell // 2, js[cell % 2]] = value

    stack, out = array_type(dtype, 3), array_type(dtype, 3, writes=True)
    variant = (dtype, reduce, has_gains)
    return compile_kernel(pairs, variant, stack, stack, stack, types.float64, out)
