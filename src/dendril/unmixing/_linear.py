"""Small pieces of linear algebra that extraction uses throughout. Rows are spectra."""

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.kernels.least_squares import solve_nonnegative

ROUNDING = 1e-13  # a second moment this far below the first is float32 rounding, not signal


def energy(rows: Array) -> Array:
    """The squared length of each row."""
    return np.einsum("ij,ij->i", rows, rows)


def refuse_unsquarable(size: float, name: str) -> None:
    if not 1e-120 < size < 1e120:
        raise InputError(f"{name} are of the size {size:.0e}, which float64 cannot square; rescale")


def unit(rows: Array) -> Array:
    return rows / np.maximum(np.sqrt(energy(rows)), np.finfo(float).tiny)[:, None]


def principal_axes(rows: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """The second moments along the principal axes, largest first, and those axes as columns."""
    weighted = rows.T / len(rows) if weights is None else rows.T * (weights / weights.sum())
    return eigen(weighted @ rows)


def eigen(second_moments: Array) -> tuple[Array, Array]:
    moments, axes = np.linalg.eigh(second_moments)
    moments, axes = np.maximum(moments[::-1], 0), axes[:, ::-1]
    peaks = axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))]
    return moments, axes * np.sign(peaks)  # LAPACK's signs are arbitrary


def rank(rows: Array) -> int:
    return int(np.linalg.matrix_rank(rows, rtol=ROUNDING**0.5))


def affine_rank(rows: Array) -> int:
    """The dimension of the smallest flat through the rows."""
    rounding = ROUNDING**0.5 * np.linalg.norm(rows)
    return int(np.linalg.matrix_rank(rows - rows.mean(axis=0), tol=rounding))


def mixing_weights(rows: Array, corners: Array, sum_weight: float = 0.0) -> Array:
    """The non-negative weights with which `corners` best make up each row, in Fortran order."""
    return solve_nonnegative(corners @ corners.T, (corners @ rows.T).T, sum_weight)[0]


def explained(rows: Array, corners: Array) -> Array:
    """The energy that the best non-negative mixture of `corners` takes from each row."""
    return solve_nonnegative(corners @ corners.T, (corners @ rows.T).T)[1]


def unexplained(rows: Array, corners: Array) -> Array:
    """What the best non-negative mixture of `corners` leaves of each row."""
    return rows - mixing_weights(rows, corners) @ corners if len(corners) else rows
