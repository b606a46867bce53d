"""A TIFF's directories of tags, for what GDAL hides or is slow to tell.

Editing a TIFF moves its tags to the end. GDAL skips any that are then cut off, such as the scales.
"""

import struct
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import IO, Any

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.io.reading import binary_file, file_size, refuse_short_file

_MOST_TAGS = 500_000  # in all the directories
_TYPE_BYTES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8}
_IS_OVERVIEW_OR_MASK = 0b101


class Tag(IntEnum):
    SUBFILE_TYPE = 254
    WIDTH = 256
    HEIGHT = 257
    BITS = 258
    COMPRESSION = 259
    PHOTOMETRIC = 262
    FILL_ORDER = 266
    STRIP_OFFSETS = 273
    BANDS = 277
    STRIP_HEIGHT = 278
    STRIP_BYTES = 279
    PLANAR = 284
    TILE_WIDTH = 322
    TILE_HEIGHT = 323
    TILE_OFFSETS = 324
    TILE_BYTES = 325


@dataclass(frozen=True)
class Page:
    path: Path
    byte_order: Any
    offset: int  # of its directory
    tags: dict[int, tuple[int, int, bytes | int]]  # the bytes in a value, their count, and where

    def numbers(self, tag: Tag) -> Array:
        size, count, place = self.tags.get(tag, (1, 0, b""))
        dtype = f"{self.byte_order}u{size}"
        if isinstance(place, bytes):
            return np.frombuffer(place, dtype, count)
        return np.fromfile(self.path, dtype, count, offset=place)

    def number(self, tag: Tag, default: int = 1) -> int:
        numbers = self.numbers(tag)
        return int(numbers[0]) if len(numbers) else default

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.number(Tag.HEIGHT), self.number(Tag.WIDTH), self.number(Tag.BANDS)


def read_pages(path: Path) -> list[Page]:
    """The first image, and any later ones of its size. Overviews, masks and previews are not."""
    with binary_file(path) as file:
        pages = _directories(path, file)
    return pages[:1] + [
        page
        for page in pages[1:]
        if not page.number(Tag.SUBFILE_TYPE, 0) & _IS_OVERVIEW_OR_MASK
        and page.shape == pages[0].shape
    ]


def _directories(path: Path, file: IO[bytes]) -> list[Page]:
    order, end = "<" if file.read(2) == b"II" else ">", file_size(path)

    def records(layout: str, start: int, count: int = 1) -> list[tuple[Any, ...]]:
        size = count * struct.calcsize(order + layout)
        if start + size > end:
            refuse_short_file(path, start + size)
        file.seek(start)
        return list(struct.iter_unpack(order + layout, file.read(size)))

    is_big_tiff = records("H", 2) == [(43,)]
    counter, pointer, width = ("Q", "Q", 8) if is_big_tiff else ("H", "I", 4)
    entry, tag_count = f"HH{pointer}{width}s", 0
    pages: dict[int, Page] = {}
    [(directory,)] = records(pointer, width)
    while directory and directory not in pages:
        [(count,)] = records(counter, directory)
        tags: dict[int, tuple[int, int, bytes | int]] = {}
        if (tag_count := tag_count + max(count, 10)) > _MOST_TAGS:
            raise InputError(f"{path} has over {_MOST_TAGS:,} tags, which is the limit; check it")
        first = directory + struct.calcsize(order + counter)
        for tag, kind, length, place in records(entry, first, count):
            if length * (size := _TYPE_BYTES.get(kind, 1)) > width:  # smaller ones are inline
                (place,) = struct.unpack(order + pointer, place)
                if place + length * size > end:
                    refuse_short_file(path, place + length * size)
            tags.setdefault(tag, (size, length, place))
        pages[directory] = Page(path, order, directory, tags)
        [(directory,)] = records(pointer, first + count * struct.calcsize(order + entry))
    return [*pages.values()]
