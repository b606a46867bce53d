"""The lattice span F(X) of the rows of X, and independence (Ritter and Urcid, section 3).

Integers are judged exactly. Floats are allowed the error that rounding could have made.
"""

import functools
import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril._validation import finite_matrix, real_array, refuse_nonfinite
from dendril.algebra._checked import exact_product, magnitude, rounding_error, rounding_share
from dendril.algebra.blocks import row_blocks
from dendril.algebra.memory import max_memory, min_memory
from dendril.algebra.products import max_product, min_product
from dendril.errors import InputError
from dendril.kernels.semirings import MIN_MINUS

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_FEATURES = 8192  # where the result has a row or an entry for each pair of them
_CACHED = 32  # blocks this much smaller stay in cache, and the first often settles every row


def minimax_combination(X: ArrayLike, coefficients: ArrayLike) -> Array:
    """Eq. 4: the max over j of the min over the rows r of `coefficients[j, r] + X[r]`.

    Coefficients may be infinite, and a stack of them gives a stack of points.

    >>> minimax_combination([[0, 4], [3, 1]], [[0, 0], [2, -1]])
    array([2, 1])
    """
    X, coefficients = _patterns(X), np.atleast_2d(real_array(coefficients, "coefficients"))
    if coefficients.shape[-1] != len(X) or not coefficients.shape[-2]:
        raise InputError(f"coefficients must have shape (j, {len(X)}), not {coefficients.shape}")
    return min_product(coefficients, X).max(axis=-2)


def in_span(X: ArrayLike, points: ArrayLike) -> Array:
    """Whether each point is a minimax combination of X's rows: a fixed point of W (property 2).

    >>> in_span([[0, 4], [3, 1]], [[7, 8], [0, 5]])
    array([ True, False])
    """
    X, points = _patterns(X), real_array(points, "points")
    if points.shape[-1:] != X.shape[1:]:
        raise InputError(f"points must have {X.shape[1]} features, not the shape {points.shape}")
    refuse_nonfinite(points, "points")
    rows = points.reshape(-1, X.shape[1])
    slack, is_fixed = rounding_error(X, rows), np.ones(len(rows), bool)
    for block in row_blocks(X, X.shape[1]):
        recalled = max_product(rows, min_memory(X, X[:, block]).T)
        is_fixed &= (recalled <= rows[:, block] + slack).all(axis=1)
    return is_fixed.reshape(points.shape[:-1])[()]


def is_independent(X: ArrayLike) -> bool:
    """Definition 3.2: no row is a minimax combination of the others.

    >>> is_independent([[0, 4], [3, 1]]), is_independent([[0, 0], [1, 1]])
    (True, False)
    """
    X = _patterns(X)
    pairs_of_features = X.shape[1] * (X.shape[1] - 1)  # each row needs its own
    return len(X) <= max(1, pairs_of_features) and bool(_is_needed(X, _slack(X)).all())


def is_strongly_independent(X: ArrayLike) -> bool:
    """Definition 3.3: X is independent, and each row has an index j that meets inequality 5.

    Despite property 8, such rows need not be affinely independent.

    >>> is_strongly_independent([[1, 1, 0], [1, 0, 0], [0, 1, 1]])
    False
    """
    X = _patterns(X)
    has_index, slack = np.zeros(len(X), bool), _slack(X)
    for block in row_blocks(X, X.shape[1]):  # x[j] − x[i] reaches M[j, i] for every i
        needed = max_product(X, max_memory(X, X[:, block]).T)
        has_index |= (needed <= X[:, block] + slack).any(axis=1)
    return bool(has_index.all()) and is_independent(X)


def strong_basis(X: ArrayLike) -> Array:
    """Property 12: the fewest columns of W that span F(X), as rows. They are strongly independent.

    >>> strong_basis([[0, 4], [3, 1], [2, 2]])
    array([[ 0, -2],
           [-4,  0]])
    """
    X = _short_patterns(X)
    slack = _slack(X)
    columns = min_memory(X[:, _free_features(X, slack)], X).T
    return columns[_is_needed(columns, 2 * slack)]


def span_dimension(X: ArrayLike) -> int:
    """The dimension of F(X). Features that differ by the same amount in every row count once.

    >>> span_dimension([[0, 4, 5], [3, 1, 2]])
    2
    """
    X = _patterns(X)
    return len(_free_features(X, _slack(X)))


def span_polytope(X: ArrayLike) -> "tuple[csr_array, Array]":
    """Property 4: (A, b) such that x is in F(X) just if `A @ (x[:-1] - x[-1]) <= b`.

    A is sparse, with a row for each ordered pair of features.

    >>> A, b = span_polytope([[0, 4], [3, 1]])
    >>> A.toarray().tolist(), b.tolist()
    ([[1], [-1]], [2, 4])
    """
    from scipy import sparse

    M = max_memory(_short_patterns(X))
    i, j = np.nonzero(~np.eye(len(M), dtype=bool))
    columns, signs = np.stack([i, j], axis=1), np.broadcast_to([1, -1], (len(i), 2))
    is_kept = columns < len(M) - 1  # the last feature is the origin
    starts = np.zeros(len(i) + 1, int)
    np.add(*is_kept.T, dtype=int).cumsum(out=starts[1:])
    A = sparse.csr_array((signs[is_kept], columns[is_kept], starts), (len(i), len(M) - 1))
    return A, M[i, j]


def _patterns(X: ArrayLike) -> Array:
    return finite_matrix(X, "X", "patterns, features")


def _short_patterns(X: ArrayLike) -> Array:
    X = _patterns(X)
    if (features := X.shape[1]) > _MOST_FEATURES:
        raise InputError(
            f"X has {features:,} features, so W has {features**2:,} entries; "
            f"the limit is {_MOST_FEATURES:,} features"
        )
    return X


def _slack(X: Array) -> float:
    return rounding_share(X.dtype) * magnitude(X) if X.dtype.kind == "f" else 0


def _free_features(X: Array, slack: float) -> Array:
    """The first of each set of features that are equal up to a constant."""
    firsts = []
    for block in row_blocks(X, X.shape[1]):
        W = min_memory(X, X[:, block])
        M = -W.T if len(W) == X.shape[1] else max_memory(X, X[:, block])
        firsts.append((W + slack >= M).argmax(axis=1))
    return (np.concatenate(firsts) == np.arange(X.shape[1])).nonzero()[0]


def _is_needed(X: Array, slack: float) -> Array:
    """Which rows are not in the span of the others: those that alone attain an entry of W.

    Lay the rows out in a grid. One is alone just if one line across, and one line down, attain it.
    """
    lines, across = _grid_lines(len(X))
    stacks, is_needed = X[lines], np.zeros(len(X), bool)
    for block in row_blocks(X, X.shape[1], _CACHED * len(lines)):
        each, _ = exact_product(MIN_MINUS, stacks[..., block].mT, stacks, {"X": X}, False)
        each = each.reshape(len(lines), -1)
        attains = each <= each[:across].min(axis=0) + slack
        attains &= attains.sum(axis=0, dtype=np.uint16) == 2
        counts = attains.astype(np.float32)
        is_needed[lines[:across][counts[:across] @ counts[across:].T > 0]] = True
        if is_needed.all():
            break
    return is_needed


@functools.lru_cache(4)
def _grid_lines(count: int) -> tuple[Array, int]:
    """The members of each line, those across first, and how many those are. Short ones repeat."""
    side = math.isqrt(count - 1) + 1
    grid, across = np.arange(side**2).reshape(side, side), -(-count // side)
    down = np.where(grid < count, grid, grid[0]).T
    return np.vstack([np.minimum(grid[:across], count - 1), down]), across
