"""Arithmetic on (numbers, moduli) arrays of int64, whose rows are too short for NumPy's loops."""

import numpy as np

from dendril._typing import Array
from dendril.kernels.loading import Kernel, lazy_kernel

_LEAST_COMPILED = 256  # entries
_DIVISION = 16  # the work of one entry


def are_below(residues: Array, moduli: Array) -> bool:
    """Whether each residue is from 0 to below its modulus."""
    if kernel := _kernel("are_below", residues.size):
        return bool(kernel(residues, moduli))
    unsigned = residues.view(np.uint64), moduli.view(np.uint64)
    return not np.count_nonzero(np.greater_equal(*unsigned, order="F"))  # down the long columns


def remainders(numbers: Array, moduli: Array) -> Array:
    """`numbers` is (n, 1) or (n, moduli), and not negative."""
    shape = len(numbers), len(moduli)
    if kernel := _kernel("remainders", shape[0] * shape[1]):
        kernel(np.broadcast_to(numbers, shape), moduli, found := np.empty(shape, np.int64))
        return found
    return numbers % moduli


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
