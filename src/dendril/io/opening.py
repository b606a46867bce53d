"""One way in for every format. Each format's library is imported only when it is met."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dendril._validation import real_array
from dendril.errors import FileError, InputError
from dendril.io.bands import Bands
from dendril.io.cube import Cube
from dendril.io.envi import open_envi, open_envi_tiff
from dendril.io.envi_header import find_header, read_header
from dendril.io.labelled import open_xarray
from dendril.io.matlab import as_matlab, matlab_contents
from dendril.io.named import open_named
from dendril.io.npy import npy_contents, npz_contents
from dendril.io.reading import COPY_AGAIN, binary_file
from dendril.io.sensors import open_hdf5_product
from dendril.io.sensors.enmap import open_enmap
from dendril.io.tiff_tags import read_pages
from dendril.io.variables import Contents, Variable

_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HDF5 = b"\x89HDF\r\n\x1a\n"
_HDF5_PLACES = (0, 512, 1024, 2048, 4096)  # after a preamble, such as MATLAB's


def open_cube(
    source: Any,
    *,
    variable: str | None = None,
    axes: str | None = None,
    wavelengths: ArrayLike | None = None,
) -> Cube:
    """Open a hyperspectral image, to read whole or a window at a time.

    Parameters
    ----------
    source
        The path of a local ENVI, GeoTIFF, EnMAP, EMIT, AVIRIS-3, PRISMA, NetCDF-4, HDF5, MATLAB,
        .npy or .npz file; a (y, x, band) or (pixel, band) array, which may be masked; an xarray
        DataArray or Dataset; or a Cube, which is returned as it is.
    variable
        The array to open, where the source holds several that could be the scene.
    axes
        The order of that array's axes, such as "band,y,x", where the source leaves it unclear.
    wavelengths
        One for each stored band, in nm or µm, in place of any that the source has.

    Examples
    --------
    >>> cube = open_cube(np.ones((5, 2, 3)), axes="band,y,x")
    >>> cube.read().shape
    (2, 3, 5)
    """
    cube = _opened(source, variable, axes)
    if wavelengths is None:
        return cube
    given = Bands.of(len(cube.bands), cube.name, wavelengths=real_array(wavelengths, "wavelengths"))
    return replace(cube, bands=replace(cube.bands, wavelengths=given.wavelengths))


def _opened(source: Any, variable: str | None, axes: str | None) -> Cube:
    if isinstance(source, Cube):
        return source
    if isinstance(source, str | os.PathLike):
        return _open_file(Path(source).absolute(), variable, axes)
    if hasattr(source, "coords") and hasattr(source, "dims"):
        return open_xarray(source, variable, axes)
    values = source if isinstance(source, np.ndarray) else real_array(source, "the scene")
    return open_named(Contents("array", "array", {"": Variable.of(values)}), variable, axes)


def _open_file(path: Path, variable: str | None, axes: str | None) -> Cube:
    """A file's first bytes say what it is, whatever its name. Only raw values have no mark."""
    start = _first_bytes(path)
    if start.startswith(b"\x93NUMPY"):
        return open_named(npy_contents(path), variable, axes)
    if start.startswith(b"PK\3\4"):
        with npz_contents(path) as contents:
            return open_named(contents, variable, axes)
    if any(start.startswith(_HDF5, at) for at in _HDF5_PLACES):
        from dendril.io.netcdf import hdf5_contents

        with hdf5_contents(path, variable) as contents:
            if start.startswith(b"MATLAB"):
                return open_named(as_matlab(contents), variable, axes)
            product = None if variable or axes else open_hdf5_product(path, contents)
            return product or open_named(contents, variable, axes)
    if start.startswith(b"MATLAB") or path.suffix.lower() == ".mat":
        return open_named(matlab_contents(path), variable, axes)
    if start.startswith(_TIFF) and len(pages := read_pages(path)) > 1:
        from dendril.io.tiff_stack import stack_contents

        return open_named(stack_contents(path, pages, axes), variable, axes)
    cube = open_enmap(path, _open_image) or _open_image(path)
    if variable or axes:
        raise InputError(
            f"{path} is {cube.format}, which holds one cube and states its axes; "
            "leave out --variable and --axes"
        )
    return cube


def _open_image(path: Path) -> Cube:
    """ENVI or GeoTIFF."""
    if path.suffix.lower() == ".hdr":
        header = read_header(path)
        data = header.find_data()
        return (open_envi_tiff if _first_bytes(data).startswith(_TIFF) else open_envi)(header, data)
    start, header_path = _first_bytes(path), find_header(path)
    if start.startswith(_TIFF):
        from dendril.io.geotiff import open_geotiff

        # A header of the same name may describe a raw copy of the scene, with another scale
        if header_path and b"ENVI" in _first_bytes(header_path).upper():
            header = read_header(header_path)
            if any(map(path.samefile, header.data_files())):
                return open_envi_tiff(header, path)
        return open_geotiff(path)
    if start.startswith((b"CDF\1", b"CDF\2", b"CDF\5")):
        raise InputError(f"{path} is classic NetCDF; convert it with nccopy -k nc4")
    if header_path:
        return open_envi(read_header(header_path), path)
    raise InputError(
        f"{path} is in no known format, and has no ENVI header ({path.stem}.hdr) beside it; "
        "give an ENVI, GeoTIFF, NetCDF-4, HDF5, MATLAB, .npy or .npz file"
    )


def _first_bytes(path: Path) -> bytes:
    with binary_file(path) as file:
        if start := file.read(_HDF5_PLACES[-1] + len(_HDF5)):
            return start
    raise FileError(f"{path} is empty; {COPY_AGAIN}")
