"""Products in plain NumPy, for inputs too small to wait for Numba. The bits are the same."""

import numpy as np

from dendril._typing import Array
from dendril.kernels.semirings import Semiring
from dendril.kernels.threads import spans

_CACHED_BYTES = 1 << 19  # of terms at a time
_COMBINE = {"add": np.add, "subtract": np.subtract, "multiply": np.multiply}
_REDUCE = {"max": (np.maximum, np.fmax), "min": (np.minimum, np.fmin)}


@np.errstate(invalid="ignore", over="ignore")
def broadcast_product(
    semiring: Semiring, A: Array, B: Array, C: Array, winners: Array | None
) -> bool:
    """Fill C, and `winners` if given, for stacks of matrices. True if an operand is suspect."""
    step = max(1, _CACHED_BYTES // (B.size * C.itemsize))
    if step >= A.shape[1]:
        return _fill(semiring, A, B, C, winners)
    suspect = False
    for rows in spans(A.shape[1], step):
        won = None if winners is None else winners[:, rows]
        suspect |= _fill(semiring, A[:, rows], B, C[:, rows], won)
    return suspect


def _fill(semiring: Semiring, A: Array, B: Array, C: Array, winners: Array | None) -> bool:
    left, right = A[:, :, :, None], B[:, None]
    terms = _COMBINE[semiring.combine](left, right, dtype=C.dtype, casting="unsafe")
    if semiring.reduce == "add":
        C[...] = np.add.accumulate(terms, axis=2, out=terms)[:, :, -1]  # `sum` would reorder
        return True
    keeps_nan, skips_nan = _REDUCE[semiring.reduce]
    keeps_nan.reduce(terms, axis=2, out=C)
    greatest = C.item(C.argmax())
    if greatest != greatest:  # the NaN of inf - inf must never win
        skips_nan.reduce(terms, axis=2, initial=semiring.identity(C.dtype), out=C)
    if winners is not None:
        np.argmax(terms == C[:, :, None], axis=2, out=winners)
        winners[semiring.identity(C.dtype) == C] = 0
    return greatest != greatest or C.dtype.kind != "f"
