"""Read a spectral library in any format, and write endmembers as one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from dendril.errors import InputError
from dendril.io.bands import Bands
from dendril.io.envi_header import find_header, read_header
from dendril.io.envi_library import read_envi_library
from dendril.io.library import Library
from dendril.io.table_library import as_heading, read_table_library
from dendril.io.tables import write_table

__all__ = ["Library", "read_library", "write_endmembers"]

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".asc")
_LARGEST_VALUE = 1e30  # beyond it lie infinity and markers, such as USGS's −1.23e34


def read_library(path: str | Path) -> Library:
    """Read an ENVI `.sli` or its header, ENVI ASCII, or a table with spectra in rows or columns."""
    library = _read(Path(path))
    spectra = np.ascontiguousarray(library.spectra)
    low, high = (each.reduce(spectra, None, initial=np.nan) for each in (np.fmin, np.fmax))
    if not -_LARGEST_VALUE < low <= high < _LARGEST_VALUE:
        spectra = np.where(np.abs(spectra) < _LARGEST_VALUE, spectra, np.nan)
        if np.isnan(spectra).all():
            raise InputError(f"{path} has no values in its spectra; export it again")
    names = tuple(name or f"Spectrum {n}" for n, name in enumerate(library.names, 1))
    return replace(library, names=names, spectra=spectra)


def write_endmembers(
    path: str | Path, bands: Bands, names: Sequence[str], spectra: ArrayLike
) -> None:
    """Write a row for each band: its wavelength, or else its number, then each material."""
    has_wavelengths = bands.wavelengths is not None
    axis = np.asarray(bands.wavelengths if has_wavelengths else bands.numbers).tolist()
    rows = zip(axis, *np.asarray(spectra, float).tolist(), strict=True)
    header = ["wavelength (nm)" if has_wavelengths else "band", *map(as_heading, names)]
    write_table(path, header, rows)


def _read(path: Path) -> Library:
    suffix = path.suffix.lower()
    if suffix == ".hdr":
        return read_envi_library(read_header(path))
    if suffix not in _TEXT_SUFFIXES and path.is_file():
        if header := find_header(path):
            return read_envi_library(read_header(header), path)
        if suffix == ".sli":
            raise InputError(f"{path} has no header; put {path.stem}.hdr in its folder")
    return read_table_library(path)
