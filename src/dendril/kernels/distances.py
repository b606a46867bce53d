"""City-block distances between rows: the sum of |a − b|."""

import numpy as np

from dendril._typing import Array
from dendril.kernels.loading import lazy_kernel
from dendril.kernels.threads import parallel_map, shares

_THREAD_BYTES = 1 << 22  # the least that is worth waking a thread for
_SHORT_LENGTH, _SHORT_BYTES = 12, 32  # below these, vectors run across the rows


def city_block(A: Array, B: Array, skips_nan: bool = False) -> Array:
    """D[i, j], the distance from row i of A to row j of B. Both are C-ordered.

    A is uint8, float32 or float64, and B is one of those and no wider. D has A's dtype, or int32.
    With `skips_nan`, a NaN in A adds nothing. A float sum's last bits depend on the route and CPU.
    """
    D = np.empty((len(A), len(B)), np.int32 if A.itemsize == 1 else A.dtype)
    is_short = A.shape[1] < max(_SHORT_LENGTH, _SHORT_BYTES // A.itemsize)
    kernel = lazy_kernel("distances", A.dtype, B.dtype, skips_nan, is_short).get(
        3 * A.size * len(B)
    )
    if kernel is None:
        gaps = np.abs(np.subtract(A[:, None], B, dtype=D.dtype))
        return (np.nansum if skips_nan else np.sum)(gaps, axis=2, dtype=D.dtype, out=D)
    if (pieces := A.nbytes * len(B) // _THREAD_BYTES) < 2:
        kernel(A, B, D)
    else:
        parallel_map(lambda at: kernel(A, B[at], D[:, at]), shares(len(B), pieces))
    return D
