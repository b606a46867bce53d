"""Graded lines times wirings of 1 and −1, added in order so that no bit depends on the batch."""

from collections.abc import Iterable

import numpy as np

from dendril._typing import Array
from dendril.kernels.loading import lazy_kernel
from dendril.kernels.threads import parallel_map, shares

_SPARE_ROWS = 64  # a tile may read so far past the last row
_THREAD_WORK = 1 << 22


class SignedRows:
    """Wirings side by side, each with its own stretch of lines.

    Each is (rows, lines) bools, with whether every row is the one before it, moved to the right.
    """

    def __init__(self, wirings: Iterable[tuple[Array, bool]]) -> None:
        wired, alive, layout, held = [], [], [], 0
        for matrix, is_cyclic in wirings:
            count, v = matrix.shape
            wired.append(matrix[0][-np.arange(2 * v) % v] if is_cyclic else matrix.T.ravel())
            alive.append(np.ones(count, bool) if is_cyclic else matrix.any(axis=1))
            layout.append((v, count, *((held + v, -1) if is_cyclic else (held, count))))
            held += len(wired[-1])
        self._signs = np.pad(2 * np.concatenate(wired).view(np.int8) - 1, (0, _SPARE_ROWS))
        self._is_alive, self._layout = np.concatenate(alive), np.array(layout)
        self._synapses = sum(v * count for v, count, *_ in layout)

    def sums(self, X: Array, dtype: type) -> Array | None:
        """(samples, rows), in a float `dtype`. NaN adds nothing, and a row with no synapse has 0.

        None if NumPy would be quicker, or if a sum might overflow.
        """
        sums: Array = np.empty((len(X), len(self._is_alive)), dtype)
        return sums if self._fill(X, dtype, sums, np.empty((0, 0), np.int64)) else None

    def winners(self, X: Array, dtype: type) -> Array | None:
        """(samples, wirings): the first row with the highest sum, of those that have a synapse.

        −1 where there is none, or where no line adds anything.
        """
        winners = np.empty((len(X), len(self._layout)), np.int64)
        return winners if self._fill(X, dtype, np.empty((0, 0), dtype), winners) else None

    def _fill(self, X: Array, dtype: type, sums: Array, winners: Array) -> bool:
        work = len(X) * self._synapses
        if (
            kernel := lazy_kernel("signed_sums", X.dtype, dtype).get(work + 2 * self._synapses)
        ) is None:
            return False
        wirings = self._signs, self._layout, self._is_alive
        if work < 2 * _THREAD_WORK:
            return bool(kernel(X, *wirings, sums, winners))
        parts = shares(len(X), work // _THREAD_WORK)
        return all(parallel_map(lambda at: kernel(X[at], *wirings, sums[at], winners[at]), parts))
