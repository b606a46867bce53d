"""Numbers as people write them: with decimal points or commas, and perhaps grouped thousands."""

import math
import re
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError

_MISSING = frozenset(("", "-", "?", "na", "n/a", "#n/a", "nan", "-nan", "null"))
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:[,' ]\d{3})+(?:\.\d*)?")
_SWAP_MARKS = bytes.maketrans(b",.", b".,")
_COMMA_AND_DIGIT = re.compile(r",\d")
_BLOCK_ROWS = 2048  # their cells stay in cache from one column to the next

# These search cells that have a NUL on either side, which is far quicker than a search of each.
_EITHER = r"[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}\0"
_DECIMAL = r"\0(?!" + _EITHER + r")[-+−]?[\d{other}' ]*[{mark}]\d+(?=[eE\0])"
_SURE_POINT = re.compile(_DECIMAL.format(mark=".", other=","))
_SURE_COMMA = re.compile(_DECIMAL.format(mark=",", other="."))
_UNSURE_COMMA = re.compile(r"\0" + _EITHER.format(mark=","))


def parse_numbers(cells: Array, path: Path, lines: Array) -> Array:
    """Each cell's value, or NaN. The path and the rows' lines are for the message."""
    joined = "\0".join(["", *cells.ravel().tolist(), ""])
    if "," in joined and _has_decimal_commas(joined, cells, path, lines):
        cells = np.array(_swapped(joined).split("\0")[1:-1], object).reshape(cells.shape)
    values = np.empty(cells.shape)
    # A header in a block of its own leaves most of the others with nothing but numbers.
    for top, bottom in pairwise([0, *range(1, len(cells), _BLOCK_ROWS), len(cells)]):
        for column, block in enumerate(cells[top:bottom].T):
            values[top:bottom, column] = _values(block.tolist())
    return values


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return not (math.isnan(_value(cell)) and math.isnan(_value(_swapped(cell))))


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def _has_decimal_commas(joined: str, cells: Array, path: Path, lines: Array) -> bool:
    """The cells that leave no doubt vote on the decimal mark."""
    if not _COMMA_AND_DIGIT.search(joined):
        return False
    points = _SURE_POINT.subn("", joined)[1] if "." in joined else 0
    commas = sum(1 for _ in islice(_SURE_COMMA.finditer(joined), points + 1))
    if commas == points and (unsure := _UNSURE_COMMA.search(joined)):
        row, column = divmod(joined.count("\0", 0, unsure.start()), cells.shape[1])
        cell = cells[row, column]
        raise InputError(
            f"{path}, line {lines[row]}: {cell} could be {cell.replace(',', '.')} or "
            f"{cell.replace(',', '')}; save the file with decimal points and no grouping"
        )
    return commas > points


def _values(cells: list[str]) -> Array:
    if "_" not in "".join(cells):
        with suppress(ValueError):
            numbers = cells if all(cells) else [cell or "nan" for cell in cells]
            return np.fromiter(map(float, numbers), float, len(cells))
    distinct = {cell: _value(cell) for cell in set(cells)}
    return np.fromiter(map(distinct.__getitem__, cells), float, len(cells))


def _swapped(text: str) -> str:
    return text.encode().translate(_SWAP_MARKS).decode()  # str.translate is slow beyond ASCII


def _value(cell: str) -> float:
    try:
        return math.nan if "_" in cell else float(cell)  # Python would read the label 1_2 as 12
    except ValueError:
        if cell.startswith("−"):
            return -_value(cell[1:].lstrip("−"))
        return float(re.sub(r"[^\d.-]", "", cell)) if _GROUPED.fullmatch(cell) else math.nan
