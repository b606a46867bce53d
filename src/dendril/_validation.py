"""Checks of dtype, shape and NaN, written once."""

import math
from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril.errors import InputError

_FEW = 1 << 15


def as_array(values: Any) -> Array:
    """`numpy.asarray`, without the 50 µs that pandas adds to it."""
    return values.to_numpy() if hasattr(values, "iloc") else np.asarray(values)


def real_array(values: ArrayLike, name: str) -> Array:
    """`values` as an array of integers, float32 or float64. Masked entries become NaN."""
    if type(values) is np.ndarray and values.dtype.char in "fdlihBH" and values.dtype.isnative:
        return values
    try:
        array = as_array(values)
    except ValueError as error:
        raise InputError(f"{name} is not a rectangular array of numbers") from error
    if array.dtype == object and hasattr(values, "iloc"):
        array = _without_objects(values, array)
    if array.dtype.kind not in "biuf" or array.dtype.itemsize > 8:
        if array.dtype == object and not array.ndim and not isinstance(values, int | np.ndarray):
            raise InputError(
                f"{name} must be an array of numbers, not of type {type(values).__name__}"
            )
        raise InputError(f"{name} must hold real numbers of at most 64 bits, not {array.dtype}")
    if array.dtype.kind == "b":
        array = array.astype(np.uint8)
    if array.dtype.kind == "f" and array.dtype.itemsize == 2:
        array = array.astype(np.float32)
    if isinstance(values, np.ndarray) and np.any(getattr(values, "_mask", False)):
        array = np.where(np.ma.getmask(values), np.float32(np.nan), array)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _without_objects(frame: Any, cells: Array) -> Array:
    """pandas gives objects where bools mix with numbers, or a column holds its NA."""
    dtypes = frame.dtypes if frame.ndim > 1 else [frame.dtype]
    is_numbers = all(dtype.kind in "biuf" for dtype in dtypes)
    return frame.to_numpy(float, na_value=np.nan) if is_numbers else cells


def real_matrix(values: ArrayLike, name: str, axes: str) -> Array:
    """As `real_array`, with two axes and something in it. `axes` names them for the message."""
    array = real_array(values, name)
    if array.ndim != 2 or not array.size:
        raise InputError(f"{name} must be a non-empty ({axes}) array, not of shape {array.shape}")
    return array


def finite_matrix(values: ArrayLike, name: str, axes: str) -> Array:
    array = real_matrix(values, name, axes)
    refuse_nonfinite(array, name)
    return array


def refuse_where(faulty: Array, array: Array, name: str) -> None:
    """Raise an error that gives the first faulty entry's value and position, if there is one."""
    if faulty.any():
        position = np.unravel_index(faulty.argmax(), faulty.shape)
        value = "NaN" if np.isnan(array[position]) else array[position]
        raise InputError(f"{name} holds {value} at [{', '.join(map(str, position))}]")


def is_finite(array: Array) -> bool:
    """Whether no entry is NaN or infinite."""
    if array.dtype.kind != "f":
        return True
    if array.size > _FEW and math.isfinite(np.einsum(array, range(array.ndim), ())):
        return True  # the sum takes one quick sweep, but may overflow
    return np.count_nonzero(np.isfinite(array)) == array.size


def refuse_nonfinite(array: Array, name: str) -> None:
    if not is_finite(array):
        refuse_where(~np.isfinite(array), array, name)


def one_of(value: str, choices: Collection[str], name: str) -> None:
    if not isinstance(value, Hashable) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
