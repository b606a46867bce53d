"""Finds the bands that hold little but noise, such as unflagged water-vapour bands."""

import numpy as np

from dendril._typing import Array
from dendril.kernels.threads import serial_blas
from dendril.unmixing._linear import ROUNDING

_FEWEST_BANDS = 30  # with fewer, a real band may have no neighbour that predicts it
_PIXELS_PER_BAND = 8
_MOST_BANDS = 1024  # beyond that, a sample is too small to judge
_LOUD = 10.0  # times the median band's noise
_USELESS = 0.7  # the part of such a band's spread that is noise; a louder band needs less
_LEAST_USELESS = 0.25


@serial_blas()
def noise_bands(sample: Array) -> Array:
    """Which bands are far noisier than most, and cannot be predicted from the others."""
    pixels, bands = sample.shape
    if not _FEWEST_BANDS <= bands <= min(_MOST_BANDS, pixels // 3):
        return np.zeros(bands, bool)
    some = sample[:: max(1, pixels // (_PIXELS_PER_BAND * bands))].T.astype(float, "C")
    some -= _quantile(some, 0.5)[:, None]
    spreads = _quantile(np.abs(some), 0.75)
    if not spreads.all():
        return np.zeros(bands, bool)
    some = np.clip(some / spreads[:, None], -4, 4)  # so that no spike decides
    inverse = np.linalg.inv(some @ some.T + 1e3 * ROUNDING * some.size * np.eye(bands))
    noise = _quantile(np.abs(inverse @ some), 0.75) / inverse.diagonal()
    noise *= some.shape[1] / (some.shape[1] - bands)  # each pixel helped to predict itself
    loudness = noise * spreads / max(np.median(noise * spreads), np.finfo(float).tiny ** 0.5)
    is_useless = (noise > _LEAST_USELESS) & (noise * loudness > _USELESS * _LOUD)
    is_noisy_scene = np.median(noise) > 1e-4  # in a simulation, a lone peak would look like noise
    return is_useless & (loudness > _LOUD) & is_noisy_scene


def _quantile(rows: Array, fraction: float) -> Array:
    """Of each row. `np.quantile` selects several ranks, which takes ten times as long as one."""
    rank = int(fraction * rows.shape[1])
    return np.partition(rows, rank)[:, rank]
