"""The product kernels behind their two guards: NaN is refused, and integers never wrap."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from dendril._typing import Array, DType
from dendril._validation import refuse_where
from dendril.errors import InputError
from dendril.kernels.products import product
from dendril.kernels.semirings import Semiring
from dendril.kernels.threads import parallel_map, spans

_INTEGERS = [
    (np.dtype(name), int(np.iinfo(name).min), int(np.iinfo(name).max))
    for name in ("uint8", "int16", "int32", "int64")
]
_SCAN_BYTES = 1 << 22
_UINT64 = np.dtype(np.uint64)
_REUSE = 24  # narrowing the inputs pays once each entry is used this often


def _extreme(pick: Callable[..., Any], array: Array) -> Any:
    """The least or greatest entry by `pick`, an argmin or argmax: NaN if there is one."""
    if array.size <= 4096:  # these start up quicker than `min` and `max`
        return array.item(pick(array))
    reduce = np.max if pick is np.ndarray.argmax else np.min
    if array.nbytes <= _SCAN_BYTES:
        return reduce(array).item()
    outer = max(range(array.ndim), key=lambda axis: (array.shape[axis] > 1, array.strides[axis]))
    array = array.swapaxes(0, outer)
    pieces = spans(len(array), max(1, len(array) * _SCAN_BYTES // array.nbytes))
    return reduce(parallel_map(lambda piece: reduce(array[piece]), pieces)).item()


def refuse_nan(array: Array, name: str) -> None:
    if array.dtype.kind == "f" and array.size:
        greatest = _extreme(np.ndarray.argmax, array)
        if greatest != greatest:
            refuse_where(np.isnan(array), array, name)


def value_range(array: Array) -> tuple[int, int]:
    if not array.size:
        return 0, 0
    return _extreme(np.ndarray.argmin, array), _extreme(np.ndarray.argmax, array)


def magnitude(array: Array) -> float:
    low, high = value_range(array)
    return max(-low, high)


@functools.cache
def rounding_share(*dtypes: DType) -> float:
    """A bound on the error of a few sums, over the size of their terms. Integers have none."""
    return 4 * max((float(np.finfo(each).eps) for each in dtypes if each.kind == "f"), default=0)


def rounding_error(stored: Array, rows: Array) -> Array | int:
    """For each row, a bound on the error of a few sums with `stored`."""
    if not (share := rounding_share(stored.dtype, rows.dtype)):
        return 0
    sizes = np.abs(rows, dtype=float)
    return share * np.maximum.reduce(sizes, axis=1, keepdims=True, initial=magnitude(stored))


def integer_dtype(low: int, high: int) -> DType:
    """The narrowest kernel dtype that holds the range."""
    for dtype, least, greatest in _INTEGERS:
        if least <= low and high <= greatest:
            return dtype
    raise InputError(
        f"results could reach {high if high >= 1 << 63 else low}, which does not fit in 64 bits; "
        "convert the input to float64"
    )


@functools.cache
def widened(*dtypes: DType) -> DType:
    """The dtype of sums and differences: a float, or an integer twice as wide, up to int64."""
    if any(dtype.kind == "f" for dtype in dtypes):
        return np.result_type(*dtypes)
    for size in (2, 4):  # |a| + |b| must fit
        if all(dtype.itemsize < size for dtype in dtypes):
            return np.dtype(f"i{size}")
    return np.dtype(np.int64)


def exact_product(
    semiring: Semiring, left: Array, right: Array, given: dict[str, Array], indexed: bool
) -> tuple[Array, Array | None]:
    """The product of two stacks of matrices, which are views of the `given` arguments."""
    dtype = result = widened(left.dtype, right.dtype)
    narrows = result.kind != "f" and (
        min(*left.shape[1:], right.shape[2]) >= _REUSE or _UINT64 in (left.dtype, right.dtype)
    )
    if narrows:  # only the terms need to fit: arithmetic that wraps on the way gives the same ones
        dtype = _dtype_of_terms(semiring, given)
    values, winners, suspect = product(semiring, left, right, dtype, indexed)
    if suspect and result.kind == "f":
        for name, array in given.items():
            refuse_nan(array, name)
    elif suspect and not narrows and 8 in (left.itemsize, right.itemsize):
        _dtype_of_terms(semiring, given)
    return values.astype(result, copy=False), winners


def _dtype_of_terms(semiring: Semiring, given: dict[str, Array]) -> DType:
    ranges = [value_range(array) for array in given.values()]
    (low, high), right = ranges[0], ranges[-1]
    if semiring.combine == "add":
        return integer_dtype(low + right[0], high + right[1])
    return integer_dtype(low - right[1], high - right[0])
