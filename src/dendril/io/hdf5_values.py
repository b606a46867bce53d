"""The values of an HDF5 array.

h5py lets one thread in at a time, so plain and deflated values are read and decoded outside it.
"""

import zlib
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path

import h5py
import numpy as np

from dendril._typing import Array, DType
from dendril.errors import FileError
from dendril.io.cube import Axes, Window, arranged, pieces, shifted, strip_chunk
from dendril.io.hdf5 import opened
from dendril.io.raw import RawStore
from dendril.io.reading import refuse_expansion

_DEFLATE, _SHUFFLE = h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE
_SMALL_CHUNK_BYTES = 1 << 14  # which h5py steps through more quickly


@dataclass(frozen=True)
class Hdf5Store:
    """Each read opens the file afresh."""

    path: Path
    key: str
    shape: tuple[int, int, int]
    dtype: DType
    axes: Axes
    chunk: tuple[int, int]

    @classmethod
    def of(cls, path: Path, key: str, dataset: h5py.Dataset, axes: Axes) -> "Hdf5Store":
        refuse_unreadable(path, dataset)
        shape = arranged(dataset.shape, axes)
        chunk = strip_chunk(shape, by_columns=axes[1] < axes[0])
        if dataset.chunks:
            chunk = arranged(dataset.chunks, axes)[:2]
        return cls(path, key, shape, dataset.dtype, axes, chunk)

    def read(self, window: Window) -> Array:
        parts = [(*window, slice(0, self.shape[2]))[self.axes.index(axis)] for axis in range(3)]
        with opened(self.path) as file:
            dataset = file[self.key]
            if (arranged(dataset.shape, self.axes), dataset.dtype) != (self.shape, self.dtype):
                raise FileError(f"{self.path} changed while it was being read; try again")
            values, parts = None, parts[: dataset.ndim]
            if dataset.id.get_type() == h5py.h5t.py_create(self.dtype):  # as NumPy stores it
                if dataset.id.get_storage_size() and (offset := dataset.id.get_offset()):
                    layout = self.dtype, dataset.shape, False, self.axes
                    return RawStore.of_array(self.path, offset, *layout).read(window)
                values = _inflated(dataset, parts)
            if values is None:
                values = dataset[tuple(parts)]
        return np.atleast_3d(values).transpose(self.axes)


def refuse_unreadable(path: Path, dataset: h5py.Dataset) -> None:
    chunk = dataset.chunks or dataset.shape
    count = prod(-(-side // (step or 1)) for side, step in zip(dataset.shape, chunk, strict=True))
    refuse_expansion(path, prod(chunk) * dataset.dtype.itemsize, count)
    for code in _filters(dataset):
        if not h5py.h5z.filter_avail(code):
            raise FileError(
                f"{path} is compressed with HDF5's filter {code}, which h5py lacks; "
                "save it with gzip or with no compression"
            )


def _filters(dataset: h5py.Dataset) -> list[int]:
    layout = dataset.id.get_create_plist()
    return [layout.get_filter(place)[0] for place in range(layout.get_nfilters())]


def _inflated(dataset: h5py.Dataset, parts: list[slice]) -> Array | None:
    """None for anything unusual, such as a chunk that is missing or damaged."""
    filters, chunk, dtype = _filters(dataset), dataset.chunks, dataset.dtype
    if filters not in ([_DEFLATE], [_SHUFFLE, _DEFLATE]):
        return None
    if (size := prod(chunk) * dtype.itemsize) < _SMALL_CHUNK_BYTES:
        return None
    values = np.empty([part.stop - part.start for part in parts], dtype)
    for piece in product(*map(pieces, parts, chunk)):
        corner = [side.start - side.start % step for side, step in zip(piece, chunk, strict=True)]
        try:
            skipped, packed = dataset.id.read_direct_chunk(tuple(corner))
            plain = (stream := zlib.decompressobj()).decompress(packed, size + 1)
        except (OSError, RuntimeError, MemoryError, SystemError, zlib.error):
            return None
        if len(plain) > size:  # h5py would inflate all of it
            raise ValueError("a chunk holds more than it should")
        if skipped or len(plain) != size or not stream.eof:
            return None
        block = np.frombuffer(plain, np.uint8)
        if _SHUFFLE in filters:  # the first byte of every value, then the second, and so on
            block = np.stack(tuple(block.reshape(dtype.itemsize, -1)), axis=1)
        inflated = block.view(dtype).reshape(chunk)
        values[shifted(piece, [part.start for part in parts])] = inflated[shifted(piece, corner)]
    return values
