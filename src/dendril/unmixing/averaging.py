"""Replaces each chosen pixel by the mean of its material's near-pure pixels.

A chosen pixel is extreme by construction, so it is its material plus the worst of the noise and
the variability. Most of the accuracy on real scenes comes from this step.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.unmixing import rare
from dendril.unmixing._linear import energy, mixing_weights, unit
from dendril.unmixing.cloud import Cloud

_NEARBY = 0.25  # the impurity up to which a pixel shows how its material scatters
_WIDEST = 0.2  # the impurity at which a settled window's weights reach 0
_SCATTERS = 2.8  # a window's width, in standard deviations of the variability
_CORE = 0.2  # the part of a material's total abundance that its core holds
_CORE_IMPURITY = 0.5
_CORE_SCATTERS = 4.0
_CORE_ROUNDS = 2
_SETTLED = 1e-3  # radians


class Windows(NamedTuple):
    """Each endmember's near-pure pixels."""

    weights: Array  # (count, pixels); each row sums to 1
    coverage: Array  # about what part of each material's total abundance they hold


def settle(cloud: Cloud, corners: Array, rare_places: Sequence[int], rounds: int) -> Array:
    """Move each corner to the mean of the pixels that are pure within their own scatter."""
    for _ in range(rounds):
        before = corners
        corners = _windows(cloud, before, rare_places, reach_core=False).weights @ cloud.points
        if energy(unit(corners) - unit(before)).max() < _SETTLED**2:
            break
    return corners


def cores(cloud: Cloud, corners: Array, rare_places: Sequence[int]) -> Windows:
    """The windows of settled corners, widened where they hold only a variable material's tail.

    More rounds would let a corner slide along an edge that is crowded with mixtures.
    """
    for _ in range(_CORE_ROUNDS):
        windows = _windows(cloud, corners, rare_places, reach_core=True)
        corners = windows.weights @ cloud.points
    return windows


def _windows(cloud: Cloud, corners: Array, rare_places: Sequence[int], reach_core: bool) -> Windows:
    """A rare corner keeps to its island. Elsewhere its share would only soak up noise."""
    common, is_common, islands = rare.set_apart(cloud, corners, rare_places)
    if not islands:
        return _common_windows(cloud, corners, reach_core)
    weights, coverage = np.zeros((len(corners), len(is_common))), np.ones(len(corners))
    weights[np.ix_(np.array(common), is_common)], coverage[common] = _common_windows(
        cloud.take(is_common), corners[common], reach_core
    )
    for place, island in islands.items():
        points, direction = cloud.points[island], unit(corners[place, None])[0]
        off_ray = energy(points) - (points @ direction) ** 2
        is_pure = off_ray <= max(2 * cloud.tolerance, 2 * np.quantile(off_ray, 0.25))
        weights[place, island] = (
            is_pure * cloud.weights[island] / cloud.weights[island][is_pure].sum()
        )
    return Windows(weights, coverage)


def _common_windows(cloud: Cloud, corners: Array, reach_core: bool) -> Windows:
    corners = unit(corners)
    shares = mixing_weights(cloud.directions, corners, np.inf).T
    totals = shares @ cloud.weights
    impurity = np.multiply(shares, -1 / np.maximum(shares.max(axis=1, keepdims=True), 1e-12))
    impurity += 1
    impurity[np.arange(len(corners)), impurity.argmin(axis=1)] = 0
    is_nearby = impurity <= _NEARBY
    nearby = is_nearby * cloud.weights
    nearby /= nearby.sum(axis=1, keepdims=True)

    # What lies off the endmembers' span, beyond the noise, shows how pixels scatter within it.
    mixtures, strengths, span = np.linalg.svd(corners, full_matrices=False)
    excess = cloud.direction_energy - np.square(span @ cloud.directions.T).sum(axis=0)
    excess -= 1.2 * (span.shape[1] - len(span)) * cloud.angular_noise
    variability, noise = np.maximum(nearby @ excess, 0), nearby @ cloud.angular_noise
    strengths[strengths <= 1e-15 * strengths[0]] = np.inf
    gain = np.sqrt(energy(mixtures / strengths))  # the change in a share for one radian
    width = np.minimum(gain * (np.sqrt(noise) + _SCATTERS * np.sqrt(variability)), _WIDEST)
    if reach_core:  # a tail's few pixels span their own corner, so the whole scene has a say
        reach = _CORE_SCATTERS * gain * np.sqrt(np.maximum(variability, np.median(excess)))
        edges = [_edge(*pair, cloud.weights) for pair in zip(impurity, _CORE * totals, strict=True)]
        width = np.maximum(width, np.minimum(np.sqrt(2) * np.array(edges), reach))
    kernel = np.square(impurity, out=impurity)
    kernel *= -1 / np.maximum(width, 1e-9)[:, None] ** 2
    np.maximum(np.add(kernel, 1, out=kernel), 0, out=kernel)

    # An isolated cluster that is no wider than the noise is pure throughout.
    spread = nearby @ cloud.direction_energy - energy(nearby @ cloud.directions)
    alike = spread < 1.3 * cloud.points.shape[1] * noise
    kernel[alike] = np.maximum(kernel[alike], is_nearby[alike])
    weights = kernel * cloud.weights
    held = weights.sum(axis=1)
    return Windows(weights / held[:, None], held / np.maximum(totals, held))


def _edge(impurity: Array, amount: float, weights: Array) -> float:
    """The impurity within which the pixels weigh `amount` in all."""
    rows = np.flatnonzero(impurity <= _CORE_IMPURITY)
    rows = rows[np.argsort(impurity[rows])]
    position = np.searchsorted(np.cumsum(weights[rows]), amount)
    return impurity[rows[position]] if position < len(rows) else _CORE_IMPURITY
