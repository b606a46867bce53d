"""EMIT: a swath in NetCDF, with a lookup table that places it on a map."""

from pathlib import Path

from dendril.errors import InputError
from dendril.io import cf
from dendril.io.cube import Cube, Georeference
from dendril.io.grid import crs_of
from dendril.io.sensors._common import (
    cube_store,
    fill_values,
    read_bands,
    read_lookup,
    read_transform,
)
from dendril.io.variables import Contents

_FORMATS = {"reflectance": "EMIT L2A reflectance", "radiance": "EMIT L1B radiance"}
_COMPANIONS = {
    "reflectance_uncertainty": "uncertainties",
    "mask": "masks",
    "obs": "viewing geometry",
}
# Written where water vapour hides the ground. It drops those bands even if they lack a flag.
_NOT_ESTIMATED = -0.01


def open_emit(path: Path, contents: Contents) -> Cube | None:
    variables = contents.variables
    if "sensor_band_parameters/wavelengths" not in variables and "location/glt_x" not in variables:
        return None
    quantity = next((name for name in _FORMATS if name in variables), None)
    if quantity is None:
        content = next((_COMPANIONS[key] for key in _COMPANIONS if key in variables), "other data")
        raise InputError(
            f"{path} holds EMIT's {content}, not spectra; give the scene's EMIT_L2A_RFL_*.nc file"
        )
    store = cube_store(contents, quantity, (0, 1, 2))
    bands = read_bands(
        contents,
        quantity,
        store.shape[2],
        wavelengths="sensor_band_parameters/wavelengths",
        fwhm="sensor_band_parameters/fwhm",
        is_good="sensor_band_parameters/good_wavelengths",
    )
    fill = fill_values(variables[quantity])
    no_data = (*fill, _NOT_ESTIMATED) if quantity == "reflectance" else fill
    georeference = _georeference(contents, store.shape, path.name)
    return Cube(path.name, _FORMATS[quantity], store, bands, no_data, georeference, (path,))


def _georeference(contents: Contents, shape: tuple[int, int, int], name: str) -> Georeference:
    rows, columns = (contents.variables.get(f"location/glt_{axis}") for axis in "yx")
    transform = read_transform(contents.attributes, "geotransform")
    if rows is None or columns is None or transform is None:
        return Georeference()
    profile = {"crs": crs_of(cf.wkt(contents.attributes), name), "transform": transform}
    return Georeference(profile, read_lookup(rows, columns, shape, name))
