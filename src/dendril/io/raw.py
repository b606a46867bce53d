"""Uncompressed values in a file, read with no mapping and no copy."""

from dataclasses import dataclass
from itertools import pairwise
from math import prod
from pathlib import Path

import numpy as np

from dendril._typing import Array, DType
from dendril.errors import FileError
from dendril.io.cube import Axes, Window, arranged, refuse_absurd_size, strip_chunk
from dendril.io.reading import COPY_AGAIN, binary_file, refuse_short_file

# Reading whole lines and dropping most of each beats a system call for each short part of one
_MOST_WASTE = 8
_SHORT_BYTES = 2048


@dataclass(frozen=True)
class RawStore:
    path: Path
    offset: int
    dtype: DType
    shape: tuple[int, int, int]
    axes: Axes  # the file's axes for y, x and band; its axis 2 varies fastest

    def __post_init__(self) -> None:
        refuse_absurd_size(self.shape, str(self.path))
        refuse_short_file(self.path, self.offset + prod(self.shape) * self.dtype.itemsize)

    @classmethod
    def of_array(
        cls,
        path: Path,
        offset: int,
        dtype: DType,
        shape: tuple[int, ...],
        is_fortran: bool,
        axes: Axes,
    ) -> "RawStore":
        """A cube or a matrix as NumPy describes it. `axes` are its axes for y, x and band."""
        # A matrix's missing axis goes first, so that the last one is still a contiguous line
        order = [2, 1, 0] if is_fortran else [0, 1, 2] if len(shape) == 3 else [2, 0, 1]
        y, x, band = (order.index(axis) for axis in axes)
        return cls(path, offset, dtype, arranged(shape, axes), (y, x, band))

    @property
    def chunk(self) -> tuple[int, int]:
        return strip_chunk(self.shape, by_columns=self.axes[1] < self.axes[0])

    def read(self, window: Window) -> Array:
        order = [self.axes.index(axis) for axis in range(3)]
        planes, lines, wanted = ((*window, slice(0, self.shape[2]))[axis] for axis in order)
        _, line_count, length = (self.shape[axis] for axis in order)
        count, size = wanted.stop - wanted.start, self.dtype.itemsize
        numbers = np.arange(planes.start, planes.stop)[:, None] * line_count
        starts = self.offset + (numbers + np.arange(lines.start, lines.stop)) * (length * size)
        if count * size < _SHORT_BYTES and length <= count * _MOST_WASTE:
            values = read_lines(self.path, starts, length, self.dtype)[..., wanted]
        else:
            values = read_lines(self.path, starts + wanted.start * size, count, self.dtype)
        return values.transpose(self.axes)


def read_lines(path: Path, starts: Array, length: int, dtype: DType) -> Array:
    """`length` values from each of the byte offsets `starts`. Lines that adjoin are one read."""
    offsets, size = starts.ravel(), length * dtype.itemsize
    lines = np.empty(len(offsets) * size, np.uint8)
    breaks = (np.flatnonzero(offsets[1:] - offsets[:-1] != size) + 1).tolist()
    with binary_file(path) as file, lines.data as memory:
        for first, end in pairwise([0, *breaks, len(offsets)]):
            file.seek(offsets.item(first))
            if file.readinto(memory[first * size : end * size]) < (end - first) * size:
                raise FileError(f"{path} ends before its data do; {COPY_AGAIN}")
    return lines.view(dtype).reshape(*starts.shape, length)
