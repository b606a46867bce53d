"""Exact tolerances of any wiring."""

from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.hadamard.wiring import Wiring, blocks


class Tolerance(NamedTuple):
    """Each bound is tight. A negative one means that even the clean input fails."""

    missing: int  # with `spurious`, at once: the right row fires, and no other
    spurious: int
    flips: int  # missing and spurious together: the right row is strictly the nearest


def row_tolerances(clean: Array, wiring: Wiring, threshold: int) -> Array:
    """For row i, whose input should be `clean[i]`."""
    sizes, v, parts = wiring.sizes, clean.shape[1], []
    for at in blocks(clean):
        overlaps = wiring.counts(clean[at]).astype(np.int64)
        is_rival = np.arange(len(clean))[at, None] != np.arange(len(clean))
        own = overlaps[~is_rival]
        can_fire = is_rival & (sizes >= threshold)
        idle = v - int(clean[0].sum())
        spurious = np.min(threshold - 1 - overlaps, axis=1, where=can_fire, initial=idle)
        # One flip takes at most 2 from the lead over a rival.
        leads = (sizes - 2 * overlaps) - (sizes[at] - 2 * own)[:, None]
        flips = np.min((leads - 1) // 2, axis=1, where=is_rival & (sizes > 0), initial=v)
        parts.append(np.column_stack([own - threshold, spurious, np.where(sizes[at], flips, -1)]))
    return np.maximum(np.vstack(parts), -1)
