"""How deep points lie in boxes: eq. 6, with the same arithmetic as `regions.box`."""

from collections.abc import Callable

import numpy as np

from dendril._typing import Array
from dendril.kernels.products import product
from dendril.kernels.semirings import MIN_PLUS
from dendril.kernels.threads import parallel_map, spans

_BLOCK_NUMBERS = 1 << 17


class Depths:
    """`boxes` is (boxes, 2, features)."""

    @np.errstate(invalid="ignore", over="ignore")
    def __init__(self, boxes: Array, weights: Array) -> None:
        self._gains = np.array([weights, -weights])
        faces = np.where(weights > 0, -boxes * self._gains, np.inf)
        self._faces = faces.reshape(len(boxes), self._gains.size).T

    @np.errstate(invalid="ignore", over="ignore")
    def reduced(self, points: Array, reduce: Callable[[Array], Array]) -> Array:
        """`reduce` takes (points, boxes) depths, a block at a time."""
        faces = self._faces
        if not (len(points) and faces.size):
            return reduce(np.empty((len(points), faces.shape[1])))

        def block(rows: slice) -> Array:
            signals = (points[rows, None] * self._gains).reshape(1, -1, len(faces))
            return reduce(product(MIN_PLUS, signals, faces[None], faces.dtype).values[0])

        step = max(64, _BLOCK_NUMBERS // sum(faces.shape))
        return np.concatenate(parallel_map(block, spans(len(points), step)))

    def in_each_box(self, points: Array) -> Array:
        """The depth of its deepest point."""
        return self.reduced(points, lambda d: d.max(axis=0, initial=-np.inf)[None]).max(axis=0)

    def of_each(self, points: Array) -> Array:
        """Its greatest depth in any box."""
        return self.reduced(points, lambda d: d.max(axis=1, initial=-np.inf))
