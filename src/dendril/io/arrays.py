"""Arrays in memory."""

from dataclasses import dataclass

import numpy as np

from dendril._typing import Array, DType
from dendril.io.cube import Axes, Window, strip_chunk


@dataclass(frozen=True, eq=False)
class ArrayStore:
    values: Array  # (y, x, band); masked entries are read as NaN

    @property
    def shape(self) -> tuple[int, int, int]:
        height, width, bands = self.values.shape
        return height, width, bands

    @property
    def dtype(self) -> DType:
        dtype = self.values.dtype
        return np.result_type(dtype, np.float32) if np.ma.isMaskedArray(self.values) else dtype

    @property
    def chunk(self) -> tuple[int, int]:
        return strip_chunk(self.shape, by_columns=False)

    @property
    def axes(self) -> Axes:
        y, x, band = np.argsort(np.argsort(-np.abs(self.values.strides), stable=True)).tolist()
        return y, x, band

    def read(self, window: Window) -> Array:
        return np.ma.filled(self.values[window].astype(self.dtype, copy=False), np.nan)
