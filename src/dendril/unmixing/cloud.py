"""The weighted points that stand for a whole scene while endmembers are chosen and refined."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dendril._typing import Array
from dendril.unmixing._linear import energy, explained, mixing_weights, principal_axes

_NOISE_TAIL = 4.0  # standard deviations of a pixel's noise energy that are still noise


def lift(points: Array, height: float) -> Array:
    """With a constant last coordinate, so that their cone holds only mixtures that sum to one."""
    return np.c_[points, np.full(len(points), height)] if height else points


@dataclass(frozen=True)
class Cloud:
    """Mixtures fill the cone of the endmembers, since shading scales a pixel."""

    points: Array  # (pixels, dimensions)
    weights: Array  # how many of the scene's pixels each stands for
    noise: float  # a variance, along one axis

    def take(self, rows: Array) -> "Cloud":
        return replace(self, points=self.points[rows], weights=self.weights[rows])

    def lifted(self, height: float) -> "Cloud":
        return replace(self, points=lift(self.points, height)) if height else self

    @cached_property
    def point_energy(self) -> Array:
        return energy(self.points)

    @cached_property
    def brightness(self) -> Array:
        return np.sqrt(self.point_energy + self.noise)

    @cached_property
    def directions(self) -> Array:
        return self.points / self.brightness[:, None]

    @cached_property
    def direction_energy(self) -> Array:
        return energy(self.directions)

    @cached_property
    def angular_noise(self) -> Array:
        return self.noise / self.brightness**2

    @cached_property
    def principal_axes(self) -> tuple[Array, Array]:
        return principal_axes(self.points, self.weights)

    @cached_property
    def whitening(self) -> Array:
        moments, axes = self.principal_axes
        return axes / np.sqrt(moments + self.noise)

    @cached_property
    def whitened(self) -> Array:
        return self.points @ self.whitening

    @cached_property
    def influence(self) -> Array:
        """Weights for squared errors that give dark materials more say, though not their noise."""
        return self.weights / self.brightness**0.75

    @cached_property
    def tolerance(self) -> float:
        """The squared error that noise alone seldom exceeds."""
        dimensions = self.points.shape[1]
        return self.noise * (dimensions + _NOISE_TAIL * (2 * dimensions) ** 0.5)

    def total_shares(self, corners: Array) -> Array:
        """About how many pixels each corner's material would fill."""
        shares = mixing_weights(self.points, corners)
        return self.weights / np.maximum(shares.sum(axis=1), 1e-12) @ shares

    def costs(self, squared_errors: Array) -> Array:
        """Each pixel's part of the misfit.

        Errors within the noise hardly count, or fitting the noise of a million pixels would
        outweigh a material that fills a dozen.
        """
        return self.influence * np.maximum(squared_errors - self.tolerance, 1e-6 * squared_errors)

    def misfit(self, corners: Array) -> float:
        """The cost of the best mixtures of `corners`."""
        return float(self.costs(self.point_energy - explained(self.points, corners)).sum())
