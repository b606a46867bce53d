"""A place on the map, as NetCDF and xarray give it. rasterio is imported only if there is one."""

from typing import Any

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError


def centred_transform(y: Array, x: Array) -> Any:
    """From the centres of the rows and of the columns. None if they are uneven."""
    height, width = _step(y), _step(x)
    if not (height and width):
        return None

    from rasterio import Affine

    return Affine(width, 0, float(x[0]) - width / 2, 0, height, float(y[0]) - height / 2)


def crs_of(wkt: str, name: str) -> Any:
    import rasterio

    try:
        with rasterio.Env():  # keeps GDAL's remarks off stderr
            return rasterio.CRS.from_wkt(wkt) if wkt else None
    except ValueError as error:
        raise InputError(f"{name} has a CRS that is not valid WKT; correct or drop it") from error


def _step(centres: Array) -> float:
    if centres.dtype.kind not in "iuf" or centres.ndim != 1 or len(centres) < 2:
        return 0
    if not (np.abs(centres, dtype=float) < 1e30).all():
        return 0
    even, step = np.linspace(float(centres[0]), float(centres[-1]), len(centres), retstep=True)
    rounding = 2 * np.spacing(np.abs(centres).max()) if centres.dtype.kind == "f" else 0
    return float(step) if np.abs(centres - even).max() <= abs(step) / 100 + rounding else 0
