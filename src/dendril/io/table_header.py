"""Tell a table's header from its first row of data."""

import re

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError

USUAL_HEADINGS = frozenset(
    ("class", "file", "id", "label", "labels", "name", "output", "outputs", "target")
)
_FEWEST_SURE = 10  # columns, before 0, 1, 2… is unlikely as a row of data
_INTEGER = re.compile(r"[-+]?\d+")


def starts_with_header(cells: Array, values: Array, is_text: Array, place: str) -> bool:
    """`place` names the file and the first row's line, for the message if it is in doubt."""
    first, is_number = cells[0], ~np.isnan(values)
    is_numeric = is_number[1:].any(axis=0) & ~is_text[1:].any(axis=0)
    if (is_text[0] & is_numeric).any() or is_text[0].all():
        return True
    if (cells[1:, is_text[0]] == first[is_text[0]]).any(axis=0).all() and is_text[0].any():
        return False  # its words are values of their columns
    if not is_number[0].any():
        return bool(is_text[0].any())
    if USUAL_HEADINGS.intersection(word.casefold() for word in first[is_text[0]]):
        return True  # as in name,450,550
    return len(cells) > 1 and _numbers_its_columns(cells, is_number, place)


def _numbers_its_columns(cells: Array, is_number: Array, place: str) -> bool:
    """pandas heads columns that have no names 0, 1, 2…, and its index with nothing."""
    first, numbered = cells[0], np.flatnonzero(is_number[0])
    if any(cell != str(number) for number, cell in enumerate(first[numbered])):
        return False
    if not first[0] and is_number[1:, 0].all() and all(first[1:]):
        return True
    if len(numbered) < 2 or not all(first[1:]):
        return False
    is_unlike_the_rest = any(not any(map(_INTEGER.fullmatch, cells[1:, at])) for at in numbered)
    if len(numbered) >= (3 if is_unlike_the_rest else _FEWEST_SURE):
        return True
    raise InputError(
        f"{place}: {','.join(first)[:40]} could be a header or data; put names such as a,b in its "
        "place if it is a header, or above it if it is data"
    )
