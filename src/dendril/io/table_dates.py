"""Dates as spreadsheets write them, with the day and month in either order."""

import re
from contextlib import suppress
from datetime import datetime

from dendril.errors import InputError

_DATE = re.compile(
    r"(\d{1,4}|[a-z]{3,9})([-/. ]) ?(\d\d?|[a-z]{3,9})(?:\2 ?|, )(\d{1,4})"
    r"(?:,? (\d\d?:\d\d)(:\d\d)? ?([ap]m)?)?",
    re.IGNORECASE,
)
_ORDERS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y"),
    *("%d %b %Y", "%d %b %y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
)


def iso_dates(cells: list[str], place: str) -> list[str]:
    """The cells as ISO dates, if all are dates in one order, and otherwise as they are.

    `place` names the file and the column, for the message if the order is in doubt.
    """
    if not cells or not all(map(_is_date, cells)):
        return cells
    readings: list[dict[str, str]] = []
    for order in _ORDERS:
        with suppress(ValueError):
            readings.append({cell: _iso(cell, order) for cell in dict.fromkeys(cells)})
    if not readings:
        return cells
    for cell, date in readings[0].items():
        if readings[-1][cell] != date:
            raise InputError(
                f"{place}: {cell} could be {date[:10]} or {readings[-1][cell][:10]}; write its "
                "dates in that form"
            )
    return [readings[0][cell] for cell in cells]


def _is_date(cell: str) -> bool:
    """Codes such as 1.2.10 and 3-4-12 are not."""
    parts = _DATE.fullmatch(cell)
    return bool(parts and (parts[2] == "/" or max(map(len, parts.group(1, 3, 4))) > 2))


def _iso(cell: str, order: str) -> str:
    parts = _DATE.fullmatch(cell)
    assert parts
    first, _, second, third, minutes, seconds, half = parts.groups("")
    text = f"{first} {second} {third} {minutes or '0:00'}{seconds or ':00'}{half}"
    return datetime.strptime(text, f"{order} {'%I:%M:%S%p' if half else '%H:%M:%S'}").isoformat()
