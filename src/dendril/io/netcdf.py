"""The variables of any HDF5 file, with what NetCDF-4 adds: dimensions, fill and valid ranges."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from dendril._typing import Array, DType
from dendril.errors import InputError
from dendril.io import cf
from dendril.io.cube import Axes, Store, Window
from dendril.io.hdf5 import datasets_of, opened_for_listing
from dendril.io.hdf5_values import Hdf5Store, refuse_unreadable
from dendril.io.variables import Contents, Variable, band_attributes

_BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable"


@dataclass(frozen=True)
class _ValidStore:
    """Values as NetCDF means them: perhaps unsigned, and NaN outside any valid range."""

    stored: Hdf5Store
    meant: DType
    limits: tuple[float, float] | None

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.stored.shape

    @property
    def dtype(self) -> DType:
        return np.result_type(self.meant, np.float32) if self.limits else self.meant

    @property
    def chunk(self) -> tuple[int, int]:
        return self.stored.chunk

    def read(self, window: Window) -> Array:
        values = self.stored.read(window).view(self.meant).astype(self.dtype, copy=False)
        if self.limits:
            with np.errstate(over="ignore"):
                values[(values < self.limits[0]) | (values > self.limits[1])] = np.nan
        return values


@contextmanager
def hdf5_contents(path: Path, wanted: str | None = None) -> Iterator[Contents]:
    """They can be used only inside the block, though their stores outlive it."""
    with opened_for_listing(path) as file:
        datasets = datasets_of(file, path)
        for key, dataset in datasets.items():
            if dataset is None and (not wanted or f"{wanted.lstrip('/')}/".startswith(f"{key}/")):
                raise InputError(
                    f"{path} keeps {key!r} in another file, which dendril does not follow; "
                    "give that file, or choose another array with --variable"
                )
        inside = {key: dataset for key, dataset in datasets.items() if dataset is not None}
        keys, variables = {dataset.id: key for key, dataset in inside.items()}, {}
        for key, dataset in inside.items():
            if dataset.shape is not None and _BARE_DIMENSION not in cf.text(dataset.attrs, "NAME"):
                variables[key] = _variable(path, key, dataset, _dimensions(dataset, keys))
                variables |= band_attributes(f"{key}/", dataset.attrs)
        variables = band_attributes("", file.attrs) | variables
        yield Contents(path, "HDF5", variables, file.attrs)


def _variable(path: Path, key: str, dataset: h5py.Dataset, dimensions: tuple[str, ...]) -> Variable:
    dtype, attributes = dataset.dtype, ChainMap({}, dataset.attrs)
    # What was never written. NetCDF has a default for each type, which for bytes is also data.
    is_image = dataset.ndim > 1 and dtype.kind in "iuf" and dtype.itemsize > 1
    if is_image and "_FillValue" not in attributes and dataset.fillvalue:
        attributes["_FillValue"] = dataset.fillvalue
    if dtype.kind == "i" and cf.text(attributes, "_Unsigned").lower() == "true":
        dtype = np.dtype(dtype.str.replace("i", "u"))
        for name in *cf.FILLS, *cf.RANGES:
            if (numbers := cf.numbers(attributes, name)) and isinstance(numbers[0], int):
                attributes[name] = np.array(numbers).astype(dtype)

    def load() -> Array:
        refuse_unreadable(path, dataset)
        return np.asarray(dataset[()]).astype(dtype, copy=False)

    def store(axes: Axes) -> Store:
        stored = Hdf5Store.of(path, key, dataset, axes)
        limits = cf.valid_range(attributes, is_integer=dtype.kind != "f")
        return _ValidStore(stored, dtype, limits) if limits or dtype != stored.dtype else stored

    return Variable(dataset.shape, dtype, load, store, dimensions, attributes)


def _dimensions(dataset: h5py.Dataset, keys: Mapping[Any, str]) -> tuple[str, ...]:
    """HDF5's own calls for dimensions trust these attributes, and search the file for each name."""
    names = [""] * dataset.ndim
    if "DIMENSION_LABELS" in dataset.attrs:
        names = list(map(str, dataset.attrs["DIMENSION_LABELS"].astype(str)))
    if "DIMENSION_LIST" in dataset.attrs:
        names = [
            keys.get(h5py.h5r.dereference(scales[0], dataset.id), "") if len(scales) else label
            for scales, label in zip(dataset.attrs["DIMENSION_LIST"], names, strict=True)
        ]
    return tuple(names) if len(names) == dataset.ndim else ()
