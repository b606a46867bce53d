"""Evaluates a list of nodes, each a sum, least or greatest of terms `gain * value + offset`."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from dendril._typing import Array
from dendril.kernels.lanes import Rows, spread, where
from dendril.kernels.loading import lazy_kernel
from dendril.kernels.threads import parallel_map, spans

# SUM takes no offsets. LEAST and GREATEST skip NaN. STEP has one term, and gives its gain where
# the value is at least 0, and its offset elsewhere.
SUM, LEAST, GREATEST, STEP = range(4)

Term: TypeAlias = tuple[int, float, float]  # the place of a value, a gain and an offset
Node: TypeAlias = tuple[int, tuple[Term, ...]]

_BLOCK_WORK = 1 << 21  # samples times terms: about half a millisecond
_LEAST_BLOCK = 64
_NUMPY_CALL = 4096  # starting a NumPy operation takes as long as this many elements
_KERNEL = lazy_kernel("circuits")


def evaluate(nodes: Array, sources: Array, numbers: Array, values: Rows, width: int) -> None:
    """Append each node's value to the `width` inputs. A row of `nodes` is its kind and span."""
    for node in range(len(nodes)):
        kind, first, end = nodes[node, 0], nodes[node, 1], nodes[node, 2]
        if kind == SUM:
            result = spread(0.0)
            for term in range(first + 1, end, 2):  # in pairs, which halves the chain of additions
                left = values[sources[term - 1]] * numbers[term - 1, 0]
                result = result + (left + values[sources[term]] * numbers[term, 0])
            if (end - first) % 2:
                result = result + values[sources[end - 1]] * numbers[end - 1, 0]
        elif kind == LEAST:
            result = spread(np.inf)
            for term in range(first, end):
                value = values[sources[term]] * numbers[term, 0] + numbers[term, 1]
                result = where(value < result, value, result)
        elif kind == GREATEST:
            result = spread(-np.inf)
            for term in range(first, end):
                value = values[sources[term]] * numbers[term, 0] + numbers[term, 1]
                result = where(value > result, value, result)
        else:
            high, low = spread(numbers[first, 0]), spread(numbers[first, 1])
            result = where(values[sources[first]] >= 0.0, high, low)
        values[width + node] = result


class Program:
    """The inputs have the first `width` places, and each node has the next."""

    def __init__(self, width: int, nodes: Sequence[Node]) -> None:
        terms = [term for _, own in nodes for term in own]
        counts = np.array([len(own) for _, own in nodes], int)
        ends = counts.cumsum()
        self._tables = (  # unsigned, so Numba does not look for negative indices
            np.column_stack([[kind for kind, _ in nodes], ends - counts, ends]).astype(np.uint32),
            np.array([term[0] for term in terms], np.uint32),
            np.array([term[1:] for term in terms], float).reshape(-1, 2),
        )
        self._places, self._work = width + len(nodes), len(terms) + 4 * (width + len(nodes))
        self._block = max(_LEAST_BLOCK, _BLOCK_WORK // self._work)

    def run(self, X: Array, wanted: Array) -> tuple[Array, bool]:
        """The values at the `wanted` places for each row of X, and whether X may hold NaN."""
        kernel = _KERNEL.get((len(X) + _NUMPY_CALL) * self._work)
        if kernel is None:
            values = np.empty((self._places, len(X)))
            values[: X.shape[1]] = X.T
            with np.errstate(invalid="ignore", over="ignore"):
                evaluate(*self._tables, values, X.shape[1])
            return np.add(values[wanted].T, 0.0, order="C"), True  # no −0
        results = np.empty((len(X), len(wanted)))
        if len(X) <= self._block:
            return results, kernel(*self._tables, X, wanted, results)
        blocks = spans(len(X), self._block)
        found = parallel_map(lambda at: kernel(*self._tables, X[at], wanted, results[at]), blocks)
        return results, any(found)
