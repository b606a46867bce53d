"""The default dendritic memory: city-block dendrites (Ritter and Urcid, section 5).

The nearest pattern wins, and is accepted if it beats its rivals. See docs/memories.md.
"""

from functools import cached_property

import numpy as np

from dendril._rows import Rows
from dendril._typing import Array
from dendril.algebra._checked import value_range
from dendril.kernels.distances import city_block
from dendril.kernels.matching import Matches, Stored, has_flat_rival, match_nearest
from dendril.kernels.threads import parallel_map
from dendril.memories.rivals import blocks, in_blocks, nearest_rivals

_SIBLING_SHARE = 0.49  # under half, by more than rounding


class Balls:
    """X may begin with the patterns of an `earlier` memory, which are then not read again."""

    _stored: Stored
    _converted: Rows | None  # the patterns, if another dtype is quicker

    def __init__(self, X: Array, groups: Array, margin: float, earlier: "Balls | None") -> None:
        new = X[len(earlier._stored.groups) :] if earlier else X
        low, high = map(float, value_range(new))
        flats = np.concatenate([_medians(new[rows]) for rows in blocks(len(new), new)])
        if earlier:
            low, high = min(low, earlier._stored.low), max(high, earlier._stored.high)
        self._flats: Rows = earlier._flats.extended(flats) if earlier else Rows(flats)
        dtype, self._converted = _quickest(X.dtype, low, high), None
        if dtype != X.dtype:
            before = (
                earlier._converted if earlier and earlier._stored.patterns.dtype == dtype else None
            )
            self._converted = (
                before.extended(new.astype(dtype)) if before else Rows(X.astype(dtype))
            )
            X = self._converted.values
        self._stored = Stored(X, groups, self._flats.values, low, high, (1 - float(margin)) / 2)

    def match(self, probes: Array, wants_margins: bool) -> Matches:
        stored = self._stored
        return in_blocks(
            lambda some: match_nearest(some, stored, wants_margins), probes, stored.patterns
        )

    @cached_property
    def radii(self) -> Array:
        """A probe's pull is at most its distance over the rival's, by the triangle inequality."""
        X, groups, levels, _, _, pull = self._stored
        nearest = nearest_rivals(
            lambda rows, to: city_block(X[rows], X[to]), X, groups, np.empty(0)
        )
        flats = np.concatenate(
            [np.abs(X[rows] - levels[rows, None]).sum(axis=1) for rows in blocks(len(X), X)]
        )
        is_used = has_flat_rival(flats, nearest, X.shape[1], pull)
        radii = pull * np.minimum(nearest, np.where(is_used, flats, np.inf))
        radii[radii == np.inf] = 0
        if X.dtype.kind == "f":
            radii *= 1 - min(0.5, (X.shape[1] / 4 + 16) * float(np.finfo(X.dtype).eps))
        if groups.max() + 1 < len(groups):
            own = radii
            radii = np.concatenate(
                parallel_map(lambda at: self._shared(at, own), blocks(len(X), X))
            )
        radii.flags.writeable = False
        return radii

    def _shared(self, rows: slice, radii: Array) -> Array:
        """A pattern with the same output may be the nearest, and must then accept the probe."""
        X, groups = self._stored[:2]
        is_sibling = groups[rows, None] == groups
        columns: Array | slice = np.flatnonzero(is_near := is_sibling.any(axis=0))
        if is_near.mean() > 0.25:  # copying them would outlast measuring all
            columns = slice(None)
        reach = np.maximum(_SIBLING_SHARE * city_block(X[rows], X[columns]), radii[columns])
        return reach.min(axis=1, where=is_sibling[:, columns], initial=np.inf)


def _quickest(dtype: np.dtype, low: float, high: float) -> np.dtype:
    """The narrowest dtype that holds the patterns, since that is the quickest to search."""
    if dtype.kind != "f" and low >= 0 and high <= 255:
        return np.dtype(np.uint8)
    return np.dtype(np.float32 if np.can_cast(dtype, np.float32) else float)


def _medians(rows: Array) -> Array:
    """No blank image is nearer to a row than that at its median."""
    middle = rows.shape[1] // 2
    wide = rows.astype(np.promote_types(rows.dtype, np.int32))  # bytes are not sorted by vectors
    wide.partition(middle)
    return wide[:, middle].astype(float)
