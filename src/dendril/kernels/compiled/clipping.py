"""Clips probes into the dtype of the patterns, for `matching.match_nearest`."""

import numpy as np
from numba import types

from dendril._typing import Array, DType
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.loading import Kernel


def build(dtype: DType) -> Kernel:
    """kernel(probes, low, high, narrow) gives whether no value changed on the way, and any NaN."""
    holds_nan = dtype.kind == "f"

    def clip(probes: Array, low: float, high: float, narrow: Array) -> tuple[bool, bool]:
        is_exact, has_gaps = True, False
        for j in range(len(probes)):
            for i in range(probes.shape[1]):
                x = probes[j, i]
                is_gap = x != x
                x = low if x < low or (is_gap and not holds_nan) else high if x > high else x
                narrow[j, i] = x
                is_exact &= holds_nan if is_gap else narrow[j, i] == x
                has_gaps |= is_gap
        return is_exact, has_gaps

    given, written = array_type(np.dtype(float), 2, "C"), array_type(dtype, 2, "C", writes=True)
    return compile_kernel(clip, (dtype,), given, types.float64, types.float64, written)
