"""An image that is stored as a list of pixels."""

from dataclasses import dataclass
from math import prod, sqrt

import numpy as np

from dendril._typing import Array, DType
from dendril.errors import InputError
from dendril.io.axes import parse_axes
from dendril.io.cube import (
    Axes,
    Store,
    Window,
    arranged,
    axes_of,
    pixels_in_window,
    refuse_absurd_size,
    strip_chunk,
)
from dendril.io.variables import Contents

_COMPARED = 2048  # pixels
_CHANCE = 6  # standard deviations


@dataclass(frozen=True)
class FoldedStore:
    pixels: Store  # n × 1
    shape: tuple[int, int, int]
    by_columns: bool

    @property
    def dtype(self) -> DType:
        return self.pixels.dtype

    @property
    def chunk(self) -> tuple[int, int]:
        return strip_chunk(self.shape, by_columns=self.by_columns)

    @property
    def axes(self) -> Axes:
        bands_lead = axes_of(self.pixels)[2] < axes_of(self.pixels)[0]
        y, x = self.by_columns + bands_lead, (not self.by_columns) + bands_lead
        return y, x, 0 if bands_lead else 2

    def read(self, window: Window) -> Array:
        lines, part = window[::-1] if self.by_columns else window
        length = self.shape[0 if self.by_columns else 1]
        listed = Window(slice(lines.start * length, lines.stop * length), slice(0, 1))
        values = self.pixels.read(listed).reshape(-1, length, self.shape[2])[:, part]
        return values.swapaxes(0, 1) if self.by_columns else values


def folded(contents: Contents, key: str, name: str, axes: str | None) -> Store:
    """A matrix as an image of the size that its file states, or else as n × 1 pixels."""
    matrix, size = contents.variables[key], contents.image_size(key)
    roles = parse_axes(axes, of_matrix=True) if axes else contents.roles(key)
    fitting = [length in contents.band_counts for length in matrix.shape]
    if len(roles) == 3 and (not size or roles[1] == "band"):
        raise InputError(f"{name} has two axes; give --axes pixel,band or --axes band,pixel")
    if "band" in roles:
        bands_lead = roles[0] == "band"
    elif {*roles} == {"y", "x"}:
        raise InputError(f"{name} is a single image; give an array that has bands too")
    elif size:
        bands_lead = matrix.shape[1] == prod(size)
    elif fitting[0] != fitting[1] or isinstance(contents.source, str):
        bands_lead = fitting[0] and not fitting[1]
    else:
        raise InputError(
            f"{name} has shape {matrix.shape} and no nRow and nCol; if it lists spectra, "
            "say how with --axes pixel,band or --axes band,pixel"
        )
    order = (1, 2, 0) if bands_lead else (0, 2, 1)
    refuse_absurd_size(arranged(matrix.shape, order), name)
    pixels = matrix.store(order)
    if not size or prod(size) != pixels.shape[0]:
        return pixels
    if len(roles) == 3:
        by_columns = roles.index("x") < roles.index("y")
    else:
        by_custom = bands_lead or contents.format.startswith("MATLAB")
        by_columns = _runs_down_columns(pixels, *size, by_custom)
    return FoldedStore(pixels, (*size, pixels.shape[2]), by_columns)


def _runs_down_columns(pixels: Store, height: int, width: int, by_custom: bool) -> bool:
    """A pixel resembles its neighbour in the next line, which shows how long the lines are."""
    count, longest = pixels.shape[0], max(height, width)
    compared = min(_COMPARED, count - longest, pixels_in_window(pixels.shape[2]))
    if height == width or min(height, width) < 2:
        return by_custom
    first = (count - longest - compared) // 2
    here, *others = (
        pixels.read(Window(slice(first + step, first + step + compared), slice(0, 1)))
        for step in (0, height, width)
    )
    with np.errstate(over="ignore", invalid="ignore"):  # fill ties or is NaN, and has no vote
        down, along = (np.abs(np.subtract(here, other, dtype=float)).sum(2) for other in others)
    for_columns, for_rows = int((down < along).sum()), int((along < down).sum())
    is_clear = abs(for_columns - for_rows) > _CHANCE * sqrt(for_columns + for_rows)
    is_clear &= max(for_columns, for_rows) > 2 * min(for_columns, for_rows)
    return for_columns > for_rows if is_clear else by_custom
