"""Arrays side by side behind one set of senses: the working part of the indexer."""

import functools
import itertools
from collections.abc import Callable, Sequence

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.hadamard.arrays import HadamardArray
from dendril.hadamard.outputs import NONE
from dendril.hadamard.senses import Senses
from dendril.kernels.lookups import summed_lookups
from dendril.kernels.signed_sums import SignedRows
from dendril.kernels.threads import parallel_map, spans

_BLOCK_ROWS, _BLOCK_ENTRIES = 96, 1 << 23


class Bank:
    """Its methods take (samples, features) rows, or (samples, arrays) indexers, already checked."""

    def __init__(self, senses: Senses, arrays: Sequence[HadamardArray], is_paper: bool) -> None:
        self.senses, self.arrays, self.is_paper = senses, list(arrays), is_paper
        self.moduli = np.array([array.design.v for array in arrays])
        self._starts = np.cumsum(self.moduli) - self.moduli
        edges = itertools.pairwise([*self._starts.tolist(), None])
        self._parts = list(zip(arrays, itertools.starmap(slice, edges), strict=True))

    def holding(self, arrays: Sequence[HadamardArray]) -> "Bank":
        """The same, with any arrays that were put in the place of its own."""
        if arrays == self.arrays:
            return self
        if [array.wiring.shape for array in arrays] != [(v, v) for v in self.moduli]:
            raise InputError(f"arrays_ must keep their sizes, {self.moduli.tolist()}, and all rows")
        return Bank(self.senses, arrays, self.is_paper)

    def indexers(self, rows: Array) -> Array:
        return self.by_blocks(self._nearest if self.is_paper else self._strongest, rows)

    def recalled(self, indexers: Array) -> Array:
        """(lines, samples): 1 and −1 for each index's row, and 0 for an unknown index."""
        wired = [array.wiring[rows] for array, rows in zip(self.arrays, indexers.T, strict=True)]
        signs = 2 * np.concatenate(wired, axis=1).view(np.int8) - 1
        return np.ascontiguousarray(signs.T) * (indexers.T >= 0).repeat(self.moduli, axis=0)

    def places(self, indexers: Array) -> Array:
        """Where each index lies among all the arrays' rows. An unknown one lies just past them."""
        return np.where(indexers < 0, self.moduli.sum(), indexers + self._starts).astype(np.int32)

    def similarities(self, rows: Array, places: Array) -> Array:
        """(samples, indexers): the rows' scores at each indexer's `places`, summed."""
        if self.is_paper:
            scores = np.zeros((len(rows), len(self.senses.signs) + 1), np.int8)
            np.put_along_axis(scores, self.places(self._nearest(rows)), 1, axis=1)
            return summed_lookups(scores[:, :-1].T, places)
        lines = self.senses.evidence(rows).T
        if (sums := self._signed_rows.sums(lines, np.float32)) is None:
            sums = np.hstack([array.scores(lines[:, at]) for array, at in self._parts])
        return summed_lookups(sums.T, places)

    def by_blocks(self, work: Callable[[Array], Array], rows: Array, width: int = 0) -> Array:
        """`work` may hold `width` entries for each row."""
        widest = max(width, len(self.senses.features), len(self.senses.cells), rows.shape[1])
        if len(rows) <= (step := min(_BLOCK_ENTRIES // widest or 1, _BLOCK_ROWS)):
            return work(rows)
        return np.concatenate(parallel_map(lambda at: work(rows[at]), spans(len(rows), step)))

    def _strongest(self, rows: Array) -> Array:
        lines = self.senses.evidence(rows).T
        if (winners := self._signed_rows.winners(lines, np.float32)) is not None:
            return winners
        return np.column_stack([array.strongest(lines[:, at]) for array, at in self._parts])

    def _nearest(self, rows: Array) -> Array:
        lines = self.senses.on_off(rows).T
        found = np.column_stack([array.nearest(lines[:, at]) for array, at in self._parts])
        if lines.dtype == bool:
            return found
        is_blind = [np.isnan(lines[:, at][:, :-1]).all(axis=1) for _, at in self._parts]
        return np.where(np.transpose(is_blind), NONE, found)  # the spare line is always known

    @functools.cached_property
    def _signed_rows(self) -> SignedRows:
        return SignedRows((array.wiring, array.is_intact) for array in self.arrays)
