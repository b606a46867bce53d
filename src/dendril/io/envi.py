"""ENVI images: a text header beside raw values, or beside a TIFF."""

from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from dendril.errors import InputError
from dendril.io.bands import Bands
from dendril.io.cube import Cube
from dendril.io.envi_header import Header
from dendril.io.envi_map import georeference_in
from dendril.io.raw import RawStore
from dendril.io.reading import file_size

_AXES = {"bsq": (1, 2, 0), "bil": (0, 2, 1), "bip": (0, 1, 2)}


def open_envi(header: Header, data: Path) -> Cube:
    if header.is_library:
        raise InputError(
            f"{data} is a spectral library, not a scene; pass it to --library or --endmembers"
        )
    if header.is_tiff:
        raise InputError(f"{header.path} describes a TIFF, but {data.name} is not one; check both")
    shape = _shape(header)
    interleave = header.word("interleave") or ("bsq" if shape[2] == 1 else "")
    if interleave not in _AXES:
        raise header.fault("interleave", "must be bsq, bil or bip")
    for key in "file compression", "major frame offsets", "minor frame offsets":
        if key in header and np.any(header.numbers(key)):
            raise InputError(f"{header.path} has '{key}', which is not supported; save it without")
    store = RawStore(
        data, header.integer("header offset", 0), header.dtype, shape, _AXES[interleave]
    )
    _refuse_surplus(store, header)
    return Cube(
        data.name,
        f"ENVI {interleave.upper()}",
        store,
        Bands.of(shape[2], str(header.path), **_band_facts(header)),
        _no_data(header),
        georeference_in(header),
        (data, header.path),
    )


def open_envi_tiff(header: Header, data: Path) -> Cube:
    """The TIFF knows best how it is stored and where it lies; the header, what its bands are."""
    from dendril.io.geotiff import open_geotiff

    if (shape := _shape(header)) != (cube := open_geotiff(data)).store.shape:
        raise InputError(
            f"{header.path} gives lines, samples and bands of {shape}, "
            f"but {data.name} has {cube.store.shape}; correct or remove the header"
        )
    facts = _band_facts(header)
    bands = Bands.of(shape[2], str(header.path), **facts)
    unstated = {"wavelengths", "fwhm", "gains", "offsets", "is_good"} - facts.keys()
    return replace(
        cube,
        format="GeoTIFF with an ENVI header",
        bands=replace(bands, **{key: getattr(cube.bands, key) for key in unstated}),
        no_data=tuple(dict.fromkeys(cube.no_data + _no_data(header))),
        georeference=cube.georeference if cube.georeference.profile else georeference_in(header),
        files=(*cube.files, header.path),
    )


def _refuse_surplus(store: RawStore, header: Header) -> None:
    """Whole lines, samples or bands to spare are no footer: the header is of another image."""
    needed = prod(store.shape) * store.dtype.itemsize
    spare = file_size(store.path) - store.offset - needed
    if spare and any(spare % (needed // side) == 0 for side in store.shape):
        raise InputError(
            f"{store.path} has {spare:,} bytes more than {header.path.name} describes; "
            "correct its lines, samples, bands or data type"
        )


def _shape(header: Header) -> tuple[int, int, int]:
    return header.integer("lines"), header.integer("samples"), header.integer("bands")


def _no_data(header: Header) -> tuple[float, ...]:
    value = header.number("data ignore value")
    return () if value is None else (value,)


def _band_facts(header: Header) -> dict[str, Any]:
    """The arguments of `Bands.of` that the header states."""
    facts = {
        "wavelengths": header.numbers("wavelength"),
        "fwhm": header.numbers("fwhm"),
        "unit": header.word("wavelength units"),
        "is_good": header.numbers("bbl"),
        **_scaling(header),
    }
    return {key: value for key, value in facts.items() if value is not None}


def _scaling(header: Header) -> dict[str, Any]:
    kind = "data reflectance" if "data reflectance gain values" in header else "data"
    gains, offsets = (header.numbers(f"{kind} {what} values") for what in ("gain", "offset"))
    factor = header.number("reflectance scale factor") or 1.0
    if not 0 < factor < np.inf:
        raise header.fault("reflectance scale factor", "must be positive")
    # Gains that give reflectance already, or that restate the factor, must not be scaled again
    if kind != "data" or (gains is not None and np.allclose(gains * factor, 1)):
        factor = 1.0
    if gains is None and offsets is None and factor == 1:
        return {}
    return {
        "gains": (1.0 if gains is None else gains) / factor,
        "offsets": (0.0 if offsets is None else offsets) / factor,
    }
