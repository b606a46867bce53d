"""The loops by which a dendritic memory names a probe's pattern, or says "unknown"."""

from typing import Any, NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.kernels.distances import city_block
from dendril.kernels.loading import lazy_kernel

RIVALS = 32  # those nearest to the probe
IMAGE_LENGTH = 32  # shorter patterns are rows of a table, or points


class Matches(NamedTuple):
    indices: Array  # −1 for unknown
    margins: Array


class Stored(NamedTuple):
    patterns: Array  # C-ordered uint8, float32 or float64
    groups: Array  # int32, numbered as they first occur; patterns in different groups are rivals
    flats: Array  # the level of each pattern's flat rival
    low: float  # the range of all the patterns
    high: float
    pull: float  # the share of the way to a rival that a probe may always go


def has_flat_rival(to_flat: Any, to_rival: Any, length: int, pull: float) -> Any:
    """A blank image is a rival, unless the pattern is itself nearly blank.

    For a short pattern it means little, and serves only where nothing else gives a scale.
    """
    is_far = (to_flat > pull * to_rival) & (length >= IMAGE_LENGTH)
    return is_far | ((to_rival == np.inf) & (to_flat > 0))


def match_nearest(probes: Array, stored: Stored, wants_margins: bool) -> Matches:
    """Each probe's nearest pattern, if it beats its rivals. NaN entries are missing."""
    patterns, given = stored.patterns, np.ascontiguousarray(probes, float)
    if probes.dtype == patterns.dtype == np.uint8:
        distances = city_block(np.ascontiguousarray(probes), patterns)
    else:
        clipped, has_gaps = _narrowed(given, stored)
        distances = city_block(clipped, patterns, has_gaps)
    found = Matches(distances.argmin(axis=1), np.empty(len(given)))
    near = np.empty((len(given), 2, RIVALS), np.int64), np.empty((len(given), 2), np.int64)
    has_siblings = stored.groups.item(-1) + 1 < len(patterns)
    sides = 2 if has_siblings and given.shape[1] >= IMAGE_LENGTH else 1
    shortlist = lazy_kernel("nearest", distances.dtype).load()
    shortlist(distances, found.indices, stored.groups, sides, *near)
    lazy_kernel("acceptance", patterns.dtype).load()(given, *near, *stored, wants_margins, *found)
    return found


def _narrowed(probes: Array, stored: Stored) -> tuple[Array, bool]:
    """The probes in the quickest dtype to search, and whether they have gaps.

    Clipping to the patterns' range shortens all of a probe's distances alike.
    """
    dtype = stored.patterns.dtype
    narrow = np.empty(probes.shape, dtype)
    clip = lazy_kernel("clipping", dtype).load()
    is_exact, has_gaps = clip(probes, stored.low, stored.high, narrow)
    if not is_exact:
        narrow = probes.clip(stored.low, stored.high)
    return narrow.astype(np.float32) if narrow.itemsize > dtype.itemsize == 1 else narrow, has_gaps


def match_boxes(excesses: Array, boxes: Array, reaches: Array, groups: Array) -> Matches:
    """The box that each probe lies deepest in, and τ of eq. 10, unless none or rivals fire.

    `excesses[i, k]` is how far probe i lies outside the core of box number `boxes[k]`.
    """
    found = Matches(np.empty(len(excesses), np.int64), np.empty(len(excesses)))
    lazy_kernel("firing", excesses.dtype).load()(excesses, boxes, reaches, groups, *found)
    return found
