"""Arithmetic on (numbers, moduli) arrays of int64, whose rows are too short for NumPy's loops."""

import numpy as np

from dendril._typing import Array
from dendril.kernels.loading import Kernel, lazy_kernel

OPERATIONS = np.add, np.subtract, np.multiply

_LEAST_COMPILED = 256  # entries
_DIVISION = 16  # the work of one entry


def are_below(residues: Array, moduli: Array) -> bool:
    """Whether each residue is from 0 to below its modulus."""
    if kernel := _kernel("are_below", residues.size):
        return bool(kernel(residues, moduli))
    unsigned = residues.view(np.uint64), moduli.view(np.uint64)
    return not np.count_nonzero(np.greater_equal(*unsigned, order="F"))  # down the long columns


def remainders(numbers: Array, moduli: Array) -> Array:
    """(n,) numbers, none negative, to (n, moduli)."""
    if kernel := _kernel("remainders", len(numbers) * len(moduli)):
        kernel(numbers[:, None], moduli, found := np.empty((len(numbers), len(moduli)), np.int64))
        return found
    return numbers[:, None] % moduli


def combined(operation: np.ufunc, a: Array, b: Array, moduli: Array) -> Array | None:
    """One of `OPERATIONS`, for residues of one shape. None if any is out of its range."""
    if kernel := _kernel("combined", a.size):
        found = np.empty(a.shape, np.int64)
        return found if kernel(a, moduli, b, OPERATIONS.index(operation), found) else None
    return operation(a, b) % moduli if are_below(a, moduli) and are_below(b, moduli) else None


def weighted_sums(residues: Array, weights: Array, base: int) -> Array:
    """`residues @ weights % base`, where no sum passes 2⁶³."""
    if kernel := _kernel("weighted_sums", residues.size):
        kernel(residues, weights, base, found := np.empty(len(residues), np.int64))
        return found
    return residues @ weights % base


def _kernel(name: str, entries: int) -> Kernel | None:
    return (
        None
        if entries < _LEAST_COMPILED
        else lazy_kernel("residues", name).get(_DIVISION * entries)
    )
