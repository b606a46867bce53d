"""Find the rectangle of cells among a file's rows: where it starts, and its width."""

from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.io.table_numbers import is_missing, is_number
from dendril.io.table_rows import Rows

_MOST_WIDE_TITLES = 100  # rows of words as wide as the table; any more are its data


def rectangle(rows: Rows, path: Path) -> tuple[tuple[str, ...], Array, Array]:
    """The lines above the table, its (rows, columns) cells, and each row's line."""
    start = 0 if rows.has_envi_header else _start(rows, path)
    lengths, reaches = rows.lengths[start:], rows.reaches[start:]
    width = max(reaches[0], min(lengths[0], _usual(reaches)))
    # Where rows end in a separator, one that lacks a cell would otherwise pass for whole.
    is_short = (lengths < width) | ((reaches < width) & (lengths < _usual(lengths)))
    if (is_ragged := is_short | (reaches > width)).any():
        raise _ragged(rows, start + int(is_ragged.argmax()), start, width, path)
    title = (line.strip(f"{rows.separator} \r\n") for line in rows.text[: rows.lines[start] - 1])
    cells = rows.cells[rows.starts[start:, None] + np.arange(width)]
    return tuple(filter(None, title)), cells, rows.lines[start:]


def _usual(lengths: Array) -> int:
    """The length of the rows that hold most cells, so that a long title is outvoted."""
    counts = Counter(lengths.tolist())
    return max(counts, key=lambda length: (counts[length] > 1, counts[length] * length))


def _start(rows: Rows, path: Path) -> int:
    """The first row below any title. Whatever may be data is never a title."""
    reach, length = (  # the lower half counts twice
        _usual(np.append(each, each[len(each) // 2 :])) for each in (rows.reaches, rows.lengths)
    )

    def fits(row: int) -> bool:
        is_padded_title = rows.reaches[row] < min(reach, 3) and not is_number(rows[row][0])
        return rows.reaches[row] <= length and rows.lengths[row] >= reach and not is_padded_title

    def is_set_apart(row: int) -> bool:
        return row > 0 and rows.lines[row] > rows.lines[row - 1] + 1

    def is_all_words(row: int) -> bool:
        return not any(is_number(cell) or is_missing(cell) for cell in rows[row][1:reach])

    fitting = filter(fits, range(len(rows.lines)))
    start = candidate = next(fitting, 0)
    if not any(map(is_number, rows[start])):  # a title may be as wide as the table
        for row in islice(fitting, _MOST_WIDE_TITLES):
            if any(map(is_number, rows[row])):
                start = candidate
                break
            if is_set_apart(row) and is_all_words(row):
                candidate = row

    is_clear = start > 0 and (rows.separator == " " or is_set_apart(start) or is_all_words(start))
    for row in range(start):
        filled = list(filter(None, rows[row]))
        is_data = is_number(filled[0]) or 2 * sum(map(is_number, filled)) > len(filled)
        if (is_data or not (is_clear or len(filled) == 1)) and not filled[0].startswith("#"):
            if rows.lengths[row] == length:
                return row
            raise _ragged(rows, row, start, rows.reaches[start], path)
    return start


def _ragged(rows: Rows, row: int, other: int, width: int, path: Path) -> InputError:
    count = int(rows.reaches[row])
    return InputError(
        f"{path}, line {rows.lines[row]}: {count} cell{'s' * (count != 1)}, but line "
        f"{rows.lines[other]} has {width}; give every row as many cells, or remove the line"
    )
