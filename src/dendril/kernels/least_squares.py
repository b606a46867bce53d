"""Batched non-negative least squares, from the Gram matrix."""

import numpy as np

from dendril._typing import Array
from dendril.kernels import active_set
from dendril.kernels.loading import lazy_kernel
from dendril.kernels.threads import parallel_map, shares

_THREAD_WORK = 1 << 16  # pixels times count², about a quarter of a millisecond
_NUMPY_OVERHEAD = 1 << 21  # even the smallest problem takes hundreds of calls
_SOLVER = lazy_kernel("solver")


def solve_nonnegative(gram: Array, targets: Array, sum_weight: float = 0.0) -> tuple[Array, Array]:
    """For each row x E' of `targets`, the a >= 0 that minimises |x - aE|² + w (sum(a) - 1)².

    `gram` is E E', and w is `sum_weight`. An infinite weight makes the sum exactly 1. The second
    result is the energy that each a explains, |x|² - |x - aE|². It is not finite unless x is.
    """
    gram, targets = np.ascontiguousarray(gram, float), np.asarray(targets, float)
    pixels, count = targets.shape
    solutions, explained = np.empty_like(targets), np.empty(pixels)
    kernel = _SOLVER.get((pixels + 2048) * count * (count + 6) * 8 + _NUMPY_OVERHEAD)
    if kernel is None:
        rows = np.empty((count + active_set.scratch_rows(count), pixels))
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):  # in discarded lanes
            explained = active_set.solve(gram, sum_weight, targets.T, rows, rows[count:])
        solutions[:] = rows[:count].T
    elif (most := pixels * count**2 // _THREAD_WORK) < 2:
        kernel(gram, sum_weight, targets, solutions, explained)
    else:
        parallel_map(
            lambda at: kernel(gram, sum_weight, targets[at], solutions[at], explained[at]),
            shares(pixels, most),
        )
    return solutions, explained
