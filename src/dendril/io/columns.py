"""Finds a table's columns by the names that people type."""

import difflib
import re
from collections.abc import Sequence

import numpy as np

from dendril.errors import InputError
from dendril.io.tables import Table

_ID_NAMES = {"", "id", "index", "unnamed: 0"}  # spreadsheets and pandas leave the first unnamed
_ENDS_IN_ID = re.compile(r"([ _.-](?i:id)|[a-z]I[Dd])$")


def names(table: Table) -> list[str]:
    """The header, or else the columns' numbers from 1."""
    return list(table.header or map(str, range(1, table.cells.shape[1] + 1)))


def with_header(bare: Table, expected: Sequence[str]) -> Table:
    """A table with at least one row. A first row that holds every expected name is its header."""
    is_named = expected and {*map(_folded, expected)} <= {*map(_folded, bare.cells[0])}
    table = bare.headed(True if is_named and len(bare.cells) > 1 else None)
    if not len(table.cells):
        raise InputError(f"{table.path} has a header but no rows")
    return table


def headings(typed: Sequence[str]) -> list[str]:
    """Those that show a header. The others may be numbers of columns."""
    return [name for name in typed if not name.isdecimal()]


def find_columns(table: Table, wanted: Sequence[str]) -> list[int]:
    """By exact name, or else in any letter case and spacing, with _ as a space."""
    places: dict[tuple[bool, str], list[int]] = {}
    for place, name in enumerate(known := names(table)):
        places.setdefault((True, name), []).append(place)
        places.setdefault((False, _folded(name)), []).append(place)
    columns = []
    for name in wanted:
        found = places.get((True, name)) or places.get((False, _folded(name)), [])
        if len(found) > 1:
            raise InputError(f"{table.path} has {len(found)} columns named {name!r}; rename them")
        if not found:
            near = difflib.get_close_matches(name[:40], [each[:40] for each in known[:1000]], 8, 0)
            hint = "its nearest names are" if table.header else "it has no header, so they are"
            listed = ", ".join(map(repr, near if table.header else known[:3]))
            raise InputError(f"{table.path} has no column {name!r}; {hint} {listed}")
        columns += found
    return columns


def id_columns(table: Table) -> list[int]:
    """Those headed as IDs. A name such as "shop_id" counts only if no value comes twice."""
    return [
        place
        for place, name in enumerate(table.header or ())
        if _folded(name) in _ID_NAMES or (_ENDS_IN_ID.search(name) and is_unique(table, place))
    ]


def is_unique(table: Table, column: int) -> bool:
    return len(set(table.cells[:, column])) == len(table.cells)


def empty_columns(table: Table) -> list[int]:
    return [
        at for at in np.flatnonzero(table.cells[0] == "").tolist() if not any(table.cells[:, at])
    ]


def text_columns(table: Table) -> list[int]:
    """Those with more text than numbers. In the others, text is a slip."""
    return np.flatnonzero(
        table.is_text.sum(axis=0) > np.isfinite(table.values).sum(axis=0)
    ).tolist()


def _folded(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())
