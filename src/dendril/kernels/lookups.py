"""Sums of table entries, for comparing queries with many stored indexers."""

import numpy as np

from dendril._typing import Array
from dendril.kernels.loading import lazy_kernel

QUERIES = 16  # side by side in the kernel, so that each entry fills one cache line


def summed_lookups(table: Array, places: Array) -> Array:
    """S[q, i], the sum over j of table[places[i, j], q], where just past the table lies 0.

    The table holds whole numbers, in any dtype. S and `places` are int32.
    """
    queries = table.shape[1]
    kernel = lazy_kernel("lookups").get(2 * queries * places.size)
    if kernel is None:
        padded = np.zeros((queries, len(table) + 1), np.int32)
        padded[:, :-1] = table.T
        return np.einsum("qij->qi", padded.take(places, axis=1))
    sums = np.empty((queries, len(places)), np.int32)
    kernel(table, places, sums)
    return sums
