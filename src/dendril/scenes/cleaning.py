"""Decides which bands and pixels of a cube hold data. The rules are in docs/scenes.md."""

from dataclasses import dataclass, replace

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.io.cube import Cube
from dendril.scenes.census import REPEATED, Census, Question, box_of
from dendril.scenes.partial_fill import PartialFill, partial_fill
from dendril.scenes.regions import covered, region_numbers, touch_edge
from dendril.scenes.workers import Block, Passes
from dendril.unmixing._linear import rank

_OFTEN_MISSING = 0.25  # of the pixels; a band that is missing less often masks them instead
_LEAST_REPEATS = 8  # on the edge; resampling repeats a real pixel a few times
_LEAST_PANEL = 4  # pixels; a smaller flat region is a dead or a hot spot


@dataclass(frozen=True, eq=False)
class Cleaning:
    """Only the reasons that apply are listed."""

    bands: Array  # the indices of those kept
    blocks: list[Block]
    dropped_bands: dict[str, Array]  # the reason, and the indices
    masked_pixels: dict[str, int]  # the reason, and how many
    undeclared_fill: tuple[float, ...] = ()  # the values found, as stored

    @property
    def pixels(self) -> int:
        return _count(self.blocks)

    def without_bands(self, reason: str, is_dropped: Array) -> "Cleaning":
        if not is_dropped.any():
            return self
        earlier = self.dropped_bands.get(reason, self.bands[:0])
        dropped = self.dropped_bands | {reason: np.union1d(earlier, self.bands[is_dropped])}
        return replace(self, bands=self.bands[~is_dropped], dropped_bands=dropped)

    def with_blocks(self, blocks: list[Block], **reasons: int) -> "Cleaning":
        found = {reason.replace("_", " "): count for reason, count in reasons.items() if count}
        return replace(self, blocks=blocks, masked_pixels=self.masked_pixels | found)


def clean(cube: Cube, passes: Passes, wanted: Cleaning) -> Cleaning:
    """Narrow what the user wants. A clean cube takes one pass; most others take two."""
    repeated = partial = None
    while True:
        if not len(wanted.bands):
            reasons = ", ".join(f"{len(at)} {why}" for why, at in wanted.dropped_bands.items())
            raise InputError(f"{cube.name} has no band left to unmix ({reasons})")
        question = Question(cube.store.shape[:2], wanted.bands, cube.fill_values, repeated, partial)
        census = Census.of(passes.run("Checking bands and pixels", question, wanted.blocks))
        if not census.lit:
            raise InputError(f"{cube.name} has no valid pixel: all are masked, no data or zero")
        if (is_sparse := _too_sparse(census.missing, census.lit)).any():
            is_empty = census.missing == census.lit
            wanted = wanted.without_bands("all fill", is_empty)
            wanted = wanted.without_bands("often missing", is_sparse[~is_empty])
            repeated = None  # it has the bands of before
        elif repeated is None and (repeated := _repeated_fill(census)) is not None:
            continue
        elif partial or not (partial := _partial_fill(census, wanted.bands)):
            break

    no_data = wanted.pixels - _count(census.blocks) - census.blank
    cleaning = wanted.with_blocks(census.blocks, no_data=no_data, all_zero=census.blank)
    cleaning = _without_fill_regions(cleaning, census)
    if partial:
        found = sorted({*cleaning.undeclared_fill, *partial.values})
        cleaning = replace(cleaning, undeclared_fill=tuple(found))
    if not cleaning.pixels:
        reasons = ", ".join(f"{count:,} {why}" for why, count in cleaning.masked_pixels.items())
        raise InputError(f"{cube.name} has no valid pixel ({reasons})")
    if len(census.extremes) and not (is_constant := np.equal(*census.extremes)).all():
        cleaning = cleaning.without_bands("constant", is_constant)
    return cleaning


def _count(blocks: list[Block]) -> int:
    return sum(int(block.counts.sum()) for block in blocks)


def _too_sparse(missing: Array, pixels: int) -> Array:
    """The bands whose loss keeps the most values, if their gaps lie in the same pixels."""
    limits = np.unique(np.r_[missing[missing > _OFTEN_MISSING * pixels], 0])
    limits[0] = missing[missing <= _OFTEN_MISSING * pixels].max(initial=0)
    values = np.searchsorted(np.sort(missing), limits, side="right") * (pixels - limits)
    return missing > limits[values.argmax()] if values.any() else missing < 0


def _repeated_fill(census: Census) -> Array | None:
    """The one spectrum that repeats along the edge of a scene whose others never do."""
    edge = np.ascontiguousarray(np.vstack(census.edge))
    if len(edge) < _LEAST_REPEATS:
        return None
    whole = edge.view(f"V{edge.shape[1] * edge.itemsize}").ravel()
    _, rows, counts = np.unique(whole, return_index=True, return_counts=True)
    runner_up, most = np.sort(np.r_[0, counts])[-2:]
    if most < max(_LEAST_REPEATS, 3 * runner_up):
        return None
    spectrum, examples = edge[rows[counts.argmax()]], np.vstack(census.examples)
    others = examples[(examples != spectrum).any(axis=1)]
    is_beyond = (spectrum == spectrum[0]).all() and _is_beyond(spectrum[:1], others).all()
    return spectrum if is_beyond or _is_noisy(others) else None


def _partial_fill(census: Census, bands: Array) -> PartialFill | None:
    if not len(census.extremes):
        return None
    examples = np.vstack(census.examples)
    spectra = np.vstack([examples, *census.edge])
    found = partial_fill(spectra, census.extremes, bands, _is_noisy(examples))
    return found if found.values else None


def _is_noisy(spectra: Array) -> bool:
    """Only a simulation is free of noise, and there a real material may repeat exactly."""
    if len(spectra) < 2:
        return False
    varying = spectra[:, (spectra != spectra[0]).any(axis=0)].astype(float)
    varying = varying[:, :: 1 + varying.shape[1] // 64]
    return varying.size > 0 and rank(varying) >= 0.75 * min(varying.shape)


def _is_beyond(values: Array, spectra: Array) -> Array:
    """Which values no material of the scene could have."""
    if not spectra.size:
        return np.ones(len(values), bool)
    low, high = float(spectra.min()), float(spectra.max())
    return (values < min(low, 0)) | (values > high + 10 * (high - low))


def _without_fill_regions(cleaning: Cleaning, census: Census) -> Cleaning:
    runs = np.concatenate(census.runs)
    if not len(runs):
        return cleaning
    regions, sizes = region_numbers(runs), runs["stop"] - runs["start"]
    values = runs["value"]
    is_fill = np.bincount(regions, touch_edge(runs, box_of(census.blocks)))[regions] > 0
    if len(census.extremes):  # a hole in the scene; saturation lies at the other end of the range
        is_fill |= values < min(0, 2 * float(census.extremes.min()))
    is_dead = ~is_fill & (np.bincount(regions, sizes)[regions] < _LEAST_PANEL)
    if not _is_noisy(np.vstack(census.examples)):
        is_impossible = _is_beyond(values, census.extremes)
        is_fill, is_dead = is_fill & is_impossible, is_dead & is_impossible

    ends = np.cumsum([len(each) for each in census.runs])[:-1]
    blocks = [
        Block.of(block.window, block.counts & ~covered(own[is_masked], block.window))
        if is_masked.any()
        else block
        for block, own, is_masked in zip(
            census.blocks, census.runs, np.split(is_fill | is_dead, ends), strict=True
        )
    ]
    found = np.unique(values[is_fill & (values != REPEATED)])[:8]
    return replace(cleaning, undeclared_fill=tuple(found.tolist())).with_blocks(
        blocks, undeclared_fill=int(sizes[is_fill].sum()), dead=int(sizes[is_dead].sum())
    )
