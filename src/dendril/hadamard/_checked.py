"""Checks of what the arrays and circuits are given."""

import operator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril._validation import as_array, real_array, refuse_where
from dendril.errors import InputError

Seed: TypeAlias = int | np.random.Generator | None

_INT64 = np.dtype(np.int64)


def whole_number(value: Any, name: str, least: int, most: int | None = None) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        found = f"an array of shape {value.shape}" if getattr(value, "ndim", 0) else repr(value)
        raise InputError(f"{name} must be a whole number, not {found:.80}") from None
    if number < least or (most is not None and number > most):
        limits = f"at least {least:,}" if most is None else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be {limits}, not {shown(number)}")
    return number


def shown(number: int) -> str:
    """Python refuses to print the longest integers, and nobody would read them."""
    return f"{number:,}" if number.bit_length() < 200 else f"a number of {number.bit_length()} bits"


def probability(value: Any, name: str) -> float:
    if not (isinstance(value, int | float | np.number) and 0 <= value <= 1):
        raise InputError(f"{name} must be a probability from 0 to 1, not {value!r}")
    return float(value)


def generator(seed: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}") from None


def rectangular(values: ArrayLike, name: str) -> Array:
    try:
        return as_array(values)
    except ValueError:
        raise InputError(f"{name} is not a rectangular array of numbers") from None


def integers(values: ArrayLike, name: str) -> Array:
    """`values` as int64, or as Python's integers if any is too large for that."""
    if type(values) is np.ndarray and values.dtype is _INT64:
        return values
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries")
    array = rectangular(values, name)
    if array.dtype.kind == "i" or (array.dtype.kind == "u" and array.max(initial=0) < 1 << 63):
        return array.astype(np.int64, copy=False)
    if array.dtype.kind == "b":
        raise InputError(f"{name} must hold whole numbers; np.flatnonzero gives a mask's places")
    try:  # from `values`, since NumPy rounds a list of large integers
        exact = np.fromiter(
            map(operator.index, np.asarray(values, object).flat), object, array.size
        )
    except TypeError as error:
        raise InputError(f"{name} must hold whole numbers: {error}") from None
    try:
        return exact.astype(np.int64).reshape(array.shape)
    except OverflowError:
        return exact.reshape(array.shape)


def places(values: ArrayLike, name: str, count: int | Array, least: int = 0) -> Array:
    """Integers from `least` up to below `count`, which may differ along the last axis."""
    array = integers(values, name)
    if array.size == 1 and isinstance(count, int) and least <= array.item() < count:
        return array
    is_outside = (array < least) | (array >= count)
    if np.count_nonzero(is_outside):
        limit = int(np.broadcast_to(np.array(count, object), array.shape)[is_outside][0])
        found = int(array[is_outside][0])
        raise InputError(f"{name} must be from {least} to {shown(limit - 1)}, not {shown(found)}")
    return array


def last_axis(array: Array, name: str, length: int, unit: str) -> Array:
    if array.shape[-1:] != (length,):
        raise InputError(
            f"{name} must have {length} {unit} along the last axis, not shape {array.shape}"
        )
    return array


def common_shape(names: str, *shapes: tuple[int, ...]) -> tuple[int, ...]:
    if len(batches := set(shapes) - {()}) < 2:
        return batches.pop() if batches else ()
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " and ".join(map(str, shapes))
        raise InputError(f"{names} do not pair up: their batches have shapes {listed}") from None


def line_values(values: ArrayLike, width: int | None, name: str = "inputs") -> Array:
    """An array of the right shape, whose values are still to be checked."""
    is_plain = type(values) is np.ndarray and values.dtype.kind == "b"
    array: Array = values if is_plain else real_array(values, name)  # type: ignore[assignment]
    if width is not None:
        return last_axis(array, name, width, "lines")
    if not array.ndim:
        raise InputError(f"{name} must have lines along a last axis, not be one number")
    return array


def lines(
    values: ArrayLike, width: int | None = None, name: str = "inputs"
) -> tuple[Array, Array | None]:
    """Which lines are active, and which are known, or None if all are."""
    array = line_values(values, width, name)
    if array.dtype.kind == "b":
        return array, None
    active, known = array == 1, array == 0
    known |= active
    if (count := np.count_nonzero(known)) == known.size:
        return active, None
    if count + np.count_nonzero(is_nan := np.isnan(array)) < known.size:
        refuse_where(~known & ~is_nan, array, f"{name}, which must be 0, 1 or NaN (unknown),")
    return active, known


def joined(active: Array, known: Array | None) -> Array:
    """Undoes `lines`."""
    return active if known is None else np.where(known, active, np.float32(np.nan))


def frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array


def bits(values: ArrayLike, width: int | None, name: str) -> Array:
    """As `lines`, where none may be unknown."""
    array = line_values(values, width, name)
    if array.dtype.kind == "b":
        return array
    refuse_where((array != 0) & (array != 1), array, f"{name}, which must hold only 0 and 1,")
    return array == 1


def outputs(values: ArrayLike, name: str, count: int | Array) -> Array:
    """Rows of an array, or its two kinds of failure."""
    return places(values, name, count, least=-2)


def graded(values: ArrayLike, width: int, name: str) -> Array:
    array = last_axis(real_array(values, name), name, width, "entries")
    refuse_where(~np.isfinite(array), array, name)
    return array


def broadcast_integers(*values: ArrayLike) -> list[Array]:
    """Broadcast before they are sent, so that each use of a number meets its own noise."""
    arrays = [integers(value, "a number") for value in values]
    shape = common_shape("the numbers", *(array.shape for array in arrays))
    return [array if array.shape == shape else np.broadcast_to(array, shape) for array in arrays]
