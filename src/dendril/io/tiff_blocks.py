"""The strips or tiles of an uncompressed TIFF, read directly.

GDAL takes five to ten times as long, and holds a whole tile where a few of its rows will do.
"""

from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np

from dendril._typing import Array, DType
from dendril.io.cube import Axes, Window, pixels_in_window
from dendril.io.raw import read_lines
from dendril.io.reading import refuse_expansion, refuse_short_file
from dendril.io.tiff_tags import Page, Tag

_PLAIN_COLOURS = (0, 1, 2, 3)  # GDAL converts CMYK, YCbCr and Lab


@dataclass(frozen=True, eq=False)
class BlockStore:
    path: Path
    shape: tuple[int, int, int]
    dtype: DType
    block: tuple[int, int]
    offsets: Array  # (plane, block row, block column); a plane is one band, or all of them

    @property
    def chunk(self) -> tuple[int, int]:
        height, width = self.block
        return min(height, max(1, pixels_in_window(self.shape[2]) // width)), width

    @property
    def axes(self) -> Axes:
        return (0, 1, 2) if len(self.offsets) == 1 else (1, 2, 0)

    def read(self, window: Window) -> Array:
        width, (rows, columns) = self.block[1], window
        parts = [
            self._read_rows(rows, left // width)[
                :, max(0, columns.start - left) : columns.stop - left
            ]
            for left in range(columns.start // width * width, columns.stop, width)
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

    def _read_rows(self, rows: slice, block_column: int) -> Array:
        height, width = self.block
        length = width * self.shape[2] // len(self.offsets)
        block_rows, inner_rows = np.divmod(np.arange(rows.start, rows.stop), height)
        starts = (
            self.offsets[:, block_rows, block_column] + inner_rows * length * self.dtype.itemsize
        )
        planes = read_lines(self.path, starts, length, self.dtype)
        return planes.transpose(1, 2, 0).reshape(-1, width, self.shape[2])


def block_store(page: Page, dtype: DType) -> BlockStore | None:
    """None if the blocks are compressed, packed or sparse. Either way, they must be in the file."""
    height, width, bands = page.shape
    if is_tiled := Tag.TILE_WIDTH in page.tags:
        block = page.number(Tag.TILE_HEIGHT), page.number(Tag.TILE_WIDTH)
        offsets, sizes = page.numbers(Tag.TILE_OFFSETS), page.numbers(Tag.TILE_BYTES)
    else:
        block = min(height, page.number(Tag.STRIP_HEIGHT, height) or height), width
        offsets, sizes = page.numbers(Tag.STRIP_OFFSETS), page.numbers(Tag.STRIP_BYTES)
    planes = bands if page.number(Tag.PLANAR) == 2 else 1
    grid = planes, -(-height // block[0]), -(-width // block[1])
    row_bytes = block[1] * bands // planes * dtype.itemsize
    refuse_expansion(page.path, block[0] * row_bytes, prod(grid))
    if min(len(offsets), len(sizes)) < prod(grid):
        raise ValueError("its list of blocks is incomplete")
    offsets, sizes = (listed[: prod(grid)].reshape(grid) for listed in (offsets, sizes))
    refuse_short_file(page.path, int(np.add(offsets, sizes, dtype=float).max()))

    rows = np.full((grid[1], 1), block[0])
    if not is_tiled:  # the last strip is not padded
        rows[-1] = height - (grid[1] - 1) * block[0]
    is_plain = (
        page.number(Tag.COMPRESSION) == page.number(Tag.FILL_ORDER) == 1
        and page.number(Tag.PHOTOMETRIC) in _PLAIN_COLOURS
        and page.number(Tag.BITS) == 8 * dtype.itemsize
        and (offsets > 0).all()
        and (sizes >= rows * row_bytes).all()
    )
    dtype = dtype.newbyteorder(page.byte_order)
    return (
        BlockStore(page.path, page.shape, dtype, block, offsets.astype(np.int64))
        if is_plain
        else None
    )
