"""How a sample of a scene spreads, measured so that defective pixels have no say."""

from dataclasses import dataclass

import numpy as np

from dendril._typing import Array
from dendril.kernels.threads import parallel_map, spans
from dendril.unmixing._linear import eigen, refuse_unsquarable

SPIKE = 5.0  # times the jump that 90% of pixels stay under

_FEWEST_BANDS = 8  # with fewer, any spectrum may be jagged
_GLARE = 100.0  # times the peak that 90% of pixels stay under
_CACHED_VALUES = 1 << 17
_FEWEST_AXES = 160  # enough for the most materials and their variability


@dataclass(frozen=True)
class Spread:
    """Spectra are divided by `scale` first, so that nothing depends on their units."""

    scale: float
    moments: Array  # about the origin, largest first
    axes: Array  # a column for each moment, but for some that are zero
    size: int
    usual_jumps: Array
    examples: Array  # some scaled spectra

    @classmethod
    def of(cls, sample: Array) -> "Spread":
        """From a sample with no blank pixel."""
        peaks = np.maximum(sample.max(axis=1), -sample.min(axis=1).astype(float))
        scale = float(np.quantile(peaks, 0.9, method="lower"))
        refuse_unsquarable(scale, "the scene's values")
        chunks = spans(len(sample), max(1, _CACHED_VALUES // sample.shape[1]))
        sharpest = np.concatenate(parallel_map(lambda at: jumps(sample[at], scale), chunks))
        usual_jumps = np.quantile(sharpest, 0.9, axis=0, method="higher")
        is_calm = (sharpest <= SPIKE * usual_jumps).all(axis=1) & (peaks <= _GLARE * scale)
        calm = np.flatnonzero(is_calm)
        moments, axes = _principal_axes(sample, calm, scale)
        examples = scaled(sample[calm[:: 1 + len(calm) // 1024]], scale)
        return cls(scale, moments, axes, len(calm), usual_jumps, examples)


def _principal_axes(sample: Array, rows: Array, scale: float) -> tuple[Array, Array]:
    bands = sample.shape[1]
    if bands > 1.5 * (size := max(len(rows), _FEWEST_AXES)):  # most axes would hold nothing
        spectra = np.pad(scaled(sample[rows], scale), ((0, size - len(rows)), (0, 0)))
        basis, coordinates = np.linalg.qr(spectra.T)
        moments, axes = eigen(coordinates @ coordinates.T / len(rows))
        return np.pad(moments, (0, bands - size)), basis @ axes

    def products(part: slice) -> Array:
        total = np.zeros((bands, bands))
        for at in spans(part.stop - part.start, max(_CACHED_VALUES // bands, bands)):
            spectra = scaled(sample[rows[part][at]], scale)
            total += spectra.T @ spectra
        return total

    parts = spans(len(rows), -(-len(rows) // 4))  # fixed, so that the sum's order is too
    return eigen(sum(parallel_map(products, parts), np.zeros(1)) / len(rows))


def scaled(spectra: Array, scale: float) -> Array:
    return np.multiply(spectra, 1 / scale, dtype=float, order="C")


@np.errstate(over="ignore", invalid="ignore")
def jumps(spectra: Array, scale: float) -> Array:
    """For each spectrum, its sharpest peak over its neighbouring bands, and its highest step."""
    if spectra.shape[1] < _FEWEST_BANDS:
        return np.zeros((len(spectra), 2))
    steps = np.diff(scaled(spectra, scale).astype(np.float32), axis=1)
    rises, falls = steps[:, :-1], -steps[:, 1:]
    peaks = np.minimum(rises, falls).max(axis=1), -np.maximum(rises, falls).min(axis=1)
    peak = np.max([*peaks, *np.abs(steps[:, [0, -1]].T)], axis=0)
    return np.fmin(np.c_[peak, np.abs(steps, out=steps).max(axis=1)], 1e30)
