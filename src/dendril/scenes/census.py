"""One pass that counts what is missing, blank, flat or repeated. `cleaning` acts on it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.io.cube import is_fill, with_bands
from dendril.scenes.partial_fill import PartialFill
from dendril.scenes.regions import Box, runs_of
from dendril.scenes.workers import Block
from dendril.unmixing.blocks import evenly_spread

REPEATED = np.inf  # stands for the repeated spectrum in a run's value

_FLAT_BANDS = 8  # with fewer, real spectra are flat by chance
_EXAMPLES = 512
_EDGE_PIXELS = 512  # along each side


class Tally(NamedTuple):
    """Of one block. Ordinary pixels are complete, and neither blank nor in a run."""

    block: Block  # its complete pixels that are not blank
    runs: Array  # of flat spectra, and of the repeated one
    lit: int  # pixels that have some value other than 0
    blank: int
    missing: Array  # for each band, among the lit pixels
    extremes: Array  # each band's least and greatest ordinary value, if there is one
    edge: Array  # ordinary spectra on the image's edge
    examples: Array  # ordinary spectra from all over


@dataclass(frozen=True, eq=False)
class Question:
    """What a pass is to count. All values are as stored."""

    shape: tuple[int, int]
    bands: Array
    fill_values: Array
    repeated: Array | None = None
    partial: PartialFill | None = None

    def __call__(self, stored: Array, block: Block) -> Tally:
        stored = with_bands(stored, self.bands)
        is_lit = is_complete = block.counts
        extremes, missing = _extremes(stored), np.zeros(len(self.bands), int)
        low, high = extremes.min(), extremes.max()
        may_hold_fill = self.partial or any(low <= value <= high for value in self.fill_values)
        if may_hold_fill or not np.isfinite(extremes).all():
            is_missing = is_fill(stored, self.fill_values)
            if self.partial:  # a blank pixel stays blank
                is_missing |= self.partial.covers(stored, self.bands) & stored.any(2, keepdims=True)
            is_complete = is_lit & ~is_missing.any(axis=2)
            is_lit = is_lit & ~is_missing.all(axis=2)
            missing = is_missing[is_lit & ~is_complete].sum(axis=0)

        values = self._run_values(stored, is_complete)
        is_blank = values == 0
        values[is_blank] = np.nan
        is_ordinary = is_complete & ~is_blank & np.isnan(values)
        if not is_ordinary.all():
            extremes = _extremes(stored[is_ordinary][None]) if is_ordinary.any() else extremes[:0]

        (height, width), (rows, columns) = self.shape, np.ogrid[block.window]
        is_edge = _is_end(rows, height) & (columns % (1 + width // _EDGE_PIXELS) == 0)
        is_edge = is_edge | _is_end(columns, width) & (rows % (1 + height // _EDGE_PIXELS) == 0)
        is_example = np.zeros(is_edge.shape, bool)
        positions = (rows * width + columns).ravel()
        is_example.flat[evenly_spread(positions, _EXAMPLES / (height * width))] = True
        return Tally(
            Block.of(block.window, is_complete & ~is_blank),
            runs_of(values, block.window),
            int((is_lit & ~is_blank).sum()),
            int(is_blank.sum()),
            missing,
            extremes,
            stored[is_edge & is_ordinary],
            stored[is_example & is_ordinary],
        )

    def _run_values(self, stored: Array, is_complete: Array) -> Array:
        """Each flat pixel's value, REPEATED for the repeated spectrum, and NaN for the rest."""
        values = np.full(is_complete.shape, np.nan)
        first, middle, last = (stored[..., band] for band in (0, len(self.bands) // 2, -1))
        suspects = is_complete & (first == middle) & (first == last)
        if len(self.bands) < _FLAT_BANDS:
            suspects &= first == 0
        spectra = stored[suspects]
        values[suspects] = np.where((spectra == spectra[:, :1]).all(axis=1), spectra[:, 0], np.nan)
        if self.repeated is not None:
            suspects = is_complete & (first == self.repeated[0]) & (last == self.repeated[-1])
            suspects[suspects] = (stored[suspects] == self.repeated).all(axis=1)
            values[suspects] = REPEATED
        return values


@dataclass
class Census:
    """The tallies of every block."""

    blocks: list[Block] = field(default_factory=list)
    runs: list[Array] = field(default_factory=list)  # for each block
    lit: int = 0
    blank: int = 0
    missing: Array = field(default_factory=lambda: np.zeros(1, int))
    extremes: Array = field(default_factory=lambda: np.empty((0, 0)))
    edge: list[Array] = field(default_factory=list)
    examples: list[Array] = field(default_factory=list)

    @classmethod
    def of(cls, tallies: Iterable[Tally]) -> "Census":
        census = cls()
        for tally in tallies:
            census.blocks.append(tally.block)
            census.runs.append(tally.runs)
            census.lit, census.blank = census.lit + tally.lit, census.blank + tally.blank
            census.missing = census.missing + tally.missing
            census.edge.append(tally.edge)
            census.examples.append(tally.examples)
            if known := [each for each in (census.extremes, tally.extremes) if len(each)]:
                census.extremes = _extremes(np.vstack(known)[None])
        return census


def box_of(blocks: list[Block]) -> Box:
    """Around the pixels that count. There must be one."""
    return Box.joining([Box.around(b.counts, b.window) for b in blocks if not b.is_empty])


def _extremes(stored: Array) -> Array:
    return np.stack([stored.min(axis=(0, 1)), stored.max(axis=(0, 1))])


def _is_end(indices: Array, length: int) -> Array:
    return (indices == 0) | (indices == length - 1)
