"""What an array's attributes say, by the conventions of NetCDF and CF."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from dendril._typing import Array

Attributes: TypeAlias = Mapping[str, Any]

FILLS = ("_FillValue", "missing_value", "nodata", "nodatavals", "Data_Ignore_Value")
RANGES = ("valid_range", "valid_min", "valid_max")


def text(attributes: Attributes, key: str) -> str:
    """NetCDF keeps text as characters or as a list of strings. Empty if there is none."""
    parts = _listed(attributes, key)
    return " ".join(p.decode(errors="replace") if isinstance(p, bytes) else str(p) for p in parts)


def numbers(attributes: Attributes, key: str) -> list[float]:
    values = _listed(attributes, key)
    return values.tolist() if values.dtype.kind in "iuf" else []


def _listed(attributes: Attributes, key: str) -> Array:
    """h5py's `get` would take a damaged attribute for a missing one."""
    return np.ravel(attributes[key]) if key in attributes else np.empty(0)


def fill_values(attributes: Attributes) -> tuple[float, ...]:
    return tuple({float(value) for key in FILLS for value in numbers(attributes, key)})


def packing(attributes: Attributes) -> dict[str, Any]:
    """As arguments of `Bands.of`."""
    return {
        "gains": np.squeeze(numbers(attributes, "scale_factor") or 1.0),
        "offsets": np.squeeze(numbers(attributes, "add_offset") or 0.0),
    }


def unpacked(values: Array, attributes: Attributes) -> Array:
    gain, offset = (numbers(attributes, key) for key in ("scale_factor", "add_offset"))
    if not (gain or offset):
        return values
    with np.errstate(over="ignore", invalid="ignore"):
        return values.astype(float) * (gain or [1])[0] + (offset or [0])[0]


def valid_range(attributes: Attributes, is_integer: bool) -> tuple[float, float] | None:
    """Of the stored values. Limits in floats, on packed integers, are of the unpacked values."""
    both, low, high = (numbers(attributes, key) for key in RANGES)
    if len(both) == 2:
        low, high = both[:1], both[1:]
    if not (low or high):
        return None
    limits = np.array([*(low[:1] or [-np.inf]), *(high[:1] or [np.inf])], float)
    if is_integer and isinstance((low + high)[0], float):
        gain, offset = (np.ravel(each)[0] for each in packing(attributes).values())
        limits = np.sort(np.round((limits - offset) / (gain or 1)))
    return float(limits[0]), float(limits[1])


def wkt(attributes: Attributes) -> str:
    return text(attributes, "crs_wkt") or text(attributes, "spatial_ref")
