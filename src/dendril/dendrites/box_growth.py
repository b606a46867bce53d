"""Grows boxes from rows. Merging is quadratic, so it starts in small cells and works outwards."""

from collections.abc import Callable
from itertools import compress
from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.dendrites.box_space import BoxSpace
from dendril.dendrites.cells import cells
from dendril.dendrites.votes import distinct
from dendril.kernels.boxes import Boxes, holding, merge_boxes
from dendril.kernels.threads import parallel_map

_CELL = 512
_REGION_CELLS = 4, 32  # enough to repay a thread, and few enough to stay in its cache
_MOST_JOINED = 128  # neighbouring cells merge their boxes if they have no more than this


class _Surroundings:
    """A margin reaches beyond a cell, to rows that its boxes must keep away from."""

    def __init__(self, points: Array, labels: Array, scales: Array, margin: float) -> None:
        self._points, self._labels, self._reach = points, labels, margin * scales
        self._cells = [rows for rows in cells(points, scales, _CELL) if rows is not None]
        self._lower = np.array([points[rows].min(axis=0) for rows in self._cells])
        self._upper = np.array([points[rows].max(axis=0) for rows in self._cells])

    def near(self, boxes: Boxes) -> Boxes:
        """The rows just outside these boxes' hull, as obstacles."""
        low, high = boxes.lower.min(axis=0), boxes.upper.max(axis=0)
        lower, upper = np.array([low, low - self._reach]), np.array([high, high + self._reach])
        is_near = ((self._lower <= upper[1]) & (self._upper >= lower[1])).all(axis=1)
        is_near &= ((self._lower < low) | (self._upper > high)).any(axis=1)
        rows = np.concatenate([np.empty(0, int), *compress(self._cells, is_near)])
        if (boxes.labels == boxes.labels[0]).all():
            rows = rows[self._labels[rows] != boxes.labels[0]]
        rows = rows[holding(self._points.take(rows, axis=0), lower, upper)[0] == 1]
        return Boxes(self._points[rows], self._points[rows], self._labels[rows], 0 * rows)


class Growth(NamedTuple):
    space: BoxSpace
    margin: float
    max_size: float
    around: _Surroundings | None = None

    def grown(self, points: Array, labels: Array) -> Boxes:
        growth, (least, most) = self, _REGION_CELLS
        if self.margin and len(points) > _CELL:
            growth = self._replace(
                around=_Surroundings(points, labels, self.space.scales, self.margin)
            )
        region = _CELL * min(max(least, len(points) // (8 * _CELL)), most)
        return _joined(growth._by_parts(points, labels, region, growth._region, True))

    def added(self, points: Array, labels: Array, boxes: Boxes) -> Boxes:
        """Grow boxes from points that lie outside those given, which they may take in."""
        specks = _specks(points, labels)
        return self._merged([specks, boxes], len(specks.labels))

    def _region(self, points: Array, labels: Array) -> list[Boxes]:
        return self._by_parts(points, labels, _CELL, self._cell, False)

    def _cell(self, points: Array, labels: Array) -> list[Boxes]:
        specks = _specks(points, labels)
        return [self._merged([specks], len(specks.labels))]

    def _by_parts(
        self,
        points: Array,
        labels: Array,
        most: int,
        grow: Callable[[Array, Array], list[Boxes]],
        on_threads: bool,
    ) -> list[Boxes]:
        """Grow the parts of at most so many rows, and merge neighbours that have few boxes."""
        if len(points) <= most:
            return grow(points, labels)

        def part(rows: Array) -> list[Boxes]:
            return grow(points.take(rows, axis=0), labels.take(rows))

        tree = cells(points, self.space.scales, most)
        leaves = [rows for rows in tree if rows is not None]
        grown = iter(parallel_map(part, leaves) if on_threads else map(part, leaves))
        subtrees: list[list[Boxes]] = []
        for rows in tree:
            if rows is not None:
                subtrees.append(next(grown))
                continue
            parts = subtrees.pop(-2) + subtrees.pop()
            if len(parts) == 2 and (count := sum(len(p.labels) for p in parts)) <= _MOST_JOINED:
                parts = [self._merged(parts, count)]
            subtrees.append(parts)
        return subtrees[0]

    def _merged(self, parts: list[Boxes], seeds: int) -> Boxes:
        boxes, space = _joined(parts), self.space
        if self.around:
            boxes = _joined([boxes, self.around.near(boxes)])
        settings = space.origin, space.scales, self.margin, self.max_size, space.dimensions
        return merge_boxes(boxes, seeds, *settings)


def _specks(points: Array, labels: Array) -> Boxes:
    """A box of no size for each distinct point."""
    corners, winners, counts = distinct(points, labels)
    return Boxes(corners, corners, winners, counts)


def _joined(parts: list[Boxes]) -> Boxes:
    return parts[0] if len(parts) == 1 else Boxes(*map(np.concatenate, zip(*parts, strict=True)))
