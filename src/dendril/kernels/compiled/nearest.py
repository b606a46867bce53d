"""Shortlists the patterns near each probe, for `matching.match_nearest`."""

import numpy as np
from numba import types
from numba.extending import register_jitable

from dendril._typing import Array, DType
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.loading import Kernel
from dendril.kernels.matching import RIVALS

_RUN = 2 * RIVALS  # distances that vectors take together
_ROOM = 4 * RIVALS


@register_jitable(forceinline=True, _nrt=False)
def _keep_least(values: Array, places: Array, count: int) -> int:
    """Move the least to the front, in order. Counting has no branches, unlike sorting."""
    for a in range(count):
        value, rank = values[a], 0
        for b in range(count):
            rank += (values[b] < value) | ((values[b] == value) & (b < a))
        values[_ROOM + rank], places[_ROOM + rank] = value, places[a]
    for a in range(min(count, RIVALS)):
        values[a], places[a] = values[_ROOM + a], places[_ROOM + a]
    return min(count, RIVALS)


def build(dtype: DType) -> Kernel:
    """kernel(distances, best, groups, sides, lists, counts). A probe has two lists, each in order.

    The first is of patterns outside the best's group. The second is of those inside it, or with
    one side, of the best alone.
    """
    far = np.inf if dtype.kind == "f" else int(np.iinfo(dtype).max)

    def shortlist(
        distances: Array, best: Array, groups: Array, sides: int, lists: Array, counts: Array
    ) -> None:
        total, values = distances.shape[1], np.empty(2 * _ROOM, distances.dtype)
        places = np.empty(2 * _ROOM, np.int64)
        for row in range(len(distances)):
            group, lists[row, 1, 0], counts[row, 1] = groups[best[row]], best[row], 1
            for side in range(sides):
                is_own, count = side == 1, 0
                values[-1] = far
                limit = values[-1]
                if total > _ROOM:  # the least of each lane bound the list, in any order of patterns
                    for k in range(_RUN):
                        values[k] = limit
                    for first in range(0, total - _RUN + 1, _RUN):
                        for k in range(_RUN):
                            at = np.uint64(first + k)
                            x = distances[row, at] if (groups[at] == group) == is_own else limit
                            values[k] = x if x < values[k] else values[k]
                    limit = values[_keep_least(values, places, _RUN) - 1]
                for first in range(0, total, _RUN):
                    start, stop, is_any = (
                        np.uint64(first),
                        np.uint64(min(first + _RUN, total)),
                        False,
                    )
                    for j in range(start, stop):
                        is_any |= distances[row, j] <= limit
                    if not is_any:
                        continue
                    if count > _ROOM - _RUN:
                        count = _keep_least(values, places, count)
                        limit = values[count - 1]
                    for j in range(start, stop):
                        values[np.uint64(count)], places[np.uint64(count)] = distances[row, j], j
                        count += (distances[row, j] <= limit) & ((groups[j] == group) == is_own)
                counts[row, side] = _keep_least(values, places, count)
                for k in range(counts[row, side]):
                    lists[row, side, k] = places[k]

    given = (array_type(np.dtype(each), 1, "C") for each in (np.int64, np.int32))
    written = (array_type(np.dtype(np.int64), axes, "C", writes=True) for axes in (3, 2))
    distances = array_type(dtype, 2, "C")
    return compile_kernel(shortlist, (dtype,), distances, *given, types.int64, *written)
