"""The one-to-many array, which turns an index back into lines."""

import functools
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril._validation import real_array
from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard.arrays import HadamardArray, as_array
from dendril.hadamard.designs import Design
from dendril.hadamard.wiring import Wiring

Action = TypeVar("Action")


class ReversedArray:
    """An array's wiring, lesions included, run from its outputs to its lines.

    >>> ReversedArray(7).act(0, "abcdefg")
    ['b', 'c', 'e']
    """

    def __init__(self, array: HadamardArray | Design | int) -> None:
        self.array = as_array(array)

    def recall(self, rows: ArrayLike) -> Array:
        """The attributes that each index stands for."""
        return self.array.recall(rows)

    def drive(self, fired: ArrayLike) -> Array:
        """The lines that any firing row reaches, from bools such as `fire` gives."""
        return self._wiring.counts(checked.line_values(fired, self.array.n_outputs, "fired")) > 0

    def prime(
        self, rows: ArrayLike, stimulus: ArrayLike, gain: float = 0.25, level: float = 0.5
    ) -> Array:
        """The lines that a graded stimulus lifts to `level`. The row adds `gain` to its own."""
        expected, graded = self.recall(rows), real_array(stimulus, "stimulus")
        checked.last_axis(graded, "stimulus", self.array.design.v, "lines")
        checked.common_shape("the rows and stimuli", expected.shape, graded.shape)
        return graded + float(gain) * expected >= level

    def act(self, row: int, actions: Sequence[Action]) -> list[Action]:
        """Of `actions`, one for each line, those that the row starts."""
        started = self.recall(row)
        if started.shape != (len(actions),):
            raise InputError(f"give one row, and an action for each of {self.array.design.v} lines")
        return [actions[line] for line in np.flatnonzero(started).tolist()]

    @functools.cached_property
    def _wiring(self) -> Wiring:
        return Wiring(self.array.wiring.T)
