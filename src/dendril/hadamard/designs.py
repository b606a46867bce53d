"""Cyclic designs C(v, k, t): Herbert's table 1, and the series that continue it."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Literal, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril._validation import one_of
from dendril.errors import InputError
from dendril.hadamard import difference_sets as sets
from dendril.hadamard._checked import bits, frozen, outputs, whole_number
from dendril.hadamard.outputs import rows_or_silence

Construction: TypeAlias = Literal["auto", "residues", "twin-primes", "singer", "plane"]

MOST_POINTS = 20_000
_PLANES_OF_TABLE_1 = 13, 21

# name: whether it makes a size, and the first row of that size
_CONSTRUCTIONS: dict[str, tuple[Callable[[int], object], Callable[[int], Array]]] = {
    "residues": (sets.is_paley_prime, sets.quadratic_residues),
    "twin-primes": (
        sets.smaller_twin,
        lambda v: sets.twin_prime_row(
            *(sets.quadratic_residues(math.isqrt(v + 1) + side) for side in (-1, 1))
        ),
    ),
    "singer": (lambda v: v > 2 and not v & (v + 1), lambda v: sets.singer_row(2, v.bit_length())),
    "plane": (sets.plane_order, lambda v: sets.singer_row(math.isqrt(v), 3)),
}
_HADAMARD = "residues", "twin-primes", "singer"


class Design:
    """v rows over v lines. Each row has k lines, and any t lines lie in at most one row.

    Row i is `first_row` moved i places to the right. `design` finds a first row for a size; one
    that is given here is refused unless all its shifts overlap equally.

    >>> Design([1, 0, 1, 1, 0, 1, 1, 1, 0, 0, 0])
    C(11, 6, 4)
    """

    def __init__(self, first_row: ArrayLike, construction: str = "given") -> None:
        row = bits(first_row, None, "first_row")
        if row.ndim != 1:
            raise InputError("first_row must be one row of 0 and 1")
        self.v = whole_number(len(row), "the length of first_row", 3, MOST_POINTS)
        self.k = whole_number(int(row.sum()), "the count of first_row's lines", 1, self.v - 1)
        shared = np.rint(np.fft.irfft(np.abs(np.fft.rfft(row.astype(float))) ** 2, self.v))[1:]
        if shared.min() != shared.max():
            raise InputError(
                f"first_row makes no design: its shifts share from {int(shared.min())} to "
                f"{int(shared.max())} lines with it, and all must share the same number"
            )
        self.overlap = int(shared[0])  # λ
        self.t, self.gap = self.overlap + 1, 2 * (self.k - self.overlap)  # between any two rows
        self.first_row, self.construction = frozen(row.view(np.uint8) != 0), construction

    @property
    def r(self) -> int:
        """The redundancy: how many sets of t lines name each row."""
        return math.comb(self.k, self.t)

    @property
    def is_hadamard(self) -> bool:
        return abs(2 * self.k - self.v) == 1

    @functools.cached_property
    def incidence(self) -> Array:
        """(v, v) bools: whether row i is wired to line j. A read-only view of the first row."""
        return circulant(self.first_row)

    @property
    def bipolar(self) -> Array:
        """`incidence` as 1 and −1."""
        return circulant(np.where(self.first_row, 1, -1))

    @property
    def indices(self) -> Array:
        """(v, k): each row's lines, in rising order."""
        return np.nonzero(self.incidence)[1].reshape(self.v, self.k)

    @property
    def orthogonal(self) -> Array:
        """The Hadamard matrix of order v + 1: `bipolar` with a border above and to the left."""
        if not self.is_hadamard:
            raise InputError(f"{self} is no Hadamard design, so no border makes it orthogonal")
        matrix = np.full((self.v + 1, self.v + 1), self.v - 2 * self.k)
        matrix[1:, 1:] = self.bipolar
        return matrix

    def words(self, rows: ArrayLike) -> Array:
        """The clean input for each row. A negative row, which is no output, gives silence."""
        return rows_or_silence(self.incidence, outputs(rows, f"a row of {self}", self.v))

    def complement(self) -> "Design":
        return Design(~self.first_row, self.construction)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Design) and self.first_row.tobytes() == other.first_row.tobytes()

    def __hash__(self) -> int:
        return hash(self.first_row.tobytes())

    def __reduce__(self) -> tuple[object, ...]:
        return Design, (self.first_row, self.construction)

    def __repr__(self) -> str:
        return f"C({self.v}, {self.k}, {self.t})"


def circulant(row: Array) -> Array:
    """A view whose row i is `row` moved i places to the right."""
    return sliding_window_view(np.concatenate([row[1:], row]), len(row))[::-1]


def design(v: int, complement: bool = False, construction: Construction = "auto") -> Design:
    """The cyclic design of size v, or its complement.

    "auto" takes the first Hadamard construction that makes v, of "residues" (primes 4n + 3),
    "twin-primes" and "singer" (2ᵐ − 1). For 13 and 21 it takes the projective plane, as table 1
    does; other planes need "plane".

    >>> design(11), design(11, complement=True), design(31, construction="plane")
    (C(11, 5, 3), C(11, 6, 4), C(31, 6, 2))
    """
    one_of(construction, ("auto", *_CONSTRUCTIONS), "construction")
    v = whole_number(v, "a design's size", 3, MOST_POINTS)
    name = (
        "plane" if construction == "auto" and v in _PLANES_OF_TABLE_1 else _maker(v, construction)
    )
    if name is None:
        raise InputError(_impossible(v, construction))
    found = Design(_first_row(v, name), name)
    return found.complement() if complement else found


def sizes(below: int = 1000, construction: Construction = "auto") -> list[int]:
    """The sizes that a construction makes. "auto" gives those of all cyclic Hadamard designs.

    >>> sizes(40)
    [3, 7, 11, 15, 19, 23, 31, 35]
    """
    one_of(construction, ("auto", *_CONSTRUCTIONS), "construction")
    below = whole_number(below, "below", 0, MOST_POINTS + 1)
    return list(possible_sizes(range(3, below), construction))


def possible_sizes(candidates: range, construction: str = "auto") -> Iterator[int]:
    return (v for v in candidates if _maker(v, construction))


def shortest_design(rows: int) -> Design:
    """The least Hadamard design with so many rows."""
    v = next(possible_sizes(range(max(rows, 3), MOST_POINTS + 1)), None)
    if v is None:
        raise InputError(f"a design of {rows:,} rows is needed, and sizes end at {MOST_POINTS:,}")
    return design(v)


def coprime_sizes(bits: int) -> list[int]:
    """Hadamard sizes from 3 up, each co-prime to the rest, while their product fits the bits."""
    chosen, product = [], 1
    for v in possible_sizes(range(3, MOST_POINTS + 1)):
        if math.gcd(v, product) == 1:
            if (product := product * v) > 1 << bits:
                break
            chosen.append(v)
    return chosen


def primitive(v: int) -> Design:
    """One line for each row (fig. 4a). It has any size and can add, but tolerates no error."""
    return Design(np.arange(whole_number(v, "a design's size", 3, MOST_POINTS)) == 0, "primitive")


def as_design(given: Design | int) -> Design:
    return given if isinstance(given, Design) else design(given)


def _maker(v: int, construction: str) -> str | None:
    names = _HADAMARD if construction == "auto" else (construction,)
    return next((name for name in names if _CONSTRUCTIONS[name][0](v)), None)


@functools.lru_cache(256)
def _first_row(v: int, construction: str) -> Array:
    return _CONSTRUCTIONS[construction][1](v)


def _impossible(v: int, construction: str) -> str:
    sides = range(v - 1, 2, -1), range(v + 1, MOST_POINTS + 1)
    found = (next(possible_sizes(side, construction), None) for side in sides)
    nearest = " or ".join(str(size) for size in found if size)
    if construction != "auto":
        return f"the {construction} construction makes no design of size {v}; try {nearest}"
    plane = f', or the construction "plane" for {v}' if sets.plane_order(v) else ""
    return f"no cyclic Hadamard design of size {v} is known; try {nearest}{plane}"
