"""What the formats that call GDAL share."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning

from dendril._typing import DType
from dendril.errors import FileError
from dendril.io.cube import Georeference
from dendril.io.reading import parsing

_WARNING_FILTERS = threading.Lock()  # they are global, so threads take turns at changing them


@contextmanager
def gdal_dataset(
    path: Path | str, driver: str, blamed: Path | None = None, *, is_alone: bool = False
) -> Iterator[Any]:
    """Inside an environment, GDAL's remarks go to rasterio's logger and not to stderr.

    `is_alone` spares GDAL the search of the folder for side files.
    """
    options = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR"} if is_alone else {}
    with (
        parsing(blamed or Path(path), driver.replace("GTiff", "TIFF")),
        rasterio.Env(**options),
        open_quietly(path, driver=driver) as dataset,
    ):
        yield dataset


def open_quietly(path: Path | str, mode: str = "r", **profile: Any) -> Any:
    """Many scenes have no place on the ground, which is no cause for a warning."""
    refuse_non_utf8(path)
    with _WARNING_FILTERS, warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        return rasterio.open(path, mode, **profile)


def refuse_non_utf8(path: Path | str) -> None:
    try:
        str(path).encode()
    except UnicodeEncodeError as error:
        raise FileError(f"GDAL cannot use {path}, since it is not UTF-8; rename it") from error


def dtype_of(dataset: Any) -> DType:
    return np.dtype(dataset.dtypes[0].replace("complex_int16", "complex64"))


def georeference_of(dataset: Any) -> Georeference:
    points, points_crs = dataset.gcps
    profile = {"rpcs": dataset.rpcs} if dataset.rpcs else {}
    transform = dataset.transform
    if not transform.is_identity and transform.determinant and np.isfinite(transform[:6]).all():
        profile |= {"crs": dataset.crs, "transform": transform}
    elif points:
        profile |= {"crs": points_crs or rasterio.CRS(), "gcps": points}
    return Georeference(profile)
