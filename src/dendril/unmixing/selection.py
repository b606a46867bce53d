"""Chooses the shortlisted pixels that are closest to being the endmembers."""

import functools
from collections.abc import Sequence

import numpy as np

from dendril._typing import Array
from dendril.kernels.threads import parallel_map
from dendril.unmixing._linear import energy, principal_axes, unexplained, unit
from dendril.unmixing.blocks import highest
from dendril.unmixing.cloud import Cloud

_TRIALS = 4  # candidates tried in each place
_SWEEPS = 3
_RANKING_PIXELS = 512


def largest_simplex(candidates: Array, count: int) -> list[int]:
    """The rows that span the largest simplex, by successive projection and then swaps.

    Volume ignores how common a material is, so this keeps rare ones.
    """
    centred = candidates - candidates.mean(axis=0)
    flat = centred @ principal_axes(centred)[1][:, : count - 1]
    homogeneous = np.c_[flat, np.full(len(flat), np.abs(flat).max(initial=0) or 1)]
    rest, chosen = homogeneous, []
    for _ in range(count):
        chosen.append(int(energy(rest).argmax()))
        direction = unit(rest[chosen[-1:]])[0]
        rest = rest - np.outer(rest @ direction, direction)
    for _ in range(20 * count):
        growth = np.abs(homogeneous @ np.linalg.pinv(homogeneous[chosen]))
        row, place = divmod(int(growth.argmax()), count)
        if growth[row, place] < 1 + 1e-9:
            break
        chosen[place] = row
    return chosen


def best_fit(
    cloud: Cloud, candidates: Array, count: int, starts: Sequence[Sequence[int]]
) -> list[int]:
    """The rows whose mixtures fit the cloud best, by adding to each start and then swapping."""

    @functools.cache
    def misfit(chosen: frozenset[int]) -> float:
        return cloud.misfit(candidates[sorted(chosen)])

    @functools.cache
    def promising(chosen: frozenset[int]) -> list[int]:
        return _promising(cloud, candidates, sorted(chosen))

    def improved(start: Sequence[int]) -> list[int]:
        chosen = list(start)
        while len(chosen) < count:
            chosen.append(promising(frozenset(chosen))[0])
        for _ in range(_SWEEPS):
            before = list(chosen)
            for place in range(count):
                others = frozenset(chosen) - {chosen[place]}
                trial = min((misfit(others | {row}), row) for row in promising(others))
                if trial[0] < 0.99 * misfit(frozenset(chosen)):
                    chosen[place] = trial[1]
            if chosen == before:
                break
        return chosen

    return min(parallel_map(improved, starts), key=lambda rows: misfit(frozenset(rows)))


def _promising(cloud: Cloud, candidates: Array, chosen: list[int]) -> list[int]:
    """The other candidates that would, by a quick estimate, remove most of the misfit if added."""
    rest = unexplained(np.vstack([candidates, cloud.points]), candidates[chosen])
    offers, errors = rest[: len(candidates)], rest[len(candidates) :]
    squares = np.maximum(energy(errors), cloud.noise)
    stakes = cloud.costs(squares)
    worst = highest(stakes, _RANKING_PIXELS)
    offers = offers / np.sqrt(energy(offers) + cloud.tolerance)[:, None]
    pulls = errors[worst] * np.sqrt(stakes / squares)[worst, None]
    overlaps = offers.astype(np.float32) @ pulls.T.astype(np.float32)  # enough for a ranking
    gains = energy(np.maximum(overlaps, 0, out=overlaps))
    gains[chosen] = -1
    return np.argsort(-gains, kind="stable")[: min(_TRIALS, len(gains) - len(chosen))].tolist()
