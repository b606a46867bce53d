"""Turns columns of text into features: an indicator of 0 or 1 for each common value."""

from collections import Counter
from collections.abc import Sequence
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.dendrites.values import as_number, as_text, in_one_case, is_date, is_missing
from dendril.errors import InputError

_MOST_CATEGORIES = 256
_FEW_VALUES = 12


class Features(NamedTuple):
    """A value that is rare, or was never seen, counts as missing."""

    categories: list[list[str] | None]  # for each column; None if it holds numbers
    dates: tuple[int, ...] = ()  # the columns whose numbers are days since 1970

    @classmethod
    def of(cls, X: Array) -> "Features":
        if X.dtype != object:
            return cls([None] * X.shape[1])
        categories = [_categories(column) for column in X.T]
        firsts = (next(filterfalse(is_missing, column), None) for column in X.T)
        dates = (at for at, cell in enumerate(firsts) if categories[at] is None and is_date(cell))
        return cls(categories, tuple(dates))

    @property
    def sources(self) -> list[tuple[int, str | None]]:
        """Each feature's column and, for an indicator, its value. Two values need only one."""
        return [
            (column, value)
            for column, values in enumerate(self.categories)
            for value in ([None] if values is None else values[len(values) == 2 :])
        ]

    def names(self, columns: Sequence[str]) -> list[str]:
        return [
            columns[column] if value is None else f"[{columns[column]} = {value}]"
            for column, value in self.sources
        ]

    def encoded(self, X: Array, columns: Sequence[str]) -> Array:
        parts = []
        for cells, values, name in zip(X.T, self.categories, columns, strict=True):
            if values is None:
                parts.append(_numbers(cells, name)[:, None])
                continue
            codes = category_codes(cells, values)[:, None]
            indicators = codes == np.arange(len(values) == 2, len(values))
            parts.append(np.where(np.isnan(codes), np.float32(np.nan), indicators))
        return np.hstack(parts)


def category_codes(cells: Array, values: list[str]) -> Array:
    """Each cell's place among the values, in any letter case if not exactly. NaN if it has none."""
    exact = {value: place for place, value in enumerate(values)}
    folded = {value.casefold(): place for value, place in exact.items()}
    texts = map(as_text, cells)
    return np.array([exact.get(text, folded.get(text.casefold(), np.nan)) for text in texts], float)


def unseen(cells: Array, values: list[str]) -> list[str]:
    """The cells that have a value, but none of these."""
    return list(filter(None, map(as_text, cells[np.isnan(category_codes(cells, values))])))


def _categories(cells: Array) -> list[str] | None:
    """None if it holds numbers. A word among many different numbers is a slip."""
    if not any(map(as_text, cells)):
        return []  # it shows nothing, not even its kind
    words = 0 if _are_plain(cells) else sum(as_number(cell) is None for cell in cells)
    if not words:
        return None
    counts = Counter(in_one_case(list(filter(None, map(as_text, cells)))))
    if 2 * words <= counts.total() and len(counts) > min(_FEW_VALUES, counts.total() // 2):
        return None
    common = sorted(counts, key=lambda text: (-counts[text], text))[:_MOST_CATEGORIES]
    is_few = len(counts) <= min(_MOST_CATEGORIES, len(cells) // 2 + 1)
    return sorted(text for text in common if is_few or counts[text] > 1)


def _are_plain(cells: Array) -> bool:
    return {*map(type, cells)} <= {int, float, bool}


def _numbers(cells: Array, name: str) -> Array:
    if _are_plain(cells):
        return cells.astype(float)
    numbers = list(map(as_number, cells))
    if None in numbers:
        row = numbers.index(None)
        raise InputError(
            f"column {name!r} holds numbers, but row {row} has {as_text(cells[row])[:40]!r}"
        )
    return np.array(numbers, float)
