"""Endmembers that the user brings, at the scene's bands and in its units."""

import os
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril._validation import real_matrix
from dendril.errors import InputError
from dendril.io.cube import Cube
from dendril.io.libraries import Library, read_library
from dendril.io.resampling import resampled
from dendril.scenes.naming import FEWEST_BANDS, unique_names
from dendril.unmixing.mixtures import MixtureModel

LibraryChoice: TypeAlias = str | os.PathLike[str] | Library | None
EndmemberChoice: TypeAlias = LibraryChoice | ArrayLike

_LIGHTING = 5.0  # brightness that differs by more than this factor is a matter of units
_NEAR_A_POWER = 1.6
_AS_BRIGHT = 1.15
UNNOTICED = 1.05


class Given(NamedTuple):
    name: str
    names: tuple[str, ...]  # none for an array
    spectra: Array  # at the bands asked for; NaN where one has no value


def as_library(choice: LibraryChoice) -> Library | None:
    if isinstance(choice, str | os.PathLike):
        return read_library(os.fspath(choice))
    if choice is None or isinstance(choice, Library):
        return choice
    raise InputError(f"library must be a path or a Library, not of type {type(choice).__name__}")


def as_endmembers(choice: EndmemberChoice) -> Library | Array | None:
    if choice is None or isinstance(choice, str | os.PathLike | Library):
        return as_library(choice)
    return real_matrix(choice, "endmembers", "endmembers, bands").astype(float)


def at_bands(endmembers: Library | Array, cube: Cube, kept: Array, selected: Array) -> Given:
    """An array may have the bands `kept`, the file's, those `selected`, or the good ones."""
    if isinstance(endmembers, Library):
        spectra = resampled(endmembers, cube.bands.take(kept), len(cube.bands))
        given = Given(endmembers.name, tuple(unique_names(endmembers.names)), spectra)
    else:
        listed = _listed_bands(endmembers.shape[1], cube, kept, selected)
        given = Given("the endmember array", (), endmembers[:, np.searchsorted(listed, kept)])

    is_known = np.isfinite(given.spectra)
    if (shared := is_known.all(axis=0).sum()) < min(len(kept), FEWEST_BANDS):
        worst = int(is_known.sum(axis=1).argmin())
        raise InputError(
            f"{given.name} covers only {shared} of the {len(kept)} bands of {cube.name}, too few "
            f"to unmix; {repr(given.names[worst]) if given.names else f'its row {worst}'} covers "
            f"{is_known[worst].sum()}"
        )
    return given


def _listed_bands(count: int, cube: Cube, kept: Array, selected: Array) -> Array:
    for listed in kept, np.arange(len(cube.bands)), selected, np.flatnonzero(cube.bands.is_good):
        if len(listed) == count:
            return listed
    if len(cube.good_bands) == count:  # last, since finding these may read the whole scene
        return cube.good_bands
    raise InputError(
        f"the endmembers have {count} bands, but {cube.name} has {len(cube.bands)}, of which "
        f"{len(cube.good_bands)} are good and {len(kept)} in use; give a row for each material"
    )


class Scale(NamedTuple):
    factor: float  # brings given spectra to the scene's units
    brightness: float  # of the median pixel, against the spectra so multiplied


def scale_to(sample: Array, model: MixtureModel, name: str) -> Scale:
    """How the model's spectra compare with a scene's sample. See docs/libraries.md."""
    _refuse_doubtful_shares(model, name)
    sums = model.brightness(sample)
    if not len(sums := sums[sums > 0]):
        raise InputError(f"no mixture of {name} resembles the scene; check its signs and bands")
    dim, typical, bright, brightest = np.quantile(sums, [0.05, 0.5, 0.95, 0.99]).tolist()
    is_lighting = typical < _LIGHTING and brightest > 1 / _LIGHTING
    factor = 1.0 if is_lighting else float(f"1e{round(np.log10(typical))}")

    has_shade = model.is_dark.any()  # which takes up any dimness, and makes "auto" "full"
    is_too_dim = not (has_shade and is_lighting) and factor > bright * _AS_BRIGHT
    if model.constraint == "auto" and has_shade:
        if is_too_dim or typical > factor * UNNOTICED:  # no shade makes a pixel brighter
            factor = float(f"{bright:.3g}")
    elif model.constraint in ("auto", "scaled"):  # the magnitude is enough
        if not (is_lighting or 1 / _NEAR_A_POWER < typical / factor < _NEAR_A_POWER):
            factor = float(f"{typical:.3g}")
    elif is_too_dim or dim > factor * _AS_BRIGHT:
        raise InputError(
            f"the scene is about {typical:.3g} times as bright as {name}, so the constraint "
            f"'{model.constraint}' would give wrong fractions; rescale the spectra, or use 'auto'"
        )
    return Scale(factor, typical / factor)


def _refuse_doubtful_shares(model: MixtureModel, name: str) -> None:
    count, bands = model.endmembers.shape
    if count > bands + 1:
        raise InputError(
            f"{name} has {count} spectra, and {bands} bands can tell at most {bands + 1} apart; "
            "give fewer spectra, or more bands"
        )
    if (faint := model.endmembers[model.is_dark].any(axis=1).sum()) > 1:
        raise InputError(
            f"{name} has {faint} spectra over 1,000 times as dark as its brightest; "
            "give them all the same units"
        )
