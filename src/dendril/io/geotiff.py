"""GeoTIFF. GDAL reads the tags, and the values too unless they are uncompressed."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags

from dendril._typing import Array, DType
from dendril.errors import InputError
from dendril.io.bands import Bands
from dendril.io.cube import Cube, Store, Window, refuse_absurd_size
from dendril.io.gdal import dtype_of, gdal_dataset, georeference_of
from dendril.io.reading import files_named
from dendril.io.tiff_blocks import block_store
from dendril.io.tiff_masks import MaskedStore, is_really_alpha
from dendril.io.tiff_tags import read_pages

_MASK_KINDS = {MaskFlags.per_dataset, MaskFlags.alpha}  # an alpha band has both flags
_WAVELENGTH_IN_NAME = re.compile(
    r"(?<!\d)(\d*\.\d+|\d+)[ _]*(?:nm|[uµμ]m|nanomet|micromet|micron)|^(\d*\.\d+)$", re.IGNORECASE
)


@dataclass(frozen=True)
class GdalStore:
    """Each read opens the file afresh, so GDAL's cache never holds more than a window of it."""

    path: Path
    shape: tuple[int, int, int]
    dtype: DType
    chunk: tuple[int, int]
    is_inner_mask: bool = False
    axes = (1, 2, 0)

    def read(self, window: Window) -> Array:
        bounds = tuple((part.start, part.stop) for part in window)
        with gdal_dataset(self.path, "GTiff", is_alone=True) as dataset:
            if self.is_inner_mask:
                return dataset.read_masks(1, window=bounds)[..., None]
            return dataset.read(window=bounds).transpose(self.axes)


def open_geotiff(path: Path) -> Cube:
    masks = [
        file for file in files_named(path, f"{path.name}.msk") if file.suffix.lower() == ".msk"
    ]
    with gdal_dataset(path, "GTiff") as dataset:
        store = _store(path, dataset)
        is_alpha = dataset.count > 1 and dataset.colorinterp[-1] == ColorInterp.alpha
        if is_alpha and is_really_alpha(store):
            store = MaskedStore(store, None)
        if masks:
            store = MaskedStore(store, _outer_mask(masks[0], store))
        elif {*dataset.mask_flag_enums[0]} & _MASK_KINDS == {MaskFlags.per_dataset}:
            shape = *store.shape[:2], 1
            mask = GdalStore(path, shape, np.dtype("u1"), store.chunk, is_inner_mask=True)
            store = MaskedStore(store, mask)
        return Cube(
            path.name,
            "GeoTIFF",
            store,
            _bands(dataset, store.shape[2], str(path)),
            () if dataset.nodata is None else (dataset.nodata,),
            georeference_of(dataset),
            (path, *masks),
        )


def _outer_mask(path: Path, image: Store) -> Store:
    """Left to itself, GDAL would open a .msk file with any of its drivers."""
    with gdal_dataset(path, "GTiff") as dataset:
        mask = _store(path, dataset)
    if mask.shape not in (image.shape, (*image.shape[:2], 1)):
        raise InputError(f"{path} is not the size of its image; remove it, or make it again")
    return mask


def _store(path: Path, dataset: Any) -> Store:
    shape, dtype = (*dataset.shape, dataset.count), dtype_of(dataset)
    refuse_absurd_size(shape, str(path))
    if (direct := block_store(read_pages(path)[0], dtype)) and direct.shape == shape:
        return direct
    return GdalStore(path, shape, dtype, dataset.block_shapes[0])


def _bands(dataset: Any, count: int, name: str) -> Bands:
    def tags(band: int) -> dict[str, str]:
        both = dataset.tags(band, ns="IMAGERY") | dataset.tags(band)
        return {key.lower().replace(" ", "_"): value for key, value in both.items()}

    of_bands = [tags(band + 1) for band in range(count)]

    def listed(key: str, default: str = "") -> list[float] | None:
        try:
            return [float(band.get(key, default)) for band in of_bands]
        except ValueError:
            return None

    named = [_WAVELENGTH_IN_NAME.search(text or "") for text in dataset.descriptions[:count]]
    from_names = [float(m[1] or m[2]) for m in named if m] if all(named) else None
    wavelengths, fwhm = listed("wavelength") or from_names, listed("fwhm")
    if wavelengths is None:  # GDAL's own tags come last, because it rounds them
        wavelengths, fwhm = listed("central_wavelength_um"), listed("fwhm_um")
    units = tags(0) | of_bands[0]
    return Bands.of(
        count,
        name,
        wavelengths=wavelengths,
        fwhm=fwhm,
        unit=units.get("wavelength_units") or units.get("wavelength_unit", ""),
        gains=dataset.scales[:count],
        offsets=dataset.offsets[:count],
        is_good=listed("bbl", "1") or True,
    )
