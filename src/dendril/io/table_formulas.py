"""An apostrophe before any text that a spreadsheet would run as a formula."""

import re
from collections.abc import Iterable

_SIGN = r"[-=+@\uff0d\uff1d\uff0b\uff20]"  # and their full-width forms
_NUMBER = r"[-+][.,]?\d[\d.,]*+(?:[eE][-+]?\d+)?(?:\Z|;)"
# Where the list separator is a semicolon, Excel starts a new cell after one. Counting in earlier
# apostrophes makes the escape reversible.
_PLACE = rf"\A{{0}}(?='*+\s)|(?:\A|(?<=;)){{0}}(?='*+(?!{_NUMBER}){_SIGN})"
_UNESCAPED, _ESCAPED = re.compile(_PLACE.format("")), re.compile(_PLACE.format("'"))
# One search of a whole row, with a semicolon before each cell, clears nearly all rows.
_SUSPECT = re.compile(rf";'*+(?:\s|(?!{_NUMBER}){_SIGN})")


def escaped(row: Iterable[object]) -> list[object]:
    cells = list(row)
    if not _SUSPECT.search(";".join(["", *(cell for cell in cells if isinstance(cell, str))])):
        return cells
    return [_UNESCAPED.sub("'", cell) if isinstance(cell, str) else cell for cell in cells]


def unescaped(cell: str) -> str:
    return _ESCAPED.sub("", cell) if "'" in cell else cell
