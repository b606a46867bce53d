"""What a dynamic sheet has learned from its stimuli, for each offset that it could take."""

import numpy as np

from dendril._typing import Array
from dendril.hadamard.designs import Design


class Calibration:
    def __init__(self, design: Design, outputs: int) -> None:
        self._design, self._outputs = design, outputs
        self._misfits = np.zeros(design.v, np.int64)
        self._successes = np.zeros((design.v, design.k + 1), np.int64)
        self._origins = np.zeros((design.v, outputs), np.int64)

    def see(self, offset: int, distances: Array, counts: Array) -> None:
        """Tally how near the tiles' inputs lie to rows, and at which thresholds one row fires."""
        self._misfits[offset] += distances.min(axis=-1).sum()
        k = self._design.k
        ranked = np.sort(counts.reshape(-1, self._outputs), axis=1).clip(0, k)
        tops = [np.bincount(top, minlength=k + 1) for top in ranked.T[:-3:-1]]
        reached = np.cumsum(np.array(tops)[:, ::-1], axis=1)[:, ::-1]
        self._successes[offset] += reached[0] - reached[1:].sum(axis=0)

    def see_wanted(self, offset: int, nearest: Array, wanted: Array) -> None:
        shifts = (nearest - wanted)[nearest >= 0] % self._outputs
        self._origins[offset] += np.bincount(shifts, minlength=self._outputs)

    def best(self, offset: int, threshold: int, origin: int) -> tuple[int, int, int]:
        """The best of each, and of equals that nearest to what is given."""
        offset, t = _favourite(-self._misfits, offset), self._design.t
        threshold = t + _favourite(self._successes[offset, t:], threshold - t)
        return offset, threshold, _favourite(self._origins[offset], origin)


def _favourite(merits: Array, current: int) -> int:
    best = np.flatnonzero(merits == merits.max())
    return int(best[np.abs(best - current).argmin()])
