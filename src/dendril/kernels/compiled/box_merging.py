"""`boxes.merge_boxes`.

Its tests run in float32. Rounding keeps order, so it can forbid a merger but never allow a bad one.
"""

import math

import numpy as np
from numba import types
from numba.extending import register_jitable

from dendril._typing import Array
from dendril.kernels.compiled.box_vectors import (
    LANES,
    STEP,
    equal,
    first_bit,
    hull,
    hull_sizes,
    least,
    touch,
    touching,
)
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.loading import Kernel

_PATIENCE = 8  # a box stops growing after this many refusals
_FIRST_BATCH, _LAST_BATCH = 12, 96
_FARTHEST = 1e30
_GOLDEN = 0.6180339887
_inlined = register_jitable(forceinline=True, _nrt=False)


@_inlined
def _take_nearest(sizes: Array, start: int, stop: int, most: int, near: Array) -> int:
    """Put the places of the least finite sizes in `near`, in order, and strike them out."""
    for count in range(most):  # sweeps beat a heap, whose branches cannot be predicted
        size, first = least(sizes, start, stop), start
        if size == np.inf:
            return count
        while not equal(sizes, first, size):
            first += STEP
        near[count] = first + first_bit(equal(sizes, first, size))
        sizes[near[count]] = np.inf
    return most


@_inlined
def _list_rivals(
    boxes: Array, sides: Array, box: int, margin: float, start: int, stop: int, rivals: Array
) -> int:
    """List the boxes that touch `box`, other than those from `start` to `stop`."""
    count = 0
    for begin, end in ((0, start), (stop, len(rivals))):
        for first in range(begin, end, STEP):
            mask = touching(boxes, sides, box, first, margin) & ((1 << min(STEP, end - first)) - 1)
            while mask:
                rivals[count] = first + first_bit(mask)
                mask &= mask - 1
                count += 1
    return count


@_inlined
def _is_clear(boxes: Array, box: int, margin: float, rivals: Array, count: int) -> bool:
    for at in range(count):
        if touch(boxes, box, rivals[at], margin):
            rivals[0], rivals[at] = rivals[at], rivals[0]  # it may well block the next merger too
            return False
    return True


def _group(
    boxes: Array,
    sides: Array,
    starts: Array,
    labels: Array,
    counts: Array,
    seeds: Array,
    margin: float,
    max_size: float,
    dimensions: int,
    takers: Array,
    sizes: Array,
    taken: Array,
    rivals: Array,
    near: Array,
) -> int:
    """The boxes are sorted by class, and two spares follow. Each notes the seed that takes it.

    Gives how many are left.
    """
    trial, reach, left = len(boxes) - 2, len(boxes) - 1, len(takers)
    for j in range(len(counts)):
        if not counts[j]:
            taken[j], takers[j], left = np.inf, -1, left - 1
    for seed in seeds:
        if taken[seed]:
            continue
        taken[seed], count = np.inf, counts[seed]
        start, stop = starts[labels[seed]], starts[labels[seed] + 1]
        for first in range(start, stop, STEP):
            hull_sizes(boxes, sides, taken, sizes, seed, first)
        for j in range(stop, stop + STEP):
            sizes[j] = np.inf
        refusals, batch, allowed, allowed_for = 0, _FIRST_BATCH, 0.0, 0
        while refusals <= _PATIENCE:
            candidates, listed = _take_nearest(sizes, start, stop, batch, near), -1
            for at in range(candidates):
                j = near[at]
                size = hull(boxes, seed, j, trial)
                rows = count + counts[j]
                if rows < allowed_for or (rows > allowed_for and size > allowed):  # powers are slow
                    allowed_for = rows
                    allowed = max_size * dimensions * math.pow(rows, 1 / dimensions)
                if size <= allowed and listed < 0:  # only rivals near this batch need more tests
                    hull(boxes, trial, trial, reach)
                    for later in range(at + 1, candidates):
                        hull(boxes, reach, near[later], reach)
                    listed = _list_rivals(boxes, sides, reach, margin, start, stop, rivals)
                if size <= allowed and _is_clear(boxes, trial, margin, rivals, listed):
                    hull(boxes, trial, trial, seed)
                    takers[j], taken[j] = seed, np.inf
                    count, left = count + counts[j], left - 1
                else:
                    refusals += 1
                    if refusals > _PATIENCE:
                        break
            if candidates < batch:
                break
            batch = min(2 * batch, _LAST_BATCH)
        for i in range(sides.shape[1]):
            sides[0, i, seed], sides[1, i, seed] = boxes[seed, 0, i], boxes[seed, 1, i]
    return left


def _prepare(
    lower: Array,
    upper: Array,
    labels: Array,
    counts: Array,
    origin: Array,
    scales: Array,
    stride: int,
    boxes: Array,
    sides: Array,
    starts: Array,
    lists: Array,
    seeds: Array,
) -> None:
    """Sort by class. `lists` gets each box's new place, then labels, counts and takers by place."""
    for label in labels:
        starts[label + 2] += 1
    for label in range(2, len(starts)):
        starts[label] += starts[label - 1]
    for source, label in enumerate(labels):
        j = starts[label + 1]
        starts[label + 1] += 1
        lists[0, source], lists[1, j], lists[2, j], lists[3, j] = j, label, counts[source], j
        for i in range(len(origin)):
            low, high = origin[i] - lower[source, i], upper[source, i] - origin[i]
            boxes[j, 0, i] = min(max(low / scales[i], -_FARTHEST), _FARTHEST)
            boxes[j, 1, i] = min(max(high / scales[i], -_FARTHEST), _FARTHEST)
    for first in range(0, len(labels), STEP):  # whole cache lines at a time
        for i in range(len(origin)):
            for j in range(np.uint64(first), np.uint64(min(first + STEP, len(labels)))):
                sides[0, i, j], sides[1, i, j] = boxes[j, 0, i], boxes[j, 1, i]
    source = 0
    for turn in range(len(seeds)):
        seeds[turn] = lists[0, source]
        source += stride - len(seeds) * (source + stride >= len(seeds))


def _gather(lower: Array, upper: Array, lists: Array, corners: Array, tallies: Array) -> None:
    """The corners of the groups, and their labels and counts."""
    numbers, count = lists[4], 0
    for j, taker in enumerate(lists[3]):
        if taker == j:
            numbers[j], tallies[0, count], tallies[1, count] = count, lists[1, j], 0
            for i in range(lower.shape[1]):
                corners[0, count, i], corners[1, count, i] = np.inf, -np.inf
            count += 1
    for source, j in enumerate(lists[0]):
        if lists[3, j] < 0:
            continue
        group = np.uint64(numbers[lists[3, j]])
        tallies[1, group] += lists[2, j]
        for i in range(lower.shape[1]):
            corners[0, group, i] = min(lower[source, i], corners[0, group, i])
            corners[1, group, i] = max(upper[source, i], corners[1, group, i])


def _scattering_stride(count: int) -> int:
    """Seeds take turns in a scattered order, so that no class or region grows its boxes first."""
    stride = int(_GOLDEN * count)
    while math.gcd(stride, count) != 1:
        stride += 1
    return stride


def build() -> Kernel:
    def dense(dtype: type, dimensions: int, writes: bool = True) -> object:
        return array_type(np.dtype(dtype), dimensions, "C", writes)

    corners, vectors = [dense(float, 2, False)] * 2, [dense(float, 1, False)] * 2
    places, lists, singles = dense(np.int64, 1), dense(np.int64, 2), [dense(np.float32, 3)] * 2
    given = *corners, *[dense(np.int64, 1, False)] * 2, *vectors, types.int64
    prepare = compile_kernel(_prepare, (), *given, *singles, places, lists, places)
    gather = compile_kernel(_gather, (), *corners, lists, dense(float, 3), lists)
    settings = types.float32, types.float64, types.int64
    spaces = places, *[dense(np.float32, 1)] * 2, places, places
    group = compile_kernel(_group, (), *singles, *[places] * 4, *settings, *spaces)

    def run(
        lower: Array,
        upper: Array,
        labels: Array,
        counts: Array,
        seeds: int,
        origin: Array,
        scales: Array,
        margin: float,
        max_size: float,
        dimensions: int,
    ) -> tuple[Array, ...]:
        total, features = lower.shape
        boxes = np.zeros((total + 2, 2, -(-features // LANES) * LANES), np.float32)
        columns = (total + STEP) | 16  # a power of two would thrash the cache
        sides = np.zeros((2, features, columns), np.float32)
        starts = np.zeros(labels.item(labels.argmax()) + 3, np.int64)
        lists, turns = np.empty((5, total), np.int64), np.empty(seeds, np.int64)
        given = lower, upper, labels, counts, origin, scales, _scattering_stride(seeds)
        prepare(*given, boxes, sides, starts, lists, turns)
        left = group(
            *(boxes, sides, starts, lists[1], lists[2], turns, margin, max_size, dimensions),
            *(lists[3], np.zeros(columns, np.float32), np.zeros(columns, np.float32), lists[4]),
            np.empty(_LAST_BATCH, np.int64),
        )
        corners, tallies = np.empty((2, left, features)), np.empty((2, left), np.int64)
        gather(lower, upper, lists, corners, tallies)
        return corners[0], corners[1], tallies[0], tallies[1]

    return run
