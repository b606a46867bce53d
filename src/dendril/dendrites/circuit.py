"""Evaluates many neurons at once, with the interneurons that feed them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril._validation import real_array, refuse_where
from dendril.algebra._checked import magnitude, refuse_nan
from dendril.dendrites.stage import Stage
from dendril.errors import InputError

if TYPE_CHECKING:
    from dendril.dendrites.neuron import Neuron

_EXACT_INTEGERS = 1 << 53


class Circuit:
    """Each method's values replace the last axis of X."""

    def __init__(self, neurons: Sequence["Neuron"], skips_missing: bool = False) -> None:
        self._width, self._is_width_fixed = common_width(neurons)
        self._skips_missing = skips_missing
        self._last = stage = Stage(neurons, self._width)
        self._earlier: list[Stage] = []
        while stage.awaited:
            self._earlier.insert(0, stage := Stage(stage.awaited, self._width))

    def outputs(self, X: ArrayLike) -> Array:
        return self._last.activated(self._run(X, self._last.outputs))

    def potentials(self, X: ArrayLike) -> Array:
        return self._run(X, self._last.potentials)

    def dendrite_values(self, X: ArrayLike) -> Array:
        return self._run(X, self._last.dendrites)

    def _run(self, X: ArrayLike, wanted: Array) -> Array:
        X = self._checked(X)
        rows = X if X.ndim == 2 else X.reshape(-1, X.shape[-1])
        is_wider = rows.shape[1] > self._width
        inputs = rows = rows[:, : self._width] if is_wider else rows
        for stage in self._earlier:
            inputs = np.hstack([rows, stage.activated(stage.run(inputs, stage.outputs)[0])])
        values, may_hold_nan = self._last.run(inputs, wanted)
        if (may_hold_nan or is_wider) and not self._skips_missing:
            refuse_nan(X, "X")
        return values if X.ndim == 2 else values.reshape(*X.shape[:-1], len(wanted))

    def _checked(self, X: ArrayLike) -> Array:
        X = real_array(X, "X")
        if not X.ndim or not X.size:
            raise InputError(f"X must hold at least one point, and not have shape {X.shape}")
        if X.shape[-1] < self._width or (self._is_width_fixed and X.shape[-1] > self._width):
            raise InputError(f"X has {X.shape[-1]} features, but {self._width} are wired")
        if X.dtype.kind != "f" and magnitude(X) > _EXACT_INTEGERS:
            is_huge = (X > _EXACT_INTEGERS) | (X < -_EXACT_INTEGERS)
            refuse_where(is_huge, X, "neurons compute in float64, which would round it: X")
        return X


def common_width(neurons: Sequence["Neuron"], least: int = 0) -> tuple[int, bool]:
    """The inputs that the neurons need, and whether one of them refuses any more."""
    width = max([least, *(neuron._width for neuron in neurons)])
    stated = {neuron.n_inputs for neuron in neurons} - {None}
    if misfits := stated - {width}:
        raise InputError(f"a neuron of {misfits.pop()} inputs cannot join one that needs {width}")
    return width, bool(stated)
