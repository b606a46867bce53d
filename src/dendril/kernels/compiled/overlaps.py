"""`overlaps.PackedRows`: counts for many rows at once, a byte of input at a time."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, register_jitable

from dendril._typing import Array
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.vectors import I32, I64, Value, Vectors
from dendril.kernels.loading import Kernel
from dendril.kernels.overlaps import COUNTS, DISTANCES, GUESS_BYTES, NEAREST, OUTPUT, WORD

_RUN = 31  # so many bytes hold at most 248 lines, and a byte can count those


def _llvm(builder: Any, name: str, result: Any, vector: Value) -> Value:
    name = f"llvm.{name}.v{vector.type.count}{vector.type.element}"
    kind = ir.FunctionType(result, [vector.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])


@intrinsic
def _ones(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


@intrinsic
def _word(_: Any, address: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        pointer = builder.gep(builder.inttoptr(arguments[0], I32.as_pointer()), [arguments[1]])
        return builder.zext(builder.load(pointer), I64)

    return types.int64(types.int64, types.int64), generate


@intrinsic
def _reaching(_: Any, address: Any, least: Any) -> Any:
    """A bit for each of 32 totals."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        emit = Vectors(builder, "int16", WORD)
        reaches = emit.compare(">=", emit.load(arguments[0]), emit.splat(arguments[1]))
        return builder.zext(builder.bitcast(reaches, I32), I64)

    return types.int64(types.int64, types.int16), generate


@intrinsic(prefer_literal=True)
def _tile(_: Any, lanes: Any, is_cyclic: Any, addresses: Any, sizes: Any) -> Any:
    """totals = starts + (counts << shift), for `lanes` rows from `row` on. Gives the largest.

    A cyclic wiring counts its active synapses. Any other counts the masked lines that agree.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        active, mask, table, starts, totals = cgutils.unpack_tuple(builder, arguments[2])
        row, length, stride, shift = cgutils.unpack_tuple(builder, arguments[3])
        narrow, wide = (Vectors(builder, each, lanes.literal_value) for each in ("uint8", "int16"))
        total = cgutils.alloca_once_value(builder, wide.load(starts, row))
        column = cgutils.alloca_once_value(builder, row)

        def byte(address: Value, place: Value) -> Value:
            pointer = builder.inttoptr(builder.add(address, place), narrow.scalar.as_pointer())
            return builder.load(pointer)

        def looked_up(place: Value) -> Value:
            line = builder.mul(builder.zext(byte(active, place), I64), stride)
            overlaps = narrow.load(builder.add(table, line), builder.load(column))
            moved = builder.sub(builder.load(column), I64(8))
            wrapped = builder.add(moved, builder.sub(stride, I64(narrow.lanes)))
            wraps = builder.icmp_signed("<", moved, I64(0))
            builder.store(builder.select(wraps, wrapped, moved), column)
            return overlaps

        def agreeing(place: Value) -> Value:
            wired = narrow.load(builder.add(table, builder.mul(place, stride)), row)
            agrees = builder.xor(wired, narrow.splat(builder.not_(byte(active, place))))
            masked = builder.and_(agrees, narrow.splat(byte(mask, place)))
            return _llvm(builder, "ctpop", narrow.type, masked)

        with cgutils.for_range_slice(builder, I64(0), length, I64(_RUN)) as (first, _):
            run = cgutils.alloca_once_value(builder, narrow.constant(0))
            last = builder.add(first, I64(_RUN))
            last = builder.select(builder.icmp_signed("<", last, length), last, length)
            with cgutils.for_range_slice(builder, first, last, I64(1)) as (place, _):
                counts = looked_up(place) if is_cyclic.literal_value else agreeing(place)
                builder.store(builder.add(builder.load(run), counts), run)
            counted = builder.zext(builder.load(run), wide.type)
            counted = builder.shl(counted, wide.splat(builder.trunc(shift, wide.scalar)))
            builder.store(builder.add(builder.load(total), counted), total)
        wide.store(builder.load(total), totals, row)
        return _llvm(builder, "vector.reduce.smax", wide.scalar, builder.load(total))

    return types.int16(lanes, is_cyclic, addresses, sizes), generate


@intrinsic
def _report(_: Any, totals: Any, out: Any, count: Any, scale: Any) -> Any:
    """out = base + factor · (totals >> shift), or `if_dead` where a total is negative."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        totals, out, count, scale = arguments
        numbers = [builder.trunc(n, ir.IntType(16)) for n in cgutils.unpack_tuple(builder, scale)]

        def report(lanes: int) -> None:
            emit = Vectors(builder, "int16", lanes)
            base, factor, shift, if_dead = map(emit.splat, numbers)

            def visit(start: Value, _: Value) -> None:
                total = emit.load(totals, start)
                number = builder.add(base, builder.mul(factor, builder.ashr(total, shift)))
                is_dead = emit.compare("<", total, emit.constant(0))
                emit.store(builder.select(is_dead, if_dead, number), out, start)

            emit.sweep(count, visit)

        with builder.if_else(builder.icmp_signed("<", count, I64(16))) as (few, many):
            with few:
                report(1)
            with many:
                report(16)
        return context.get_dummy_value()

    return types.void(types.int64, types.int64, types.int64, scale), generate


@register_jitable(forceinline=True)
def _rows_from(totals: int, first: int, least: int, lanes: int) -> Any:
    """A bit for each of 64 rows whose total is `least` or more."""
    rows = _reaching(totals + 2 * first, least)
    if lanes > WORD:
        rows |= _reaching(totals + 2 * (first + WORD), least) << WORD
    return rows


@register_jitable(forceinline=True)
def _wrong(row: int, word: int, addresses: tuple[int, int, int, int]) -> Any:
    """The known lines on which a row differs from the input."""
    wired, offsets, active, known = addresses
    return (_word(wired, _word(offsets, row) + word) ^ _word(active, word)) & _word(known, word)


@register_jitable(forceinline=True)
def _errs_first(rival: int, winner: int, words: int, addresses: tuple[int, int, int, int]) -> Any:
    for word in range(words):
        theirs = _wrong(rival, word, addresses)
        disputed = theirs ^ _wrong(winner, word, addresses)
        if disputed:
            return theirs >> trailing_zeros(disputed) & 1
    return 0


@register_jitable(forceinline=True)
def _ones_in(address: int, words: int) -> int:
    count = 0
    for word in range(words):
        count += _ones(_word(address, word))
    return count


def build(lanes: int, is_short: bool, is_cyclic: bool) -> Kernel:
    """kernel(bits, *tables, v, question, limit, numbers, chosen) fills one of the last two.

    `limit` is the threshold for OUTPUT, and a cyclic row's size for DISTANCES. For NEAREST, an
    input within it of a guess needs no more work. Short rows fit one tile, so their loops unroll.
    """
    shift = 8 if is_short and is_cyclic else 0

    def overlaps(
        bits: Array,
        wired: Array,
        offsets: Array,
        table: Array,
        starts: Array,
        v: int,
        question: int,
        limit: int,
        numbers: Array,
        chosen: Array,
    ) -> None:
        (_, samples, words), stride = bits.shape, table.shape[1]
        length, width = -(-v // 8), starts.shape[1]
        if is_short:
            words, length, width = lanes // WORD, lanes // 8, lanes
        totals, actives = np.empty(width, np.int16), np.int64(bits.ctypes.data)
        sums, origin = np.int64(totals.ctypes.data), np.int64(starts.ctypes.data)
        rows = np.int64(wired.ctypes.data), np.int64(offsets.ctypes.data)
        slices, to_known = np.int64(table.ctypes.data), 4 * words * samples
        to_mask = 0 if question in (COUNTS, OUTPUT) else to_known

        def count(active: int, is_guess: bool) -> np.int16:
            start = _word(active, 0) & 0xFF if shift else np.int64(is_guess)
            addresses = active, active + to_mask, slices, origin + 2 * width * start, sums
            best, used = np.int16(0), GUESS_BYTES if is_guess else length
            for row in range(0, width, lanes):
                best = max(best, _tile(lanes, is_cyclic, addresses, (row, used, stride, shift)))
            return best

        if question == NEAREST:
            may_guess = was_near = not is_short and limit >= 0
            for sample in range(samples):
                active, is_guess = actives + 4 * words * sample, was_near  # they pause if they fail
                compared = (*rows, active, active + to_known)
                while True:
                    best, winner = count(active, is_guess), -1
                    for first in range(0, width, 2 * WORD):
                        tied = _rows_from(sums, first, best, lanes)
                        while tied:
                            rival = first + trailing_zeros(tied)
                            tied &= tied - 1
                            if winner < 0 or _errs_first(rival, winner, words, compared):
                                winner = rival
                    if may_guess:
                        distance = 0
                        for word in range(words):
                            distance += _ones(_wrong(winner, word, compared))
                        was_near = distance <= limit
                    if was_near or not is_guess:
                        break
                    is_guess = False
                chosen[sample] = winner if is_cyclic or _ones_in(active + to_known, words) else -1
        elif question == OUTPUT:
            for sample in range(samples):
                count(actives + 4 * words * sample, False)
                fired = last = 0
                for first in range(0, width, 2 * WORD):
                    firing = _rows_from(sums, first, limit << shift, lanes)
                    fired += _ones(firing)
                    last = first + trailing_zeros(firing) if firing else last
                chosen[sample] = last if fired == 1 else -2 if fired else -1
        else:
            for sample in range(samples):
                active = actives + 4 * words * sample
                count(active, False)
                base, factor, if_dead = 0, 1, 0
                if question == DISTANCES and is_cyclic:
                    base, factor = limit + _ones_in(active, words), -2
                elif question == DISTANCES:
                    base, factor, if_dead = _ones_in(active + to_known, words), -1, v + 1
                out = np.int64(numbers.ctypes.data) + 2 * sample * numbers.shape[1]
                _report(sums, out, numbers.shape[1], (base, factor, shift, if_dead))
        totals[0] = 0  # or Numba would free it while its address is in use

    u8, i16, u32, i64 = map(np.dtype, (np.uint8, np.int16, np.uint32, np.int64))
    reads = [array_type(*each, "C") for each in ((u32, 3), (u32, 1), (u32, 1), (u8, 2), (i16, 2))]
    writes = array_type(i16, 2, "C", writes=True), array_type(i64, 1, "C", writes=True)
    variant = lanes, is_short, is_cyclic
    return compile_kernel(overlaps, variant, *reads, *[types.int64] * 3, *writes)
