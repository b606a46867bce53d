"""Ordinary pictures, as arrays of one size and one mode."""

import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.io.image_pixels import read_pixels
from dendril.kernels.threads import parallel_map

_THREAD_BYTES = 5000  # in each file, before decoding outweighs Python's share
_DTYPES: dict[str, type] = {"8-bit": np.uint8, "16-bit": np.uint16, "real": np.float32}
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Form(NamedTuple):
    shape: tuple[int, ...]  # (height, width), and 3 for colour
    depth: str  # "8-bit", "16-bit", or "real" for values on no known scale

    @classmethod
    def of(cls, image: Array) -> "Form":
        return cls(image.shape, {"B": "8-bit", "H": "16-bit"}.get(image.dtype.char, "real"))

    @property
    def size(self) -> str:
        return f"{self.shape[1]}x{self.shape[0]}"

    @property
    def mode(self) -> str:
        return f"{self.depth} {'colour' if len(self.shape) == 3 else 'grey'}"


class Images(NamedTuple):
    values: Array
    conversions: list[str]


def read_images(
    files: Sequence[Path], size: tuple[int, int] | None = None, like: Form | None = None
) -> Images:
    """Resized to `size` (height, width), and converted to the mode of `like`, or the plainest."""
    with warnings.catch_warnings(action="ignore"):  # Pillow's, about metadata
        images = _of_one_size(files, size, like)
    forms = [Form.of(image) for image, _ in images]
    like = like or Form(
        min((form.shape for form in forms), key=len),
        "8-bit" if any(form.depth == "8-bit" for form in forms) else forms[0].depth,
    )
    values: Array = np.empty((len(files), *like.shape), _DTYPES[like.depth])
    for place, (form, (image, changes)) in enumerate(zip(forms, images, strict=True)):
        values[place] = image if form == like else _converted(image, like)
        if form != like:
            changes.append(f"converted from {form.mode} to {like.mode}")
    counts = Counter(change for _, changes in images for change in changes)
    return Images(values, [f"{n} of {len(files)} images {change}" for change, n in counts.items()])


def _of_one_size(
    files: Sequence[Path], size: tuple[int, int] | None, like: Form | None
) -> list[tuple[Array, list[str]]]:
    """Stops at the first image that does not fit."""
    first = read_pixels(files[0], size, len(files))
    wanted = like or Form.of(first[0])
    others = "the stored images are" if like else f"{files[0]} is"
    remedy = "add --resize" if like else f"add --size {wanted.size} to resize them all"

    def read(file: Path) -> tuple[Array, list[str]]:
        image, changes = first if file is files[0] else read_pixels(file, size, len(files))
        if (form := Form.of(image)).size != wanted.size:
            raise InputError(f"{file} is {form.size}, but {others} {wanted.size}; {remedy}")
        if form.depth != wanted.depth and "real" in (form.depth, wanted.depth):
            raise InputError(
                f"{file} is {form.mode}, but others are {wanted.mode}, and real values have no "
                "known scale; convert them to one kind"
            )
        return image, list(changes)

    is_shared = files[0].stat().st_size > _THREAD_BYTES
    return parallel_map(read, files) if is_shared else list(map(read, files))


def _converted(image: Array, like: Form) -> Array:
    values = image.astype(np.float32)
    if image.ndim != len(like.shape):
        values = values @ _LUMA if image.ndim == 3 else np.dstack([values] * 3)
    if like.depth == "real":
        return values
    return np.rint(values * (np.iinfo(_DTYPES[like.depth]).max / np.iinfo(image.dtype).max))
