"""The Chinese remainder theorem on whole arrays, in 64-bit steps."""

import math
from collections.abc import Sequence

import numpy as np

from dendril._typing import Array
from dendril.kernels.residues import remainders, weighted_sums
from dendril.kernels.threads import spans

LARGEST_MODULUS = (1 << 31) - 1  # so that a product of two residues fits int64
_BLOCK = 1 << 14  # numbers, whose temporaries stay in the cache


class MixedRadix:
    """Neighbouring moduli form groups whose product is itself no more than `LARGEST_MODULUS`.

    One matrix product solves each group. Garner's method then gives a digit for each, and only
    the joining of those digits may need Python's integers.
    """

    def __init__(self, moduli: Sequence[int]) -> None:
        self.moduli, self.size = tuple(moduli), math.prod(moduli)
        self.column = np.array(moduli)
        self._groups: list[slice] = []
        start, product = 0, 1
        for place, modulus in enumerate(moduli):
            if product * modulus > LARGEST_MODULUS:
                self._groups.append(slice(start, place))
                start, product = place, 1
            product *= modulus
        self._groups.append(slice(start, None))
        self._bases = [math.prod(moduli[group]) for group in self._groups]
        self._weights = [
            np.array([base // m * pow(base // m, -1, m) for m in moduli[group]])
            for base, group in zip(self._bases, self._groups, strict=True)
        ]

    def residues(self, numbers: Array) -> Array:
        """(n,) to (n, moduli)."""
        if numbers.dtype != object:
            return remainders(numbers, self.column)
        smaller = [(numbers % base).astype(np.int64) for base in self._bases]
        return np.hstack([*map(remainders, smaller, (self.column[at] for at in self._groups))])

    def numbers(self, residues: Array) -> Array:
        """(n, moduli) to (n,)."""
        if len(self._groups) == 1:
            return weighted_sums(residues, self._weights[0], self.size)
        numbers = np.empty(len(residues), np.int64 if self.size <= 1 << 63 else object)
        for at in spans(len(residues), _BLOCK):
            numbers[at] = self._joined(self._digits(residues[at]))
        return numbers

    def _digits(self, residues: Array) -> list[Array]:
        digits: list[Array] = []
        for base, group, weights in zip(self._bases, self._groups, self._weights, strict=True):
            digit = weighted_sums(residues[:, group], weights, base)
            for lower, lower_base in zip(digits, self._bases, strict=False):
                digit = _modulo((digit - lower) * pow(lower_base, -1, base), base)
            digits.append(digit)
        return digits

    def _joined(self, digits: list[Array]) -> Array:
        """Neighbours join in pairs, which keeps them in int64 for as long as they fit."""
        parts = list(zip(digits, self._bases, strict=True))
        while len(parts) > 1:
            pairs = zip(parts[::2], parts[1::2], strict=False)
            odd_one, parts = parts[len(parts) // 2 * 2 :], []
            for (low, low_base), (high, high_base) in pairs:
                wide = high.astype(object) if low_base * high_base > 1 << 63 else high
                parts.append((wide * low_base + low, low_base * high_base))
            parts += odd_one
        return parts[0][0]


def _modulo(numbers: Array, modulus: int) -> Array:
    """NumPy divides by a constant with a multiplication, but takes remainders by slow division."""
    return numbers - numbers // modulus * modulus
