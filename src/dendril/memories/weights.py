"""The matrix W or M of a memory: held whole if it is small, and else rebuilt for each recall."""

from typing import Literal, NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.algebra import max_memory, max_product, merge_memories, min_memory, min_product
from dendril.algebra._checked import widened
from dendril.algebra.blocks import row_blocks
from dendril.kernels.threads import spans

MOST_BYTES = 1 << 27
_SCANNED_VALUES = 1 << 16

Kind = Literal["min", "max"]


class _Grid(NamedTuple):
    """For each feature, a power of two of which all its values are multiples, and the largest."""

    step: Array
    reach: Array

    @classmethod
    def of(cls, X: Array) -> "_Grid":
        step, digit_span = np.full(X.shape[1], np.inf), 2.0 ** (np.finfo(X.dtype).nmant + 1)
        reach = np.maximum(X.max(axis=0), -X.min(axis=0)).astype(float)
        for block in spans(len(X), max(1, _SCANNED_VALUES // X.shape[1])):
            fractions, exponents = np.frexp(X[block].astype(float))
            digits = np.ldexp(fractions, 53).astype(np.int64)
            steps = np.ldexp((digits & -digits).astype(float), exponents - 53)
            step = np.minimum(step, steps.min(axis=0, where=digits != 0, initial=np.inf))
            if (step <= reach / digit_span + reach.min() / digit_span).all():
                break  # no difference is surely exact, whatever else comes
        return cls(step, reach)

    def merged(self, other: "_Grid") -> "_Grid":
        return _Grid(np.minimum(self.step, other.step), np.maximum(self.reach, other.reach))


class Weights:
    """Y is None in an auto-associative memory."""

    def __init__(self, kind: Kind, X: Array, Y: Array | None) -> None:
        self.kind, self._build = kind, min_memory if kind == "min" else max_memory
        outputs = X if Y is None else Y
        self.shape, self.dtype = (outputs.shape[1], X.shape[1]), widened(X.dtype, outputs.dtype)
        self.bytes = self.shape[0] * self.shape[1] * self.dtype.itemsize
        self._grid = _Grid.of(X) if Y is None and X.dtype.kind == "f" else None
        self.matrix: Array | None = None
        if self.bytes <= MOST_BYTES:
            self._hold(self._build(X, Y))
        else:
            row_blocks(X, self.shape[0])  # refuses what would take too long

    def add(self, X: Array, Y: Array | None) -> None:
        """More pairs, in the dtypes of the earlier ones."""
        if self._grid is not None:
            self._grid = self._grid.merged(_Grid.of(X))
        if self.matrix is not None:
            self._hold(merge_memories([self._nearest, self._build(X, Y)], self.kind))

    def recall(self, probes: Array, X: Array, Y: Array) -> Array:
        """X and Y are all the pairs."""
        product = max_product if self.kind == "min" else min_product
        if self.matrix is not None:
            return product(self.matrix, probes.T).T
        blocks = (self._safe(self._build(X, Y[:, at]), at) for at in row_blocks(X, self.shape[0]))
        return np.hstack([product(block, probes.T).T for block in blocks])

    def _hold(self, nearest: Array) -> None:
        self._nearest, self.matrix = nearest, self._safe(nearest, slice(None))
        self.matrix.flags.writeable = False

    @np.errstate(over="ignore", under="ignore")
    def _safe(self, nearest: Array, rows: slice) -> Array:
        """Step back each weight that rounding may have carried past its true value.

        No sum then passes a stored pattern, and the diagonal's zeros reach it exactly.
        """
        if self._grid is None:
            return nearest
        step, reach = self._grid
        exact_reach = step * 2.0 ** (np.finfo(self.dtype).nmant + 1)
        if 2 * reach.max() <= exact_reach.min():
            return nearest
        is_exact = reach[rows, None] + reach < np.minimum(exact_reach[rows, None], exact_reach)
        back = self.dtype.type(-np.inf if self.kind == "min" else np.inf)
        return np.where(is_exact | (nearest == 0), nearest, np.nextafter(nearest, back))
