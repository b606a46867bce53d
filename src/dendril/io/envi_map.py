"""Where an ENVI image lies. GDAL knows the projections, and is shown only the keys for them."""

import re
from typing import Any
from uuid import uuid4

from dendril.io.cube import Georeference
from dendril.io.envi_header import Header

_KEYS = ("map info", "projection info", "coordinate system string", "geo points", "rpc info")
_ONE_BYTE_IMAGE = "ENVI\nsamples = 1\nlines = 1\nbands = 1\ndata type = 1\ninterleave = bsq\n"
_SETTING = re.compile(r"(units|rotation) ?= ?", re.IGNORECASE)
_RPC_TERMS = 90


def georeference_in(header: Header) -> Georeference:
    if not any(key in header for key in _KEYS):
        return Georeference()

    from rasterio import CRS, MemoryFile

    from dendril.io.gdal import gdal_dataset, georeference_of

    folder = str(uuid4())
    with (
        MemoryFile(_for_gdal(header).encode(), dirname=folder, filename="map.hdr"),
        MemoryFile(b"\0\0", dirname=folder, filename="map.img") as image,
        gdal_dataset(image.name, "ENVI", header.path) as dataset,
    ):
        profile = georeference_of(dataset).profile
    if "transform" in profile:
        profile["transform"] = _tied(profile["transform"], header)
    if "gcps" in profile:  # geo points are latitudes and longitudes
        profile["crs"] = profile["crs"] or CRS.from_epsg(4326)
    if "rpcs" in profile and len(corner := _numbers(header, "rpc info", _RPC_TERMS, 2)) == 2:
        profile["rpcs"].line_off -= corner[0]  # of a subset, in the image that they describe
        profile["rpcs"].samp_off -= corner[1]
    return Georeference(profile)


def _for_gdal(header: Header) -> str:
    """GDAL skips a long line, and a setting that is not spelled exactly as ENVI spells it."""
    lines = [_ONE_BYTE_IMAGE]
    for key in filter(header.__contains__, _KEYS):
        items = _SETTING.sub(
            lambda match: f"{match[1].lower()}=", " ".join(header.text(key).split())
        )
        lines += [f"{key} = {{", items.replace(",", ",\n"), "}\n"]
    return "".join(lines)


def _tied(transform: Any, header: Header) -> Any:
    """GDAL turns the grid about its corner, which moves any other tie point off its place."""
    settings = header.word("map info")
    if "rotation" not in settings:
        return transform
    column, row, east, north = _numbers(header, "map info", 1, 4)
    parts = 3600 if "seconds" in settings else 60 if "minutes" in settings else 1  # of a degree
    east, north = east / parts, north / parts
    a, b, _, d, e, _ = transform[:6]
    x, y = column - 1, row - 1  # (1, 1) is the outer corner of the first pixel
    return type(transform)(a, b, east - a * x - b * y, d, e, north - d * x - e * y)


def _numbers(header: Header, key: str, first: int, count: int) -> list[float]:
    try:
        return [float(item) for item in header.strings(key)[first : first + count]]
    except ValueError:
        raise header.fault(key, "must give its position in numbers") from None
