"""A TIFF's mask or alpha band, as NaN in its other bands."""

from dataclasses import dataclass

import numpy as np

from dendril._typing import Array, DType
from dendril.io.cube import Axes, Store, Window, axes_of, windows_of

_SAMPLE_WINDOWS, _SAMPLE_VALUES = 16, 1 << 20


@dataclass(frozen=True)
class MaskedStore:
    """NaN wherever the mask is zero. With no mask, the image's last band is its alpha."""

    image: Store
    mask: Store | None

    @property
    def shape(self) -> tuple[int, int, int]:
        height, width, bands = self.image.shape
        return height, width, bands if self.mask else bands - 1

    @property
    def dtype(self) -> DType:
        return np.result_type(self.image.dtype, np.float32)

    @property
    def chunk(self) -> tuple[int, int]:
        return self.image.chunk

    @property
    def axes(self) -> Axes:
        return axes_of(self.image)

    def read(self, window: Window) -> Array:
        stored = self.image.read(window)
        mask = self.mask.read(window) if self.mask else stored[..., -1:]
        values = stored[..., : self.shape[2]].astype(self.dtype)
        np.copyto(values, np.nan, where=mask == 0)
        return values


def is_really_alpha(image: Store) -> bool:
    """GDAL marks the last of four 8-bit bands as alpha unasked. True alpha is mostly opaque."""
    if image.shape[2] != 4 or image.dtype != np.uint8:
        return True
    windows = windows_of(image, _SAMPLE_VALUES)
    sample = (image.read(at)[..., -1] for at in windows[:: 1 + len(windows) // _SAMPLE_WINDOWS])
    counts = np.sum([np.bincount(part.ravel(), minlength=256) for part in sample], axis=0)
    return bool(2 * counts[[1, 255]].max() >= counts[1:].sum())
