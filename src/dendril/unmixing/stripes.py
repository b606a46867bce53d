"""Finds the rows and columns that a faulty detector has marked, so that extraction skips them."""

from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.unmixing._linear import energy, principal_axes, unit

_SHORTEST_SIDE = 16
_LEAST_PIXELS = 5  # that must be known of a line
_STANDING_OUT = 2.0  # standard deviations, for the mean of a line
_APART = 4.0  # times as far out as three quarters of the scene
_WIDEST = 2  # more lines side by side may be an object
_BESIDE = 8  # the fewest lines on each side with which a wider run is compared
_MIXED = 0.05  # radians; one material seldom varies more
_ABOVE_NOISE = 10.0
_ALIKE = 0.65  # the correlation of two covariance matrices


class Stripes(NamedTuple):
    """Positions count along rows that are `width` long."""

    width: int
    rows: tuple[int, ...] = ()
    columns: tuple[int, ...] = ()

    def spare(self, positions: Array) -> Array:
        """Which of the positions are on no stripe."""
        y, x = np.divmod(positions, self.width)
        return ~np.isin(y, self.rows) & ~np.isin(x, self.columns)

    def extended(self, positions: Array, points: Array, noise: float) -> "Stripes":
        """With the lines whose points stand apart from the scene, all along and all one way."""
        y, x = np.divmod(positions, self.width)
        if min(np.ptp(y), np.ptp(x)) + 1 < _SHORTEST_SIDE:
            return self
        centred = points - points.mean(axis=0)
        moments, axes = principal_axes(centred)
        whitened = centred @ (axes / np.sqrt(moments + noise))
        rows, columns = (
            _without_objects(_marked_lines(lines, along, whitened), lines, points, noise)
            for lines, along in ((y, x), (x, y))
        )
        return Stripes(self.width, (*self.rows, *rows), (*self.columns, *columns))


def _marked_lines(lines: Array, along: Array, whitened: Array) -> list[int]:
    order = np.argsort(lines, kind="stable")
    names, starts, sizes = np.unique(lines[order], return_index=True, return_counts=True)
    means = np.add.reduceat(whitened[order], starts) / sizes[:, None]
    some = whitened[:: 1 + len(whitened) // 2000]
    marked = []
    for line in np.flatnonzero((sizes >= _LEAST_PIXELS) & (energy(means) > _STANDING_OUT**2)):
        members = order[starts[line] : starts[line] + sizes[line]]
        others = some @ means[line]
        centre = np.median(others)
        reach = _APART * np.quantile(np.abs(others - centre), 0.75)
        apart = along[members[whitened[members] @ means[line] - centre > reach]]
        if len(apart) >= 0.8 * len(members) and np.ptp(apart) >= np.ptp(along) / 2:
            marked.append(int(names[line]))
    return marked


def _without_objects(marked: list[int], lines: Array, points: Array, noise: float) -> list[int]:
    """A wide run of lines is an object, unless the materials beside it show through."""
    stripes = []
    for run in np.split(marked, np.flatnonzero(np.diff(marked) > 1) + 1):
        if len(run) > _WIDEST:
            distance = np.maximum(run[0] - lines, lines - run[-1])
            is_beside = (distance <= max(len(run), _BESIDE)) & ~np.isin(lines, marked)
            if not _vary_alike(points[distance <= 0], points[is_beside], noise):
                continue
        stripes += run.tolist()
    return stripes


def _vary_alike(ours: Array, theirs: Array, noise: float) -> bool:
    """Whether both hold several materials, and differ within themselves in the same ways."""
    if len(theirs) < _LEAST_PIXELS:
        return False
    variations = []
    for points in ours, theirs:
        direction = unit(points.mean(axis=0, keepdims=True))
        rest = points - points @ direction.T @ direction  # brightness varies in any object
        variations.append(rest.T @ rest / len(rest))
        least = max(_MIXED**2 * energy(points).mean(), _ABOVE_NOISE * noise)
        if np.linalg.eigvalsh(variations[-1])[-1] < least:
            return False
    first, second = unit(np.reshape(variations, (2, -1)))
    return bool(first @ second > _ALIKE)
