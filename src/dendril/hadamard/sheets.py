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
        self._misfit = np.zeros(v, np.int64)
        self._successes = np.zeros((v, self.design.k + 1), np.int64) if dynamic else None
        self._origins = np.zeros((v, first.n_outputs), np.int64) if dynamic else None

    def fire(self, inputs: ArrayLike) -> Array:
        """(..., tiles, outputs) bools."""
        fired = self._each(lambda a, X: a.counts(X) >= self._threshold_of(a), self._lines(inputs))
        return np.roll(fired, -self.origin, axis=-1) if self.origin else fired

    def output(self, inputs: ArrayLike) -> Array:
        """(..., tiles): each tile's one firing row, or `NONE` or `SEVERAL`."""
        lines = self._lines(inputs)
        return self._renumbered(
            self._each(lambda a, X: a.with_threshold(self._threshold_of(a)).output(X), lines)
        )

    def nearest(self, inputs: ArrayLike) -> Array:
        return self._renumbered(self._each(HadamardArray.nearest, self._lines(inputs)))

    def recall(self, rows: ArrayLike) -> Array:
        """The clean lines that give each tile its row. A negative row leaves its tile silent."""
        places = checked.outputs(rows, "rows", self._n_outputs)
        checked.last_axis(places, "rows", len(self.arrays), "tiles")
        moved = np.where(places < 0, places, (places + self.origin) % self._n_outputs)
        lines = np.zeros((*places.shape[:-1], self.width), bool)
        words = self.design.words(moved).reshape(
            *places.shape[:-1], len(self.arrays) * self.design.v
        )
        lines[..., : words.shape[-1]] = words
        return np.roll(lines, self.offset, axis=-1)

    def calibrate(self, stimuli: ArrayLike, rows: ArrayLike | None = None) -> Self:
        """Learn from these stimuli and all earlier ones. A fixed sheet stays as it is.

        The boundaries go where the tiles' inputs lie nearest to rows, and the threshold where
        most tiles then give one output. With the `rows` that are wanted, the origin follows.
        """
        if self._successes is None or self._origins is None:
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
            self._misfit[offset] += self._each(HadamardArray.distances, lines, offset).min(-1).sum()
            self._successes[offset] += self._sole_outputs(
                self._each(self._levelled_counts, lines, offset)
            )
            if wanted is not None:
                shifts = (self._each(HadamardArray.nearest, lines, offset) - wanted).ravel()
                self._origins[offset] += np.bincount(
                    shifts % self._n_outputs, None, self._n_outputs
                )
        before = self.offset, self.threshold, self.origin
        self.offset = _favourite(-self._misfit, self.offset)
        t = self.design.t
        self.threshold = t + _favourite(self._successes[self.offset, t:], self.threshold - t)
        self.origin = _favourite(self._origins[self.offset], self.origin)
        self._steady = (
            self._steady + 1 if before == (self.offset, self.threshold, self.origin) else 0
        )
        self.is_fixed = self._steady >= self.patience
        return self

    def __repr__(self) -> str:
        return (
            f"<Sheet of {len(self.arrays)} × {self.design}: width={self.width}, "
            f"offset={self.offset}, threshold={self.threshold}, origin={self.origin}>"
        )

    def _sole_outputs(self, counts: Array) -> Array:
        """At each threshold up to k, how many tiles would fire exactly one row."""
        ranked = np.sort(counts.reshape(-1, self._n_outputs), axis=1).clip(0, self.design.k)
        tops = [np.bincount(top, minlength=self.design.k + 1) for top in ranked.T[:-3:-1]]
        reached = np.cumsum(np.array(tops)[:, ::-1], axis=1)[:, ::-1]
        return reached[0] - reached[1:].sum(axis=0)

    def _lines(self, inputs: ArrayLike) -> Array:
        return checked.line_values(inputs, self.width)

    def _threshold_of(self, array: HadamardArray) -> int:
        moved = array.threshold + self.threshold - self._first_threshold
        return min(max(moved, self.design.t), self.design.k)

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
        offset, tiles, v = (
            self.offset if offset is None else offset,
            len(self.arrays),
            self.design.v,
        )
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
        axis = lines.ndim - 1
        parts = [work(array, tiled.take(own, axis)) for array, own in groups.items()]
        return np.concatenate(parts, axis).take(
            np.argsort(np.concatenate([*groups.values()])), axis
        )


def _favourite(merits: Array, current: int) -> int:
    """Of the best, that which is the least change."""
    best = np.flatnonzero(merits == merits.max())
    return int(best[np.abs(best - current).argmin()])
