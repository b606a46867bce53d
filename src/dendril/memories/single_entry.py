"""Kernels with one entry above the floor. For them, neither M_ZZ nor W_ZY need be built.

Pattern r's kernel holds its peak at `entries[r]`. M_ZZ lets through only those entries of a
probe, and its lowest. W_ZY then lowers each output by what its entry lacks, and takes the max.
"""

from collections.abc import Hashable

import numpy as np

from dendril._typing import Array
from dendril.algebra import max_memory, max_product
from dendril.algebra._checked import exact_product, widened
from dendril.errors import InputError
from dendril.kernels.semirings import MAX_PLUS
from dendril.memories.identities import identities

_MOST_PATTERNS = 4096  # the search compares every two


class SingleEntryKernels:
    """`keys` are the patterns X, with the changes that give each a kernel."""

    def __init__(self, X: Array, Y: Array, keys: Array, entries: Array) -> None:
        self.keys, self.entries = keys, entries
        self._floor = keys.min()
        self._heights = np.append(keys[np.arange(len(keys)), entries], self._floor)
        # Every level of a probe above the floor lifts the least of the outputs.
        self._table = np.vstack([Y, Y.min(axis=0)] if len(Y) > 1 else [Y])
        self._bearers: dict[Hashable, set[int]] = {}  # by their values at the kernel entries
        if not np.array_equal(keys, X):
            for values in keys[:, entries], X[:, entries]:
                for place, mark in enumerate(identities(values)):
                    self._bearers.setdefault(mark, set()).add(place)

    def dense(self) -> Array:
        kernels = np.full_like(self.keys, self._floor)
        kernels[np.arange(len(kernels)), self.entries] = self._heights[:-1]
        return kernels

    def recall(self, probes: Array) -> Array:
        """Noisy copies of the originals lack the induced entries, and are known by their own."""
        values = probes.take(self.entries, axis=1)
        recalled = self._by_matrices(probes, values)
        for row, mark in enumerate(identities(values) if self._bearers else ()):
            if places := self._bearers.get(mark):
                recalled[row] = self._table[self._nearest(probes[row], places)]
        return recalled

    def are_perfect(self) -> bool:
        recalled = self._by_matrices(self.keys, self.keys[:, self.entries])
        return np.array_equal(recalled, self._table[: len(self.keys)])

    def _by_matrices(self, probes: Array, values: Array) -> Array:
        """W_ZY ∨ (M_ZZ ∧ x), where the floor plays the papers' zero, and nothing lies below it."""
        least = np.minimum.reduce(probes, axis=1, keepdims=True)
        dtype = widened(probes.dtype, self.keys.dtype)
        raised = np.maximum(np.concatenate([values, least], axis=1), self._floor, dtype=dtype)
        surplus = np.subtract(raised, self._heights, dtype=dtype)
        levels = np.minimum(surplus[:, : len(self._table)], surplus[:, -1:])
        return exact_product(
            MAX_PLUS, levels[None], self._table[None], {"X": levels, "Y": self._table}, False
        )[0][0]

    def _nearest(self, probe: Array, bearers: set[int]) -> int:
        """Among patterns that agree at the kernel entries, the others decide."""
        if len(places := sorted(bearers)) == 1:
            return places[0]
        gaps = np.abs(self.keys[places] - probe.astype(float))
        is_altered = gaps.any(axis=1)
        gaps[:, self.entries] = 0
        return places[np.lexsort((is_altered, gaps.sum(axis=1)))[0]]


def find_kernels(X: Array, Y: Array, induce: bool) -> SingleEntryKernels:
    """Each pattern's own entry. Where none will do, the one that is cheapest to change."""
    from scipy.optimize import linear_sum_assignment

    count, length = X.shape
    if count > min(length, _MOST_PATTERNS):
        raise InputError(
            f"{count:,} patterns of {length:,} entries cannot have a kernel entry each; the limit "
            f"is one pattern for each entry, and {_MOST_PATTERNS:,} in all; use DendriticMemory"
        )
    floor, peak = X.min(), _peak(X, Y)
    heights = X - float(floor)
    costs = (float(peak) - X) + (heights.sum(axis=0) - heights)
    is_ready = _natural_entries(X, Y, heights)
    # Rounding, or a pattern with no entry on the floor, can spoil kernels that seem ready.
    for ready in is_ready, np.zeros_like(is_ready):
        rows, entries = linear_sum_assignment(np.where(ready, -costs.sum() - 1, costs))
        lacking = rows[~ready[rows, entries]]
        if len(lacking) and not induce:
            raise InputError(
                f"pattern {lacking[0]} has no kernel, since no entry of its own stands out enough "
                "(inequality 5); pass induce=True to change a few entries"
            )
        keys = X.astype(np.result_type(X, peak) if len(lacking) else X.dtype)
        keys[:, entries[lacking]] = floor
        keys[lacking, entries[lacking]] = peak
        if (kernels := SingleEntryKernels(X, Y, keys, entries)).are_perfect():
            return kernels
    raise InputError("no kernels recall these outputs exactly; use DendriticMemory")


def _peak(X: Array, Y: Array) -> np.generic:
    """X's highest value, unless a kernel must be higher to lift its output above the others."""
    needed = X.min().item() + (Y.max().item() - Y.min().item())
    if widened(X.dtype, Y.dtype).kind == "f":
        sizes = np.abs([needed, X.min(), Y.min(), Y.max()], dtype=float)
        if Y is not X or (X.min() != 0):  # room for rounding
            needed += 8 * float(np.finfo(widened(X.dtype, Y.dtype)).eps) * sizes.max()
        return X.max() if X.max() >= needed else widened(X.dtype, Y.dtype).type(needed)
    return X.max() if X.max().item() >= needed else np.int64(needed)


def _natural_entries(X: Array, Y: Array, heights: Array) -> Array:
    """Whether x[j] leads each other pattern's as far as y does anywhere, as in inequality 5."""
    leads = max_memory(Y.T)  # [r, s]: the most by which output r exceeds output s
    is_high = heights >= (Y - Y.min(axis=0).astype(float)).max(axis=1, keepdims=True)
    return is_high & (max_product(leads, X) <= X)
