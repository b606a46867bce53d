"""A table as the rows and labels of a classifier."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from dendril._typing import Array
from dendril.dendrites.features import Features
from dendril.dendrites.values import as_number, in_one_case, is_date
from dendril.errors import InputError
from dendril.io import columns
from dendril.io.table_dates import iso_dates
from dendril.io.tables import Table, read_table

_FEWEST_COUNTED = 10  # rows, before a column that counts them is taken for an ID
_MOST_CLASSES = 1000
_FEW_VALUES = 12  # of a column of amounts, which can then serve as categories
_FEW_GRADES = 24  # classes such as 0.5 and 1.5
_AMOUNT = re.compile(r"[-+−(]*(?:[$€£¥₹]\s?[-−]?[\d.,' ]+|[\d.,' ]+\s?[%$€£¥₹])\)?")
_WHOLE = re.compile(r"(?<=\d)[.,]0+$")

Categories: TypeAlias = Sequence[list[str] | None]


class Training(NamedTuple):
    X: Array
    labels: Array
    names: list[str]
    has_header: bool
    remarks: list[str]


def training_data(
    path: Path, target: str, ignored: Sequence[str], kept: Sequence[str] = ()
) -> Training:
    """Every other column is used, except those that only name the rows and are not `kept`."""
    table = read_table(path, has_header=False)
    # Among words alone a header cannot be told, so a column's number says that there is none.
    if not (target.isdecimal() and target not in table.cells[0] and table.is_text.all()):
        table = columns.with_header(table, columns.headings([target]))
    header, (place,) = columns.names(table), columns.find_columns(table, [target])
    unwanted = {place, *columns.find_columns(table, ignored), *columns.empty_columns(table)}
    has_text = [
        at for at in np.flatnonzero(table.is_text.any(axis=0)).tolist() if at not in unwanted
    ]
    keeping = {*columns.find_columns(table, kept)}
    headed_ids = {*columns.id_columns(table)} - keeping
    worded = sorted({*has_text} - headed_ids)
    _refuse_amounts(table, worded)
    table = _with_iso_dates(table, worded)
    written = np.where(
        table.is_text[:, has_text], table.cells[:, has_text], table.values[:, has_text]
    )
    kinds = Features.of(written).categories
    texts = {at for at, values in zip(has_text, kinds, strict=True) if values is not None}
    ids = {*headed_ids, *(at for at in texts if columns.is_unique(table, at))}
    if len(table.cells) >= _FEWEST_COUNTED:
        ids |= {*np.flatnonzero((np.diff(table.values, axis=0) == 1).all(axis=0)).tolist()}
    ids -= keeping
    left_out = unwanted | ids
    used = [at for at in range(len(header)) if at not in left_out]
    if not used:
        raise InputError(f"{path} has no column to learn from, besides the target and IDs")
    columns.find_columns(table, [header[at] for at in used])  # refuses a repeated name

    labels, id_names = _labels(table, place), [header[at] for at in sorted(ids - unwanted)]
    has_label = labels != ""
    listed = ", ".join(map(repr, id_names))
    remarks = [f"Left out as IDs: {listed}; --keep uses one anyway"] if id_names else []
    if not has_label.all():
        line = table.lines[has_label.argmin()]
        remarks.append(
            f"Rows left out for lack of a label: {np.sum(~has_label):,}, from line {line}"
            + "".join(
                f", where it is {cell!r}" for cell in table.cells[~has_label, place][:1] if cell
            )
        )
    merged = np.array(in_one_case(labels.tolist()), object)
    if (is_changed := merged != labels).any():
        example = f"{labels[is_changed][0]!r} as {merged[is_changed][0]!r}"
        remarks.append(
            f"Labels read in another letter case: {is_changed.sum():,}, such as {example}"
        )
    labels = merged
    _refuse_odd_classes(table, place, sorted({*labels[has_label]}))
    signs = [["-"] * ("+" in table.cells[:, at]) if at in texts else None for at in used]
    X = features_of(table, used, signs, spells_dates=True)[has_label]
    names = [header[at] for at in used]
    return Training(X, labels[has_label], names, bool(table.header), remarks)


def rows_to_classify(
    path: Path, names: Sequence[str] | None, categories: Categories, has_header: bool
) -> tuple[Table, list[int]]:
    """The table, and its columns in the model's order: by name, or else by position."""
    bare = read_table(path, has_header=False)
    if names and not has_header:  # the names are the columns' numbers
        table = bare if bare.is_text.all() else columns.with_header(bare, ())
        if table.cells.shape[1] > len(names) + len(columns.id_columns(table)):
            return table, columns.find_columns(bare, names)
    else:
        table = columns.with_header(bare, names or ())
        if names and table.header:
            return table, columns.find_columns(table, names)
    if table.header and bare.is_text[0].all() and _is_a_row(table.header, categories):
        table = bare
    used = sorted({*range(table.cells.shape[1])} - {*columns.id_columns(table)})
    if len(used) != len(categories):
        raise InputError(
            f"{path} has {len(used)} columns for the model's {len(categories)}, and without names "
            "on both sides they cannot be matched; give exactly those, in order"
        )
    return table, used


def features_of(
    table: Table,
    places: list[int],
    categories: Categories,
    dates: Sequence[int] = (),
    *,
    spells_dates: bool = False,
) -> Array:
    """Floats, or objects if any column is text. What is missing is NaN.

    `dates` index those of `places` that must hold dates. `spells_dates` leaves dates as text, by
    which a fit knows them; a fitted model would only parse them again.
    """
    is_numeric = np.zeros(table.cells.shape[1], bool)
    is_numeric[places] = [values is None for values in categories]
    table = _with_iso_dates(table, np.flatnonzero(is_numeric & table.is_text.any(axis=0)).tolist())
    values, is_spelled = table.values.copy(), table.is_text & is_numeric
    values[is_spelled] = [as_number(cell) for cell in table.cells[is_spelled]]  # dates and truths
    table.refuse(is_spelled & np.isnan(values), "is not a number; correct it, or leave it empty")
    table.refuse(np.isinf(values) & is_numeric, "is infinite; correct it, or leave it empty")

    is_dated = is_spelled.copy()
    is_dated[is_spelled] = list(map(is_date, table.cells[is_spelled]))
    has_dates = is_dated.any(axis=0) | table.is_among([places[at] for at in dates])
    is_stray = has_dates & ~is_dated & ~np.isnan(values)  # a spreadsheet counts days from 1900
    table.refuse(is_stray, "is a number in a column of dates; write it as in 2024-01-13")
    is_dated &= spells_dates
    if is_numeric[places].all() and not is_dated.any():
        return values[:, places]
    X = np.where(is_dated[:, places], table.cells[:, places], values[:, places])
    for column, (place, known) in enumerate(zip(places, categories, strict=True)):
        if known is not None:
            cells = table.cells[:, place]
            is_given = table.is_text[:, place] | ~np.isnan(values[:, place])
            is_given[~is_given] = [cell in known for cell in cells[~is_given]]  # NA: North America
            X[is_given, column] = cells[is_given]
    return X


def _labels(table: Table, place: int) -> Array:
    """As text, which is empty where the label is missing. 1 and 1.0 are the same."""
    cells, values, is_text = (each[:, place] for each in (table.cells, table.values, table.is_text))
    if is_text.any():
        is_minus = (cells == "-") & (cells == "+").any()
        return np.where(is_text | is_minus | ~np.isnan(values), cells, "")
    distinct = dict(zip(cells.tolist(), values.tolist(), strict=True))
    spelled = {cell: _without_zeros(cell, value) for cell, value in distinct.items()}
    return np.array([spelled[cell] for cell in cells], object)


def _without_zeros(cell: str, value: float) -> str:
    """Those of 1,000 are no decimals where it is a thousand."""
    whole = _WHOLE.sub("", cell)
    return "" if np.isnan(value) else whole if as_number(whole) == value else cell


def _with_iso_dates(table: Table, places: list[int]) -> Table:
    cells, header = table.cells.copy() if places else table.cells, columns.names(table)
    for place in places:
        rows, name = table.is_text[:, place], f"{table.path}, column {header[place]!r}"
        cells[rows, place] = np.array(iso_dates(cells[rows, place].tolist(), name), object)
    return replace(table, cells=cells)


def _refuse_amounts(table: Table, places: list[int]) -> None:
    """As categories they would lose their order, and 12% could be meant as 12 or as 0.12."""
    for place in places:
        words = {*table.cells[table.is_text[:, place], place]}
        if len(words) > _FEW_VALUES and all(map(_AMOUNT.fullmatch, words)):
            is_faulty = table.is_text & table.is_among([place])
            table.refuse(
                is_faulty, "is not a plain number; remove the sign, or --ignore the column"
            )


def _is_a_row(cells: Sequence[str], categories: Categories) -> bool:
    return len(cells) == len(categories) and all(
        as_number(cell) is not None if values is None else cell in values
        for cell, values in zip(cells, categories, strict=True)
    )


def _refuse_odd_classes(table: Table, place: int, classes: list[str]) -> None:
    name = f"{table.path}: column {columns.names(table)[place]!r}"
    if len(classes) < 2:
        found = f"only the class {classes[0]!r}" if classes else "no labels"
        raise InputError(f"{name} holds {found}; a classifier needs two classes")
    values = table.values[:, place]
    if (
        len(classes) > _FEW_GRADES
        and not table.is_text[:, place].any()
        and (values[np.isfinite(values)] % 1).any()
    ):
        raise InputError(
            f"{name} holds measurements, so it is no list of classes; group its values"
        )
    if len(classes) > min(_MOST_CLASSES, max(len(table.cells) // 2, 10)):
        raise InputError(
            f"{name} has {len(classes):,} values in {len(table.cells):,} rows, so it is no list of "
            f"classes (at most {_MOST_CLASSES:,}); choose another target, or group its values"
        )
