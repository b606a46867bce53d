"""Abundances: how much of each endmember a pixel holds."""

import functools
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array, DType
from dendril._validation import is_finite, one_of, real_array, real_matrix, refuse_nonfinite
from dendril.errors import InputError
from dendril.kernels.least_squares import solve_nonnegative
from dendril.kernels.projection import project
from dendril.kernels.threads import parallel_map, serial_blas, spans
from dendril.unmixing._linear import ROUNDING, energy, refuse_unsquarable
from dendril.unmixing.blocks import evenly_spread, sample_of

Constraint: TypeAlias = Literal["auto", "full", "scaled", "nonnegative", "none"]
CONSTRAINTS: tuple[str, ...] = get_args(Constraint)
MOST_ENDMEMBERS = 256

_DARK = 1e-3  # an endmember this much shorter than the longest is as good as zero
_MEDIAN_SQUARE = 0.455  # of a standard normal variable
_TUNING_PIXELS = 3000
_CHUNK_PIXELS = 10_000


def abundances(pixels: ArrayLike, endmembers: ArrayLike, constraint: Constraint = "auto") -> Array:
    """The exact least-squares shares of the (endmembers, bands) in each of the (..., bands) pixels.

    | constraint    | shares                                                                     |
    | ------------- | -------------------------------------------------------------------------- |
    | "auto"        | Non-negative and summing to one, with brightness as free as the pixels show |
    | "full"        | Non-negative and summing to one                                            |
    | "scaled"      | Non-negative, then divided by their sum                                    |
    | "nonnegative" | Non-negative                                                               |
    | "none"        | Unconstrained                                                              |

    >>> abundances([[0.3, 0.1, 0.4]], [[1, 0, 1], [0, 1, 1]], "scaled").round(3)
    array([[0.75, 0.25]])
    """
    pixels = real_array(pixels, "pixels")
    model = MixtureModel.of(endmembers, constraint)
    if pixels.shape[-1:] != model.endmembers.shape[1:]:
        raise InputError(
            f"pixels of shape {pixels.shape} do not end in the endmembers' "
            f"{model.endmembers.shape[1]} bands"
        )
    if constraint == "auto" and pixels.size:
        model = model.tuned(sample_of(pixels.reshape(-1, pixels.shape[-1])))
    return model.shares(pixels)


class MixtureModel(NamedTuple):
    """Minimises |x − aE|² + w (sum(a) − 1)², where E's longest row is the unit of length."""

    endmembers: Array
    constraint: Constraint
    sum_weight: float  # w
    length: float  # of the longest row
    is_dark: Array
    gram: Array
    axes: Array  # these take a pixel to x E', or under "none" straight to a

    @staticmethod
    def of(
        endmembers: ArrayLike, constraint: Constraint, names: Sequence[str] = ()
    ) -> "MixtureModel":
        """Checked, but not yet `tuned`. Errors call the endmembers by `names` if there are any."""
        one_of(constraint, CONSTRAINTS, "constraint")
        spectra = real_matrix(endmembers, "endmembers", "endmembers, bands")
        if len(spectra) > MOST_ENDMEMBERS:
            raise InputError(f"there are {len(spectra)} endmembers; the limit is {MOST_ENDMEMBERS}")
        return _model(spectra.tobytes(), spectra.dtype, len(spectra), constraint, *names)

    def tuned(self, sample: Array) -> "MixtureModel":
        """For "auto", w is the noise's variance over that of the sample's brightness."""
        if self.constraint != "auto" or self.is_dark.any():
            return self  # a dark endmember stands for shade, which leaves brightness nothing to do
        sample = sample[evenly_spread(np.arange(len(sample)), _TUNING_PIXELS / len(sample))]
        targets, total = project(sample, self.axes)
        is_usable = (total > 0) & (total < min(1e60 * self.length**2, 1e300))
        if not len(targets := targets[is_usable]):
            return self
        weights, free = solve_nonnegative(self.gram, targets)
        _, held = solve_nonnegative(self.gram, targets, np.inf)
        error, (count, bands) = _median(total[is_usable] / self.length**2 - free), self.axes.T.shape
        noise = max(error / max(1, bands - count), ROUNDING)
        # Noise moves a sum too, and most where holding that sum to one costs the fit least.
        cost = np.maximum(free - held, 1e-9 * noise)
        variance = _median((weights.sum(axis=1) - 1) ** 2 * (1 / _MEDIAN_SQUARE - noise / cost))
        return self._replace(sum_weight=noise / variance if variance > 0 else np.inf)

    def brightness(self, pixels: Array) -> Array:
        """The sum of each pixel's non-negative weights. Dark endmembers would spoil it."""
        lit = MixtureModel.of(self.endmembers[~self.is_dark], "nonnegative")
        return lit.solve(pixels)[0].sum(axis=1)

    def shares(self, pixels: Array) -> Array:
        """For (..., bands) pixels that have not been checked to be finite."""
        rows = pixels if pixels.ndim == 2 else pixels.reshape(-1, pixels.shape[-1])
        shares, explained, _ = self._fit(rows)
        if not is_finite(explained):
            refuse_nonfinite(pixels, "pixels")
            raise InputError("the pixels are too large to square; scale them down")
        return shares if rows is pixels else shares.reshape(*pixels.shape[:-1], len(self.gram))

    @np.errstate(invalid="ignore", over="ignore")  # callers find these in the residuals
    def solve(self, pixels: Array) -> tuple[Array, Array]:
        """Each pixel's shares, and the root mean square over the bands of what its fit leaves."""
        shares, explained, total = self._fit(pixels)
        return shares, np.sqrt(np.maximum(total - explained * self.length**2, 0) / len(self.axes))

    def _fit(self, pixels: Array) -> tuple[Array, Array, Array]:
        """The shares, the energy that they explain in our units, and the pixels' in their own."""
        if len(pixels) > _CHUNK_PIXELS:
            count = len(pixels)
            wholes = np.empty((count, len(self.gram))), np.empty(count), np.empty(count)

            def fit_chunk(rows: slice) -> None:
                for whole, part in zip(wholes, self._fit(pixels[rows]), strict=True):
                    whole[rows] = part

            parallel_map(fit_chunk, spans(len(pixels), _CHUNK_PIXELS))
            return wholes

        targets, total = project(pixels, self.axes)
        if self.constraint == "none":
            return targets, np.einsum("ij,ij->i", targets, project(targets, self.gram)[0]), total
        weights, explained = solve_nonnegative(self.gram, targets, self.sum_weight)
        if self.constraint in ("auto", "scaled"):
            sums = np.einsum("ij->i", weights)
            if np.count_nonzero(is_empty := sums <= 0):  # black, or opposed to every endmember
                weights[is_empty], _ = solve_nonnegative(self.gram, targets[is_empty], np.inf)
                sums[is_empty] = 1
            with np.errstate(invalid="ignore"):
                weights /= sums[:, None]
        return weights, explained, total


@functools.lru_cache(4)  # checking and preparing take ten times as long as solving a pixel
def _model(
    values: bytes, dtype: DType, count: int, constraint: Constraint, *names: str
) -> MixtureModel:
    spectra = np.frombuffer(values, dtype).reshape(count, -1).astype(float)
    refuse_nonfinite(spectra, "endmembers")
    if not spectra.any():
        raise InputError("the endmembers are all zero")
    refuse_unsquarable(np.abs(spectra).max(), "the endmembers")
    lengths = np.sqrt(energy(spectra))
    length, is_held = float(lengths.max()), constraint in ("auto", "full")
    is_dark, scaled = lengths < _DARK * length, spectra / length
    if not is_held:
        _refuse_unbounded_shares(scaled, is_dark, constraint, names)
    gram, axes = np.einsum("ik,jk->ij", scaled, scaled), scaled.T
    if constraint == "none":
        with serial_blas():
            axes = np.linalg.pinv(scaled)
    axes = np.ascontiguousarray(axes / length)
    return MixtureModel(
        spectra, constraint, np.inf if is_held else 0.0, length, is_dark, gram, axes
    )


def _refuse_unbounded_shares(
    spectra: Array, is_dark: Array, constraint: Constraint, names: Sequence[str]
) -> None:
    rows, fault = np.flatnonzero(is_dark), "are zero, or nearly"
    if not len(rows) and constraint == "none":
        mixtures, strengths, _ = np.linalg.svd(spectra, len(spectra) > spectra.shape[1])
        vanishing = mixtures[:, (strengths > ROUNDING**0.5 * strengths[0]).sum() :]
        rows, fault = np.flatnonzero(energy(vanishing) > 1e-6), "depend on each other"
    if len(rows):
        culprits = ", ".join(f"'{names[row]}'" if names else str(row) for row in rows[:8])
        raise InputError(
            f"the constraint '{constraint}' cannot share pixels among endmembers that "
            f"{fault} ({culprits}); remove them, or use 'auto' or 'full'"
        )


def _median(values: Array) -> float:
    """`np.median` takes 20 µs to begin."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2
