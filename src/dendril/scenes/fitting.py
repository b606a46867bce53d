"""From a cube to its materials, and a model that maps them."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril._validation import one_of
from dendril.errors import ClusterError, InputError
from dendril.io.cube import Cube
from dendril.io.libraries import Library
from dendril.io.opening import open_cube
from dendril.scenes import given
from dendril.scenes.cleaning import Cleaning, clean
from dendril.scenes.cube_scene import CubeScene
from dendril.scenes.keeping import Keeper
from dendril.scenes.naming import Match, material_names, name_materials
from dendril.scenes.narrowing import BandChoice, MaskChoice, as_mask, narrowed
from dendril.scenes.workers import Passes, Progress, Threads, Workers
from dendril.unmixing.blocks import Pixels
from dendril.unmixing.extraction import Count, Extraction, checked_count, extract
from dendril.unmixing.mixtures import CONSTRAINTS, Constraint, MixtureModel
from dendril.unmixing.noise import noise_bands


class Options(TypedDict, total=False):
    """`dendril.unmix` describes these."""

    constraint: Constraint
    endmembers: given.EndmemberChoice
    library: given.LibraryChoice
    bands: BandChoice
    mask: MaskChoice
    variable: str | None
    axes: str | None
    wavelengths: ArrayLike | None
    scheduler: Any
    progress: Progress | None


@dataclass(frozen=True, eq=False)
class Fit:
    scene: CubeScene
    model: MixtureModel  # with its bands in the scene's order
    names: list[str]
    matches: list[Match]  # one for each material, if a library was given
    extraction: Extraction | None  # if the endmembers were found
    scale: given.Scale | None  # if they were given
    settings: dict[str, Any]


class Job:
    """A request whose files are open and whose settings are checked. No pixel has been read."""

    def __init__(
        self,
        source: Any,
        n_endmembers: Count,
        *,
        constraint: Constraint = "auto",
        endmembers: given.EndmemberChoice = None,
        library: given.LibraryChoice = None,
        bands: BandChoice = None,
        mask: MaskChoice = None,
        variable: str | None = None,
        axes: str | None = None,
        wavelengths: ArrayLike | None = None,
        scheduler: Any = None,
        progress: Progress | None = None,
    ) -> None:
        one_of(constraint, CONSTRAINTS, "constraint")
        self.count, self.constraint = checked_count(n_endmembers), constraint
        self.scheduler, self.progress = scheduler, progress
        self.cube = open_cube(source, variable=variable, axes=axes, wavelengths=wavelengths)
        self.endmembers, self.library = given.as_endmembers(endmembers), given.as_library(library)
        chosen_mask = as_mask(mask)
        self.wanted = narrowed(self.cube, bands, chosen_mask)

        spectra = self.endmembers
        spectra = spectra.spectra if isinstance(spectra, Library) else spectra
        if spectra is not None and self.count not in ("auto", len(spectra)):
            raise InputError(f"{self.count} materials were asked for, but {len(spectra)} given")
        self._check_coverage()
        inputs = {"endmembers": self.endmembers, "library": self.library, "mask": chosen_mask}
        self.files: list[Path] = [
            file for each in (self.cube, *inputs.values()) for file in getattr(each, "files", ())
        ]
        self.settings = {
            "n_endmembers": self.count,
            "constraint": constraint,
            "bands": bands if bands is None or isinstance(bands, str) else "array",
            **{k: None if v is None else getattr(v, "name", "array") for k, v in inputs.items()},
        }

    @contextmanager
    def fitted(self) -> Iterator[Fit]:
        """The fit can make passes until the block ends."""
        with ExitStack() as stack:
            passes = Passes(_workers(self.cube, self.scheduler, stack), self.progress)
            yield self._fit(passes, clean(self.cube, passes, self.wanted))

    def _check_coverage(self) -> None:
        """Fail before the passes. Bands that are matched by number must wait for cleaning."""
        bands = self.wanted.bands
        if self.cube.bands.wavelengths is None or not len(bands):
            return
        if self.library and self.library.bands.wavelengths is not None:
            self._match(np.empty((0, len(bands))), self.wanted)
        if isinstance(self.endmembers, Library) and self.endmembers.bands.wavelengths is not None:
            given.at_bands(self.endmembers, self.cube, bands, bands)

    def _fit(self, passes: Passes, cleaning: Cleaning) -> Fit:
        scene = CubeScene(self.cube, cleaning, passes)
        sample = scene.sample()
        scene, sample = _without_bands(scene, sample, "only noise", noise_bands(sample.spectra))

        if self.endmembers is None:
            extraction = extract(scene, sample, self.count)
            return self._modelled(scene, sample, extraction.endmembers, extraction=extraction)

        kept, selected = scene.cleaning.bands, self.wanted.bands
        name, names, spectra = given.at_bands(self.endmembers, self.cube, kept, selected)
        spectra = spectra[:, scene.order]
        is_covered: Array = np.isfinite(spectra).sum(axis=0) == len(spectra)
        scene, sample = _without_bands(scene, sample, "not in the endmembers", ~is_covered)
        model = MixtureModel.of(spectra[:, is_covered], self.constraint, names)
        scale = given.scale_to(sample.spectra, model, name)
        return self._modelled(scene, sample, model.endmembers * scale.factor, names, scale=scale)

    def _modelled(
        self,
        scene: CubeScene,
        sample: Pixels,
        spectra: Array,
        given_names: tuple[str, ...] = (),
        *,
        extraction: Extraction | None = None,
        scale: given.Scale | None = None,
    ) -> Fit:
        matches = self._match(scene.in_file_order(spectra), scene.cleaning)
        unnamed = [f"Material {n + 1}" for n in range(len(spectra))]
        names = list(given_names) or material_names(matches) or unnamed
        model = MixtureModel.of(spectra, self.constraint, names).tuned(sample.spectra)
        return Fit(scene, model, names, matches, extraction, scale, self.settings)

    def _match(self, endmembers: Array, cleaning: Cleaning) -> list[Match]:
        if not self.library:
            return []
        bands = self.cube.bands
        return name_materials(endmembers, bands.take(cleaning.bands), self.library, len(bands))


def _workers(cube: Cube, scheduler: Any, stack: ExitStack) -> Workers:
    if scheduler is None and not hasattr(cube.store, "lazy"):
        return Threads(stack.enter_context(closing(Keeper(cube.store))).read)
    try:
        from dendril.scenes.cluster import dask_workers
    except ImportError as error:
        raise ClusterError(f"Dask is needed ({error}); pip install 'dendril[dask]'") from error
    return stack.enter_context(dask_workers(cube, scheduler))


def _without_bands(
    scene: CubeScene, sample: Pixels, reason: str, is_dropped: Array
) -> tuple[CubeScene, Pixels]:
    """`is_dropped` is in the scene's order of bands, as the sample is."""
    if not is_dropped.any():
        return scene, sample
    cleaning = scene.cleaning.without_bands(reason, scene.in_file_order(is_dropped[None])[0])
    narrower = Pixels(sample.positions, sample.spectra[:, ~is_dropped])
    return CubeScene(scene.cube, cleaning, scene.passes), narrower
