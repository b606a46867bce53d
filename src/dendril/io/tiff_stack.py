"""A TIFF of many pages, as microscopes and tifffile save a cube. GDAL shows only the first."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dendril.errors import InputError
from dendril.io.gdal import dtype_of, gdal_dataset
from dendril.io.reading import refuse_expansion
from dendril.io.tiff_blocks import block_store
from dendril.io.tiff_tags import Page
from dendril.io.variables import Contents, Variable


def stack_contents(path: Path, pages: list[Page], axes: str | None) -> Contents:
    """As (page, row, column). The file does not say which holds the bands, so the user must."""
    height, width, bands = pages[0].shape
    if bands > 1:
        raise InputError(
            f"{path} holds {len(pages)} images of {bands} bands each; save the one to use alone"
        )
    if not axes:
        raise InputError(
            f"{path} holds {len(pages)} pages of {height} × {width} values; give --axes band,y,x "
            "if each is a band, or --axes y,x,band if each is a row of the image"
        )
    with gdal_dataset(path, "GTiff", is_alone=True) as first:
        dtype, attributes = dtype_of(first), {"nodata": first.nodata}
        refuse_expansion(path, height * width * dtype.itemsize, len(pages))
        values = np.empty((len(pages), height, width), dtype)
    for page, image in zip(pages, values, strict=True):
        name = f"GTIFF_DIR:off:{page.offset}:{path}"
        with gdal_dataset(name, "GTiff", path, is_alone=True) as dataset:
            block_store(page, dtype_of(dataset))  # for its checks
            np.copyto(image, dataset.read(1), casting="no")
    return Contents(path, "TIFF stack", {"": replace(Variable.of(values), attributes=attributes)})
