"""Operations for loops that run two ways from one source, with the same bits.

Each sample has a lane. Under NumPy a value is a row of lanes; compiled (see `compiled.lanes`) it is
a vector register. So such a loop never branches on a single lane.
"""

from typing import Any, TypeAlias

import numpy as np

Lanes: TypeAlias = Any  # one float or bool for each sample
Rows: TypeAlias = Any  # an array of Lanes


def where(mask: Lanes, chosen: Lanes, otherwise: Lanes) -> Lanes:
    return np.where(mask, chosen, otherwise)


def spread(number: float) -> Lanes:
    """The same number in every lane."""
    return number


def any_lane(mask: Lanes) -> bool:
    return bool(mask.any())


def rows_from(rows: Rows, first: int) -> Rows:
    return rows[first:]
