"""Arithmetic with carry: one switch array for each power of the base."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril.errors import InputError
from dendril.hadamard._checked import whole_number
from dendril.hadamard.arrays import HadamardArray
from dendril.hadamard.designs import Design, shortest_design
from dendril.hadamard.noise import Channel
from dendril.hadamard.operands import operands
from dendril.hadamard.outputs import NONE, Decoding
from dendril.hadamard.switches import SwitchArray

_LARGEST_BASE, _MOST_PLACES = 128, 1000


class PlaceValueCalculator:
    """Numbers below `size`, as digits. A result is −1 where the circuit gave none.

    `places` is a count, or each place's array, lowest first. An array needs base² rows, to hold a
    product of digits with two more digits. Each of its outputs is wired to a digit and a carry.

    >>> PlaceValueCalculator(base=10, places=4).add(999, 1)
    np.int64(1000)
    """

    def __init__(
        self,
        base: int = 10,
        places: int | Iterable[HadamardArray | Design | int] = 6,
        noise: Channel | None = None,
        decoding: Decoding = "nearest",
    ) -> None:
        self.base = whole_number(base, "base", 2, _LARGEST_BASE)
        if not isinstance(places, Iterable):
            count = whole_number(places, "places", 1, _MOST_PLACES)
            places = [HadamardArray(shortest_design(self.base**2))] * count
        self.switches = [SwitchArray(array, noise, decoding) for array in places]
        self.size: int = self.base ** whole_number(len(self.switches), "places", 1, _MOST_PLACES)
        if (least := min(switch.v for switch in self.switches)) < self.base**2:
            raise InputError(f"base {base} needs arrays of {self.base**2} rows, and not {least}")

    def add(self, *terms: ArrayLike) -> Array:
        total, *others = map(self._digits, operands("sum", self.size, *terms))
        for term in others:
            total = self._carried(total, term)
        return self._number(total)

    def subtract(self, a: ArrayLike, b: ArrayLike) -> Array:
        digits, carry = self._difference(*operands("difference", self.size, a, b))
        return self._number([*digits[:-1], np.where(carry == 1, digits[-1], NONE)])

    def multiply(self, a: ArrayLike, b: ArrayLike) -> Array:
        """Long multiplication, with each product of digits by row stride."""
        left, right = map(self._digits, operands("product", self.size, a, b))
        total = [np.zeros_like(digit) for digit in left]
        for shift, factor in enumerate(right):
            pairs = zip(self.switches[shift:], left, strict=False)
            products = [switch.product(digit, factor) for switch, digit in pairs]
            total[shift:] = self._carried(total[shift:], products, shift)
        return self._number(total)

    def compare(self, a: ArrayLike, b: ArrayLike) -> Array:
        """−1, 0 or 1, by the last borrow of a − b; NaN where the circuit gave no answer."""
        digits, carry = self._difference(*operands(None, self.size, a, b))
        return np.select([carry == 0, carry == 1], [-1.0, np.any(digits, axis=0)], np.nan)[()]

    def _difference(self, a: Array, b: Array) -> tuple[list[Array], Array]:
        """a + (size − 1 − b) + 1, whose last carry is 1 unless it has borrowed."""
        digits, carry = [], np.ones(a.shape, np.int64)
        for switch, mine, theirs in zip(self.switches, *map(self._digits, (a, b)), strict=True):
            complement = switch.subtract(self.base - 1, theirs)
            digit, carry = self._column(switch, mine, complement, carry)
            digits.append(digit)
        return digits, carry

    def _carried(self, left: list[Array], right: list[Array], lowest: int = 0) -> list[Array]:
        digits, carry = [], np.zeros_like(left[0])
        for switch, mine, theirs in zip(self.switches[lowest:], left, right, strict=True):
            digit, carry = self._column(switch, mine, theirs, carry)
            digits.append(digit)
        digits[-1] = np.where(carry == 0, digits[-1], NONE)  # the true result fits
        return digits

    def _column(self, switch: SwitchArray, a: Array, b: Array, carry: Array) -> tuple[Array, Array]:
        carry = np.where(carry < switch.v, carry, NONE)  # a larger array below may have misread
        row = switch.step(switch.step(switch.relay(a), b), carry)
        carry, digit = np.divmod(row, self.base)  # a failure carries −1
        return np.where(row < 0, NONE, digit), carry

    def _digits(self, numbers: Array) -> list[Array]:
        wide: Array = numbers.astype(self._dtype)
        powers = (self.base**place for place in range(len(self.switches)))
        return [np.asarray(wide // power % self.base, np.int64) for power in powers]

    def _number(self, digits: list[Array]) -> Array:
        total = sum(digit.astype(self._dtype) * self.base**at for at, digit in enumerate(digits))
        return np.where(np.min(digits, axis=0) < 0, NONE, np.asarray(total, self._dtype))[()]

    @property
    def _dtype(self) -> type:
        return np.int64 if self.size < 1 << 63 else object
