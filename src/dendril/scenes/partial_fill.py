"""Undeclared fill in only some of a pixel's bands, as where two detectors' footprints differ."""

from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.io.cube import is_fill

_LEAST_RUN = 8  # bands
_LEAST_PIXELS = 4
_AGREEMENT = 0.9  # of the runs; those of dark pixels that were clipped at 0 end anywhere
_STEP = 0.1  # of the scene's bright values, from which a spectrum must drop to 0
_ABSURD = 1000  # times the data's range; a high value within that may be saturation


class PartialFill(NamedTuple):
    """All values are as stored."""

    marks: Array  # values that mean no data wherever they stand
    zero_runs: tuple[Array, ...] = ()  # bands that hold no data where all of them are 0

    @property
    def values(self) -> list[float]:
        return self.marks.tolist() + [0] * bool(self.zero_runs)

    def covers(self, stored: Array, bands: Array) -> Array:
        """Which values it is. `bands` are those of `stored`."""
        is_covered = is_fill(stored, self.marks)
        for run in self.zero_runs:
            if (is_inside := np.isin(bands, run)).sum() >= _LEAST_RUN:
                is_covered |= ~stored[..., is_inside].any(axis=-1, keepdims=True) & is_inside
        return is_covered


def partial_fill(spectra: Array, extremes: Array, bands: Array, is_noisy: bool) -> PartialFill:
    """From some of a scene's spectra, and each band's least and greatest value in all of them."""
    varies = np.not_equal(*extremes)
    spectra, extremes, bands = spectra[:, varies], extremes[:, varies], bands[varies]
    if not spectra.size:
        return PartialFill(extremes.ravel()[:0])
    ends = np.array([extremes.min(), extremes.max()])
    is_measured = is_noisy and len(bands) >= _LEAST_RUN  # a simulation may repeat any value
    marks = ends[[_is_mark(end, spectra, extremes, is_measured) for end in ends]]
    if len(marks) or not is_measured:
        return PartialFill(marks)
    runs = bands[: _zero_run(spectra)], bands[::-1][: _zero_run(spectra[:, ::-1])]
    return PartialFill(marks, tuple(filter(len, runs)))


def _is_mark(end: np.generic, spectra: Array, extremes: Array, is_measured: bool) -> bool:
    """Whether this least or greatest value comes again, and lies far from all others."""
    if max(np.count_nonzero(extremes == end), np.count_nonzero(spectra == end)) < 2:
        return False
    others = np.r_[spectra[spectra != end], extremes[extremes != end]].astype(float)
    low, high = others.min(), others.max()
    is_absurd = max(float(end) - high, low - float(end)) / _ABSURD > high - low
    is_below = float(end) < min(0, 2 * low) - (np.quantile(others, 0.95) - low) / 2
    return bool(low < high and (is_absurd or (is_below and is_measured)))


def _zero_run(spectra: Array) -> int:
    """How many leading bands are 0 in a group of pixels, and not because those are dark.

    Either they are bright just after those bands, or other pixels as dark have values there.
    """
    lengths = (spectra != 0).argmax(axis=1)
    counts = np.bincount(lengths[lengths >= _LEAST_RUN], minlength=1)
    run = int(counts.argmax())
    if counts[run] < max(_LEAST_PIXELS, _AGREEMENT * counts.sum()):
        return 0
    inside, after = np.abs(spectra[:, run - 1 : run + 1].astype(float)).T
    level = np.quantile(after[lengths == run], 0.75)
    is_bright = level > _STEP * np.quantile(after, 0.9)
    carry_on = (after <= level) & (inside > after / 2)
    return run if is_bright or carry_on.sum() >= _LEAST_PIXELS else 0
