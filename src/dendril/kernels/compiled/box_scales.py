"""`boxes.feature_scales`."""

import math

import numpy as np
from numba import types

from dendril._typing import Array
from dendril.kernels.compiled.cache import array_type, compile_kernel
from dendril.kernels.loading import Kernel

_LEAST_SAY = 0.5  # of a feature that shows nothing alone, where the mean feature adds 1


def _scales(
    rows: Array, labels: Array, step: int, ranked: Array, tallies: Array, out: Array
) -> None:
    """`ranked` holds every step-th value of each feature, in order. `tallies` is (2, classes)."""
    (medians, scales, shares), varied = (out[0], out[1], out[2]), 0
    for i, values in enumerate(ranked):
        known = len(values)
        while known > 1 and np.isnan(values[known - 1]):
            known -= 1
        trimmed = (known + 50) // 100
        low, median, high = values[trimmed], values[known // 2], values[known - 1 - trimmed]
        if not high > low:
            low, high = np.inf, -np.inf
            for x in rows[:, i]:
                low, high = x if x < low else low, x if x > high else high
            if np.isnan(median):
                median = low if low < np.inf else 0.0
        medians[i], scales[i], shares[i] = median, high - low if high > low else np.inf, 0
        if not high > low:
            continue
        varied += 1
        for label in range(tallies.shape[1]):
            tallies[0, label], tallies[1, label] = 0, 0
        count, total, squares, between = 0.0, 0.0, 0.0, 0.0
        for j in range(0, len(rows), step):
            if not np.isnan(rows[j, i]):
                z = (min(max(rows[j, i], low), high) - median) / (high - low)
                count, total, squares = count + 1, total + z, squares + z * z
                tallies[0, labels[j]] += 1
                tallies[1, labels[j]] += z
        for label in range(tallies.shape[1]):
            between += tallies[1, label] * tallies[1, label] / max(tallies[0, label], 1.0)
        common = total * total / count
        if squares > common:
            shares[i] = max(between - common, 0.0) / (squares - common)
    usual = tallies.shape[1] / ranked.shape[1]  # what chance gives, so that noise moves no scale
    for share in shares:
        usual += share / max(varied, 1)
    mean = 0.0
    for i in range(len(shares)):
        shares[i] = math.sqrt(_LEAST_SAY + shares[i] / usual)
        mean += shares[i] / varied if scales[i] < np.inf else 0.0
    for i in range(len(shares)):
        if scales[i] < np.inf:
            scales[i] = max(scales[i] * (mean / shares[i]), 5e-324)


def build() -> Kernel:
    real = np.dtype(np.float64)
    given, written = array_type(real, 2, "C"), array_type(real, 2, "C", writes=True)
    labels = array_type(np.dtype(np.int64), 1, "C")
    return compile_kernel(_scales, (), given, labels, types.int64, given, written, written)
