"""Compares lines of 0, 1 and NaN with every row of a wiring, as packed bits.

Any wiring can count the bits that agree. A cyclic one needs less: eight lines of input overlap
eight lines of each shift in one of 256 ways, so one table, read at a moving offset, gives all the
rows' counts for a byte of input.
"""

import functools
from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.kernels.loading import Kernel, lazy_kernel
from dendril.kernels.threads import parallel_map, shares

COUNTS, DISTANCES, OUTPUT, NEAREST = range(4)  # the questions
ALL_KNOWN, SOME_UNKNOWN, NOT_LINES = range(3)  # what packing finds
WORD = 32
GUESS_BYTES = 8

_LEAST_TO_GUESS = 200  # lines; below that a guess and its proof cost as much as the whole count
_NO_ROW = -(1 << 15)  # a lane that starts here stays negative
_THREAD_WORK = 1 << 26  # pairs of line and row: the least that is worth waking a thread for
_NO_NUMBERS, _NO_CHOICES = np.empty((0, 0), np.int16), np.empty(0, np.int64)


class _Tables(NamedTuple):
    wired: Array  # row i's words start at offsets[i]
    offsets: Array
    slices: Array  # (byte's value or place, rows), to add for each byte of input
    starts: Array  # the totals before that


class PackedRows:
    """`matrix` is (rows, lines) bools, whose rows with a synapse differ on `gap` lines or more.

    If `is_cyclic`, each row is the one before it, moved one place to the right.
    """

    def __init__(self, matrix: Array, gap: int, is_cyclic: bool) -> None:
        self._matrix, self._is_cyclic = matrix, is_cyclic
        self._count, self._v = _, v = matrix.shape
        side = max(matrix.shape)
        self._lanes, self._is_short = next((n for n in (32, 64) if side <= n), 128), side < 128
        self._words = (self._lanes if self._is_short else v + WORD - 1) // WORD
        self._radius = (gap - 1) // 2 if v >= _LEAST_TO_GUESS else -1
        self._size = int(np.count_nonzero(matrix[0]))

    def answer(self, question: int, X: Array, threshold: int = 0) -> Array | None:
        """For (samples, lines). None if NumPy would be quicker, or X holds some other value.

        COUNTS and DISTANCES give (samples, rows) int16. OUTPUT and NEAREST give a row, or −1 for
        none and −2 for several. Of two nearest rows, that which is wrong earliest wins.
        """
        samples, v = X.shape
        # BLAS, with its operand's copy, and then NumPy's sweeps, which are slow on short rows
        work = (samples + 32) * v * self._count // 8 + 4 * samples * (v + 32)
        if (pack := lazy_kernel("packing", X.dtype).get(work)) is None:
            return None
        if question in (COUNTS, DISTANCES):
            found: Array = np.empty((samples, self._count), np.int16)
            limit = self._size
        else:
            found = np.empty(samples, np.int64)
            limit = threshold if question == OUTPUT else self._radius
        if (threads := samples * max(v * v, 4096) // _THREAD_WORK) < 2:
            return found if self._fill(found, X, pack, question, limit) else None
        are_filled = parallel_map(
            lambda at: self._fill(found[at], X[at], pack, question, limit), shares(samples, threads)
        )
        return found if all(are_filled) else None

    def _fill(self, found: Array, X: Array, pack: Kernel, question: int, limit: int) -> bool:
        bits = np.empty((2, len(X), self._words), np.uint32)
        if (kind := pack(X, bits)) == NOT_LINES:
            return False
        is_cyclic = self._is_cyclic and (kind == ALL_KNOWN or question in (COUNTS, OUTPUT))
        kernel = lazy_kernel("overlaps", self._lanes, self._is_short, is_cyclic).load()
        if question == NEAREST and kind == SOME_UNKNOWN:
            limit = -1  # the rows may lie closer on the known lines
        outputs = (found, _NO_CHOICES) if found.ndim == 2 else (_NO_NUMBERS, found)
        tables = self._cyclic_tables if is_cyclic else self._tables
        kernel(bits, *tables, self._v, question, limit, *outputs)
        return True

    @functools.cached_property
    def _tables(self) -> _Tables:
        wired = _packed(self._matrix, self._words)
        offsets = np.arange(self._count, dtype=np.uint32) * self._words
        starts = np.where(
            self._matrix.any(axis=1), [[0], [0]], _NO_ROW
        )  # for the count, and a guess
        slices = np.pad(wired.view(np.uint8).T, ((0, 0), (0, -self._count % self._lanes)))
        return _Tables(wired.ravel(), offsets, np.ascontiguousarray(slices), self._padded(starts))

    @functools.cached_property
    def _cyclic_tables(self) -> _Tables:
        row, v, count = self._matrix[0], self._v, self._count
        period = v if v >= 8 else 8 * v  # the offset moves by 8, and wraps round at most once
        shifts = np.arange(period + self._lanes)[:, None]
        first_lines = row[(np.arange(8 * GUESS_BYTES) - shifts) % v]
        first_bytes = np.packbits(first_lines[:, :8], axis=1, bitorder="little")[:, 0]
        every_byte = np.arange(256, dtype=np.uint8)[:, None]
        if self._is_short:
            # For each first byte of input, its wrong lines, the first the most significant. They
            # sit below the count, and settle nearly all ties with no branch.
            wrong = (every_byte ^ first_bytes[:count]) & np.uint8((1 << min(v, 8)) - 1)
            starts = np.packbits(np.unpackbits(wrong, axis=1, bitorder="little"), axis=1)
        else:
            # For the whole count, then for a guess, where rows with fewer lines start ahead.
            starts = np.outer([0, 1], (~first_lines[:count]).sum(axis=1) // 2)
        # Every row starts on a whole word of one of 32 shifts of the doubled first row.
        doubled = row[(np.arange(2 * v) + np.arange(WORD)[:, None]) % v]
        word, shift = np.divmod(v - np.arange(count), WORD)
        offsets = (shift * 2 * self._words + word).astype(np.uint32)
        slices = np.bitwise_count(every_byte & first_bytes)
        wired = _packed(doubled, 2 * self._words).ravel()
        return _Tables(wired, offsets, slices, self._padded(starts))

    def _padded(self, starts: Array) -> Array:
        spare_lanes = (0, 0), (0, -self._count % self._lanes)
        return np.pad(starts.astype(np.int16), spare_lanes, constant_values=_NO_ROW)


def _packed(matrix: Array, words: int) -> Array:
    packed = np.zeros((len(matrix), 4 * words), np.uint8)
    packed[:, : -(-matrix.shape[1] // 8)] = np.packbits(matrix, axis=1, bitorder="little")
    return packed.view(np.uint32)
