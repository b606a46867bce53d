"""A cleaned cube as the passes of extraction and mapping see it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from dendril._typing import Array, DType
from dendril.io.bands import Bands
from dendril.io.cube import Cube, with_bands
from dendril.scenes.census import box_of
from dendril.scenes.cleaning import Cleaning
from dendril.scenes.regions import Box
from dendril.scenes.workers import Block, Passes, Result
from dendril.unmixing.blocks import Picker, Pixels, merged, picked, sampled, union


@dataclass(frozen=True, eq=False)
class Decoder:
    """Turns stored values into spectra. It is all that a worker needs to know of the cube."""

    indices: Array  # of the bands, in the order in which spectra have them
    bands: Bands
    dtype: DType
    box: Box  # positions count from its corner, so padding changes no result

    def pixels(self, stored: Array, block: Block) -> Pixels:
        stored = with_bands(stored, self.indices)
        if abs(stored.strides[2]) > abs(stored.strides[1]):  # by band, and so it stays
            spectra = stored.transpose(2, 0, 1).reshape(len(self.indices), -1)
            spectra = (spectra if block.bits is None else spectra.compress(block.counts.flat, 1)).T
        else:
            spectra = stored.reshape(-1, len(self.indices))
            spectra = spectra if block.bits is None else spectra.compress(block.counts.flat, 0)
        return Pixels(self._positions(block), self.bands.scaled(spectra, self.dtype))

    def sample(self, scene_pixels: int, stored: Array, block: Block) -> Pixels:
        positions = self._positions(block)
        rows = sampled(positions, scene_pixels)
        y, x = np.divmod(np.flatnonzero(block.counts)[rows], block.window.shape[1])
        spectra = with_bands(stored[y, x], self.indices)
        return Pixels(positions[rows], self.bands.scaled(spectra, self.dtype))

    def _positions(self, block: Block) -> Array:
        (rows, columns), (top, _, left, right) = np.ogrid[block.window], self.box
        return ((rows - top) * (right - left) + (columns - left))[block.counts]


class CubeScene:
    """Spectra rise in wavelength here, since a spike is known by its neighbouring bands."""

    def __init__(self, cube: Cube, cleaning: Cleaning, passes: Passes) -> None:
        self.cube, self.cleaning, self.passes = cube, cleaning, passes
        self.bands = cube.bands.take(cleaning.bands)  # in the file's order
        rising = self.bands.numbers if self.bands.wavelengths is None else self.bands.wavelengths
        self.order = np.argsort(rising, kind="stable")
        self.box = box_of(cleaning.blocks)
        self.shape, self.width = (cleaning.pixels, len(self.bands)), self.box.right - self.box.left
        indices = cleaning.bands[self.order]
        self._decoder = Decoder(indices, cube.bands.take(indices), cube.dtype, self.box)

    def gather(self, pick: Picker) -> Pixels:
        return merged(pick, self.each("Searching for materials", partial(_picked, pick)))

    def sample(self) -> Pixels:
        work = partial(self._decoder.sample, self.shape[0])
        return union(self.passes.run("Sampling", work, self.cleaning.blocks))

    def each(self, stage: str, work: Callable[[Pixels, Block], Result]) -> Iterator[Result]:
        """One pass: `work` on the valid pixels of each block that has any."""
        return self.passes.run(stage, partial(_decoded, self._decoder, work), self.cleaning.blocks)

    def in_file_order(self, spectra: Array) -> Array:
        return spectra[:, np.argsort(self.order)]


def _decoded(
    decoder: Decoder, work: Callable[[Pixels, Block], Result], stored: Array, block: Block
) -> Result:
    return work(decoder.pixels(stored, block), block)


def _picked(pick: Picker, pixels: Pixels, _: Block) -> Pixels:
    return picked(pick, pixels)
