"""Objects known by their indexers, and classes as the indices that they share."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard.outputs import NONE
from dendril.kernels.threads import spans

_BLOCK = 1 << 20


class Match(NamedTuple):
    row: Array  # the first known indexer that shares most, or −1 if none shares any
    shared: Array  # a bool for each array: whether its index is the same there
    is_novel: Array  # no known indexer has all of these indices


class Catalogue:
    """Known indexers, as (objects, arrays) integers. A negative index is unknown, or free.

    >>> known = Catalogue([[0, 3, 5], [0, 3, 9], [4, 1, 9]])
    >>> known.match([4, 2, 9])
    Match(row=np.int64(2), shared=array([ True, False,  True]), is_novel=np.True_)
    >>> known.common([0, 1]), known.classes([2])
    (array([ 0,  3, -1]), array([0, 1, 1]))
    """

    def __init__(self, indexers: ArrayLike) -> None:
        known = checked.outputs(indexers, "an index", 1 << 31)
        if known.ndim != 2 or not known.size:
            raise InputError(f"indexers must be (objects, arrays), not of shape {known.shape}")
        self.indexers = checked.frozen(known.copy())

    def shared(self, indexers: ArrayLike) -> Array:
        """(..., objects): how many indices each has in common with each known indexer."""
        return self._by_blocks(self._probes(indexers), lambda counts: counts.astype(np.int32))

    def match(self, indexers: ArrayLike) -> Match:
        probes = self._probes(indexers)
        best = self._by_blocks(probes, lambda counts: counts.argmax(axis=1))
        shared = (self.indexers[best] == probes) & (probes >= 0)
        is_novel = (~shared & (probes >= 0)).any(axis=-1)
        return Match(np.where(shared.any(axis=-1), best, NONE)[()], shared, is_novel)

    def classes(self, arrays: ArrayLike) -> Array:
        """A class for each object: those alike on these arrays share one."""
        chosen = checked.places(arrays, "arrays", self.indexers.shape[1]).ravel()
        return np.unique(self.indexers[:, chosen], axis=0, return_inverse=True)[1].ravel()

    def common(self, objects: ArrayLike) -> Array:
        """The abstract indexer of some objects: the indices that all share, and −1 elsewhere."""
        group = self.indexers[checked.places(objects, "objects", len(self.indexers)).ravel()]
        if not len(group):
            raise InputError("give at least one object")
        return np.where((group == group[0]).all(axis=0), group[0], NONE)

    def members(self, abstract: ArrayLike) -> Array:
        """Whether each object has every index that `abstract` fixes."""
        return self.shared(abstract) == (self._probes(abstract) >= 0).sum(axis=-1, keepdims=True)

    def _probes(self, indexers: ArrayLike) -> Array:
        probes = checked.outputs(indexers, "an index", 1 << 31)
        return checked.last_axis(probes, "indexers", self.indexers.shape[1], "indices")

    def _by_blocks(self, probes: Array, reduce: Callable[[Array], Array]) -> Array:
        """`reduce` takes (probes, objects) counts of shared indices."""
        columns, arrays = self._columns, self.indexers.shape[1]
        # What no known index can equal stays so in their narrow dtype.
        rows = np.minimum(probes, np.iinfo(columns.dtype).max).astype(columns.dtype)
        rows, counter = rows.reshape(-1, arrays, 1), np.min_scalar_type(arrays)
        parts = [
            reduce((rows[at] == columns).view(np.uint8).sum(axis=1, dtype=counter))
            for at in spans(len(rows), _BLOCK // columns.size or 1) or [slice(0)]
        ]
        return np.concatenate(parts).reshape(probes.shape[:-1] + parts[0].shape[1:])

    @functools.cached_property
    def _columns(self) -> Array:
        """(arrays, objects), with −3 for unknown, which no probe holds."""
        dtype = np.int16 if self.indexers.max() < (1 << 15) - 1 else np.int32
        return np.where(self.indexers < 0, -3, self.indexers).T.astype(dtype, order="C")
