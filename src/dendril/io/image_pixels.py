"""One picture's pixels, upright and opaque, as a viewer would show them."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from PIL.ExifTags import Base as Tag

from dendril._typing import Array
from dendril.errors import InputError
from dendril.io.image_files import FORMATS
from dendril.io.reading import binary_file, parsing

_MOST_PIXELS = 80_000_000
_MOST_PIXELS_IN_ALL = 2_000_000_000
_WHITE = 65535
_ON_WHITE = "laid on white, where transparent"


def read_pixels(path: Path, size: tuple[int, int] | None, count: int) -> tuple[Array, list[str]]:
    """Grey or RGB at `size` (height, width), and what was changed. It is one of `count` images."""
    with binary_file(path, "an image") as file, parsing(path, "image"):
        try:
            image: Image.Image = Image.open(file, formats=FORMATS)
        except Image.DecompressionBombError:
            raise _too_large(path) from None
        if image.width * image.height > _MOST_PIXELS:
            raise _too_large(path)
        height, width = size or (image.height, image.width)
        if count * height * width > _MOST_PIXELS_IN_ALL:
            raise InputError(
                f"{count:,} images of {width}x{height}, like {path}, have over "
                f"{_MOST_PIXELS_IN_ALL:,} pixels, the limit; store them with a smaller --size"
            )
        changes = ["read as their first frame"] if getattr(image, "is_animated", False) else []
        ImageOps.exif_transpose(image, in_place=True)
        is_signed = getattr(image, "tag_v2", {}).get(Tag.SampleFormat) == (2,)
        if is_signed or image.mode[0] in "IF":
            pixels = _deep(image, is_signed, changes)
        else:
            pixels = _opaque(image, changes)
        if not size or pixels.shape[:2] == size:
            return pixels, changes
        return _resized(pixels, size), [*changes, f"resized to {width}x{height}"]


def _too_large(path: Path) -> InputError:
    return InputError(f"{path} has over {_MOST_PIXELS:,} pixels, the limit; shrink it")


def _opaque(image: Image.Image, changes: list[str]) -> Array:
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        image = image.convert("RGBA")
        if image.getchannel("A").getextrema() != (255, 255):
            changes.append(_ON_WHITE)
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _deep(image: Image.Image, is_signed: bool, changes: list[str]) -> Array:
    """uint16, or float32 if the scale is unknown. Pillow leaves these values as they are stored."""
    pixels, tags = np.asarray(image), getattr(image, "tag_v2", {})
    if image.mode in ("I", "L") and tags:  # Pillow has only signed 32 bits, and unsigned 8
        pixels = pixels.view(f"{'i' if is_signed else 'u'}{pixels.itemsize}")
    if image.mode == "F" or (tags and not image.mode.startswith("I;16")):
        return pixels.astype(np.float32)
    if tags.get(Tag.BitsPerSample) == (12,):
        pixels = np.rint(pixels * (_WHITE / 4095))
    if tags.get(Tag.PhotometricInterpretation) == 0:  # zero is white
        pixels = _WHITE - pixels
    if (is_clear := pixels == image.info.get("transparency", np.nan)).any():
        changes.append(_ON_WHITE)
    return np.where(is_clear, _WHITE, pixels).astype(np.uint16)


def _resized(pixels: Array, size: tuple[int, int]) -> Array:
    image = Image.fromarray(pixels if pixels.dtype == np.uint8 else pixels.astype(np.float32))
    resized = np.asarray(image.resize(size[::-1], Image.Resampling.BILINEAR))
    return np.rint(resized).astype(np.uint16) if pixels.dtype == np.uint16 else resized
