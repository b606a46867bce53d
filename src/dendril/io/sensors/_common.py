"""What the products that are kept in HDF5 have in common."""

from typing import Any

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.io import cf
from dendril.io.bands import Bands
from dendril.io.cube import Axes, Store, is_fill, refuse_absurd_size
from dendril.io.variables import Contents, Variable

_FILL = -9999.0


def cube_store(contents: Contents, key: str, axes: Axes) -> Store:
    variable = contents.variables.get(key)
    if not variable or not variable.is_real or len(variable.shape) != 3:
        raise InputError(f"{contents.source} has no array with three axes called {key}")
    store = variable.store(axes)
    refuse_absurd_size(store.shape, str(contents.source))
    return store


def fill_values(variable: Variable) -> tuple[float, ...]:
    return cf.fill_values(variable.attributes) or (_FILL,)


def read_bands(contents: Contents, key: str, count: int, **lists: str) -> Bands:
    """`lists` names the variables, if the file has them, for arguments of `Bands.of`."""
    variables = contents.variables
    facts: dict[str, Any] = {
        fact: variables[at].unpacked() for fact, at in lists.items() if at in variables
    }
    return Bands.of(count, str(contents.source), **facts, **cf.packing(variables[key].attributes))


def read_transform(attributes: cf.Attributes, key: str) -> Any:
    """From GDAL's six numbers, stored as numbers or as text. None if there are none."""
    from rasterio import Affine

    numbers = [float(word) for word in cf.text(attributes, key).split()]
    if len(numbers) not in (0, 6):
        raise ValueError(f"{key} has {len(numbers)} numbers, not 6")
    if not np.isfinite(numbers).all():
        raise ValueError(f"{key} is not finite")
    return Affine.from_gdal(*numbers) if numbers else None


def read_lookup(rows: Variable, columns: Variable, shape: tuple[int, int, int], name: str) -> Array:
    """A geometric lookup table as flat pixel indices, with -1 for cells outside the swath."""
    height, width, _ = shape
    row, column = _counted_from_one(rows), _counted_from_one(columns)
    if row.ndim != 2 or row.shape != column.shape or row.max() > height or column.max() > width:
        raise InputError(
            f"{name} has a lookup table that does not fit its {height} × {width} pixels; "
            "give the whole granule, not a crop of it"
        )
    row = row.astype(np.int32 if height * width < 1 << 31 else np.int64, copy=False)
    return np.where((row > 0) & (column > 0), (row - 1) * width + column - 1, -1)


def _counted_from_one(table: Variable) -> Array:
    """0 stands for no pixel. A minus sign only says that the cell borrows its nearest pixel."""
    values = table.load()
    values[is_fill(values, np.array(fill_values(table)))] = 0
    with np.errstate(invalid="ignore"):
        return np.abs(values, out=values).astype(np.int32, copy=False)
