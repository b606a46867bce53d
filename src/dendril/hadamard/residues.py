"""Residue numbers, by integer arithmetic: the fast path, and the oracle for the circuits."""

import functools
import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard._checked import whole_number
from dendril.hadamard.mixed_radix import LARGEST_MODULUS, MixedRadix
from dendril.hadamard.outputs import NONE
from dendril.hadamard.soft_decoding import likeliest
from dendril.kernels.residues import are_below, combined

MOST_MODULI = 2000
_MOST_CORRECTED = 1 << 20


class ResidueSystem:
    """The numbers below `size`, the product of `moduli`, each named by its remainders.

    Residues lie along the last axis. Numbers are int64, or Python's integers if `size` passes 2⁶³.
    `spare` moduli, each larger than all the others, add residues but no range: with s of them,
    `correct` survives any e wrong and u unknown residues with 2e + u ≤ s.

    >>> system = ResidueSystem([7, 11])
    >>> system.encode([30, 76])
    array([[ 2,  8],
           [ 6, 10]])
    >>> system.decode(system.add([2, 8], [5, 1]))
    np.int64(42)
    """

    def __init__(self, moduli: Iterable[int], spare: Iterable[int] = ()) -> None:
        main, self.spare = _moduli(moduli, "moduli"), _moduli(spare, "spare")
        self.moduli = main + self.spare
        whole_number(len(main), "the number of moduli", 1)
        whole_number(len(self.moduli), "the number of moduli", 1, MOST_MODULI)
        if self.spare and min(self.spare) < max(main):
            raise InputError(f"a spare modulus must be above {max(main)}, not {min(self.spare)}")
        if math.lcm(*self.moduli) != math.prod(self.moduli):
            a, b = next(p for p in itertools.combinations(self.moduli, 2) if math.gcd(*p) > 1)
            raise InputError(f"the moduli {a} and {b} share the factor {math.gcd(a, b)}")
        self.size, self._main, self._column = math.prod(main), main, np.array(self.moduli)

    def encode(self, integers: ArrayLike) -> Array:
        numbers = checked.places(integers, "a number", self.size)
        residues = self._all.residues(numbers.reshape(-1))
        return residues.reshape(*numbers.shape, len(self.moduli))

    def decode(self, residues: ArrayLike) -> Array:
        """Spare residues must agree with the others."""
        rows, batch = self._rows(residues)
        numbers = self._radix.numbers(rows[:, : len(self._main)])
        if self.spare and (clashes := (self._all.residues(numbers) != rows).any(axis=1)).any():
            raise InputError(
                f"the residues {rows[clashes.argmax()].tolist()} name no number below "
                f"{checked.shown(self.size)}: a result left that range, or they need `correct`"
            )
        return numbers.reshape(batch)[()]

    def add(self, a: ArrayLike, b: ArrayLike) -> Array:
        """Residues of the sum. This, `subtract` and `multiply` work modulo all moduli's product."""
        return self._combined(np.add, a, b)

    def subtract(self, a: ArrayLike, b: ArrayLike) -> Array:
        return self._combined(np.subtract, a, b)

    def multiply(self, a: ArrayLike, b: ArrayLike) -> Array:
        return self._combined(np.multiply, a, b)

    def compare(self, a: ArrayLike, b: ArrayLike) -> Array:
        """−1, 0 or 1 as the number with residues `a` is below, at or above that with `b`."""
        left, right = self.decode(a), self.decode(b)
        checked.common_shape("the residues", np.shape(left), np.shape(right))
        return np.subtract(left > right, left < right, dtype=np.int64)

    def soft_decode(self, scores: Sequence[ArrayLike]) -> Array:
        """The number whose residues score most in all, from (..., modulus) scores for each modulus.

        The search is exhaustive without spare moduli, or up to a `size` of 16,384. Beyond, it tries
        each set of moduli that names a number, with its best residues and at most one runner-up.
        """
        if len(scores) != len(self.moduli):
            raise InputError(
                f"give scores for each of {len(self.moduli)} moduli, not {len(scores)}"
            )
        tables = [checked.graded(*pair, "scores") for pair in zip(scores, self.moduli, strict=True)]
        batch = checked.common_shape("the scores", *(table.shape[:-1] for table in tables))
        flat = [np.broadcast_to(t, batch + t.shape[-1:]).reshape(-1, t.shape[-1]) for t in tables]
        return likeliest(flat, self._radix, self._all).reshape(batch)[()]

    def correct(self, residues: ArrayLike) -> Array:
        """The number, or −1 where too many residues are wrong. A negative residue is unknown."""
        whole_number(max(self.moduli), "a modulus, for correction,", 2, _MOST_CORRECTED)
        rows, batch = self._rows(residues, least=-2)
        votes = [rows[:, [place]] == np.arange(m) for place, m in enumerate(self.moduli)]
        numbers = likeliest([vote.view(np.int8) for vote in votes], self._radix, self._all)
        wrong = (rows >= 0) & (self._all.residues(numbers) != rows)
        is_sure = 2 * wrong.sum(axis=1) + (rows < 0).sum(axis=1) <= len(self.spare)
        return np.where(is_sure, numbers, NONE).reshape(batch)[()]

    def __repr__(self) -> str:
        spare = f", spare={list(self.spare)}" if self.spare else ""
        return f"ResidueSystem({list(self._main)}{spare})"

    @functools.cached_property
    def _radix(self) -> MixedRadix:
        return MixedRadix(self._main)

    @functools.cached_property
    def _all(self) -> MixedRadix:
        return MixedRadix(self.moduli)

    def _shaped(self, residues: ArrayLike) -> Array:
        array = checked.integers(residues, "residues")
        if checked.last_axis(array, "residues", len(self.moduli), "numbers").dtype == object:
            checked.places(array, "a residue", self._column)  # refuses it
        return array

    def _rows(self, residues: ArrayLike, least: int = 0) -> tuple[Array, tuple[int, ...]]:
        array = self._shaped(residues)
        if not are_below(rows := array.reshape(-1, len(self.moduli)), self._column):
            checked.places(array, "a residue", self._column, least)
        return rows, array.shape[:-1]

    def _combined(self, operation: np.ufunc, a: ArrayLike, b: ArrayLike) -> Array:
        left, right = self._shaped(a), self._shaped(b)
        if left.shape != right.shape:
            shape = checked.common_shape("the residues", left.shape, right.shape)
            left, right = np.broadcast_to(left, shape), np.broadcast_to(right, shape)
        rows = left.reshape(-1, len(self.moduli)), right.reshape(-1, len(self.moduli))
        if (found := combined(operation, *rows, self._column)) is None:
            found = checked.places(np.vstack(rows), "a residue", self._column)  # refuses one
        return found.reshape(left.shape)


def _moduli(values: Iterable[int], name: str) -> tuple[int, ...]:
    if not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list of whole numbers, not {values!r}")
    return tuple(whole_number(value, "a modulus", 2, LARGEST_MODULUS) for value in values)
