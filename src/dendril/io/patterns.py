"""Images and tables as the patterns, outputs and probes of a memory."""

import os
import unicodedata
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.errors import InputError
from dendril.io import columns
from dendril.io.image_files import image_files, is_image
from dendril.io.images import Form, read_images
from dendril.io.table_header import USUAL_HEADINGS
from dendril.io.tables import Table, read_table


class Patterns(NamedTuple):
    values: Array
    names: list[str]
    files: list[Path]
    remarks: list[str]
    columns: list[str] | None = None  # if they come from a table with a header
    outputs: Array | None = None
    is_used: Array | None = None  # for each column of the table that they come from


def are_images(paths: Sequence[Path]) -> bool:
    """Otherwise there is one path, of a table."""
    others = [path for path in paths if not (path.is_dir() or is_image(path))]
    if others and len(paths) > 1:
        raise InputError(f"{others[0]} is not named as an image; give images, or a single table")
    return not others


def image_patterns(
    paths: Sequence[Path], size: tuple[int, int] | None = None, like: Form | None = None
) -> Patterns:
    """Each is named by its path below the folder that they share."""
    files, others = image_files(paths)
    values, remarks = read_images(files, size, like)
    if others:
        remarks.append(f"Files left out, as no images: {len(others):,}, such as {others[0]}")
    whole = [whole_path(file).parts for file in files]
    levels = zip(*(parts[:-1] for parts in whole), strict=False)
    shared = len([*takewhile(lambda names: len({*names}) == 1, levels)])  # none across drives
    return Patterns(values, [Path(*parts[shared:]).as_posix() for parts in whole], files, remarks)


def whole_path(file: Path) -> Path:
    return Path(os.path.abspath(file))  # noqa: PTH100 (links keep their names)


def table_patterns(path: Path, targets: Sequence[str], ids: Sequence[str]) -> Patterns:
    """The columns of numbers. IDs and columns of text name the rows, and `targets` are outputs."""
    table = columns.with_header(read_table(path, False), columns.headings([*targets, *ids]))
    table.refuse_totals()
    outputs = columns.find_columns(table, targets)
    naming = {*columns.find_columns(table, ids), *columns.id_columns(table)}
    naming = (naming | {*columns.text_columns(table)}) - {*outputs}
    left_out = {*naming, *outputs, *columns.empty_columns(table)}
    used = [place for place in range(table.cells.shape[1]) if place not in left_out]
    if not used:
        raise InputError(f"{path} has no column of numbers to store")
    table.refuse(table.is_text & table.is_among(used), "is not a number; correct it")
    values = table.values[:, used]
    _refuse_missing(table, used + outputs)
    header = columns.names(table)
    named_by = ", ".join(repr(header[place]) for place in sorted(naming))
    return Patterns(
        values,
        _row_names(table, sorted(naming)),
        [path],
        [f"Rows are named by {named_by}, which is no part of a pattern"] if naming else [],
        [header[place] for place in used] if table.header else None,
        _cells(table, outputs) if outputs else None,
        table.is_among(used),
    )


def table_probes(
    path: Path, names: Sequence[str] | None, length: int, was_used: Array | None
) -> Patterns:
    """Columns are matched by name where both sides have names, and otherwise in order.

    `was_used` marks the stored table's columns, for probes that are laid out as it was.
    """
    table = columns.with_header(read_table(path, False), names or ())
    every = range(table.cells.shape[1])
    if names and table.header:
        used = columns.find_columns(table, names)
    else:
        naming = {*columns.id_columns(table), *columns.text_columns(table)}
        used = [place for place in every if place not in naming]
        if len(used) != length and was_used is not None and len(was_used) == len(every):
            used = np.flatnonzero(was_used).tolist()
        if len(used) != length:
            raise InputError(
                f"{path} has {len(used)} columns of numbers, but the stored patterns have {length}"
            )
    rest = sorted({*every} - {*used})
    return Patterns(table.numbers(used), _row_names(table, rest), [path], [])


def paired_outputs(keys: Patterns, path: Path, size: tuple[int, int] | None) -> Patterns:
    """Images with the keys' names, or a table: by a column of those names, or else in order."""
    if are_images([path]):
        outputs = image_patterns([path], size)
    else:
        table = _output_table(path, len(keys.names))
        every, stems = list(range(table.cells.shape[1])), {*map(_stem, keys.names)}
        _refuse_missing(table, every)
        naming = [
            place
            for place in every
            if columns.is_unique(table, place) and len(every) > 1
            if any(is_image(Path(cell)) for cell in table.cells[:, place])
            or (not place and stems.intersection(map(_stem, table.cells[:, 0])))
        ]
        if not naming:
            return _in_order(keys, table)
        every.remove(naming[0])
        outputs = Patterns(_cells(table, every), table.cells[:, naming[0]].tolist(), [path], [])
    places: dict[str, list[int]] = {}
    for place, name in enumerate(outputs.names):
        parts = _stem(name).split("/")
        for start in range(len(parts)):  # it may name more of the folders
            places.setdefault("/".join(parts[start:]), []).append(place)
    order = []
    for name in keys.names:
        found = places.get(_stem(name), [])
        found = [at for at in found if _stem(outputs.names[at]) == _stem(name)] or found
        if len(found) != 1:
            raise InputError(f"{path} has {len(found)} outputs named like {name!r}; it needs one")
        order += found
    return outputs._replace(values=outputs.values[order], names=[outputs.names[at] for at in order])


def _output_table(path: Path, count: int) -> Table:
    """In a list of words, only a usual heading, or the count, tells a header from a label."""
    bare = read_table(path, has_header=False)
    if len(bare.cells) == count and not bare.is_text[0].any() and bare.cells[0, 0]:
        return bare  # even if it starts 0,1
    if not bare.is_text.all():
        return bare.headed()
    is_headed = USUAL_HEADINGS.intersection(name.casefold() for name in bare.cells[0])
    return bare.headed(bool(is_headed) or (len(bare.cells) > count and bare.cells.shape[1] > 1))


def _in_order(keys: Patterns, table: Table) -> Patterns:
    if len(table.cells) != len(keys.names):
        raise InputError(
            f"{table.path} has {len(table.cells)} rows for {len(keys.names)} patterns; give one "
            'for each, under the heading "label" if any'
        )
    remark = f"Outputs are paired in order, starting {keys.names[0]} with {table.cells[0, 0]}"
    values = _cells(table, list(range(table.cells.shape[1])))
    return Patterns(values, keys.names, [table.path], [remark])


def _stem(name: str) -> str:
    name = unicodedata.normalize("NFC", name).replace("\\", "/").casefold()  # macOS splits accents
    return name.rpartition(".")[0] if is_image(Path(name)) else name


def _cells(table: Table, places: list[int]) -> Array:
    """Numbers, unless one would not come back as it was written, as 007 and 1.10 would not."""
    cells, values = table.cells[:, places], table.values[:, places]
    pairs = zip(cells.flat, values.ravel().tolist(), strict=True)
    is_numbers = all(cell.replace(",", ".") in (f"{v:.15g}", repr(v)) for cell, v in pairs)
    kept = values if is_numbers else cells
    return kept[:, 0] if len(places) == 1 else kept


def _refuse_missing(table: Table, places: list[int]) -> None:
    is_missing = ~np.isfinite(table.values) & ~table.is_text & table.is_among(places)
    table.refuse(is_missing, "is missing or infinite; only a probe may lack values")


def _row_names(table: Table, places: list[int]) -> list[str]:
    cells = table.cells[:, places].tolist()
    return [" ".join(row).strip() or f"row {number}" for number, row in enumerate(cells, 1)]
