"""AVIRIS-3 in NetCDF: reflectance on a map grid, or radiance in a swath.

AVIRIS-NG and AVIRIS-5 are published in the same layout.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.io import cf
from dendril.io.bands import Bands
from dendril.io.cube import Axes, Cube, Georeference
from dendril.io.grid import centred_transform, crs_of
from dendril.io.sensors._common import (
    cube_store,
    fill_values,
    read_bands,
    read_lookup,
    read_transform,
)
from dendril.io.variables import Contents, Variable

_LEVELS = {"reflectance": "L2A", "radiance": "L1B"}
_COMPANIONS = {"uncertainty": "uncertainties", "observation_parameters": "viewing geometry"}
_DIMENSIONS = (("northing", "easting", "wavelength"), ("lines", "samples", "wavelength"))
_USUAL_AXES = (1, 2, 0)
_GRID, _LOOKUP = "transverse_mercator", "geolocation_lookup_table"
# In nm. The product's ENVI edition flags these bands; the NetCDF edition has no flags.
_WATER_VAPOUR = ((1350, 1435), (1800, 1970))


def open_aviris(path: Path, contents: Contents) -> Cube | None:
    keys = contents.variables.keys()
    for quantity in _LEVELS:
        if f"{quantity}/{quantity}" in keys and keys & {f"{quantity}/wavelength", _GRID}:
            return _open_spectra(path, contents, quantity)
    for group, content in _COMPANIONS.items():
        if _GRID in keys and contents.has_group(group):
            raise InputError(
                f"{path} holds AVIRIS's {content}, not spectra; give the scene's *_RFL_ORT.nc file"
            )
    return None


def _open_spectra(path: Path, contents: Contents, quantity: str) -> Cube:
    variable = contents.variables[key := f"{quantity}/{quantity}"]
    store = cube_store(contents, key, _axes(variable))
    lists = {"wavelengths": f"{quantity}/wavelength", "fwhm": f"{quantity}/fwhm"}
    bands = read_bands(contents, key, store.shape[2], **lists)
    return Cube(
        path.name,
        f"{cf.text(contents.attributes, 'instrument') or 'AVIRIS'} {_LEVELS[quantity]} {quantity}",
        store,
        _without_water_vapour(bands) if quantity == "reflectance" else bands,
        fill_values(variable),
        _georeference(contents, store.shape, path.name),
        (path,),
    )


def _axes(variable: Variable) -> Axes:
    names = [dimension.rpartition("/")[2] for dimension in variable.dimensions]
    for y, x, band in _DIMENSIONS:
        if {y, x, band} == set(names):
            return names.index(y), names.index(x), names.index(band)
    if any(names):
        raise ValueError(f"its dimensions are {names}, not {list(_DIMENSIONS[0])}")
    return _USUAL_AXES


def _without_water_vapour(bands: Bands) -> Bands:
    if (centres := bands.wavelengths) is None:
        return bands
    is_clear = [(centres < low) | (centres > high) for low, high in _WATER_VAPOUR]
    return replace(bands, is_good=np.all(is_clear, axis=0))


def _georeference(contents: Contents, shape: tuple[int, int, int], name: str) -> Georeference:
    variables = contents.variables
    if _GRID not in variables:
        return Georeference()
    grid = variables[_GRID].attributes
    rows, columns = (variables.get(f"{_LOOKUP}/{axis}") for axis in ("line", "sample"))
    group = f"{_LOOKUP}/" if contents.has_group(_LOOKUP) else ""
    y, x = (variables.get(group + axis) for axis in ("northing", "easting"))
    transform = read_transform(grid, "GeoTransform")
    if y and x and len(y.shape) == len(x.shape) == 1 and min(y.size, x.size) > 1:
        transform = _current(transform, y.unpacked(), x.unpacked())
    if transform is None or (group and not (rows and columns)):
        return Georeference()
    profile = {"crs": crs_of(cf.wkt(grid), name), "transform": transform}
    lookup = read_lookup(rows, columns, shape, name) if rows and columns else None
    return Georeference(profile, lookup)


def _current(declared: Any, y: Array, x: Array) -> Any:
    """The declared transform, unless the cells' centres show that a crop or flip outdated it."""
    if declared is not None:
        is_rotated = declared.b or declared.d  # which two lists of centres cannot describe
        if is_rotated or (_fits(x, declared.c, declared.a) and _fits(y, declared.f, declared.e)):
            return declared
    return centred_transform(y, x)


def _fits(centres: Array, edge: float, step: float) -> bool:
    """Tolerates coordinates that mark corners, half a cell off, but not a whole cell's shift."""
    expected = edge + step * (np.arange(len(centres)) + 0.5)
    return np.allclose(centres, expected, rtol=0, atol=0.75 * abs(step))
