"""A TIFF of many pages, as microscopes and tifffile save a cube. GDAL shows only the first."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dendril.errors import InputError
from dendril.io.gdal import NO_SIDE_FILES, dtype_of, gdal_dataset
from dendril.io.reading import refuse_expansion
from dendril.io.tiff_blocks import block_store
from dendril.io.tiff_tags import Page
from dendril.io.variables import Contents, Variable


def stack_contents(path: Path, pages: list[Page]) -> Contents:
    """As (page, row, column), since the file does not say which of them holds the bands."""
    height, width, bands = pages[0].shape
    if bands > 1:
        raise InputError(
            f"{path} holds {len(pages)} images of {bands} bands each; save the one to use alone"
        )
    with gdal_dataset(path, "GTiff", **NO_SIDE_FILES) as first:
        dtype, attributes = dtype_of(first), {"nodata": first.nodata}
        refuse_expansion(path, height * width * dtype.itemsize, len(pages))
        values = np.empty((len(pages), height, width), dtype)
    for page, image in zip(pages, values, strict=True):
        name = f"GTIFF_DIR:off:{page.offset}:{path}"
        with gdal_dataset(name, "GTiff", path, **NO_SIDE_FILES) as dataset:
            block_store(page, dtype_of(dataset))  # for its checks
            np.copyto(image, dataset.read(1), casting="no")
    return Contents(path, "TIFF stack", {"": replace(Variable.of(values), attributes=attributes)})
