"""Growing, carving and searching axis-parallel boxes. Arrays are C-ordered float64 or int64."""

from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.kernels.loading import Kernel, lazy_kernel
from dendril.kernels.threads import parallel_map, spans

_THREAD_WORK = 1 << 22
_SAMPLE = 512


class Boxes(NamedTuple):
    lower: Array
    upper: Array
    labels: Array
    counts: Array  # of the training rows that each took in


class BoxBlocks(NamedTuple):
    """Boxes in blocks of one width. Axes of size 2 run over the least and the greatest."""

    sides: Array  # (blocks, 2, features, width)
    gains: Array  # (blocks, width), as are the next two
    numbers: Array
    labels: Array
    hulls: Array  # (2, features, blocks)
    gain_ranges: Array  # (2, blocks)
    weights: Array  # (features,)


def first_equal(rows: Array) -> Array:
    """For each row, the first that equals it."""
    return _compiled("equal_rows")(rows)


def feature_scales(rows: Array, labels: Array) -> tuple[Array, Array]:
    """Each feature's median and its unit of length, from a sample of the rows, with gaps or not.

    The unit is the range from the 1st percentile to the 99th, or else the whole range, or else
    infinite. It then shrinks with the share of the feature's variance that lies between classes.
    """
    step, out = -(-len(rows) // _SAMPLE), np.empty((3, rows.shape[1]))
    ranked = rows[::step].T.copy()
    ranked.sort()
    _compiled("box_scales")(rows, labels, step, ranked, np.empty((2, labels.max() + 1)), out)
    return out[0], out[1]


def cut(points: Array, scales: Array, rows: Array, share: float) -> int:
    """Reorder `rows` so that about `share` of them lie below the rest in their widest feature.

    Gives how many do, which is 0 only if all those points are equal.
    """
    return _compiled("box_cutting")(points, scales, rows, share)


def holding(points: Array, lower: Array, upper: Array) -> tuple[Array, Array]:
    """The first box that holds each point, or −1, and whether each box holds any."""
    firsts, holds = np.full(len(points), -1), np.zeros(len(lower), bool)
    _compiled("box_holding")(points, lower, upper, firsts, holds)
    return firsts, holds


def merge_boxes(
    boxes: Boxes,
    seeds: int,
    origin: Array,
    scales: Array,
    margin: float,
    max_size: float,
    dimensions: int,
) -> Boxes:
    """Each of the first `seeds` boxes takes in the nearest boxes of its class, while it may.

    In units of `scales`, a hull must stay over `margin` from every other class's boxes, and its
    sides sum to at most max_size · dimensions · count ** (1 / dimensions). A box with a count of 0
    is only an obstacle, and is left out of the result.
    """
    merge = _compiled("box_merging")
    return Boxes(*merge(*boxes, seeds, origin, scales, margin, max_size, dimensions))


def carve_holes(own: Array, rivals: Array, weights: Array) -> Array:
    """(holes, 2, features): open boxes that hold every rival and none of `own`.

    A face lies midway between a rival and the nearest of `own` that is still inside. Multiplying
    by `weights` must leave each rival different from all of `own`.
    """
    carve, holes = _compiled("box_carving"), []
    own, rivals, is_left = own.T.copy(), rivals.T.copy(), np.ones(len(rivals), bool)
    for at in range(len(is_left)):
        if is_left[at]:
            holes.append(np.empty((2, len(weights))))
            carve(own, rivals, at, weights, holes[-1], is_left)
    return np.reshape(holes, (len(holes), 2, len(weights)))


def search_boxes(
    blocks: BoxBlocks, points: Array, race: tuple[Array, Array, Array] | None = None
) -> tuple[Array, Array]:
    """Each point's first box of least distance, and that distance.

    A distance is gain · Σ weight · gap, over the features that are not NaN. With a `race` of
    (label, lead, speed) for each point, it becomes (distance − lead) / (gain + speed), and boxes of
    that label are passed over.
    """
    search, count = _compiled("box_search"), len(points)
    winners, scores = np.empty(count, np.int64), np.empty(count)
    labels, leads, speeds = race or (winners, scores, scores)

    def run(at: slice) -> None:
        terms = race is not None, labels[at], leads[at], speeds[at]
        search(*blocks, points[at], *terms, winners[at], scores[at])

    parallel_map(run, spans(count, max(16, _THREAD_WORK // blocks.sides.size)))
    return winners, scores


def _compiled(module: str) -> Kernel:
    """These loops branch too much to have a NumPy route."""
    return lazy_kernel(module).load()
