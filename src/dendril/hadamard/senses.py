"""From real features to the lines of several arrays.

A cell tells whether one feature is above a level. A line sums a few cells, with a sign. All that
follows is in whole numbers, so no result depends on the batch, the threads or the CPU.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from dendril._state import State
from dendril._typing import Array

_UNIT = 64  # an active cell's output, before its mean is taken away
_IMAGE_LEVELS = 8
_SIDE_PER_STEP = 28  # a blob of 3 × 3 pixels suits images of this side, and spreads with the side
_SHARE_SEEN = 4  # each array sees a quarter of a table's features


@dataclass(frozen=True, eq=False)
class Senses:
    features: Array  # for each cell
    levels: Array
    means: Array
    cells: Array  # (lines, pooled)
    signs: Array  # for each line

    def on_off(self, X: Array) -> Array:
        """(lines, samples), for the paper's wiring: 1, 0, or NaN where the feature is missing."""
        values, spare = self._values(X), np.zeros((1, len(X)), bool)
        sides = np.vstack([is_high := values > self.levels[:, None], ~is_high, spare])
        if np.count_nonzero(np.isnan(X)):
            is_missing = np.isnan(values)
            sides = np.where(np.vstack([is_missing, is_missing, spare]), np.float32(np.nan), sides)
        places = self.cells[:, 0] + len(values) * (self.signs < 0)
        return sides.take(np.where(self.signs, places, -1), axis=0)

    def evidence(self, X: Array) -> Array:
        """(lines, samples): sums of centred cells. A missing feature adds nothing."""
        values = self._values(X)
        centred = (values > self.levels[:, None]) * np.int16(_UNIT)
        centred -= self.means[:, None]
        if np.count_nonzero(np.isnan(X)):
            centred *= ~np.isnan(values)
        return self._pooling @ centred

    def backward(self, lines: Array, n_features: int) -> Array:
        """(lines, samples) to (features, samples): the wiring run in reverse."""
        features = np.zeros((n_features, lines.shape[1]))
        features[: self._reversed.shape[0]] = self._reversed @ lines
        return features

    def _values(self, X: Array) -> Array:
        return np.ascontiguousarray(X.T).take(self.features, axis=0)

    @functools.cached_property
    def _pooling(self) -> Any:
        lines, pooled = self.cells.shape
        places = np.arange(lines).repeat(pooled), self.cells.ravel()
        return csr_array((self.signs.repeat(pooled), places), (lines, len(self.features)))

    @functools.cached_property
    def _reversed(self) -> Any:
        count = len(self.features)
        return csr_array((np.ones(count), (self.features, np.arange(count)))) @ self._pooling.T

    def state(self) -> dict[str, Array]:
        return {f"cell_{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restored(cls, state: State) -> "Senses":
        if not state.array("cell_cells", "lines pooled", np.int64).size:
            raise ValueError("its lines have no cells")
        return cls(
            state.indices("cell_features", "cells", into="features"),
            state.array("cell_levels", "cells"),
            state.array("cell_means", "cells", np.int16),
            state.indices("cell_cells", "lines pooled", into="cells"),
            state.array("cell_signs", "lines", np.int16),
        )


def table_senses(X: Array, moduli: Sequence[int], rng: np.random.RandomState) -> Senses:
    """One cell for each line, at a random level of its feature."""
    ranges, parts = _ranges(X), []
    varied = _varied(ranges)
    for v in moduli:
        seen = rng.permutation(varied)[: max(len(varied) // _SHARE_SEEN, 2)]
        parts.append(np.resize(seen, v))
    features = np.concatenate(parts)
    levels = _levels(X, features, ranges, rng)
    return _senses(X, features[:, None], levels[:, None], rng.choice([-1, 1], len(features)))


def image_senses(X: Array, lines: int, shape: Sequence[int], rng: np.random.RandomState) -> Senses:
    """Each line pools a blob of one channel, at one level. Blobs gather where the images vary."""
    (height, width), channels = shape[:2], math.prod(shape[2:])
    ranges = np.tile(_ranges(X.reshape(-1, channels)), height * width)
    is_high = _between(ranges, np.array(0.5)) < X
    share = is_high.sum(axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1)
    spread = np.sqrt(share * (1 - share)) + 1e-3
    centres = rng.choice(X.shape[1], lines, p=spread / spread.sum())
    y, x, channel = np.unravel_index(centres[:, None], (height, width, channels))
    steps = np.array(list(itertools.product((-1, 0, 1), repeat=2))).T
    down, across = steps * np.rint(np.array([[height], [width]]) / _SIDE_PER_STEP).astype(int)
    blobs = np.ravel_multi_index((y + down, x + across, channel), (height, width, channels), "clip")
    heights = (rng.randint(_IMAGE_LEVELS, size=(lines, 1)) + 0.5) / _IMAGE_LEVELS
    return _senses(X, blobs, _between(ranges[:, blobs], heights), rng.choice([-1, 1], lines))


def paper_senses(X: Array, moduli: Sequence[int], rng: np.random.RandomState) -> Senses:
    """On-Off pairs of lines on random features, and a spare line for each array."""
    ranges = _ranges(X)
    starts = itertools.accumulate(moduli, initial=0)
    pairs = np.concatenate(
        [start + np.arange(v) // 2 for v, start in zip(moduli, starts, strict=False)]
    )
    features = rng.choice(_varied(ranges), pairs.max() + 1)
    levels = _levels(X, features, ranges, rng)
    signs = np.concatenate([[*[1, -1] * (v // 2), 0] for v in moduli])
    return _senses(X, features[pairs, None], levels[pairs, None], signs)


def _levels(X: Array, features: Array, ranges: Array, rng: np.random.RandomState) -> Array:
    """Half lie evenly in the range. Half are the feature's own values, which no outlier moves."""
    shares, is_own = rng.random_sample(len(features)), rng.random_sample(len(features)) < 0.5
    levels = _between(ranges[:, features], shares)
    for feature in np.unique(features[is_own]):
        column, at = X[:, feature], is_own & (features == feature)
        if len(values := np.unique(column[~np.isnan(column)])[:-1]):
            levels[at] = values[(shares[at] * len(values)).astype(int)]
    return levels


def _ranges(X: Array) -> Array:
    """(2, features): all but the outer 1% on each side, or everything if that leaves no range."""
    ordered = np.nan_to_num(np.sort(X, axis=0))
    last = np.maximum((~np.isnan(X)).sum(axis=0) - 1, 0)
    inner, outer = (
        np.take_along_axis(ordered, np.array([margin, last - margin]), axis=0).astype(float)
        for margin in (last // 100, 0 * last)
    )
    return np.where(inner[0] < inner[1], inner, outer)


def _varied(ranges: Array) -> Array:
    varies = ranges[0] < ranges[1]
    return np.flatnonzero(varies if varies.any() else ~varies)


def _between(ranges: Array, share: Array) -> Array:
    return (ranges[0] * (1 - share) + ranges[1] * share).clip(*ranges)


def _senses(X: Array, features: Array, levels: Array, signs: Array) -> Senses:
    """Levels that part the rows alike become one cell, midway between the values around them."""
    used, owners = np.unique(features, return_inverse=True)
    order = np.argsort(owners, axis=None, stable=True)
    groups = np.split(order, np.cumsum(np.bincount(owners.ravel()))[:-1])
    cells, parts, count = np.empty(features.size, np.int64), [], 0
    for feature, column, group in zip(used, np.sort(X.T[used], axis=1), groups, strict=True):
        known = column[~np.isnan(column)].astype(float)
        known = known if len(known) else np.zeros(1)
        drawn = levels.flat[group]
        ranks = known.searchsorted(drawn, "right")
        below, first, places = np.unique(ranks, return_index=True, return_inverse=True)
        low, high = known[np.maximum(below - 1, 0)], known[np.minimum(below, len(known) - 1)]
        middle = np.where((half := low / 2 + high / 2) < high, half, low)
        middle = np.where(below % len(known), middle, drawn[first])  # or it parts no rows
        active = len(known) - known.searchsorted(middle, "right")
        # However rare one side is, the other must not come to 0, which would mean missing.
        means = np.rint(_UNIT * active / len(known)).clip(active > 0, _UNIT - (active < len(known)))
        parts.append((np.full(len(below), feature), middle, means))
        cells[group], count = count + places, count + len(below)
    owners, middles, means = map(np.concatenate, zip(*parts, strict=True))
    return Senses(
        owners,
        middles,
        means.astype(np.int16),
        cells.reshape(features.shape),
        signs.astype(np.int16),
    )
