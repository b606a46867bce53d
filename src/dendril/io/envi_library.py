"""ENVI's binary spectral libraries: one line of the file for each spectrum."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dendril.errors import InputError
from dendril.io.cube import MOST_BANDS, Window
from dendril.io.envi import open_envi
from dendril.io.envi_header import Header
from dendril.io.library import Library

_FOR_EACH_BAND = "data gain values", "data offset values", "bbl"


def read_envi_library(header: Header, data: Path | None = None) -> Library:
    if not (header.is_library or "spectra names" in header) or header.integer("bands", 1) != 1:
        raise InputError(
            f"{header.path} describes an image, not a spectral library; give a .sli, CSV or "
            "ENVI ASCII file"
        )
    count, size = header.integer("lines"), header.integer("samples")
    # The same bytes are an image one pixel wide, whose reader checks and scales them.
    as_image = {"file type": "", "interleave": "bip", "samples": "1", "bands": str(size)}
    for key in _FOR_EACH_BAND:  # the header's one band holds all the wavelengths
        if len(listed := header.strings(key) or ()) == 1:
            as_image[key] = ",".join([*listed] * min(size, MOST_BANDS))
    cube = open_envi(replace(header, fields=header.fields | as_image), data or header.find_data())
    names = header.strings("spectra names") or [""] * count
    if len(names) != count:
        raise header.fault("spectra names", f"must list {count} names, not {len(names)}")

    stored = cube.store.read(Window(slice(0, count), slice(0, 1)))[:, 0]
    spectra = cube.bands.scaled(stored, np.dtype(float), np.empty(stored.shape))
    spectra[:, ~cube.bands.is_good] = np.nan
    if len(cube.fill_values):
        spectra[cube.is_fill(stored)] = np.nan
    bands = replace(cube.bands, gains=np.ones(size), offsets=np.zeros(size))
    return Library(cube.name, tuple(names), spectra, bands, cube.files)
