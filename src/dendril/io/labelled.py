"""xarray's DataArray and Dataset. Neither xarray nor Dask is imported, and nothing is computed."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from dendril._typing import Array, DType
from dendril.errors import FileError
from dendril.io.cube import Axes, Cube, Window, pixels_in_window
from dendril.io.named import open_named
from dendril.io.variables import Contents, Variable, band_attributes

_MOST_WINDOWS = 16  # the size of a window of whole chunks, in usual windows


@dataclass(frozen=True, eq=False)
class LabelledStore:
    name: str
    values: Any  # an xarray Variable in (y, x, band), which may load from a file on demand

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.values.shape

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def chunk(self) -> tuple[int, int]:
        rows, columns, _ = self.values.chunks or [[1]] * 3
        # With a chunk for each band, whole chunks would make the scene one window.
        fitting = _MOST_WINDOWS * pixels_in_window(self.shape[2]) // max(columns)
        return max(1, min(max(rows), fitting)), max(columns)

    def read(self, window: Window) -> Array:
        try:
            return np.asarray(self.values[window.rows, window.columns])
        except OSError as error:
            raise FileError(f"cannot read {self.name}: {error}; check its files") from error


class DaskStore(LabelledStore):
    @property
    def lazy(self) -> Any:
        """The (y, x, band) Dask array."""
        return self.values.data


def open_xarray(source: Any, variable: str | None, axes: str | None) -> Cube:
    if hasattr(source, "data_vars"):
        name, arrays = "Dataset", source.variables
    else:
        name, variable = str(source.name or "DataArray"), ""
        arrays = {**source.coords.variables, "": source.variable}
    variables = {str(key): _variable(name, array) for key, array in arrays.items()}
    contents = Contents(name, "xarray", variables | band_attributes("", source.attrs))
    return open_named(contents, variable, axes)


def _variable(name: str, array: Any) -> Variable:
    attributes = array.attrs | {k: v for k, v in array.encoding.items() if k == "grid_mapping"}
    if array.ndim > 3:  # such as a single time
        array = array.squeeze()
    store = partial(_store, name, array)
    dimensions = tuple(map(str, array.dims))
    return Variable(array.shape, array.dtype, array.to_numpy, store, dimensions, attributes)


def _store(name: str, array: Any, axes: Axes) -> LabelledStore:
    dimensions = (*array.dims, "one column")
    ordered = [dimensions[axis] for axis in axes]
    values = array.transpose(*ordered) if array.ndim == 3 else array.set_dims(ordered)
    return (DaskStore if values.chunks else LabelledStore)(name, values)
