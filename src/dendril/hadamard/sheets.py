"""Fields of like arrays that work side by side (fig. 1c)."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard._checked import whole_number
from dendril.hadamard.arrays import HadamardArray, as_array
from dendril.hadamard.calibration import Calibration
from dendril.hadamard.designs import Design

_MOST_TILES = 1 << 24


class Sheet:
    """`tiles` arrays in a row, the first starting at line `offset`.

    A flat sheet has v − 1 spare lines if it is dynamic, so that its boundaries can move, and
    `offset` spare lines if not. A cylinder has none, since its edges join. Leading axes of the
    inputs stack sheets. Put a damaged array in `arrays` to lesion one tile, which keeps its
    own threshold, moved as far as the sheet's has been.

    A dynamic sheet takes its offset, threshold and origin (the row that is called 0) from
    `calibrate`. Once `patience` calibrations in a row have changed nothing, it is fixed.

    >>> sheet = Sheet(7, tiles=3, cylinder=True, dynamic=True)
    >>> stimuli = np.roll(sheet.recall([[0, 3, 5], [6, 1, 1], [2, 4, 0]]), 2, axis=1)
    >>> sheet.calibrate(stimuli).offset, sheet.output(stimuli[0])
    (2, array([0, 3, 5]))
    """

    def __init__(
        self,
        array: HadamardArray | Design | int,
        tiles: int,
        *,
        offset: int = 0,
        cylinder: bool = False,
        dynamic: bool = False,
        patience: int = 3,
    ) -> None:
        first = as_array(array)
        self.arrays = [first] * whole_number(tiles, "tiles", 1, _MOST_TILES)
        self.design, self.threshold, self.origin = first.design, first.threshold, 0
        v = self.design.v
        self.offset = whole_number(offset, "offset", 0, v - 1)
        self.width = tiles * v + (0 if cylinder else v - 1 if dynamic else offset)
        self.is_fixed, self.patience = not dynamic, whole_number(patience, "patience", 1)
        self._n_outputs, self._first_threshold, self._steady = first.n_outputs, first.threshold, 0
        self._calibration = Calibration(self.design, first.n_outputs) if dynamic else None

    def fire(self, inputs: ArrayLike) -> Array:
        """(..., tiles, outputs) bools."""
        fired = self._each(lambda array, X: self._tuned(array).fire(X), self._lines(inputs))
        return np.roll(fired, -self.origin, axis=-1) if self.origin else fired

    def output(self, inputs: ArrayLike) -> Array:
        """(..., tiles): each tile's one firing row, or `NONE` or `SEVERAL`."""
        rows = self._each(lambda array, X: self._tuned(array).output(X), self._lines(inputs))
        return self._renumbered(rows)

    def nearest(self, inputs: ArrayLike) -> Array:
        return self._renumbered(self._each(HadamardArray.nearest, self._lines(inputs)))

    def recall(self, rows: ArrayLike) -> Array:
        """The clean lines that give each tile its row. A negative row leaves its tile silent."""
        places = checked.outputs(rows, "rows", self._n_outputs)
        checked.last_axis(places, "rows", len(self.arrays), "tiles")
        moved = np.where(places < 0, places, (places + self.origin) % self._n_outputs)
        lines = np.zeros((*places.shape[:-1], self.width), bool)
        tiled = len(self.arrays) * self.design.v
        lines[..., :tiled] = self.design.words(moved).reshape(*places.shape[:-1], tiled)
        return np.roll(lines, self.offset, axis=-1)

    def calibrate(self, stimuli: ArrayLike, rows: ArrayLike | None = None) -> Self:
        """Learn from these stimuli and all earlier ones. A fixed sheet stays as it is.

        The boundaries go where the tiles' inputs lie nearest to rows, and the threshold where
        most tiles then give one output. With the `rows` that are wanted, the origin follows.
        """
        if (calibration := self._calibration) is None:
            raise InputError("this sheet is static; build it with dynamic=True to calibrate it")
        lines = checked.joined(*checked.lines(stimuli, self.width, "stimuli"))
        wanted = None if rows is None else checked.places(rows, "rows", self._n_outputs)
        shape = (*lines.shape[:-1], len(self.arrays))
        if wanted is not None and wanted.shape != shape:
            raise InputError(f"rows must have shape {shape}, not {wanted.shape}")
        if not lines.size:
            raise InputError("give at least one stimulus")
        if self.is_fixed:
            return self
        for offset in range(self.design.v):
            distances = self._each(HadamardArray.distances, lines, offset)
            calibration.see(offset, distances, self._each(self._levelled_counts, lines, offset))
            if wanted is not None:
                nearest = self._each(HadamardArray.nearest, lines, offset)
                calibration.see_wanted(offset, nearest, wanted)
        before = self.offset, self.threshold, self.origin
        self.offset, self.threshold, self.origin = after = calibration.best(*before)
        self._steady = self._steady + 1 if after == before else 0
        self.is_fixed = self._steady >= self.patience
        return self

    def __repr__(self) -> str:
        return (
            f"<Sheet of {len(self.arrays)} × {self.design}: width={self.width}, "
            f"offset={self.offset}, threshold={self.threshold}, origin={self.origin}>"
        )

    def _lines(self, inputs: ArrayLike) -> Array:
        return checked.line_values(inputs, self.width)

    def _tuned(self, array: HadamardArray) -> HadamardArray:
        moved = array.threshold + self.threshold - self._first_threshold
        return array.with_threshold(min(max(moved, self.design.t), self.design.k))

    def _levelled_counts(self, array: HadamardArray, lines: Array) -> Array:
        return array.counts(lines) + (self._first_threshold - array.threshold)

    def _renumbered(self, rows: Array) -> Array:
        if not self.origin:
            return rows
        return np.where(rows < 0, rows, (rows - self.origin) % self._n_outputs)

    def _each(
        self, work: Callable[[HadamardArray, Array], Array], lines: Array, offset: int | None = None
    ) -> Array:
        """Tiles that share an array run as one batch."""
        offset = self.offset if offset is None else offset
        tiles, v = len(self.arrays), self.design.v
        if offset + tiles * v > self.width:
            lines = np.concatenate([lines, lines[..., :offset]], axis=-1)
        tiled = lines[..., offset : offset + tiles * v].reshape(*lines.shape[:-1], tiles, v)
        arrays = list(dict.fromkeys(self.arrays))
        for array in arrays:
            if (array.design, array.n_outputs) != (self.design, self._n_outputs):
                raise InputError(f"a sheet of {self.design} cannot hold {array}")
        if len(arrays) == 1:
            return work(arrays[0], tiled)
        groups: dict[HadamardArray, list[int]] = {array: [] for array in arrays}
        for tile, array in enumerate(self.arrays):
            groups[array].append(tile)
        axis, order = lines.ndim - 1, np.argsort(np.concatenate([*groups.values()]))
        parts = [work(array, tiled.take(own, axis)) for array, own in groups.items()]
        return np.concatenate(parts, axis).take(order, axis)
