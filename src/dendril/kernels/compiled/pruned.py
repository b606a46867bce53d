"""The float product with winners, which passes over the terms that cannot win.

Take a row of A and a strip of B's columns. A few promising k give a floor, which every entry of
the result reaches. No k can win unless A[k], plus the best of B[k] in the strip, reaches it too.
Both sides are measured from each column's own level, and widened by more than they can have been
rounded, so the bits are those of the full search.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from dendril._typing import Array, DType
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.compiled.race import Race
from dendril.kernels.compiled.stacks import address, stack_types, unsigned
from dendril.kernels.compiled.target import target
from dendril.kernels.compiled.tile import STRIP_VECTORS
from dendril.kernels.compiled.tiled import pack
from dendril.kernels.compiled.vectors import I32, I64, Value, Vectors, Watch
from dendril.kernels.loading import Kernel, lazy_kernel
from dendril.kernels.semirings import Semiring

_SEEDS = 32
_GROUPS = 8  # a column's level is the mean of the best entries in so many interleaved sets
_FARTHEST_LEVEL = 1e18  # subtracting it cannot overflow
_SHARE, _RESCAN = 0.42, 40  # the full search takes as long as trying that share of k, and so many
_BAD_ROWS = 4  # that may pass before the first strip is judged
_LINE_BYTES = 64
_SIEVE = 8  # k are tested this many at a time
_SET_BITS = np.array(  # for each mask, the numbers of its set bits come first
    [sorted(range(_SIEVE), key=lambda bit: not mask >> bit & 1) for mask in range(1 << _SIEVE)],
    np.int32,
)[None]


class _Strip:
    """Emits the steps. A list of k is an array of int32, and `panel` holds B's strip."""

    def __init__(self, builder: ir.IRBuilder, reduce: Any, A: Any) -> None:
        self.builder, self.semiring = builder, Semiring("add", reduce.literal_value)
        self.emit = emit = Vectors(builder, A.dtype.name)
        self.columns = range(0, STRIP_VECTORS * emit.lanes, emit.lanes)
        self.best_of = functools.partial(emit.reduce, self.semiring)
        self.worst_of = emit.min if self.semiring.reduce == "max" else emit.max

    def at(self, start: Value, index: Value, size: int) -> Value:
        return self.builder.add(start, self.builder.mul(index, I64(size)))

    def panel_row(self, panel: Value, k: Value) -> list[Value]:
        row = self.at(panel, k, STRIP_VECTORS * target().vector_bytes)
        return [self.emit.load(row, column) for column in self.columns]

    def noted(self, notes: Value, column: int) -> list[Value]:
        """The addresses of a vector of columns' levels, best entries, and those entries' k."""
        places = (row * self.columns.stop + column for row in range(3))
        return [self.at(notes, I64(place), self.emit.dtype.itemsize) for place in places]

    def entries(self, a: Value, ks: Value) -> Value:
        """A[k] for a vector of k. Single loads are quicker than the CPU's own gather."""
        emit, builder, size = self.emit, self.builder, self.emit.dtype.itemsize
        vector, number = emit.type(ir.Undefined), emit.integers().scalar.as_pointer()
        for lane in range(emit.lanes):
            k = builder.load(builder.inttoptr(self.at(ks, I64(lane), size), number))
            place = self.at(a, builder.zext(k, I64), size)
            entry = builder.load(builder.inttoptr(place, emit.scalar.as_pointer()), align=1)
            vector = builder.insert_element(vector, entry, I32(lane))
        return vector

    def widened(self, bound: Value, pick: Callable[[Value, Value], Value]) -> Value:
        """Moved by a few roundings, in the direction that `pick` prefers."""
        slack = 8 * float(np.finfo(self.emit.dtype).eps)
        return pick(
            *(self.emit.multiply(bound, self.emit.constant(1 + x)) for x in (slack, -slack))
        )

    def search(self, a: Value, panel: Value, ks: Value, count: Value) -> list[Race]:
        """The best terms among the listed k."""
        emit, builder = self.emit, self.builder
        races = [Race(emit, self.semiring) for _ in self.columns]
        with cgutils.for_range(builder, count) as loop:
            listed = self.at(ks, loop.index, 4)
            k = builder.zext(builder.load(builder.inttoptr(listed, I32.as_pointer())), I64)
            x = emit.load_splat(self.at(a, k, emit.dtype.itemsize), emit.dtype.name)
            number = races[0].numbers.load_splat(_disguised(builder, listed), "int32")
            for race, y in zip(races, self.panel_row(panel, k), strict=True):
                race.enter(emit.add(x, y), number)
        return races

    def floor(self, a: Value, panel: Value, seeds: Value, notes: Value) -> Value:
        """From the seeds, which suit the row of A, and from each column's own best k."""
        emit, races, floors = self.emit, self.search(a, panel, seeds, I64(_SEEDS)), []
        for column, race in zip(self.columns, races, strict=True):
            level, best, ks = self.noted(notes, column)
            own_term = emit.add(self.entries(a, ks), emit.load(best))
            reached = self.best_of(own_term, self.builder.load(race.best))
            floors.append(emit.subtract(reached, emit.load(level)))
        floor = self.widened(functools.reduce(self.worst_of, floors), self.worst_of)
        return emit.fold(self.worst_of, floor)

    def sift(
        self, a: Value, tops: Value, depth: Value, floor: Value, set_bits: Value, ks: Value
    ) -> Value:
        """List the k that may reach the floor, and count them. The last few may come twice."""
        builder = self.builder
        emit, numbers = (Vectors(builder, name, _SIEVE) for name in (self.emit.dtype.name, "int32"))
        count, floor = cgutils.alloca_once_value(builder, I64(0)), emit.splat(floor)
        reaches = ">=" if self.semiring.reduce == "max" else "<="

        def test(start: Value, _: Value) -> None:
            bounds = emit.add(emit.load(a, start), emit.load(tops, start))
            mask = builder.bitcast(emit.compare(reaches, bounds, floor), ir.IntType(_SIEVE))
            mask, kept = builder.zext(mask, I64), builder.load(count)
            lanes = numbers.load(self.at(set_bits, mask, 4 * _SIEVE))
            numbers.store(numbers.add(lanes, numbers.splat(builder.trunc(start, I32))), ks, kept)
            builder.store(builder.add(kept, builder.ctpop(mask)), count)

        emit.sweep(depth, test)
        return builder.load(count)


def _disguised(builder: ir.IRBuilder, address: Value) -> Value:
    """The address, to be read again: that is quicker than moving a number between registers."""
    return builder.asm(ir.FunctionType(I64, [I64]), "", "=r,0", [address], False)


@intrinsic(prefer_literal=True)
def _find_seeds(_: Any, reduce: Any, A: Any, run: Any) -> Any:
    """List the k of the best A[k] in each of `_SEEDS` interleaved sets. True if A holds NaN."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        a, depth, seeds = cgutils.unpack_tuple(builder, arguments[-1])
        emit, numbers = Vectors(builder, A.dtype.name, _SEEDS), Vectors(builder, "int32", _SEEDS)
        race, watch = Race(emit, Semiring("add", reduce.literal_value)), Watch(emit)

        def enter(start: Value, _: Value) -> None:
            values = emit.load(a, start)
            race.enter(values, race.numbers.splat(builder.trunc(start, race.numbers.scalar)))
            watch.see(values, values)

        emit.sweep(depth, enter)
        starts = builder.trunc(builder.load(race.winner), numbers.type)
        numbers.store(numbers.add(starts, numbers.counting()), seeds)
        return watch.saw_suspect()

    return types.boolean(reduce, A, types.UniTuple(types.int64, 3)), generate


@intrinsic(prefer_literal=True)
def _survey(_: Any, reduce: Any, A: Any, run: Any) -> Any:
    """Note each column's level, best entry and its k, and each row's top. True if there is NaN."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        depth, panel, tops, notes = cgutils.unpack_tuple(builder, arguments[-1])
        strip = _Strip(builder, reduce, A)
        emit, watch = strip.emit, Watch(strip.emit)
        nothing = emit.constant(strip.semiring.identity(emit.dtype))
        races = [Race(emit, strip.semiring) for _ in strip.columns]
        sums = [cgutils.alloca_once_value(builder, emit.constant(0)) for _ in races]
        with cgutils.for_range(builder, I64(_GROUPS)) as group:
            bests = [cgutils.alloca_once_value(builder, nothing) for _ in races]
            with cgutils.for_range_slice(builder, group.index, depth, I64(_GROUPS)) as (k, _):
                number = races[0].numbers.splat(builder.trunc(k, races[0].numbers.scalar))
                for race, best, values in zip(races, bests, strip.panel_row(panel, k), strict=True):
                    race.enter(values, number)
                    builder.store(strip.best_of(values, builder.load(best)), best)
            for total, best in zip(sums, bests, strict=True):
                builder.store(emit.add(builder.load(total), builder.load(best)), total)

        levels = [emit.multiply(builder.load(total), emit.constant(1 / _GROUPS)) for total in sums]
        farthest = emit.constant(_FARTHEST_LEVEL)
        levels = [emit.masked(emit.compare("<", emit.absolute(x), farthest), x) for x in levels]
        for column, level, race in zip(strip.columns, levels, races, strict=True):
            winner = builder.bitcast(builder.load(race.winner), emit.type)
            found = level, builder.load(race.best), winner
            for note, place in zip(found, strip.noted(notes, column), strict=True):
                emit.store(note, place)

        # A floor is rounded in proportion to its own size, which includes the level's.
        reach = emit.fold(emit.max, functools.reduce(emit.max, map(emit.absolute, levels)))
        slack = 4 * float(np.finfo(emit.dtype).eps) * (1 if reduce.literal_value == "max" else -1)
        slack = emit.multiply(emit.splat(reach), emit.constant(slack))
        with cgutils.for_range(builder, depth) as loop:
            top = nothing
            for values, level in zip(strip.panel_row(panel, loop.index), levels, strict=True):
                top = strip.best_of(emit.subtract(values, level), top)
                watch.see(values, values)
            top = emit.fold(strip.best_of, emit.add(strip.widened(top, strip.best_of), slack))
            place = strip.at(tops, loop.index, emit.dtype.itemsize)
            builder.store(top, builder.inttoptr(place, emit.scalar.as_pointer()))
        return watch.saw_suspect()

    return types.boolean(reduce, A, types.UniTuple(types.int64, 4)), generate


@intrinsic(prefer_literal=True)
def _fill_strip(_: Any, reduce: Any, A: Any, run: Any) -> Any:
    """Work out one row's strip of C and of the winners. Gives the number of k that were tried."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Value:
        fields = cgutils.unpack_tuple(builder, arguments[-1])
        a, seeds, c, winners, depth, panel, tops, notes, set_bits, ks = fields
        strip = _Strip(builder, reduce, A)
        emit, indices = strip.emit, Vectors(builder, "int64", strip.emit.lanes)
        floor = strip.floor(a, panel, seeds, notes)
        count = strip.sift(a, tops, depth, floor, set_bits, ks)
        for column, race in zip(strip.columns, strip.search(a, panel, ks, count), strict=True):
            emit.store(builder.load(race.best), c, column)
            indices.store(builder.zext(builder.load(race.winner), indices.type), winners, column)
        return count

    return types.int64(reduce, A, types.UniTuple(types.int64, 10)), generate


@register_jitable(forceinline=True)
def _pack_columns(strip: Array, panel: Array) -> None:
    """A line of each column at a time: in a layer's weights, they compete for places in cache."""
    depth, width = panel.shape
    for block in range(0, depth, 16):
        first = min(block, depth - 16)
        for j in range(width):
            for step in range(16):
                panel[unsigned(first + step), j] = strip[unsigned(first + step), j]


def build(semiring: Semiring, dtype: DType, indexed: bool) -> Kernel:
    """kernel(A, B, C, winners), True if an operand is suspect.

    The rows of A, C and `winners` are dense. C is a strip wide or more, and the depth fills a
    group of `deep`, which takes over where too little can be passed over.
    """
    reduce, width = semiring.reduce, STRIP_VECTORS * target().vector_bytes // dtype.itemsize

    def pruned(A: Array, B: Array, C: Array, winners: Array, set_bits: Array) -> tuple[bool, bool]:
        (batch, m, k), n = A.shape, B.shape[2]
        # Allocated here, which takes far less time than in Python. No vector straddles two lines.
        room, tops = np.empty((k + 1) * width, A.dtype), np.empty((1, 1, k), A.dtype)
        skipped = -np.int64(room.ctypes.data) % _LINE_BYTES // A.itemsize
        panel = room[skipped : skipped + k * width].reshape((1, k, width))
        seeds, ks = np.empty((1, m, _SEEDS), np.int32), np.empty((1, 1, k + 2 * _SIEVE), np.int32)
        notes, suspect, tried = np.empty((1, 3, width), A.dtype), False, 0
        for item in range(batch):
            for i in range(m):
                run = (address(A, item, i, 0), k, address(seeds, 0, i, 0))
                suspect |= _find_seeds(reduce, A, run)
            for column in range(0, n, width):
                j = min(column, n - width)  # the last strip ends at the edge
                if B.strides[1] == B.itemsize:
                    _pack_columns(B[item, :, j : j + width], panel[0])
                else:
                    pack(B, (item, 0, j), panel, 0, k, width)
                strip = (
                    k,
                    address(panel, 0, 0, 0),
                    address(tops, 0, 0, 0),
                    address(notes, 0, 0, 0),
                )
                suspect |= _survey(reduce, A, strip)
                for i in range(m):
                    row = (address(A, item, i, 0), address(seeds, 0, i, 0))
                    out = (address(C, item, i, j), address(winners, item, i, j))
                    lists = (address(set_bits, 0, 0, 0), address(ks, 0, 0, 0))
                    tried += _fill_strip(reduce, A, row + out + strip + lists)
                    if item == column == 0 and tried > (_SHARE * k + _RESCAN) * (i + _BAD_ROWS):
                        return False, suspect
        return True, suspect

    table = array_type(_SET_BITS.dtype, 3, "C", writes=True)
    kernel = compile_kernel(pruned, (reduce, dtype), *stack_types(dtype, dtype, dtype), table)

    def run(A: Array, B: Array, C: Array, winners: Array) -> bool:
        is_done, suspect = kernel(A, B, C, winners, _SET_BITS)
        if is_done:
            return suspect
        return lazy_kernel("deep", semiring, dtype, indexed).load()(A, B, C, winners)

    return run
