"""Scales what the reversed arrays send back to each feature into that feature's own units."""

from typing import NamedTuple

import numpy as np

from dendril._state import State
from dendril._typing import Array
from dendril.hadamard.senses import Senses


class Attributes(NamedTuple):
    """One straight line for each feature, by least squares."""

    usual_lines: Array
    means: Array
    slopes: Array

    @classmethod
    def fitted(cls, senses: Senses, lines: Array, X: Array) -> "Attributes":
        """`lines` is (lines, samples): 1, −1, or 0 where the index is unknown."""
        usual = lines.sum(axis=1) / np.maximum(np.count_nonzero(lines, axis=1), 1)
        is_known, values = ~np.isnan(X), np.nan_to_num(X.astype(float, order="C"))
        signals = _signals(senses, lines, usual, X.shape[1]) * is_known
        scales = np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)  # no sum overflows
        values /= scales
        means = values.sum(axis=0) / np.maximum(is_known.sum(axis=0), 1)
        slopes = (signals * (values - means)).sum(axis=0) / np.maximum((signals**2).sum(axis=0), 1)
        return cls(usual, means * scales, slopes * scales)

    @classmethod
    def restored(cls, state: State) -> "Attributes":
        return cls(*map(state.array, cls._fields, ("lines", "features", "features")))

    def of(self, senses: Senses, lines: Array) -> Array:
        return self.means + self.slopes * _signals(senses, lines, self.usual_lines, len(self.means))


def _signals(senses: Senses, lines: Array, usual: Array, features: int) -> Array:
    centred = lines.astype(float)
    centred -= usual[:, None]
    centred[lines == 0] = 0
    return senses.backward(centred, features).T
