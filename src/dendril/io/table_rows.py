"""Split text into rows of cells, by whichever separator it uses."""

import csv
import re
import unicodedata
from dataclasses import dataclass
from io import StringIO
from itertools import repeat
from pathlib import Path

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.io.table_numbers import is_number

_SEPARATORS = "\t;, "
_MOST_CELLS = 100_000_000
_SAMPLE_CHARACTERS = 5000
_BLANK = _SEPARATORS + "\r\n"
_ODD_SPACES = "\u00a0\u2009\u202f"
_NOT_DECIMAL_COMMA = re.compile(r",(?!\d)|(?<!\d),")
_COMMA_DECIMAL = re.compile(r"\s*+(?:[-+−]?\d+(?:,\d+)?(?:[eE][-+]?\d+)?)?\s*")
_NOT_TWO_INTEGERS = re.compile(r",0\d|[-−]0,")
_ENVI_TITLE = "ENVI ASCII Plot File"
_ENVI_COLUMN = re.compile(r"Column \d+:\s*(.*?)(?:~~[\d,]*)?")  # ~~ gives the plot's colour


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows that hold anything. They may differ in length."""

    text: list[str]  # every line of the file
    separator: str
    has_envi_header: bool  # as the first row
    cells: Array  # of all rows, end to end
    starts: Array  # each row's place among the cells
    lengths: Array
    reaches: Array  # the number of cells up to the last that holds anything
    lines: Array

    def __getitem__(self, row: int) -> list[str]:
        return self.cells[self.starts[row] :][: self.lengths[row]].tolist()


def split_rows(text: str, path: Path) -> Rows:
    lines = _lines(text, path)
    names = _take_envi_header(lines)
    separator = _separator(lines)
    if separator == "," and not names and _is_one_column(lines, path):
        separator = ";"
    if '"' in text or separator == " ":
        flat, lengths, numbers = _split_quoted(lines, separator, path)
    else:  # the same, in half the time
        flat, numbers = separator.join(lines).split(separator), np.arange(len(lines)) + 1
        lengths = np.fromiter(map(str.count, lines, repeat(separator)), int, len(lines)) + 1
    if names:
        flat, lengths, numbers = names + flat, np.r_[len(names), lengths], np.r_[1, numbers]

    cells, ends = np.fromiter(map(str.strip, flat), object, len(flat)), lengths.cumsum()
    filled_ends = np.flatnonzero(np.append(True, cells.astype(bool)))
    starts = ends - lengths
    reaches = filled_ends[filled_ends.searchsorted(ends, "right") - 1] - starts
    if not (is_kept := reaches > 0).any():
        raise _empty(path)
    kept = (each[is_kept] for each in (starts, lengths, reaches, numbers))
    return Rows(lines, separator, any(names), cells, *kept)


def _lines(text: str, path: Path) -> list[str]:
    if "\0" in text:
        raise InputError(f"{path} is not a text table; export it as CSV")
    if len(text) > _MOST_CELLS and (
        max(map(text.count, _SEPARATORS)) + max(map(text.count, "\r\n")) > _MOST_CELLS
    ):
        raise InputError(f"{path} has over {_MOST_CELLS:,} cells, the limit; split the file")
    # Labels that look alike must be alike, however their spaces and accents are encoded.
    for space in _ODD_SPACES:
        text = text.replace(space, " ")
    if not text.lstrip(_BLANK):
        raise _empty(path)
    return StringIO(unicodedata.normalize("NFC", text), newline="").readlines()


def _empty(path: Path) -> InputError:
    return InputError(f"{path} is empty; export it again")


def _take_envi_header(lines: list[str]) -> list[str]:
    """ENVI names each column on a line of its own. Blank those, so that line numbers hold."""
    if not any(line.lstrip().startswith(_ENVI_TITLE) for line in lines[:3]):
        return []
    names = []
    for index, line in enumerate(lines):
        if column := _ENVI_COLUMN.fullmatch(line.strip()):
            names.append(column[1])
        elif line.strip() and _ENVI_TITLE not in line:
            break
        lines[index] = ""
    return names


def _separator(lines: list[str]) -> str:
    """The one that yields most numbers, then most split rows, at the end, where no title is."""
    sample, size = [], 0
    for line in reversed(lines):
        if line.strip(_BLANK):
            sample.append(line.strip(" \r\n")[:_SAMPLE_CHARACTERS])
            size += len(line)
        if size > _SAMPLE_CHARACTERS and len(sample) > 2:
            break

    def merit(separator: str) -> tuple[int, int]:
        counts = []
        for line in sample:
            if separator in line and _may_separate(separator, line):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                count = sum(map(is_number, cells))
                # A name such as "tile 1" is not two cells.
                if (count if separator == " " else len(cells)) > 1:
                    counts.append(count)
        return sum(counts), len(counts)

    return max(_SEPARATORS, key=merit)


def _may_separate(separator: str, line: str) -> bool:
    """Spaces, and commas that could all be decimal ones, give way to any surer separator."""
    is_parted = ";" in line or "\t" in line.strip()
    if separator == " ":
        return not (is_parted or _NOT_DECIMAL_COMMA.search(line))
    return separator != "," or not is_parted or bool(_NOT_DECIMAL_COMMA.search(line))


def _is_one_column(lines: list[str], path: Path) -> bool:
    """Whether the only commas are decimal ones, as in 1,05. A lone heading raises the doubt."""
    top = next((index for index, line in enumerate(lines) if "," in line), 0)
    if not all(map(_COMMA_DECIMAL.fullmatch, lines[top:])):
        return False
    if any(map(_NOT_TWO_INTEGERS.search, lines[top:])):
        return True
    if top and not _COMMA_DECIMAL.fullmatch(lines[top - 1]):
        raise InputError(
            f"{path}, line {top + 1}: {lines[top].strip()[:40]} could be one number or two; "
            "use decimal points, or give each column a heading"
        )
    return False


def _split_quoted(lines: list[str], separator: str, path: Path) -> tuple[list[str], Array, Array]:
    """All the cells, and each row's length and line."""
    source = (f"{line.strip()}\n" for line in lines) if separator == " " else lines
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    flat, lengths, numbers = [], [], [1]
    try:
        for cells in reader:
            if reader.line_num > numbers[-1] and _swallows_a_row(cells, separator):
                raise csv.Error
            flat += cells
            lengths.append(len(cells))
            numbers.append(reader.line_num + 1)
    except csv.Error as error:
        raise InputError(
            f"{path}, line {numbers[-1]}: a cell runs on and on; close or remove its quotation mark"
        ) from error
    return flat, np.array(lengths), np.array(numbers[:-1])


def _swallows_a_row(cells: list[str], separator: str) -> bool:
    """A quoted cell may hold line breaks, but not with a whole row's separators too."""
    return any(
        cell.count(separator) >= len(cells) - 1 and re.search("[\r\n]", cell) for cell in cells
    )
