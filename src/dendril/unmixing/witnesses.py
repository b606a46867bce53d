"""What the lattice does for extraction: it shortlists extreme pixels, and exposes outliers.

A witness is a pixel that attains an entry of W. No pixel has a lower difference between that
entry's two features, so it is a vertex of the scene's convex hull, however rare its material.
"""

import numpy as np

from dendril._typing import Array
from dendril.algebra import min_memory
from dendril.kernels.projection import project
from dendril.unmixing.subspace import Subspace

_BAND_GROUPS = 24
_LONELY = 0.5  # the part of an entry's distance from the mean that one pixel may account for
_MOST_LONELY = 0.25  # of the scene; more are a handful of pixels, and no outliers
_SCREENINGS = 4


def shape_features(subspace: Subspace, coordinates: Array) -> Array:
    """The denoised spectrum at unit length, in groups of bands. Shading does not change it."""
    groups = np.array_split(subspace.axes, min(_BAND_GROUPS, len(subspace.axes)))
    grouping = np.stack([group.mean(axis=0) for group in groups], axis=1)
    features, total = project(coordinates, grouping)
    # Noise would fling the darkest pixels outwards, and hand them every entry.
    features /= np.sqrt(total + 100 * subspace.noise)[:, None]
    return features


def level_features(subspace: Subspace, coordinates: Array) -> Array:
    """The leading coordinates, whitened and with both signs. These do show brightness."""
    leading = slice(subspace.count + 1)
    whitened = coordinates[:, leading] / subspace.deviations[leading]
    return np.hstack([whitened, -whitened])


def witnesses(features: Array) -> Array:
    """The rising rows that attain an entry of W."""
    _, rows = min_memory(features, return_indices=True)
    return np.unique(rows[~np.eye(len(rows), dtype=bool)])


def two_layers(features: Array) -> Array:
    """The witnesses, and those that would take over if they were outliers."""
    outer = witnesses(features)
    inner = np.delete(np.arange(len(features)), outer)
    return np.r_[outer, inner[witnesses(features[inner])]] if len(inner) else outer


def lonely(features: Array, weights: Array) -> Array:
    """Which rows stretch an entry of W by half with no other pixel near them."""
    mean = weights @ features / weights.sum()
    typical = mean[:, None] - mean
    is_lonely, contenders = np.zeros(len(features), bool), np.zeros(len(features), bool)
    for _ in range(_SCREENINGS):
        rows = np.flatnonzero(~is_lonely)
        if len(rows) < 3:
            break
        contenders[rows[two_layers(features[rows])]] = True
        rows = np.flatnonzero(contenders & ~is_lonely)
        if len(rows) < 2:
            break
        differences = features[rows, :, None] - features[rows, None, :]
        best, runner_up = np.partition(differences, 1, axis=0)[:2]
        stretched = runner_up - best > _LONELY * (typical - best)
        if not stretched.any():
            break
        is_lonely[rows[differences.argmin(axis=0)[stretched]]] = True
    return is_lonely & (weights @ is_lonely <= _MOST_LONELY * weights.sum())
