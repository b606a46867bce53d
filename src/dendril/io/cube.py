"""A scene on disk or in memory: what its file declares, and its values, a window at a time."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import pairwise, product
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from dendril._typing import Array, DType
from dendril.errors import InputError
from dendril.io.bands import Bands
from dendril.kernels.threads import parallel_map, spans, thread_count

MOST_PIXELS = 1 << 34
MOST_BANDS = 8192
_WINDOW_VALUES = 1 << 22
_CACHED_VALUES = 1 << 21  # few enough to stay in the processor's cache while they are scaled
_MOST_WINDOW_VALUES = 1 << 28  # past this, decoding a chunk again is better than holding it

Axes: TypeAlias = tuple[int, int, int]  # which of an array's axes are y, x and band


class Window(NamedTuple):
    """Both slices have a start and a stop, inside the image."""

    rows: slice
    columns: slice

    @classmethod
    def of(cls, slices: Any, shape: tuple[int, ...]) -> "Window":
        """From a user's slices, which may be open, negative or too long."""
        try:
            y, x = (part.indices(size) for part, size in zip(slices, shape[:2], strict=True))
        except (AttributeError, TypeError, ValueError):
            raise InputError("a window must be two slices, such as np.s_[:100, 50:80]") from None
        if y[2] != 1 or x[2] != 1:
            raise InputError("a window's slices must have a step of 1")
        return cls(*(slice(start, max(start, stop)) for start, stop, _ in (y, x)))

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.stop - self.rows.start, self.columns.stop - self.columns.start


class Store(Protocol):
    """A format's stored values. It can be pickled, and read from many threads at once."""

    @property
    def shape(self) -> tuple[int, int, int]:
        """Rows, columns and bands."""

    @property
    def dtype(self) -> DType: ...

    @property
    def chunk(self) -> tuple[int, int]:
        """The rows and columns that cost no more to read together than apart."""

    def read(self, window: Window) -> Array:
        """(y, x, band), with any strides. Callers never write to it. A failure is a FileError."""


@dataclass(frozen=True)
class Georeference:
    """Where the pixels lie on the ground."""

    # rasterio's arguments for a file on the same grid: crs and transform, or gcps, or rpcs
    profile: dict[str, Any] = field(default_factory=dict)
    # For a swath: the profile's grid, holding the flat index of each cell's pixel, or -1
    lookup: Array | None = None


@dataclass(frozen=True, eq=False)
class Cube:
    """A hyperspectral image, as `open_cube` understood it. Nothing is read until it is needed."""

    name: str  # for messages and reports
    format: str
    store: Store
    bands: Bands  # every stored band, good or not
    no_data: tuple[float, ...] = ()  # stored values that the file declares as fill
    georeference: Georeference = field(default_factory=Georeference)
    files: tuple[Path, ...] = ()  # every file that it is read from

    def __post_init__(self) -> None:
        refuse_absurd_size(self.store.shape, self.name)
        if self.store.dtype.kind not in "biuf" or self.store.dtype.itemsize > 8:
            raise InputError(
                f"{self.name} must hold real numbers of at most 64 bits, not {self.store.dtype}"
            )

    def __repr__(self) -> str:
        return "<Cube {!r}: {}, {} × {} pixels, {} bands>".format(
            self.name, self.format, *self.store.shape
        )

    @property
    def shape(self) -> tuple[int, int, int]:
        """The shape of what `read` returns."""
        return *self.store.shape[:2], len(self.good_bands)

    @property
    def wavelengths(self) -> Array | None:
        """Of the good bands, in nanometres, in the file's order."""
        return self.bands.take(self.good_bands).wavelengths

    @cached_property
    def good_bands(self) -> Array:
        """The indices of the bands that are neither flagged as bad nor all fill."""

        def is_empty(window: Window) -> Array:
            return np.asarray(self.is_fill(self.store.read(window)).all(axis=(0, 1)))

        middle = Window(*(slice(side // 2, side // 2 + 1) for side in self.store.shape[:2]))
        unseen = self.bands.is_good & is_empty(middle)  # which usually settles it
        windows = self.windows() if unseen.any() else []
        for batch in spans(len(windows), 2 * thread_count()):
            if unseen.any():
                unseen &= np.all(parallel_map(is_empty, windows[batch]), axis=0)
        return np.flatnonzero(self.bands.is_good & ~unseen)

    @property
    def dtype(self) -> DType:
        """The float that holds the stored values exactly."""
        return np.result_type(self.store.dtype, np.float32).newbyteorder("=")

    def read(self, window: tuple[slice, slice] = np.s_[:, :]) -> Array:
        """(y, x, band): scaled, good bands only, and NaN where there is no data.

        `window` is a pair of slices for the rows and the columns, such as `np.s_[:100, 50:80]`.
        In memory, the axes keep the order that they have in the file.
        """
        wanted = Window.of(window, self.store.shape)
        if wanted.shape != self.store.shape[:2] or "good_bands" in vars(self):
            return self._decoded(wanted, self.good_bands)[0]
        values, has_data = self._decoded(wanted, np.flatnonzero(self.bands.is_good))
        return with_bands(values, np.flatnonzero(has_data))  # with no pass of its own

    def _decoded(self, wanted: Window, indices: Array) -> tuple[Array, Array]:
        """The values in these bands, and which of the bands hold any data there."""
        try:
            values = allocated((*wanted.shape, len(indices)), self.dtype, axes_of(self.store))
        except MemoryError:
            raise InputError(f"{self.name} does not fit in memory; read a window of it") from None
        bands, has_data = self.bands.take(indices), np.zeros(len(indices), bool)
        corner = wanted.rows.start, wanted.columns.start

        def decode(window: Window) -> None:
            stored = with_bands(self.store.read(window), indices)
            part = bands.scaled(stored, self.dtype, out=values[shifted(window, corner)])
            if (is_missing := self.is_fill(stored)).any():
                np.copyto(part, np.nan, where=is_missing)
            is_empty = is_missing[-1, -1]  # one complete spectrum saves looking at the rest
            has_data[~(is_missing.all(axis=(0, 1)) if is_empty.any() else is_empty)] = True

        parallel_map(decode, windows_of(self.store, _CACHED_VALUES, wanted))
        return values, has_data

    @cached_property
    def fill_values(self) -> Array:
        """`no_data` as it is stored: a header's text is often rounded, or out of range."""
        declared, dtype = np.array(self.no_data, float), self.store.dtype
        with np.errstate(over="ignore", invalid="ignore"):
            if dtype.kind == "f":
                limit = np.finfo(dtype).max
                limits = np.sign(declared[np.abs(np.abs(declared) / limit - 1) < 1e-5]) * limit
                stored = np.concatenate([declared, limits]).astype(dtype)
                return stored[np.isfinite(stored)]
            return declared.astype(dtype)[declared.astype(dtype) == declared]

    def is_fill(self, stored: Array) -> Array:
        return is_fill(stored, self.fill_values)

    def windows(self) -> list[Window]:
        """Windows that cover the image, row by row, each a few megabytes."""
        return windows_of(self.store, _WINDOW_VALUES)


def windows_of(store: Store, values: int, area: Window | None = None) -> list[Window]:
    """They cover the image, or an area of it. Each is about this many values, in whole chunks."""
    (height, width, bands), (rows, columns) = store.shape, store.chunk
    pixels, most = pixels_in_window(bands, values), max(1, _MOST_WINDOW_VALUES // bands)
    columns = min(columns, width, most)
    rows = min(rows, height, most // columns)
    columns = min(width, columns * max(1, pixels // (rows * columns)))
    rows *= max(1, pixels // (rows * columns))
    y, x = area or (slice(0, height), slice(0, width))
    return [Window(*parts) for parts in product(pieces(y, rows), pieces(x, columns))]


def pieces(part: slice, step: int) -> list[slice]:
    """A slice, cut at each multiple of `step`.

    >>> [(piece.start, piece.stop) for piece in pieces(slice(3, 9), 4)]
    [(3, 4), (4, 8), (8, 9)]
    """
    cuts = [part.start, *range(part.start - part.start % step + step, part.stop, step), part.stop]
    return [slice(start, stop) for start, stop in pairwise(cuts) if start < stop]


def shifted(parts: Sequence[slice], corner: Sequence[int]) -> tuple[slice, ...]:
    """The same slices, counted from a corner."""
    return tuple(slice(p.start - at, p.stop - at) for p, at in zip(parts, corner, strict=True))


def arranged(shape: tuple[int, ...], axes: Axes) -> tuple[int, int, int]:
    """An array's shape as rows, columns and bands. A matrix has a third axis, of length 1."""
    height, width, bands = ((*shape, 1)[axis] for axis in axes)
    return height, width, bands


def axes_of(store: Store) -> Axes:
    """Where y, x and band come in the memory of what a store reads, from the slowest."""
    return getattr(store, "axes", (0, 1, 2))


def allocated(shape: tuple[int, int, int], dtype: DType, axes: Axes) -> Array:
    """An empty (y, x, band) array whose axes have these places in memory."""
    return np.empty([shape[axes.index(place)] for place in range(3)], dtype).transpose(axes)


def with_bands(stored: Array, bands: Array) -> Array:
    """These bands, laid out as they were stored, since transposing is slow."""
    if len(bands) and (bands[1:] - bands[:-1] == 1).all():
        return stored[..., bands[0] : bands[-1] + 1]
    order = np.argsort(stored.strides)[::-1]
    back = np.argsort(order)
    return stored.transpose(order).take(bands, axis=back[-1]).transpose(back)


def is_fill(stored: Array, fill_values: Array) -> Array:
    """Which stored values are declared as no data, or are not finite."""
    tests = [stored == value for value in fill_values]
    if stored.dtype.kind == "f":
        tests.append(~np.isfinite(stored))
    return reduce(operator.ior, tests) if tests else np.zeros_like(stored, bool)


def refuse_absurd_size(shape: tuple[int, int, int], name: str) -> None:
    """Formats call this before they allocate anything by what a header claims."""
    height, width, bands = map(int, shape)
    size = f"{name} has {height:,} × {width:,} pixels and {bands:,} bands"
    if min(shape) < 1:
        raise InputError(f"{size}, so it is empty; check its source")
    if height * width > MOST_PIXELS or bands > MOST_BANDS:
        raise InputError(
            f"{size}, beyond the limits of {MOST_PIXELS:,} pixels and {MOST_BANDS:,} bands; "
            "check its header, or the order of its axes"
        )


def pixels_in_window(bands: int, values: int | None = None) -> int:
    return max(1, (values or _WINDOW_VALUES) // max(bands, 64))  # few bands have results too


def strip_chunk(shape: tuple[int, int, int], *, by_columns: bool) -> tuple[int, int]:
    """The chunk of values that are stored row after row, or column after column."""
    return min(shape[0], pixels_in_window(shape[2])) if by_columns else 1, 1
