"""PRISMA: two detectors in HDF-EOS5, each with its own bands and its own scale."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dendril._typing import Array, DType
from dendril.errors import InputError
from dendril.io import cf
from dendril.io.bands import Bands
from dendril.io.cube import Cube, Georeference, Store, Window, allocated
from dendril.io.sensors._common import cube_store
from dendril.io.variables import Contents

_QUANTITIES = {"L2D": "reflectance", "L2C": "reflectance", "L2B": "radiance", "L1": "radiance"}
_SWATH = "HDFEOS/SWATHS/PRS_{}_HCO"  # the cubes in which the detectors are co-registered
_DETECTORS = ("Vnir", "Swir")
_FULL_SCALE = 65535
_PIXEL_METRES = 30.0


@dataclass(frozen=True)
class _Detectors:
    """VNIR then SWIR, each reversed so that its wavelengths rise."""

    vnir: Store
    swir: Store
    axes = (0, 2, 1)

    @property
    def shape(self) -> tuple[int, int, int]:
        return *self.vnir.shape[:2], self.vnir.shape[2] + self.swir.shape[2]

    @property
    def dtype(self) -> DType:
        return np.dtype(np.float32)

    @property
    def chunk(self) -> tuple[int, int]:
        return self.vnir.chunk

    def read(self, window: Window) -> Array:
        values = allocated((*window.shape, self.shape[2]), self.dtype, self.axes)
        parts = np.split(values, [self.vnir.shape[2]], axis=2)
        for part, detector in zip(parts, (self.vnir, self.swir), strict=True):
            counts = detector.read(window)
            part[...] = counts[..., ::-1]
            # Dark ground reads 0 in some bands, so only a spectrum of zeros is fill.
            part[~counts.any(axis=2)] = np.nan
        return values


def open_prisma(path: Path, contents: Contents) -> Cube | None:
    level = next((level for level in _QUANTITIES if contents.has_group(_SWATH.format(level))), None)
    if level is None:
        return None
    vnir, swir = (
        cube_store(
            contents, f"{_SWATH.format(level)}/Data Fields/{detector.upper()}_Cube", _Detectors.axes
        )
        for detector in _DETECTORS
    )
    if vnir.shape[:2] != swir.shape[:2]:
        raise InputError(f"{path} has VNIR and SWIR images of different sizes; download it again")
    store, facts = _Detectors(vnir, swir), contents.attributes
    first = _describe(facts, level, "Vnir", vnir.shape[2])
    second = _describe(facts, level, "Swir", swir.shape[2])
    lists = {key: np.r_[first[key][::-1], second[key][::-1]] for key in first}
    return Cube(
        path.name,
        f"PRISMA {level} {_QUANTITIES[level]}",
        store,
        Bands.of(store.shape[2], path.name, unit="nm", **lists),
        georeference=_georeference(facts) if level == "L2D" else Georeference(),
        files=(path,),
    )


def _describe(facts: cf.Attributes, level: str, detector: str, count: int) -> dict[str, Array]:
    """One detector's share of the arguments of `Bands.of`, in the stored order."""
    if level == "L1":
        gain = 1 / _number(facts, f"ScaleFactor_{detector}")
        offset = -_number(facts, f"Offset_{detector}")
    else:
        offset = _number(facts, f"L2Scale{detector}Min")
        gain = (_number(facts, f"L2Scale{detector}Max") - offset) / _FULL_SCALE
    wavelengths = _numbers(facts, f"List_Cw_{detector}", count)
    flags = _numbers(facts, f"List_Cw_{detector}_Flags", count, default=1)
    return {
        "wavelengths": wavelengths,
        "fwhm": _numbers(facts, f"List_Fwhm_{detector}", count, default=0),
        "gains": np.full(count, gain),
        "offsets": np.full(count, offset),
        "is_good": (wavelengths > 0) & (flags != 0),
    }


def _georeference(facts: cf.Attributes) -> Georeference:
    if "Epsg_Code" not in facts:
        return Georeference()

    import rasterio

    # A "corner" is the centre of a corner pixel: opposite ones are a pixel less than a side apart.
    west = _number(facts, "Product_ULcorner_easting") - _PIXEL_METRES / 2
    north = _number(facts, "Product_ULcorner_northing") + _PIXEL_METRES / 2
    transform = rasterio.Affine(_PIXEL_METRES, 0, west, 0, -_PIXEL_METRES, north)
    with rasterio.Env():  # or GDAL prints its own complaints
        crs = rasterio.CRS.from_epsg(int(_number(facts, "Epsg_Code")))
    return Georeference({"crs": crs, "transform": transform})


def _number(facts: cf.Attributes, attribute: str) -> float:
    return float(_numbers(facts, attribute, 1)[0])


def _numbers(
    facts: cf.Attributes, attribute: str, count: int, default: float | None = None
) -> Array:
    if attribute not in facts:
        if default is None:
            raise ValueError(f"it lacks the attribute {attribute}")
        return np.full(count, default)
    values = np.ravel(facts[attribute]).astype(float)
    if len(values) != count:
        raise ValueError(f"{attribute} has {len(values)} numbers, not {count}")
    return values
