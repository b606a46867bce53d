"""Training by elimination: a class is one box, less holes that hold the other classes' rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dendril._state import State
from dendril._typing import Array
from dendril.dendrites.box_space import BoxSpace
from dendril.dendrites.depths import Depths
from dendril.dendrites.neuron import Neuron
from dendril.dendrites.parts import Dendrite
from dendril.dendrites.regions import box
from dendril.dendrites.votes import distinct
from dendril.kernels.boxes import carve_holes
from dendril.kernels.threads import parallel_map


class EliminatedBoxes:
    """The class with the greatest potential wins. Each has its box first, and then its holes."""

    skips_missing = False

    def __init__(
        self, space: BoxSpace, lower: Array, upper: Array, labels: Array, weights: Array
    ) -> None:
        self.space, self.lower, self.upper = space, lower, upper
        self.labels, self.weights = labels, weights
        self.inhibitory = np.diff(labels, prepend=-1) == 0
        self._firsts = np.flatnonzero(~self.inhibitory)
        self._responses = np.where(self.inhibitory, -1.0, 1.0)
        self._depths = Depths(np.stack([lower, upper], axis=1), weights)

    @classmethod
    def fitted(
        cls, space: BoxSpace, points: Array, labels: Array, margin: float, max_size: float
    ) -> "EliminatedBoxes":
        nothing = cls(space, points[:0], points[:0], labels[:0], space.weights)
        return nothing.updated(points, labels, 0, margin, max_size)

    def updated(
        self, points: Array, labels: Array, known: int, margin: float, max_size: float
    ) -> "EliminatedBoxes":
        """Fill the holes that hold rows of their own class, and carve any that are then needed."""
        if known and self._fits(points[known:], labels[known:]):
            return self
        points, labels, _ = distinct(points, labels)
        values = np.sort(points, axis=0)
        weights = _separating(self.space.weights, values)
        scales, steps = np.where(weights > 0, self.space.scales, 0), np.diff(values, axis=0)
        # Without half a step, whole numbers would often lie on a face, where all classes tie.
        least_steps = steps.min(axis=0, where=steps > 0, initial=np.inf)
        padding = margin * scales + np.where(least_steps < np.inf, least_steps, 0) / 2
        earlier = np.stack([self.lower, self.upper], axis=1)

        def corners(label: int) -> Array:
            own, rivals = points[labels == label], points[labels != label]
            hull = np.array([[own.min(axis=0) - padding, own.max(axis=0) + padding]])
            holes = earlier[self.inhibitory & (self.labels == label)]
            holes = holes[Depths(holes, weights).in_each_box(own) <= 0]
            rivals = rivals[Depths(hull, weights).of_each(rivals) >= 0]
            rivals = rivals[Depths(holes, weights).of_each(rivals) <= 0]
            return np.concatenate([hull, holes, carve_holes(own, rivals, weights)])

        parts = parallel_map(corners, present := np.unique(labels))
        lower, upper = np.concatenate(parts).swapaxes(0, 1).copy()
        return type(self)(self.space, lower, upper, present.repeat(list(map(len, parts))), weights)

    def classes(self, points: Array) -> Array:
        return self.labels[self._judged(points, lambda _, each: self._firsts[each.argmax(axis=1)])]

    def winners(self, points: Array) -> Array:
        """The dendrite that sets the winning class's potential."""

        def winners(values: Array, potentials: Array) -> Array:
            best = self.labels[self._firsts][potentials.argmax(axis=1), None]
            is_least = values == potentials.max(axis=1, keepdims=True)
            return (is_least & (self.labels == best)).argmax(axis=1)

        return self._judged(points, winners)

    def is_outside(self, points: Array) -> Array:
        is_new = (points != self.space.origin)[:, self.weights == 0].any(axis=1)
        return is_new | self._judged(points, lambda _, potentials: potentials.max(axis=1) < 0)

    def radii(self, points: Array) -> Array:
        """In the Chebyshev norm: half the lead, since the two best potentials can close on it."""

        def leads(_: Array, potentials: Array) -> Array:
            ranked = np.sort(potentials)
            return ranked[:, -1] - (ranked[:, -2] if len(self._firsts) > 1 else -np.inf)

        is_counted = self.weights > 0
        steepest = (self.weights[is_counted] * self.space.scales[is_counted]).max(initial=0) or 1
        return self._judged(points, leads) / (2 * steepest)

    def neuron(self, label: int) -> Neuron:
        places, width = np.flatnonzero(self.labels == label), len(self.weights)
        boxes = (box(self.lower[k], self.upper[k], self.weights).dendrites[0] for k in places)
        dendrites = [Dendrite(each.synapses, -1 if k else 1) for k, each in enumerate(boxes)]
        return Neuron(dendrites, 1 if dendrites else -1, n_inputs=width)

    def state(self) -> dict[str, Any]:
        return {"weights": self.weights}

    @classmethod
    def restored(
        cls, space: BoxSpace, lower: Array, upper: Array, labels: Array, state: State
    ) -> "EliminatedBoxes":
        return cls(space, lower, upper, labels, state.array("weights", "coordinates"))

    def _fits(self, points: Array, labels: Array) -> bool:
        """Whether each point lies inside its own class's region, and outside all others."""
        is_own = labels[:, None] == self.labels[self._firsts]
        signs = self._judged(points, lambda _, potentials: np.sign(potentials))
        return bool(is_own.any(axis=1).all() and (signs == np.where(is_own, 1, -1)).all())

    def _judged(self, points: Array, judge: Callable[[Array, Array], Array]) -> Array:
        """`judge` takes the values of the dendrites, and the potentials of the classes."""

        def judged(depths: Array) -> Array:
            values = np.multiply(depths, self._responses, out=depths)
            return judge(values, np.minimum.reduceat(values, self._firsts, axis=1))

        return self._depths.reduced(points, judged)


def _separating(weights: Array, values: Array) -> Array:
    """The weights, but a power of two for any that would round two sorted values into one."""
    merges = ((np.diff(values * weights, axis=0) == 0) & (np.diff(values, axis=0) > 0)).any(axis=0)
    return np.where(merges, np.ldexp(0.5, np.frexp(weights)[1]), weights)
