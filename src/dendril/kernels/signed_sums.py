"""Graded lines times a wiring of 1 and −1, added in order so that no bit depends on the batch."""

import numpy as np

from dendril._typing import Array
from dendril.kernels.loading import lazy_kernel
from dendril.kernels.threads import parallel_map, shares

SPARE_ROWS = 64  # a tile may read so far past the last row
_THREAD_WORK = 1 << 22


class SignedRows:
    """`matrix` is (rows, lines) bools. If `is_cyclic`, each row is the one before, moved right."""

    def __init__(self, matrix: Array, is_cyclic: bool) -> None:
        self._count, v = matrix.shape
        if is_cyclic:  # line j starts at v − j
            wired, self._origin, self._step = matrix[0][-np.arange(2 * v) % v], v, -1
        else:
            wired, self._origin, self._step = matrix.T.ravel(), 0, self._count
        self._signs = np.pad(2 * wired.view(np.int8) - 1, (0, SPARE_ROWS))
        self._is_alive = np.ones(self._count, bool) if is_cyclic else matrix.any(axis=1)

    def answer(self, X: Array, dtype: type, wants_winners: bool) -> Array | None:
        """(samples, rows) sums in a float `dtype`, or each sample's first row with the highest.

        NaN adds nothing. A row with no synapse sums to 0 and never wins, and a sample that adds
        nothing has the winner −1. None if NumPy would be quicker, or X holds an infinity.
        """
        work = len(X) * X.shape[1] * self._count
        kernel = lazy_kernel("signed_sums", X.dtype, dtype).get(work + 8 * self._count * X.shape[1])
        if kernel is None:
            return None
        sums = np.empty((0 if wants_winners else len(X), self._count), dtype)
        winners = np.empty(len(X) if wants_winners else 0, np.int64)
        wiring = self._signs, self._origin, self._step, self._is_alive
        if work < 2 * _THREAD_WORK:
            is_finite = kernel(X, *wiring, sums, winners)
        else:
            parts = shares(len(X), work // _THREAD_WORK)
            is_finite = all(
                parallel_map(lambda at: kernel(X[at], *wiring, sums[at], winners[at]), parts)
            )
        return None if not is_finite else winners if wants_winners else sums
