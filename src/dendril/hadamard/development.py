"""Growing a design with no blueprint (fig. 4), then testing and repairing its wiring."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard.arrays import HadamardArray
from dendril.hadamard.designs import MOST_POINTS, Design, circulant, primitive
from dendril.hadamard.difference_sets import is_paley_prime, smaller_twin, twin_prime_row
from dendril.hadamard.noise import Channel
from dendril.hadamard.switches import SwitchArray, reindexed
from dendril.hadamard.wiring import Wiring, blocks

_MOST_EDITS = 200


class Repair(NamedTuple):
    design: Design
    added: Array  # (synapses, 2): each one's row and line
    pruned: Array


def odd_sums(v: int, noise: Channel | None = None) -> Array:
    """1, 1 + 3, 1 + 3 + 5 and so on, by a primitive array: the squares modulo v.

    >>> odd_sums(7)
    array([1, 4, 2])
    """
    adder = SwitchArray(primitive(v), noise)
    return adder.running_sums(np.arange(1, adder.v - 1, 2))


def wire(positions: ArrayLike, v: int, prune: bool = False) -> Array:
    """A sheet's (v, v) wiring: each row connects, or prunes, `positions`, one place further on."""
    row = np.zeros(checked.whole_number(v, "v", 3, MOST_POINTS), bool)
    row[checked.places(positions, "positions", v)] = True
    return circulant(row != bool(prune)).copy()


def grow(v: int, prune: bool = False) -> Design:
    """The design that `odd_sums` wires. Pruning gives the complement.

    >>> grow(7), grow(7, prune=True)
    (C(7, 3, 2), C(7, 4, 3))
    """
    if not is_paley_prime(v := checked.whole_number(v, "v", 3, MOST_POINTS)):
        raise InputError(f"odd numbers grow a design only for a prime 4n + 3, and not for {v}")
    return Design(_grown_row(v) != bool(prune), "grown")


def grow_twins(p: int, prune: bool = False) -> Design:
    """The design of size p (p + 2), from the odd sums of the two primes alone."""
    v = checked.whole_number(p, "p", 3) * (p + 2)
    if not smaller_twin(checked.whole_number(v, "p (p + 2)", 3, MOST_POINTS)):
        raise InputError(f"{p} and {p + 2} are not both prime")
    return Design(twin_prime_row(_grown_row(p), _grown_row(p + 2)) != bool(prune), "grown")


def self_test(wiring: HadamardArray | ArrayLike) -> Array:
    """Whether each row passes: it has k synapses, and their lines fire no sound row before it.

    k is the commonest size of a row, and the threshold is the t that a design with that k has.
    """
    sheet = _sheet(wiring)
    v, k = sheet.matrix.shape[1], np.bincount(sheet.sizes).argmax()
    t = k * (k - 1) // (v - 1) + 1
    passed = (sheet.sizes == k) & (k >= t)
    for at in blocks(sheet.matrix):
        for row, fired in enumerate(sheet.counts(sheet.matrix[at]) >= t, at.start):
            passed[row] &= not (fired[:row] & passed[:row]).any()
    return passed


def measure_t(wiring: HadamardArray | ArrayLike) -> int:
    """The fewest active lines that never lie in two rows."""
    sheet, most = _sheet(wiring), 0
    for at in blocks(sheet.matrix):
        most = max(most, int(np.tril(sheet.counts(sheet.matrix[at]), at.start - 1).max()))
    return most + 1


def repair(wiring: HadamardArray | ArrayLike) -> Repair:
    """Edit a sheet into a cyclic design, with no blueprint.

    The rows, moved back into line, vote on each synapse of the first. After heavy losses, one vote
    is enough. If all inherited a fault, that row is edited until it makes a Hadamard design.
    """
    matrix = _sheet(wiring).matrix
    mended = _elected(reindexed(matrix, -np.arange(len(matrix))).sum(axis=0), len(matrix))
    sound = mended.incidence[: len(matrix)]
    return Repair(mended, np.argwhere(sound & ~matrix), np.argwhere(matrix & ~sound))


def _grown_row(p: int) -> Array:
    return np.isin(np.arange(p), odd_sums(p))


def _sheet(wiring: HadamardArray | ArrayLike) -> Wiring:
    given = wiring.wiring if isinstance(wiring, HadamardArray) else wiring
    matrix = checked.bits(given, None, "wiring")
    if matrix.ndim != 2 or not 1 <= len(matrix) <= matrix.shape[1] or matrix.shape[1] < 3:
        raise InputError(
            "wiring must be (rows, lines), with 3 lines or more and no more rows than lines, "
            f"not of shape {matrix.shape}"
        )
    return Wiring(matrix)


def _elected(votes: Array, voters: int) -> Design:
    majority, survivors = 2 * votes > voters, votes > 0

    def keeps_most(row: Array) -> bool:
        return bool(votes.any() and votes[row].sum() >= 2 * votes[~row].sum())

    # Heavy losses can leave a majority for one line, and any one line is a primitive design.
    with suppress(InputError):
        if majority.sum() > 1 or (keeps_most(majority) and survivors.sum() < len(votes) // 2):
            return Design(majority, "repaired")
    with suppress(InputError):
        if survivors.sum() < len(votes) - 1:
            return Design(survivors, "repaired")
    start = min(majority, survivors, key=lambda row: abs(2 * int(row.sum()) - len(row)))
    if (edited := _edited(start)) is None or not keeps_most(edited):
        raise InputError("the rows agree on no design, and edits found none near by; grow it again")
    return Design(edited, "repaired")


def _edited(row: Array) -> Array | None:
    """Descends to a row whose signs have the product −1 with each of their shifts."""
    signs, v = np.where(row, 1, -1), len(row)
    recent: list[int] = []  # these may not be undone yet, so that the descent leaves a hollow
    for _ in range(_MOST_EDITS if v % 4 == 3 else 0):
        spectrum = np.fft.rfft(signs)
        excess = np.rint(np.fft.irfft(np.abs(spectrum) ** 2, v)) + 1
        excess[0] = 0
        if not excess.any():
            return signs > 0
        # Flipping line j takes 2 s[j] (s[j + d] + s[j − d]) from the product at each shift d.
        relief = np.rint(np.fft.irfft(np.fft.rfft(excess) * spectrum, v)) * signs
        mirrored = np.rint(np.fft.irfft(spectrum**2, v))[2 * np.arange(v) % v]
        costs = mirrored - relief
        costs[recent[-max(v.bit_length() - 2, 1) :]] = np.inf
        recent.append(int(costs.argmin()))
        signs[recent[-1]] *= -1
    return None
