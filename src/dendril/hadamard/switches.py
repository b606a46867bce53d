"""Arithmetic modulo v by re-indexing an array (fig. 3).

A number travels as its row of the design. Since row i + 1 is row i moved one place, moving the
lines adds. Every number that the circuit acts on is first read from noisy lines by the array.
"""

import functools
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril._validation import one_of
from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard.arrays import HadamardArray, as_array
from dendril.hadamard.designs import Design, shortest_design
from dendril.hadamard.difference_sets import is_prime, primitive_root
from dendril.hadamard.noise import Channel, as_channel
from dendril.hadamard.operands import operands
from dendril.hadamard.outputs import DECODINGS, NONE, Decoding, rows_or_silence

Method: TypeAlias = Literal["stride", "addition", "logarithm"]
METHODS = "stride", "addition", "logarithm"


def reindexed(lines: Array, steps: Array) -> Array:
    """Each input's lines moved so many places to the right, round the cylinder."""
    batch, v, size = lines.shape[:-1], lines.shape[-1], lines.itemsize
    doubled = np.concatenate([lines, lines], axis=-1).ravel()
    # As `sliding_window_view`, in a tenth of its time
    windows = np.ndarray((max(len(doubled) - v + 1, 0), v), lines.dtype, doubled, 0, (size, size))
    origins = np.arange(0, len(doubled), 2 * v).reshape(batch)
    return windows[origins + -steps % v]


class SwitchArray:
    """Adds, subtracts and multiplies modulo v, through `array` and under `noise`.

    A result is −1 where some step gave no single output, as "threshold" decoding can tell.

    >>> SwitchArray(7).running_sums([1, 1, 3, 4])
    array([1, 2, 5, 2])
    """

    def __init__(
        self,
        array: HadamardArray | Design | int,
        noise: Channel | None = None,
        decoding: Decoding = "nearest",
    ) -> None:
        one_of(decoding, DECODINGS, "decoding")
        self.array, self.noise, self.decoding = as_array(array), as_channel(noise), decoding
        self.v = self.array.design.v
        if self.array.n_outputs != self.v:
            raise InputError(
                f"an array of {self.v} lines and {self.array.n_outputs} outputs is not cyclic, so "
                "it cannot add; PlaceValueCalculator works in any base"
            )

    def send(self, numbers: ArrayLike) -> Array:
        """The lines for each number, as they arrive. A failure sends silence."""
        return self.lines(checked.outputs(numbers, "a number", self.v))

    def read(self, lines: ArrayLike) -> Array:
        """The number on the lines."""
        if self.decoding == "nearest":
            return self.array.nearest(lines)
        return np.maximum(self.array.output(lines), NONE)

    def add(self, *terms: ArrayLike) -> Array:
        """The output for the first term re-indexes the lines of the next, and so on."""
        first, *others = operands(None, self.v, *terms)
        return functools.reduce(self.step, others, self.relay(first))

    def subtract(self, a: ArrayLike, b: ArrayLike) -> Array:
        a, b = operands(None, self.v, a, b)
        return self.step(self.relay(b), a, backward=True)

    def multiply(self, a: ArrayLike, b: ArrayLike, method: Method = "stride") -> Array:
        a, b = operands(None, self.v, a, b)
        return self.product(a, b, method)

    def running_sums(self, terms: ArrayLike) -> Array:
        """Along the last axis: each output re-indexes the array that reads the next term."""
        terms = checked.places(terms, "a term", self.v)
        if not terms.ndim:
            raise InputError("terms must be a list of numbers, not one number")
        sums, index = np.empty(terms.shape, np.int64), np.zeros(terms.shape[:-1], np.int64)
        for place in range(terms.shape[-1]):
            sums[..., place] = index = self.step(index, terms[..., place])
        return sums

    # The rest are the parts of circuits. They take other parts' outputs, unchecked and in one
    # shape, and pass on any failure among them.

    def lines(self, numbers: Array) -> Array:
        return self.noise(rows_or_silence(self.array.design.incidence, numbers))

    def relay(self, numbers: Array) -> Array:
        return _unless_failed(numbers, self.read(self.lines(numbers)))

    def step(self, index: Array, numbers: Array, backward: bool = False) -> Array:
        """Reads the numbers' lines, moved by an earlier output."""
        moved = reindexed(self.lines(numbers), -index if backward else index)
        return _unless_failed(index | numbers, self.read(moved))

    def product(self, a: Array, b: Array, method: Method = "stride") -> Array:
        lines, rows = self.product_lines(self.relay(a), self.relay(b), method)
        return _unless_failed(rows, self.read(lines))

    def product_lines(self, a: Array, b: Array, method: Method) -> tuple[Array, Array]:
        """From two outputs: the product's lines, and −1 where a step on the way failed.

        "stride" takes the b-th of every a-th row in a field of these arrays. "addition" adds `a`
        so many times. "logarithm" adds exponents of a primitive root, on a larger array.
        """
        one_of(method, METHODS, "method")
        if method == "stride":
            row = a * b % self.v  # the field repeats the array
        else:
            row = self._added(a, b) if method == "addition" else self._by_logarithms(a, b)
        row = _unless_failed(a | b, row)
        return self.lines(row), row

    def _added(self, a: Array, b: Array) -> Array:
        a, b = np.asarray(a), np.asarray(b)
        total = np.zeros(a.shape, np.int64)
        for done in range(b.max(initial=0)):
            is_due = b > done
            total[is_due] = self.step(total[is_due], a[is_due])
        return total

    def _by_logarithms(self, a: Array, b: Array) -> Array:
        powers, logarithms, adder = self._slide_rule
        exponent = adder.add(logarithms[np.maximum(a, 0)], logarithms[np.maximum(b, 0)])
        return np.where((a == 0) | (b == 0), 0, np.where(exponent < 0, NONE, powers[exponent]))

    @functools.cached_property
    def _slide_rule(self) -> tuple[Array, Array, "SwitchArray"]:
        """Exponents add modulo v − 1, which is no design's size, so their array holds every sum."""
        if not is_prime(self.v):
            raise InputError(f'logarithms need a prime modulus, and not {self.v}; use "stride"')
        adder = SwitchArray(shortest_design(2 * self.v - 3), self.noise, self.decoding)
        root = primitive_root(self.v)
        powers = np.array([pow(root, exponent, self.v) for exponent in range(adder.v)])
        logarithms = np.zeros(self.v, np.int64)
        logarithms[powers[: self.v - 1]] = np.arange(self.v - 1)
        return powers, logarithms, adder


def _unless_failed(sources: Array, rows: Array) -> Array:
    return rows | sources >> 63  # a negative source gives −1
