"""Training by merging: a class is a union of boxes, and no two classes' boxes meet."""

from functools import cached_property
from typing import Any

import numpy as np

from dendril._state import State
from dendril._typing import Array
from dendril.dendrites.box_growth import Growth
from dendril.dendrites.box_space import BoxSpace
from dendril.dendrites.cells import cells
from dendril.dendrites.neuron import Neuron
from dendril.dendrites.parts import Dendrite
from dendril.dendrites.regions import city_block_synapse
from dendril.kernels.boxes import BoxBlocks, Boxes, holding, search_boxes

_BLOCK = 64
_REBUILD_WORK = 256  # rebuilding costs as much for each row as testing it against this many boxes
_STEEPNESS = 4  # a box as wide as the data has 1 + this times the gain of a point


def _chosen(boxes: Boxes, places: Array) -> Boxes:
    return Boxes(*[each.take(places, axis=0) for each in boxes])


class MergedBoxes:
    """The nearest box wins. Boxes are in order of class, and then of how many rows they took in."""

    skips_missing = True

    def __init__(self, space: BoxSpace, boxes: Boxes) -> None:
        self.space = space
        self.lower, self.upper, self.labels, self.counts = boxes
        self.inhibitory = np.zeros(len(self.labels), bool)

    @classmethod
    def fitted(
        cls, space: BoxSpace, points: Array, labels: Array, margin: float, max_size: float
    ) -> "MergedBoxes":
        return cls._ordered(space, Growth(space, margin, max_size).grown(points, labels))

    def updated(
        self, points: Array, labels: Array, known: int, margin: float, max_size: float
    ) -> "MergedBoxes":
        """Learn the rows after the first `known`. A box that holds a rival falls back into rows."""
        fresh, most_work = points[known:], _REBUILD_WORK * len(points)
        if len(fresh) * len(self.labels) > most_work:
            return self.fitted(self.space, points, labels, margin, max_size)
        owners = holding(fresh, self.lower, self.upper)[0]
        is_held = owners >= 0
        counts = self.counts + np.bincount(owners[is_held], minlength=len(self.counts))
        boxes, loose = Boxes(self.lower, self.upper, self.labels, counts), np.flatnonzero(~is_held)
        loose += known
        if len(intruders := fresh[is_held & (self.labels[owners] != labels[known:])]):
            is_broken = holding(intruders, self.lower, self.upper)[1]
            broken, boxes = (_chosen(boxes, np.flatnonzero(at)) for at in (is_broken, ~is_broken))
            rows = len(loose) + broken.counts.sum()
            if len(points) * len(broken.labels) + rows * (rows + len(self.labels)) > most_work:
                return self.fitted(self.space, points, labels, margin, max_size)
            freed = np.flatnonzero(holding(points, broken.lower, broken.upper)[0] >= 0)
            loose = np.r_[freed[holding(points[freed], boxes.lower, boxes.upper)[0] < 0], loose]
        if len(loose) ** 2 > most_work:
            return self.fitted(self.space, points, labels, margin, max_size)
        if len(loose):
            boxes = Growth(self.space, margin, max_size).added(points[loose], labels[loose], boxes)
        return self._ordered(self.space, boxes)

    def classes(self, points: Array) -> Array:
        return self.labels[self.winners(points)]

    def winners(self, points: Array) -> Array:
        return search_boxes(self._blocks, points)[0]

    def is_outside(self, points: Array) -> Array:
        winners = self.winners(points)
        return np.any((points < self.lower[winners]) | (points > self.upper[winners]), axis=1)

    def radii(self, points: Array) -> Array:
        """In the city-block norm. A box's distance changes no faster than its gain."""
        winners, distances = search_boxes(self._blocks, points)
        gains, weights = self.gains[winners], self.space.weights
        room = np.minimum(points - self.lower[winners], self.upper[winners] - points)
        counted = np.flatnonzero(weights[: len(self.space.medians)])
        depths = (room[:, counted] * weights[counted]).min(axis=1, initial=np.finfo(float).max)
        # Without some features, other classes' boxes may reach into this one.
        depths[~(depths > 0) | np.isnan(points).any(axis=1)] = 0
        race = self.labels[winners], distances - gains * depths, gains
        return search_boxes(self._blocks, points, race)[1] / self.space.unit

    def neuron(self, label: int) -> Neuron:
        synapses = (
            city_block_synapse(self.lower[k], self.upper[k], self.gains[k] * self.space.weights, 0)
            for k in np.flatnonzero(self.labels == label)
        )
        dendrites = [Dendrite([synapse], -1) for synapse in synapses]
        return Neuron(dendrites, -1, n_inputs=len(self.space.scales))

    def state(self) -> dict[str, Any]:
        return {"counts": self.counts}

    @classmethod
    def restored(
        cls, space: BoxSpace, lower: Array, upper: Array, labels: Array, state: State
    ) -> "MergedBoxes":
        if ((counts := state.array("counts", "boxes", np.int64)) < 1).any():
            raise ValueError("a box holds no rows")
        return cls(space, Boxes(lower, upper, labels, counts))

    @cached_property
    def gains(self) -> Array:
        """A wide box is near to much by its size alone, so distance from it counts for more."""
        sides = np.minimum((self.upper - self.lower) / self.space.scales, 1).sum(axis=1)
        return 1 + _STEEPNESS * sides / self.space.dimensions

    @classmethod
    def _ordered(cls, space: BoxSpace, boxes: Boxes) -> "MergedBoxes":
        return cls(space, _chosen(boxes, np.lexsort((-boxes.counts, boxes.labels))))

    @cached_property
    def _blocks(self) -> BoxBlocks:
        """Neighbours share a block, so that a search can pass over most blocks."""
        order = np.arange(len(self.labels))
        if len(order) > 4 * _BLOCK:
            tree = cells((self.lower + self.upper) / 2, self.space.scales, _BLOCK)
            order = np.concatenate([rows for rows in tree if rows is not None])
        width = min(_BLOCK, -(-len(order) // 16) * 16)
        numbers = np.pad(order, (0, -len(order) % width), "edge").reshape(-1, width)
        lower, upper, gains = self.lower[numbers], self.upper[numbers], self.gains[numbers]
        hulls = np.array([lower.min(axis=1).T, upper.max(axis=1).T])
        sides = np.ascontiguousarray(np.stack([lower.mT, upper.mT], axis=1))
        ranges = np.array([gains.min(axis=1), gains.max(axis=1)])
        labels = self.labels[numbers]
        return BoxBlocks(sides, gains, numbers, labels, hulls, ranges, self.space.weights)
