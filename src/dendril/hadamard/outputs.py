"""How one output is chosen from all the rows."""

from typing import Literal, TypeAlias

import numpy as np

from dendril._typing import Array

Decoding: TypeAlias = Literal["nearest", "threshold"]
DECODINGS = "nearest", "threshold"
NONE, SEVERAL = -1, -2


def sole_output(fired: Array) -> Array:
    count = fired.sum(axis=-1, dtype=np.int16)
    return np.where(count == 1, fired.argmax(axis=-1), NONE - (count > 1))[()]


def rows_or_silence(table: Array, rows: Array) -> Array:
    """A copy of the table's rows, and no line where there was no output."""
    rows = np.asarray(rows)
    # `take` is quicker, but first copies a table that is a view. Past one row, −2 is a place too.
    lines = table.take(rows, axis=0, mode="clip") if rows.size >= len(table) else table[rows]
    if np.count_nonzero(has_failed := rows < 0):
        lines[has_failed] = False
    return lines
