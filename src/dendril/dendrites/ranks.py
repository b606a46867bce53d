"""Replaces a feature by its rank where one linear scale would hide most of its detail.

That is so when its values lie in clusters far apart, or spread over many powers of ten.
"""

from typing import NamedTuple

import numpy as np

from dendril._typing import Array

_KNOTS = 33
_CROWDED = 0.012  # deviations between knots; in a normal sample, they are at least 0.08 apart
_FEWEST_GAPS = 6


class Ranks(NamedTuple):
    features: Array
    knots: Array  # (features, knots), rising; a row ends in repeats if it has fewer
    levels: Array  # the same shape, from 0 to 1

    @classmethod
    def of(cls, ordered: Array, known: Array, deviations: Array) -> "Ranks":
        """Each column of `ordered` starts with its `known` values, in rising order."""
        places = np.outer(np.linspace(0, 1, _KNOTS), np.maximum(known - 1, 0)).round().astype(int)
        quantiles = np.take_along_axis(ordered, places, axis=0)
        gaps = np.diff(quantiles, axis=0)
        distinct = (gaps > 0).sum(axis=0)
        crowded = ((gaps > 0) & (gaps < _CROWDED * deviations)).sum(axis=0)
        features = np.flatnonzero((distinct >= _FEWEST_GAPS) & (4 * crowded >= distinct))
        knots, levels = np.empty((2, len(features), _KNOTS))
        for row, feature in enumerate(features):
            values, counts = np.unique(quantiles[:, feature], return_counts=True)
            padded = np.minimum(np.arange(_KNOTS), len(values) - 1)
            knots[row], levels[row] = (
                values[padded],
                (counts.cumsum() - counts / 2)[padded] / _KNOTS,
            )
        return cls(features, knots, levels)

    @property
    def units(self) -> Array:
        """The least change in each feature that could move its level by 1."""
        rises = np.diff(self.levels)
        runs = np.divide(np.diff(self.knots), rises, np.full_like(rises, np.inf), where=rises > 0)
        return runs.min(axis=1)

    def __call__(self, X: Array) -> Array:
        return self._mapped(X, self.knots, self.levels)

    def inverse(self, X: Array) -> Array:
        return self._mapped(X, self.levels, self.knots)

    def _mapped(self, X: Array, sources: Array, targets: Array) -> Array:
        if not len(self.features):
            return X
        X = X.astype(float)
        for feature, source, target in zip(self.features, sources, targets, strict=True):
            X[..., feature] = np.interp(X[..., feature], source, target)
        return X
