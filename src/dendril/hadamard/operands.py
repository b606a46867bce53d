"""A circuit would wrap round in silence, so operands whose result does not fit are refused."""

import functools
import operator

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril.errors import InputError
from dendril.hadamard import _checked as checked

_OPERATIONS = {"sum": operator.add, "difference": operator.sub, "product": operator.mul}


def operands(result: str | None, size: int, *values: ArrayLike) -> list[Array]:
    """The values in one shape. They and their `result` must lie from 0 to below `size`."""
    if not values:
        raise InputError("give at least one number")
    numbers = [checked.places(n, "a number", size) for n in checked.broadcast_integers(*values)]
    if result:
        dtype = np.int64 if size < 1 << 31 else object
        exact = functools.reduce(_OPERATIONS[result], (each.astype(dtype) for each in numbers))
        checked.places(exact, f"the {result}", size)
    return numbers
