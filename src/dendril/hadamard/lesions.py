"""Ways to damage a wiring. Each gives a new matrix."""

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril.errors import InputError
from dendril.hadamard import _checked as checked
from dendril.hadamard._checked import Seed


def without_named(wiring: Array, synapses: ArrayLike, lines: ArrayLike, rows: ArrayLike) -> Array:
    left = wiring.copy()
    if (mask := _mask(synapses, "synapses", left.shape)) is not None:
        left[mask] = False
    elif (pairs := checked.integers(synapses, "synapses")).size:
        checked.last_axis(pairs, "synapses", 2, "numbers, a row and a line,")
        pairs = checked.places(pairs, "a synapse's place", np.array(left.shape))
        left[pairs[..., 0], pairs[..., 1]] = False
    for name, chosen, matrix in ("lines", lines, left.T), ("rows", rows, left):
        mask = _mask(chosen, name, matrix.shape[:1])
        matrix[checked.places(chosen, name, len(matrix)) if mask is None else mask] = False
    return left


def without_share(wiring: Array, share: float, seed: Seed) -> Array:
    left, rng = wiring.copy(), checked.generator(seed)
    if checked.probability(share, "share"):
        synapses = np.flatnonzero(left)
        left.flat[rng.choice(synapses, round(share * len(synapses)), replace=False)] = False
    return left


def thinned(wiring: Array, kept: int, seed: Seed) -> Array:
    left, rng = np.zeros(wiring.shape, bool), checked.generator(seed)
    for new, old in zip(left, wiring, strict=True):
        new[rng.permutation(np.flatnonzero(old))[:kept]] = True
    return left


def _mask(chosen: ArrayLike, name: str, shape: tuple[int, ...]) -> Array | None:
    """None if `chosen` holds places. Three or more of 0 and 1 would repeat one, so are a mask."""
    mask = checked.rectangular(chosen, name)
    if mask.dtype != bool:
        is_mask = mask.shape == shape and shape[-1] > 2 and np.isin(mask, (0, 1)).all()
        return mask == 1 if is_mask else None
    if mask.shape != shape:
        raise InputError(f"a mask of {name} must have shape {shape}, not {mask.shape}")
    return mask
