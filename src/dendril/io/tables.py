"""Tables in text files, as people and spreadsheets write them."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from io import StringIO
from itertools import chain
from pathlib import Path

import numpy as np

from dendril._typing import Array
from dendril.errors import FileError, InputError
from dendril.io.table_formulas import escaped, unescaped
from dendril.io.table_header import starts_with_header
from dendril.io.table_layout import rectangle
from dendril.io.table_numbers import is_missing, parse_numbers
from dendril.io.table_rows import split_rows
from dendril.io.text import read_text

_TOTALS = "total", "totals", "grand total", "sum"


@dataclass(frozen=True, eq=False)
class Table:
    """`cells`, `values` and `is_text` have the shape (rows, columns), without the header."""

    path: Path
    title: tuple[str, ...]  # the lines above the table
    header: tuple[str, ...] | None
    cells: Array  # of str, without surrounding spaces
    values: Array  # float64, and NaN where a cell is text or missing
    is_text: Array  # False for numbers and missing values
    lines: Array  # each row's line in the file, from 1

    def rows(self, rows: slice) -> "Table":
        cells, values, is_text = self.cells[rows], self.values[rows], self.is_text[rows]
        return replace(self, cells=cells, values=values, is_text=is_text, lines=self.lines[rows])

    def headed(self, has_header: bool | None = None) -> "Table":
        """With its first row as the header: if `has_header` says so, or else if it seems one."""
        if has_header is None:
            place = f"{self.path}, line {self.lines[0]}"
            has_header = starts_with_header(self.cells, self.values, self.is_text, place)
        return replace(self.rows(np.s_[1:]), header=tuple(self.cells[0])) if has_header else self

    def numbers(self, columns: Sequence[int] | Array | slice = slice(None)) -> Array:
        """Those columns' values, with NaN where one is missing. Text there is an error."""
        complaint = "is not a number; correct it, or leave it empty"
        self.refuse(self.is_text & self.is_among(columns), complaint)
        return self.values[:, columns]

    def is_among(self, columns: Sequence[int] | Array | slice) -> Array:
        """A bool for each column."""
        is_chosen = np.zeros(self.cells.shape[1], bool)
        is_chosen[columns] = True
        return is_chosen

    def refuse(self, is_faulty: Array, complaint: str) -> None:
        """Raise an error that quotes the first faulty cell and gives its place, if there is one."""
        if is_faulty.any():
            row, column = np.unravel_index(is_faulty.argmax(), is_faulty.shape)
            raise InputError(
                f"{self.path}, line {self.lines[row]}, column {column + 1}: "
                f"{self.cells[row, column][:40]!r} {complaint}"
            )

    def refuse_totals(self) -> None:
        """For readers that would take a spreadsheet's row of sums for one more case."""
        last = self.rows(np.s_[-1:])
        is_total = np.array([cell.casefold().rstrip(":") in _TOTALS for cell in last.cells[0]])
        if is_total.any() and len(self.cells) > 2:
            with np.errstate(all="ignore"):
                is_sum = np.isclose(np.nansum(self.values[:-1], axis=0), last.values, rtol=1e-3)
            last.refuse(
                is_total & (is_sum & (last.values != 0)).any(keepdims=True),
                "adds up the rows; remove the line",
            )


def read_table(path: str | Path, has_header: bool | None = None) -> Table:
    """Read cells that commas, semicolons, tabs or spaces separate.

    Unless `has_header` says otherwise, the first row is a header if it looks unlike the data.
    """
    path = Path(path)
    title, cells, lines = rectangle(split_rows(read_text(path), path), path)
    values = parse_numbers(cells, path, lines)
    is_other = np.isnan(values)
    others, is_text = cells[is_other].tolist(), is_other.copy()
    words = {cell: unescaped(cell) for cell in set(others) if not is_missing(cell)}
    cells[is_other] = np.fromiter(map(words.get, others, others), object, len(others))
    is_text[is_other] = np.fromiter(map(words.__contains__, others), bool, len(others))
    return Table(path, title, None, cells, values, is_text, lines).headed(has_header)


def write_table(path: str | Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write CSV. Numbers keep every digit, and a spreadsheet never takes text for a formula."""
    text = table_text(header, rows)
    encoding = "utf-8" if text.isascii() else "utf-8-sig"  # Excel needs the byte-order mark
    try:
        Path(path).write_text(text, encoding, "backslashreplace", newline="")
    except OSError as error:
        raise FileError(f"{path} cannot be written: {error.strerror}; try elsewhere") from error


def table_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    buffer = StringIO()
    csv.writer(buffer).writerows(map(escaped, chain([header], rows)))
    return buffer.getvalue()
