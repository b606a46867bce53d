"""A scene as extraction sees it: blocks of pixels, from which each pass picks a few."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from dendril._typing import Array
from dendril.kernels.threads import parallel_map, spans

SAMPLE_SIZE = 12_000

_BLOCK_VALUES = 1 << 20
_BLOCKS_PER_MERGE = 32


class Pixels(NamedTuple):
    """Spectra, and their positions in the scene, which rise."""

    positions: Array
    spectra: Array

    def take(self, rows: Array | slice) -> "Pixels":
        return Pixels(self.positions[rows], self.spectra[rows])


def union(parts: Iterable[Pixels]) -> Pixels:
    if len(parts := list(parts)) == 1:
        return parts[0]
    positions, spectra = map(np.concatenate, zip(*parts, strict=True))
    if (positions[1:] > positions[:-1]).all():
        return Pixels(positions, spectra)
    positions, rows = np.unique(positions, return_index=True)
    return Pixels(positions, spectra[rows])


Picker: TypeAlias = Callable[[Pixels], Array]
"""Gives the rising row numbers of the pixels to keep.

Picking from a union of picks must equal picking from everything at once. That makes the picks
summaries that merge in any order, and the result the same for any division into blocks.
"""


class Scene(Protocol):
    """Finite spectra that can be passed over block by block."""

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of pixels and of bands."""

    @property
    def width(self) -> int:
        """Positions count along image rows of this length. It is 1 where there is no image."""

    def gather(self, pick: Picker) -> Pixels:
        """Make one pass, and return what `pick` would keep of the whole scene."""

    def sample(self) -> Pixels:
        """One pass: the `sampled` pixels."""


def picked(pick: Picker, *parts: Pixels) -> Pixels:
    """Summarise a block, or merge summaries."""
    pixels = union(parts)
    rows = pick(pixels) if len(pixels.positions) else pixels.positions
    return pixels if len(rows) == len(pixels.positions) else pixels.take(rows)


class ArrayScene:
    """The rows of a (pixels, bands) array."""

    width = 1

    def __init__(self, spectra: Array) -> None:
        self._pixels, self.shape = Pixels(np.arange(len(spectra)), spectra), spectra.shape

    def gather(self, pick: Picker) -> Pixels:
        return gather_in_memory(pick, self._pixels)

    def sample(self) -> Pixels:
        return picked(lambda pixels: sampled(pixels.positions, self.shape[0]), self._pixels)


def gather_in_memory(pick: Picker, pixels: Pixels) -> Pixels:
    blocks = spans(len(pixels.spectra), max(1, _BLOCK_VALUES // pixels.spectra.shape[1]))
    return merged(pick, parallel_map(lambda block: picked(pick, pixels.take(block)), blocks))


def merged(pick: Picker, summaries: Iterable[Pixels]) -> Pixels:
    """Merge as they arrive, so that few are ever held."""
    held: list[Pixels] = []
    for summary in summaries:
        held = [*held, summary] if len(held) < _BLOCKS_PER_MERGE else [picked(pick, *held, summary)]
    return picked(pick, *held) if len(held) > 1 else held[0]


def evenly_spread(positions: Array, fraction: float) -> Array:
    """The rows of a sample that depends on position alone, and falls in step with no grid."""
    if fraction >= 1:
        return np.arange(len(positions))
    golden_turns = positions.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return np.flatnonzero(golden_turns < np.uint64(fraction * 2.0**64))


def sampled(positions: Array, scene_pixels: int) -> Array:
    """The rows in a scene's sample: about SAMPLE_SIZE in all, or every one in a small scene."""
    return evenly_spread(positions, SAMPLE_SIZE / scene_pixels)


def sample_of(spectra: Array) -> Array:
    """The `sampled` rows of a (pixels, bands) array."""
    return spectra if len(spectra) <= SAMPLE_SIZE else ArrayScene(spectra).sample().spectra


def highest(scores: Array, count: int) -> Array:
    """The rows with the highest scores. The first wins ties."""
    if len(scores) <= count:
        return np.arange(len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]
