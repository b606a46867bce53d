"""What two passes keep of a scene: a sample for its bulk, and a shortlist of its extremes."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.unmixing import witnesses
from dendril.unmixing._linear import energy
from dendril.unmixing.blocks import (
    Picker,
    Pixels,
    Scene,
    evenly_spread,
    gather_in_memory,
    highest,
    union,
)
from dendril.unmixing.cloud import Cloud
from dendril.unmixing.spread import Spread
from dendril.unmixing.stripes import Stripes
from dendril.unmixing.subspace import WORST_PIXELS, Subspace

_LONELY_WEIGHT = 0.25  # so that a lone pixel becomes a material only if nothing else is left
_STRIPE_ROUNDS = 4  # strong stripes hide weak ones


@dataclass(frozen=True)
class Survey:
    """The sound pixels that the passes kept. `cloud` and the flags have a row for each."""

    sample: Pixels
    stands_for: float  # how many of the scene's pixels each sampled one does
    spread: Spread
    stripes: Stripes
    subspace: Subspace
    pixels: Pixels
    cloud: Cloud
    is_shortlisted: Array
    is_lonely: Array

    def with_room_for(self, count: int) -> "Survey":
        """The survey for another count, from the pixels in hand."""
        if count == self.subspace.count:
            return self
        kept = self.sample if self.stands_for == 1 else union([self.sample, self.pixels])
        gather = functools.partial(gather_in_memory, pixels=kept)
        return _surveyed(self.sample, self.stands_for, self.spread, self.stripes, count, gather)

    def thinned(self, size: int) -> "Survey":
        """With about `size` of the sampled pixels, beside the extreme ones."""
        if (fraction := size / len(self.is_lonely)) >= 1:
            return self
        is_extreme = self.is_shortlisted | self.is_lonely
        is_kept = is_extreme.copy()
        is_kept[evenly_spread(np.arange(len(is_kept)), fraction)] = True
        weights = self.cloud.weights / np.where(is_extreme, 1, fraction)
        return replace(
            self,
            pixels=self.pixels.take(is_kept),
            cloud=replace(self.cloud, weights=weights).take(is_kept),
            is_shortlisted=self.is_shortlisted[is_kept],
            is_lonely=self.is_lonely[is_kept],
        )


def survey(scene: Scene, sample: Pixels, room: Callable[[Spread], int]) -> Survey:
    """`room` says how many materials to allow for. Stripes cost a further pass."""
    stands_for = scene.shape[0] / max(1, len(sample.positions))
    stripes = Stripes(scene.width)
    for _ in range(_STRIPE_ROUNDS):
        is_used = sample.spectra.any(axis=1) & stripes.spare(sample.positions)
        if not is_used.any():
            raise InputError("there is no valid pixel: the spectra are all zero")
        sample = sample if is_used.all() else sample.take(is_used)
        spread = Spread.of(sample.spectra)
        found = _surveyed(sample, stands_for, spread, stripes, room(spread), scene.gather)
        stripes = stripes.extended(found.pixels.positions, found.cloud.points, found.cloud.noise)
        if stripes == found.stripes:
            break
    return found


def sound_rows(subspace: Subspace, stripes: Stripes, pixels: Pixels) -> tuple[Array, Array, Array]:
    """The rows that may show a material, their coordinates, and the energy that those miss."""
    coordinates, missed, is_sound = subspace.project(pixels.spectra)
    if stripes.rows or stripes.columns:
        is_sound &= stripes.spare(pixels.positions)
    rows = np.flatnonzero(is_sound)
    return (
        (rows, coordinates, missed) if is_sound.all() else (rows, coordinates[rows], missed[rows])
    )


def _surveyed(
    sample: Pixels,
    stands_for: float,
    spread: Spread,
    stripes: Stripes,
    count: int,
    gather: Callable[[Picker], Pixels],
) -> Survey:
    subspace = Subspace.of(spread, count)
    shortlist = gather(functools.partial(_pick_extremes, subspace, stripes))
    subspace = subspace.extended(shortlist.spectra, count)

    pixels = sample if stands_for == 1 else union([sample, shortlist])
    coordinates, _, is_sound = subspace.project(pixels.spectra)
    is_shortlisted = np.isin(pixels.positions, shortlist.positions)
    if not (is_sound := is_sound | is_shortlisted).all():
        pixels, coordinates = pixels.take(is_sound), coordinates[is_sound]
        is_shortlisted = is_shortlisted[is_sound]
    weights = np.where(is_shortlisted, 1.0, stands_for)
    is_lonely = witnesses.lonely(witnesses.shape_features(subspace, coordinates), weights)
    brightness = np.sqrt(energy(coordinates) + subspace.noise)
    dimming = np.minimum(1, np.median(brightness) / brightness[is_lonely])
    weights[is_lonely] = _LONELY_WEIGHT * dimming
    cloud = Cloud(coordinates, weights, subspace.noise)
    return Survey(
        sample, stands_for, spread, stripes, subspace, pixels, cloud, is_shortlisted, is_lonely
    )


def _pick_extremes(subspace: Subspace, stripes: Stripes, pixels: Pixels) -> Array:
    rows, coordinates, missed = sound_rows(subspace, stripes, pixels)
    if not len(rows):
        return rows
    picks = [
        witnesses.two_layers(witnesses.shape_features(subspace, coordinates)),
        witnesses.two_layers(witnesses.level_features(subspace, coordinates)),
        # A rare material need not be extreme in any feature, but the others explain it badly.
        highest(missed, WORST_PIXELS),
        highest(energy(coordinates / subspace.deviations), WORST_PIXELS),
        highest(energy(coordinates[:, subspace.count - 1 :]), WORST_PIXELS),
    ]
    return rows[np.unique(np.concatenate(picks))]
