"""Puts raw features on one scale. It is linear over their usual range, and flatter beyond it."""

from typing import NamedTuple

import numpy as np

from dendril._state import State
from dendril._typing import Array
from dendril.dendrites.ranks import Ranks
from dendril.errors import InputError
from dendril.kernels.flattening import LINEAR, flatten

MARK = 2.0  # the extra input, where its feature is missing

_LEAST_SPREAD = 0.5  # or a feature that is nearly constant would be blown up
_SAMPLED_VALUES = 1 << 20
_USUAL = 6


class Scaling(NamedTuple):
    """A missing value takes the mean input. Where fitting saw some, an extra input marks them."""

    medians: Array
    deviations: Array
    spreads: Array  # of the features once they are flattened, in deviations
    means: Array  # of the inputs
    marked: Array  # the features that have an extra input
    ranks: Ranks  # these come first

    @classmethod
    def of(cls, X: Array, rng: np.random.Generator) -> "Scaling":
        most = max(_SAMPLED_VALUES // X.shape[1], 2048)
        sample = X if len(X) <= most else X[np.sort(rng.choice(len(X), most, replace=False))]
        ordered = np.sort(sample.astype(float), axis=0)
        known = len(sample) - np.isnan(ordered).sum(axis=0)
        medians, deviations = _middles(ordered, known)
        ranks = Ranks.of(ordered, known, deviations)
        at = ranks.features
        medians[at], deviations[at] = _middles(ranks(ordered)[:, at], known[at])
        if not deviations.all() and sample is not X:
            deviations = np.where(deviations > 0, deviations, _ranges(X))
        deviations[deviations == 0] = 1
        ones, marked = np.ones(len(medians)), np.flatnonzero((known > 0) & (known < len(sample)))
        inputs = cls(medians, deviations, ones, 0 * ones, marked[:0], ranks)(sample)
        inputs = inputs.clip(-_USUAL, _USUAL)
        spreads = np.maximum(inputs.std(axis=0, dtype=float), _LEAST_SPREAD)
        means = inputs.sum(axis=0, dtype=float) / np.maximum(known, 1) / spreads
        return cls(medians, deviations, spreads, means, marked, ranks)

    @classmethod
    def restored(cls, state: State) -> "Scaling":
        knots, levels = (state.array(name, "ranked knots") for name in ("knots", "levels"))
        ranks = Ranks(state.indices("ranked", "ranked", "inputs"), knots, levels)
        medians, means = (state.array(name, "inputs") for name in ("medians", "means"))
        deviations, spreads = (state.scales(name, "inputs") for name in ("deviations", "spreads"))
        marked = state.indices("marked", "marks", "inputs")
        return cls(medians, deviations, spreads, means, marked, ranks)

    def state(self) -> dict[str, Array]:
        names = *self._fields[:-1], "ranked", "knots", "levels"
        return dict(zip(names, (*self[:-1], *self.ranks), strict=True))

    @property
    def units(self) -> Array:
        """No change of one unit in a feature moves its input by more than 1."""
        units = self.deviations * self.spreads
        units[self.ranks.features] *= self.ranks.units
        return units

    def __call__(self, X: Array) -> Array:
        """The inputs of the dendrites, as float32."""
        inputs = flatten(self.ranks(X), self.medians, self.deviations, self.spreads, self.means)
        if not len(self.marked):
            return inputs
        return np.hstack([inputs, MARK * np.isnan(X[:, self.marked]).astype(np.float32)])

    def inverse(self, inputs: Array) -> Array:
        """The features that give these inputs, without the marks."""
        steps = inputs[..., : len(self.medians)] * self.spreads
        inner = steps.clip(-LINEAR, LINEAR)
        beyond = (np.abs(steps - inner) / 4 + 1) ** 4 - 1
        steps = inner + np.copysign(beyond, steps)
        return self.ranks.inverse(self.medians + self.deviations * steps)


def _middles(ordered: Array, known: Array) -> tuple[Array, Array]:
    """Each sorted column's median, and the deviation from it that two thirds stay within."""
    every = np.arange(len(known))
    medians = np.nan_to_num(ordered[known // 2, every])
    with np.errstate(over="ignore"):
        gaps = np.sort(np.fmax(np.abs(ordered - medians), 0), axis=0)
    if np.isinf(gaps[-1]).any():
        raise InputError("X spans more than float64 can subtract; rescale it")
    # Among the values off the median, since in a sparse feature most lie on it.
    return medians, gaps[len(gaps) - 1 - (gaps > 0).sum(axis=0) // 3, every]


def _ranges(X: Array) -> Array:
    return np.nan_to_num(np.fmax.reduce(X, axis=0).astype(float) - np.fmin.reduce(X, axis=0))
