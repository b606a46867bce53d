"""What one cell of a table holds: nothing, a number or a word."""

from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import numpy as np

_TRUTHS = {"true": 1.0, "false": 0.0}
_EPOCH, _DAY = datetime(1970, 1, 1), timedelta(days=1)


def is_missing(cell: Any) -> bool:
    """None, NaN, empty text, or pandas's NA or NaT."""
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell)


def as_number(cell: Any) -> float | None:
    """NaN if it is missing, and None if it is a word. Dates are days since 1970, and true is 1."""
    if is_missing(cell):
        return np.nan
    if isinstance(cell, str):
        return _parsed(cell.strip())
    if isinstance(cell, date):
        moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
        cell = (moment.astimezone(UTC) if moment.tzinfo else moment).replace(tzinfo=None) - _EPOCH
    if isinstance(cell, timedelta):
        return cell / _DAY
    is_word = isinstance(cell, bytes) or type(cell).__name__ in ("Interval", "Period")
    return None if is_word else float(cell)


def is_date(cell: Any) -> bool:
    if isinstance(cell, str):
        return _has_iso_dashes(cell.strip()) and as_number(cell) is not None
    return isinstance(cell, date) and not is_missing(cell)


def date_text(days: float) -> str:
    """Undoes `as_number`, to the second. Midnight goes without saying."""
    try:
        moment = _EPOCH + timedelta(seconds=round(days * _DAY.total_seconds()))
    except OverflowError:
        return "the far past" if days < 0 else "the far future"
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def as_text(cell: Any) -> str:
    """Empty if it is missing. 2 and 2.0 are the same."""
    if is_missing(cell):
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def in_one_case(texts: list[str]) -> list[str]:
    """Each word in its commonest letter case. Short codes, such as CO and Co, stay apart."""
    commonest: dict[str, str] = {}
    spellings = {
        text: commonest.setdefault(text.casefold(), text)
        for text, _ in Counter(texts).most_common()
        if len(text) > 2 or text.casefold() == "no"
    }
    return [spellings.get(text, text) for text in texts]


def _has_iso_dashes(text: str) -> bool:
    return text[4:5] == text[7:8] == "-"


def _parsed(text: str) -> float | None:
    if "_" in text:  # Python would read the label 1_2 as 12
        return None
    try:
        return as_number(datetime.fromisoformat(text)) if _has_iso_dashes(text) else float(text)
    except (ValueError, OverflowError):
        return _TRUTHS.get(text.casefold())
