"""The bands and pixels that the user asks for."""

import os
import re
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril.errors import InputError
from dendril.io.bands import Bands
from dendril.io.cube import Cube
from dendril.io.masks import Mask, read_mask
from dendril.scenes.cleaning import Cleaning
from dendril.scenes.workers import Block

BandChoice: TypeAlias = str | slice | ArrayLike | None
MaskChoice: TypeAlias = str | os.PathLike[str] | ArrayLike | None

_NUMBER = r"(\d+(?:\.\d*)?|\.\d+)"
_UNIT = r"(nm|um|μm)?"
_RANGE = re.compile(rf"{_NUMBER}{_UNIT}(?:[-–]{_NUMBER}{_UNIT})?")


def as_mask(choice: MaskChoice) -> Mask | None:
    if isinstance(choice, str | os.PathLike):
        return read_mask(Path(choice))
    return None if choice is None else Mask.of("array", choice)


def narrowed(cube: Cube, bands: BandChoice, mask: Mask | None) -> Cleaning:
    blocks = [Block(window) for window in cube.windows()]
    wanted = Cleaning(np.arange(len(cube.bands)), blocks, {}, {})
    wanted = wanted.without_bands("flagged bad", ~cube.bands.is_good)
    if bands is not None:
        wanted = wanted.without_bands("not selected", ~_is_chosen(bands, cube)[wanted.bands])
    if mask is None:
        return wanted
    is_kept = mask.on(cube)
    blocks = [Block.of(block.window, is_kept[block.window]) for block in blocks]
    return wanted.with_blocks(blocks, outside_the_mask=int(is_kept.size - is_kept.sum()))


def _is_chosen(choice: str | slice | ArrayLike, cube: Cube) -> Array:
    if isinstance(choice, str):
        parts = "".join(choice.casefold().split()).split(",")
        return np.any([_is_in_range(part, cube.bands, cube.name) for part in parts], axis=0)
    if isinstance(choice, tuple) and len(choice) == 2:
        raise InputError(f"bands={choice} could be a range or two bands; give a slice or a list")
    is_chosen = np.zeros(len(cube.bands), bool)
    try:
        is_chosen[choice if isinstance(choice, slice) else np.asarray(choice)] = True
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(
            f"bands must be ranges in a string, or index the {len(cube.bands)} bands of {cube.name}"
        ) from error
    return is_chosen


def _is_in_range(text: str, bands: Bands, name: str) -> Array:
    if not (match := _RANGE.fullmatch(text)):
        raise InputError(f"cannot read the bands {text!r}; write them as 5-100,120 or 400-1300nm")
    first, first_unit, last, last_unit = match.groups()
    if not (first_unit or last_unit):
        low, high = sorted([float(first), float(last or first)])
        if low < 1 or high > len(bands) or low % 1 or high % 1:
            hint = "end wavelengths with nm or um" if low else "count them from 1"
            raise InputError(f"{name} has bands 1 to {len(bands)}, not {text}; {hint}")
        return (low <= bands.numbers) & (bands.numbers <= high)
    if bands.wavelengths is None:
        raise InputError(f"{name} has no wavelengths, so choose bands by number, not as {text}")
    ends = (first, first_unit or last_unit), (last or first, last_unit or first_unit)
    low, high = sorted(round(float(end) * (1 if unit == "nm" else 1e3), 6) for end, unit in ends)
    if not (is_inside := (low <= bands.wavelengths) & (bands.wavelengths <= high)).any():
        raise InputError(f"{name} has no band in {text}")
    return is_inside
