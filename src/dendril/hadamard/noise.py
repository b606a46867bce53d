"""Noise on lines, and how an array fares under it."""

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard._checked import Seed, probability, whole_number
from dendril.hadamard.arrays import HadamardArray, as_array
from dendril.hadamard.designs import Design
from dendril.hadamard.outputs import NONE, SEVERAL

Channel: TypeAlias = Callable[[Array], Array]

_MOST_LINES = 1 << 28


class Noise:
    """Called on lines, gives a noisy copy. Each call draws anew from the seeded stream.

    Independently, any line flips, an active one goes missing, a silent one turns spurious, and any
    becomes unknown (NaN). A circuit takes this, or any function from lines to lines.
    """

    def __init__(
        self,
        flip: float = 0,
        *,
        missing: float = 0,
        spurious: float = 0,
        unknown: float = 0,
        seed: Seed = None,
    ) -> None:
        self.flip, self.missing = probability(flip, "flip"), probability(missing, "missing")
        self.spurious = probability(spurious, "spurious")
        self.unknown, self._rng = probability(unknown, "unknown"), checked.generator(seed)

    def __call__(self, inputs: ArrayLike) -> Array:
        active, known = checked.lines(inputs)

        def struck(chance: float) -> Array:
            return self._rng.random(active.shape, np.float32) < chance

        noisy = active > struck(self.missing) if self.missing else active
        if self.spurious:
            noisy = noisy | (struck(self.spurious) > active)
        if self.unknown:
            known = ~struck(self.unknown) if known is None else known > struck(self.unknown)
        return checked.joined(noisy ^ struck(self.flip) if self.flip else noisy.copy(), known)

    def __repr__(self) -> str:
        chances = {name: getattr(self, name) for name in ("flip", "missing", "spurious", "unknown")}
        return f"Noise({', '.join(f'{name}={p:g}' for name, p in chances.items() if p)})"


def as_channel(noise: Channel | None) -> Channel:
    """A function whose lines can be trusted to be a plain array of the same shape."""
    if noise is None or isinstance(noise, Noise):
        return noise or np.asarray
    if not callable(noise):
        raise InputError(f"noise must be a function of lines, such as Noise(0.1), not {noise!r}")
    return functools.partial(_checked_noise, noise)


def _checked_noise(noise: Channel, lines: Array) -> Array:
    noisy = checked.joined(*checked.lines(noise(lines), name="the noise's result"))
    if noisy.shape != lines.shape:
        raise InputError(f"the noise must keep the lines' shape, {lines.shape}, not {noisy.shape}")
    return noisy


class Outcomes(NamedTuple):
    """For each count of errors, the share of trials with each outcome."""

    array: HadamardArray
    kind: str
    errors: Array
    right: Array  # at the threshold: the right row, alone
    none: Array
    several: Array
    wrong: Array
    nearest: Array  # the nearest row is the right one

    @property
    def bounds(self) -> tuple[int, int]:
        """Up to so many errors, `right` is certain, and then `nearest`."""
        missing, spurious, flips = self.array.tolerance
        either = min(missing, spurious)
        firing = {"missing": missing, "spurious": spurious}.get(self.kind, either)
        return firing if either >= 0 else -1, flips


def outcomes(
    array: HadamardArray | Design | int, kind: str = "flips", trials: int = 1000, seed: Seed = 0
) -> Outcomes:
    """Random rows under ever more errors of one kind: "flips", "missing" or "spurious"."""
    array, rng = as_array(array), checked.generator(seed)
    v, k = array.design.v, array.design.k
    most = {"flips": (v + 1) // 2, "missing": k, "spurious": v - k}
    if kind not in most:
        raise InputError(f"kind must be one of {', '.join(map(repr, most))}, not {kind!r}")
    trials = whole_number(trials, "trials", 1, _MOST_LINES // (4 * v))
    rows = rng.integers(array.n_outputs, size=trials)
    clean = array.design.incidence[rows]
    priority = rng.random(clean.shape, np.float32)
    if kind != "flips":
        priority += 2 * (clean != (kind == "missing"))
    order, noisy, shares = priority.argsort(axis=1), clean.copy(), []
    errors = _levels(most[kind], array)
    for before, count in zip([0, *errors], errors, strict=False):
        noisy[np.arange(trials)[:, None], order[:, before:count]] ^= True
        fired = array.output(noisy)
        cases = fired == rows, fired == NONE, fired == SEVERAL, (fired >= 0) & (fired != rows)
        shares.append(np.mean([*cases, array.nearest(noisy) == rows], axis=1))
    return Outcomes(array, kind, errors, *np.transpose(shares))


def _levels(most: int, array: HadamardArray) -> Array:
    """Every count for a small array; otherwise a spread, with both sides of each bound."""
    edges = np.add.outer(array.tolerance, [0, 1]).clip(0, most)
    return np.union1d(np.linspace(0, most, 41).round().astype(int), edges)
