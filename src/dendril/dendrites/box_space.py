"""The space that hyperboxes live in: each feature's scale, and a mark for missing values."""

from functools import cached_property
from typing import Any

import numpy as np

from dendril._state import State
from dendril._typing import Array
from dendril.kernels.boxes import feature_scales

_MOST_WEIGHT = 1e200  # times a value, it stays finite
_MARK_SCALE = 8.0  # being missing counts as an eighth of a feature's scale


class BoxSpace:
    """A point is a row's features, then a mark of 0 or 1 for each that had gaps in training.

    The marks keep a missing value apart from every number, so that rows with gaps can be fitted
    exactly. A feature that never varied has an infinite scale, and counts for nothing.
    """

    def __init__(self, medians: Array, scales: Array, marked: Array) -> None:
        self.medians, self.feature_scales, self.marked = medians, scales, marked
        self.origin = np.concatenate([medians, np.zeros(len(marked))])
        self.scales = np.concatenate([scales, np.full(len(marked), _MARK_SCALE)])
        self.dimensions = max(1, int(np.count_nonzero(scales < np.inf)))

    @classmethod
    def of(cls, rows: Array, labels: Array, has_gaps: bool) -> "BoxSpace":
        marked = np.flatnonzero(np.isnan(rows).any(axis=0)) if has_gaps else np.empty(0, np.int64)
        return cls(*feature_scales(rows, labels), marked)

    @cached_property
    def unit(self) -> float:
        """Distances are this many times their size in scales, so that none underflows to 0."""
        return float(self.scales.max(where=self.scales < np.inf, initial=0)) or 1.0

    @cached_property
    @np.errstate(over="ignore")
    def weights(self) -> Array:
        return np.minimum(self.unit / self.scales, _MOST_WEIGHT)

    def points(self, rows: Array, fills: bool = True) -> Array:
        """With `fills`, a missing value becomes its feature's median."""
        rows = np.ascontiguousarray(rows, float)
        if not (fills or len(self.marked)):
            return rows
        is_missing = np.isnan(rows)
        if fills and is_missing.any():
            rows = np.where(is_missing, self.medians, rows)
        if not len(self.marked):
            return rows
        return np.ascontiguousarray(np.hstack([rows, is_missing[:, self.marked]]))

    def rows(self, points: Array) -> Array:
        """Undoes `points`."""
        if not len(self.marked):
            return points
        rows, marks = points[:, : len(self.medians)].copy(), points[:, len(self.medians) :]
        rows[:, self.marked] = np.where(marks, np.nan, rows[:, self.marked])
        return rows

    def tells_apart(self, rows: Array) -> bool:
        """False if the rows have gaps, or vary, in a feature that did not before."""
        is_missing, is_flat = np.isnan(rows), self.feature_scales == np.inf
        varies = (rows != self.medians) & ~is_missing & is_flat
        is_missing[:, self.marked] = False
        return not (varies | is_missing).any()

    def state(self) -> dict[str, Any]:
        return {"medians": self.medians, "scales": self.feature_scales, "marked": self.marked}

    @classmethod
    def restored(cls, state: State) -> "BoxSpace":
        """Afterwards the axis "coordinates" has its size."""
        medians, scales = state.array("medians", "inputs"), state.scales("scales", "inputs")
        space = cls(medians, scales, state.indices("marked", "marks", "inputs"))
        state.expect("coordinates", len(space.scales))
        return space
