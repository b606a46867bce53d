"""Patterns with different outputs are rivals. `groups` numbers the patterns by their outputs."""

from collections.abc import Callable, Iterator

import numpy as np

from dendril._typing import Array
from dendril.kernels.matching import Matches
from dendril.kernels.threads import parallel_map, spans, thread_count

_BLOCK_DISTANCES = 1 << 20
_BLOCK_VALUES, _MOST_VALUES = 1 << 15, 1 << 20
_FEWEST_ROWS = 12  # for which the patterns are worth reading


def blocks(rows: int, patterns: Array) -> list[slice]:
    """Ranges of rows whose distances to all the patterns take a few megabytes."""
    count, length = patterns.shape
    cached = min(_BLOCK_DISTANCES // count, max(_BLOCK_VALUES // length, count // 256))
    return spans(rows, max(1, min(max(cached, _FEWEST_ROWS), _MOST_VALUES // length)))


def in_blocks(match: Callable[[Array], Matches], probes: Array, patterns: Array) -> Matches:
    if 0 < len(probes) <= _FEWEST_ROWS and probes.size <= _MOST_VALUES:
        return match(probes)
    parts = parallel_map(lambda rows: match(probes[rows]), blocks(len(probes), patterns))
    return Matches(*map(np.concatenate, zip(*parts, (np.empty(0, int), np.empty(0)), strict=True)))


def nearest_rivals(
    distances: Callable[[slice, slice], Array], patterns: Array, groups: Array, known: Array
) -> Array:
    """Each pattern's distance to its nearest rival, or inf. That among the first few is `known`."""

    def measure(rows: slice) -> tuple[Array, Array]:
        block = distances(rows, slice(rows.stop))  # the later patterns will look back
        np.putmask(block, groups[rows, None] == groups[: rows.stop], _beyond(block))
        return _least(block, 1), _least(block, 0)

    nearest = np.r_[known, np.full(len(groups) - len(known), np.inf)]
    for batch in _batches(blocks(len(groups) - len(known), patterns), len(known)):
        for rows, (across, down) in zip(batch, parallel_map(measure, batch), strict=True):
            np.minimum(nearest[rows], across, out=nearest[rows])
            np.minimum(nearest[: rows.stop], down, out=nearest[: rows.stop])
    return nearest


def _beyond(distances: Array) -> float:
    return np.inf if distances.dtype.kind == "f" else np.iinfo(distances.dtype).max


def _least(distances: Array, axis: int) -> Array:
    least = distances.min(axis=axis)
    return np.where(least == _beyond(distances), np.inf, least)


def _batches(ranges: list[slice], start: int) -> Iterator[list[slice]]:
    """A few ranges at a time, since each leaves a value for every pattern."""
    for some in spans(len(ranges), 8 * thread_count()):
        yield [slice(start + rows.start, start + rows.stop) for rows in ranges[some]]
