"""Arithmetic on whole numbers through co-prime arrays that work side by side."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard.arrays import HadamardArray
from dendril.hadamard.designs import Design
from dendril.hadamard.noise import Channel
from dendril.hadamard.operands import operands
from dendril.hadamard.outputs import NONE, Decoding
from dendril.hadamard.residues import ResidueSystem
from dendril.hadamard.switches import Method, SwitchArray, reindexed


class Calculator:
    """One switch array for each modulus. Numbers and true results must lie below `size`.

    With `spare` arrays, every number is read from all arrays together, by soft decoding, or with
    "threshold" decoding by `ResidueSystem.correct`. A result is −1 where the circuit gave none.

    >>> dead = HadamardArray(11).lesion(1)
    >>> Calculator([7, dead], spare=[19]).multiply([6, 9], 8)
    array([48, 72])
    """

    def __init__(
        self,
        arrays: Iterable[HadamardArray | Design | int],
        spare: Iterable[HadamardArray | Design | int] = (),
        noise: Channel | None = None,
        decoding: Decoding = "nearest",
    ) -> None:
        if not (isinstance(arrays, Iterable) and isinstance(spare, Iterable)):
            raise InputError("give lists of arrays or sizes, as in Calculator([7, 11], [19])")
        main, extra = ([SwitchArray(a, noise, decoding) for a in each] for each in (arrays, spare))
        self.system = ResidueSystem([s.v for s in main], [s.v for s in extra])
        self.switches, self.size, self._main = main + extra, self.system.size, main
        self._is_soft = bool(extra) and decoding == "nearest"
        gaps = sorted(switch.array.design.gap for switch in self.switches)
        self._most_doubt = _most_doubt(gaps, len(extra))

    def send(self, numbers: ArrayLike) -> list[Array]:
        """The lines that reach each array."""
        residues = self.system.encode(numbers)
        return [switch.lines(residues[..., at]) for at, switch in enumerate(self.switches)]

    def read(self, lines: Sequence[ArrayLike]) -> Array:
        """The number on all the arrays' lines."""
        if len(lines) != len(self.switches):
            raise InputError(
                f"give lines for each of {len(self.switches)} arrays, not {len(lines)}"
            )
        pairs = list(zip(self.switches, lines, strict=True))
        if self._is_soft:
            distances = (switch.array.distances(each) for switch, each in pairs)
            doubts = [each - each.min(axis=-1, keepdims=True) for each in distances]
            numbers = self.system.soft_decode([-np.minimum(d, self._most_doubt) for d in doubts])
            heard = sum(doubt.any(axis=-1).astype(int) for doubt in doubts)
            return self._unless(heard < len(self._main), numbers)
        rows = [switch.read(each) for switch, each in pairs]
        batch = checked.common_shape("the lines", *(each.shape for each in rows))
        residues = np.empty((*batch, len(rows)), np.int64, "F" if len(batch) == 1 else "C")
        for at, each in enumerate(rows):
            residues[..., at] = each
        if self.system.spare:
            return self.system.correct(residues)
        if not np.count_nonzero(has_failed := residues < 0):
            return self.system.decode(residues)
        return self._unless(has_failed.any(axis=-1), self.system.decode(np.maximum(residues, 0)))

    def add(self, *terms: ArrayLike) -> Array:
        first, *others = operands("sum", self.size, *terms)
        total = self.read(self.send(first))
        for term in others:
            total = self._moved(term, total, 1)
        return total

    def subtract(self, a: ArrayLike, b: ArrayLike) -> Array:
        a, b = operands("difference", self.size, a, b)
        return self._moved(a, self.read(self.send(b)), -1)

    def multiply(self, a: ArrayLike, b: ArrayLike, method: Method = "stride") -> Array:
        a, b = (self.read(self.send(each)) for each in operands("product", self.size, a, b))
        factors = zip(self.switches, self._indices(a), self._indices(b), strict=True)
        lines = [switch.product_lines(left, right, method)[0] for switch, left, right in factors]
        return self._unless(np.less(a, 0) | np.less(b, 0), self.read(lines))

    def compare(self, a: ArrayLike, b: ArrayLike) -> Array:
        """−1, 0 or 1 as `a` is below, at or above `b`; NaN where the circuit gave no answer.

        Residues hide magnitude, so the arrays turn them into mixed-radix digits, by subtracting
        each digit and dividing by its modulus. Spare arrays take no part.
        """
        left, right = (self._digits(each) for each in operands(None, self.size, a, b))
        order = np.zeros(left[0].shape)
        for mine, theirs in zip(left, right, strict=True):
            order = np.where(mine == theirs, order, np.sign(mine - theirs))
        return np.where((np.stack(left + right) < 0).any(axis=0), np.nan, order)[()]

    def _digits(self, numbers: Array) -> list[Array]:
        digits: list[Array] = []
        for switch, residue in zip(self._main, self._indices(numbers), strict=False):
            digit = switch.relay(residue)
            for lower, earlier in zip(digits, self._main, strict=False):
                index = switch.relay(np.where(lower < 0, NONE, lower % switch.v))
                inverse = np.full_like(digit, pow(earlier.v, -1, switch.v))
                digit = switch.product(switch.step(index, digit, backward=True), inverse)
            digits.append(digit)
        return digits

    def _indices(self, numbers: Array) -> list[Array]:
        residues = self.system.encode(self._unless(np.less(numbers, 0), numbers, instead=0))
        return [residues[..., at] for at in range(len(self.switches))]

    def _moved(self, numbers: Array, by: Array, sign: int) -> Array:
        pairs = zip(self.send(numbers), self._indices(by), strict=True)
        moved = [reindexed(lines, sign * index) for lines, index in pairs]
        return self._unless(np.less(by, 0), self.read(moved))

    def _unless(self, has_failed: ArrayLike, numbers: Array, instead: int = NONE) -> Array:
        dtype = np.int64 if self.size <= 1 << 63 else object
        return np.where(has_failed, instead, np.asarray(numbers, dtype))[()]


def _most_doubt(gaps: list[int], spare: int) -> int:
    """The most that one array may count against a number.

    A large array that fails can be sure of a wrong row. Held to this, `spare // 2` such arrays
    cannot outvote the smallest of the others, whose rows lie `gaps` apart.
    """
    failed = spare // 2
    witnesses = gaps[: spare + 1 - failed]
    limits = range(gaps[-1], 0, -1)
    return next(n for n in limits if failed * n < sum(min(gap, n) for gap in witnesses))
