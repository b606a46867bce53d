"""The few directions in which a scene varies, its noise, and its defective pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.kernels.projection import project
from dendril.unmixing._linear import ROUNDING, energy
from dendril.unmixing.blocks import highest
from dendril.unmixing.spread import SPIKE, Spread, jumps, scaled

WORST_PIXELS = 64  # how many of the worst explained pixels are examined

_UNUSUAL = 2.0  # times the energy off the axes that 90% of pixels stay under
_SMOOTH = 0.55  # the correlation of neighbouring bands; 0.5 for a spike two bands wide
_ABRUPT = 0.8  # the part of its height that a defect rises in one step
_ABSURD = 1e5  # times the usual peak


class Projection(NamedTuple):
    coordinates: Array
    missed: Array  # each pixel's energy off the axes
    is_sound: Array  # neither blank nor defective


@dataclass(frozen=True)
class Subspace:
    """In the units of a `Spread`."""

    count: int  # of the materials that it has room for
    scale: float
    axes: Array  # (bands, dimensions), orthonormal
    moments: Array  # of the sample, along every principal axis
    noise: float  # a variance, along one axis
    octave_noise: Array  # a pixel's energy off the first `count` axes
    usual_missed: float
    usual_jumps: Array

    @classmethod
    def of(cls, spread: Spread, count: int) -> "Subspace":
        """Room for `count` materials and their variability."""
        moments, axes = spread.moments, np.ascontiguousarray(spread.axes[:, : 2 * count + 4])
        noise, floor = 0.0, ROUNDING * moments[0]
        if axes.shape[1] > count:
            noise = moments[axes.shape[1] - 1]  # among the noisiest axes, if noise is coloured
            if moments[count] > 2 * noise:  # no: variability reaches this far
                noise = np.median(moments[count : max(count + 1, spread.size)])
        usual_missed = np.quantile(energy(spread.examples) - energy(spread.examples @ axes), 0.9)
        return cls(
            count,
            spread.scale,
            axes,
            moments,
            noise=max(noise, floor),
            octave_noise=moments[count : spread.axes.shape[1]]
            @ _octave_energy(spread.axes[:, count:].T),
            usual_missed=max(usual_missed, floor),
            usual_jumps=spread.usual_jumps,
        )

    @property
    def deviations(self) -> Array:
        """The sample's root mean square along each axis, for a subspace that is not extended."""
        return np.sqrt(self.moments[: self.axes.shape[1]] + self.noise)

    @np.errstate(over="ignore", invalid="ignore")  # in absurd pixels
    def project(self, spectra: Array) -> Projection:
        """Each pixel's result depends on that pixel alone."""
        coordinates, total = project(spectra, self.axes / self.scale)
        total /= self.scale**2
        missed = total - energy(coordinates)
        is_sound = (total > 0) & (total < _ABSURD**2 * len(self.axes))
        unusual = np.flatnonzero(is_sound & (missed > _UNUSUAL * self.usual_missed))
        if len(unusual):
            is_sound[unusual] = ~self._is_defective(spectra[unusual], coordinates[unusual])
        return Projection(coordinates, missed, is_sound)

    def _is_defective(self, spectra: Array, coordinates: Array) -> Array:
        """A real spectrum may have sharp peaks and edges too, but they span several bands."""
        has_peak, has_step = (jumps(spectra, self.scale) > SPIKE * self.usual_jumps).T
        if (is_jumpy := has_peak | has_step).any():
            rest = scaled(spectra[is_jumpy], self.scale)
            rest -= project(coordinates[is_jumpy], self.axes.T)[0]
            is_rough = (rest[:, 1:] * rest[:, :-1]).sum(axis=1) < _SMOOTH * energy(rest)
            is_abrupt = np.abs(np.diff(rest)).max(axis=1) > _ABRUPT * np.abs(rest).max(axis=1)
            is_jumpy[is_jumpy] = is_rough | is_abrupt & has_step[is_jumpy]
        return is_jumpy

    def extended(self, spectra: Array, most: int) -> "Subspace":
        """With up to `most` more axes, for materials that are too rare to show in the sample."""
        rest = scaled(spectra, self.scale)
        rest -= rest @ self.axes @ self.axes.T
        rest = rest[highest(energy(rest), WORST_PIXELS)]
        strengths, mixtures = np.linalg.eigh(rest @ rest.T)
        noise_edge = self.usual_missed * (1 + (len(rest) / rest.shape[1]) ** 0.5) ** 2
        strong = np.flatnonzero(strengths > 1.5 * noise_edge)[::-1][:most]
        extra = rest.T @ mixtures[:, strong] / np.sqrt(strengths[strong])
        return replace(self, axes=np.hstack([self.axes, extra]))

    def denoised(self, means: Array, pixels: Array, rare_places: Sequence[int]) -> Array:
        """Shrink what lies off the materials' axes by the noise in a mean of so many pixels.

        That removes it from a common material, and leaves it in a rare or a variable one. Each
        octave of ripples along the bands is shrunk alone, since noise owns the fine ones.
        """
        leading = self.axes[:, : self.count]
        rest = means - means @ leading @ leading.T
        rest[list(rare_places)] = means[list(rare_places)]  # the axes would only lend it ripples
        actual = _octave_energy(rest / self.scale)
        noise = self.octave_noise / pixels[:, None]
        is_noise = np.divide(noise, actual, np.ones(actual.shape), where=actual > noise)
        ripples = _ripples(rest) * is_noise[:, _octaves(rest.shape[1])]
        return means - np.fft.irfft(ripples)[:, : rest.shape[1]]


def _ripples(spectra: Array) -> Array:
    """The Fourier series of each spectrum followed by its mirror image, which adds no step."""
    return np.fft.rfft(np.hstack([spectra, spectra[:, ::-1]]))


def _octaves(bands: int) -> Array:
    return np.frexp(np.arange(bands + 1) // 8)[1]


def _octave_energy(spectra: Array) -> Array:
    octaves = _octaves(spectra.shape[1])
    return np.abs(_ripples(spectra)) ** 2 @ (octaves[:, None] == np.arange(octaves[-1] + 1))
