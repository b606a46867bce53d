"""The last pass: each block's abundances and residual, and an overview whose size is bounded."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.io.bands import Bands
from dendril.io.cube import Window
from dendril.scenes.fitting import Fit
from dendril.scenes.workers import Block
from dendril.unmixing.blocks import Pixels
from dendril.unmixing.mixtures import MixtureModel

_PREVIEW_PIXELS = 400 * 400
_PREVIEW_SIDE = 2048
_COLOUR_INFRARED = (850, 650, 550)  # nm, shown as red, green and blue


class Maps(NamedTuple):
    """Of one window. Masked pixels are NaN."""

    window: Window
    abundances: Array  # (y, x, material)
    residual: Array
    preview: Array  # the false colours, the abundances and the residual of every step-th pixel
    totals: Array  # of the abundances
    residual_norm: float
    purest: list[tuple[float, int, int]]  # each material's lowest impurity, and its row and column


@dataclass(eq=False)
class Overview:
    """What a report needs of the maps. It fills up as `mapped` runs."""

    step: int  # previews hold every step-th row and column
    colour_bands: Array  # among the bands used
    preview: Array
    totals: Array
    residual_norm: float
    purest: list[tuple[float, int, int]]

    @classmethod
    def before(cls, fit: Fit) -> "Overview":
        (height, width, _), count = fit.scene.cube.store.shape, len(fit.names)
        step = math.ceil(
            max((height * width / _PREVIEW_PIXELS) ** 0.5, max(height, width) / _PREVIEW_SIDE)
        )
        preview = np.full((-(-height // step), -(-width // step), count + 4), np.nan, np.float32)
        colours = _colour_bands(fit.scene.bands)
        return cls(step, colours, preview, np.zeros(count), 0.0, [(np.inf, 0, 0)] * count)

    @property
    def colours(self) -> Array:
        return self.preview[..., :3]

    @property
    def abundances(self) -> Array:
        return self.preview[..., 3:-1]

    @property
    def residual(self) -> Array:
        return self.preview[..., -1]

    def add(self, maps: Maps) -> None:
        rows, columns = (-(-part.start // self.step) for part in maps.window)
        height, width, _ = maps.preview.shape
        with np.errstate(over="ignore"):
            self.preview[rows : rows + height, columns : columns + width] = maps.preview
        self.totals += maps.totals
        self.residual_norm = math.hypot(self.residual_norm, maps.residual_norm)
        self.purest = list(map(min, self.purest, maps.purest))


def mapped(fit: Fit, overview: Overview) -> Iterator[Maps]:
    """Windows with no valid pixel are left out."""
    colours = np.argsort(fit.scene.order)[overview.colour_bands]
    for maps in fit.scene.each("Mapping", partial(_map_block, fit.model, colours, overview.step)):
        overview.add(maps)
        yield maps


def _map_block(
    model: MixtureModel, colours: Array, step: int, pixels: Pixels, block: Block
) -> Maps:
    shares, residuals = model.solve(pixels.spectra)
    counts, (rows, columns) = block.counts, block.window
    is_wild = ~np.isfinite(residuals)  # too large to square; it must not spoil the totals
    shares[is_wild] = residuals[is_wild] = np.nan
    layers = np.full((shares.shape[1] + 4, *counts.shape), np.nan, pixels.spectra.dtype)
    with np.errstate(over="ignore"):
        values = (*pixels.spectra[:, colours].T, *shares.T, residuals)
        for layer, value in zip(layers, values, strict=True):
            layer[counts] = value

    # A spike may be all one material too, but it fits badly.
    sizes = np.hypot.reduce(model.endmembers, axis=1) / model.endmembers.shape[1] ** 0.5
    others = np.einsum("ij->i", amounts := np.abs(shares)) - amounts.T
    impurity = np.maximum(np.abs(1 - shares.T), others)
    impurity += residuals / np.maximum(sizes, 1e-3 * sizes.max())[:, None]
    impurity[:, is_wild], shares[is_wild], residuals[is_wild] = np.inf, 0, 0
    y, x = np.divmod(np.flatnonzero(counts)[impurity.argmin(axis=1)], counts.shape[1])
    places = (y + rows.start).tolist(), (x + columns.start).tolist()
    layers = layers.transpose(1, 2, 0)
    return Maps(
        block.window,
        layers[..., 3:-1],
        layers[..., -1],
        layers[-rows.start % step :: step, -columns.start % step :: step].copy(),
        shares.sum(axis=0),
        float(np.hypot.reduce(residuals)),
        list(zip(impurity.min(axis=1).tolist(), *places, strict=True)),
    )


def _colour_bands(bands: Bands) -> Array:
    """Colour infrared where the scene has it, and otherwise three bands spread over its range."""
    axis = bands.numbers if bands.wavelengths is None else bands.wavelengths
    if bands.wavelengths is not None:
        distances = np.abs(axis[:, None] - _COLOUR_INFRARED)
        if distances.min(axis=0).max() < 60:
            return distances.argmin(axis=0)
    return np.argsort(axis)[(np.array([0.8, 0.45, 0.15]) * len(axis)).astype(int)]
