"""dendril recall"""

import json
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from cyclopts import Parameter

from dendril._state import are_texts
from dendril._typing import Array
from dendril.cli.options import AsJson, OverwriteFile
from dendril.cli.printing import print_table, remark
from dendril.errors import FileError, InputError
from dendril.io import patterns
from dendril.io.atomic import refuse_replacing, replacing
from dendril.io.images import Form
from dendril.io.models import read_model
from dendril.io.tables import write_table
from dendril.memories.dendritic import DendriticMemory

_FIELDS = "probe", "match", "margin", "output"


def recall(
    memory: Path,
    probes: list[Path],
    /,
    *,
    out: Annotated[Path | None, Parameter(alias="-o")] = None,
    picture: Path | None = None,
    resize: Annotated[bool, Parameter(show_default=False)] = False,
    overwrite: OverwriteFile = False,
    as_json: AsJson = False,
) -> None:
    """Match noisy images or rows to those in a memory, or say that they are unknown.

    Parameters
    ----------
    memory
        A file from dendril store, or a saved DendriticMemory.
    probes
        Images, folders of images, or one table. An empty cell counts as missing.
    out
        Also write the results to this CSV file.
    picture
        Draw each probe beside what it recalls, in this PNG, SVG or PDF file.
    resize
        Resize the probes to the stored images' size.
    """
    if picture:
        from dendril.plots.files import check_picture_name  # the plots are slow to import

        check_picture_name(picture)
        if out and out.resolve() == picture.resolve():
            raise InputError("--out and --picture name the same file; give each its own")
    model, notes = read_model(memory)
    if not isinstance(model, DendriticMemory):
        raise InputError(f"{memory} holds a {type(model).__name__}; give one from dendril store")
    if not _are_sound(notes, model):
        raise FileError(f"{memory} is a damaged model file (its notes); run dendril store again")
    given = _read_probes(probes, model, notes, resize or notes.get("resize") is True)
    for path in filter(None, (out, picture)):
        refuse_replacing(path, overwrite, [memory, *given.files])

    indices, margins = model.match(given.values, return_margin=True)
    names = notes.get("names") or [f"pattern {place}" for place in range(len(model.patterns_))]
    results = [
        {
            "probe": name,
            "match": names[index] if index >= 0 else None,
            "index": index,
            "margin": margin if np.isfinite(margin) else None,
            "output": _output(model, notes, index) if index >= 0 else None,
        }
        for name, index, margin in zip(given.names, indices.tolist(), margins.tolist(), strict=True)
    ]
    fields = _FIELDS if _output(model, notes, 0) is not None else _FIELDS[:-1]
    if picture:
        _draw(picture, model, given.values, results)
    if out:
        with replacing(out) as partial:
            write_table(partial, fields, [_cells(each, 6)[: len(fields)] for each in results])
    for line in given.remarks:
        remark(line)
    if as_json:
        print(json.dumps(results, indent=2))
    else:
        rows = [_cells(each, 2)[: len(fields)] for each in results]
        print_table([fields, *([str(cell) for cell in row] for row in rows)])


def _are_sound(notes: dict[str, Any], model: DendriticMemory) -> bool:
    count, length = len(model.patterns_), model.n_features_in_
    lists = [
        (notes.get("names"), count),
        (notes.get("output_names"), count),
        (notes.get("columns"), length),
    ]
    is_used = notes.get("is_used")
    return all(
        each is None or (are_texts(each) and len(each) == size) for each, size in lists
    ) and (
        is_used is None
        or (getattr(is_used, "ndim", 0) == 1 and np.count_nonzero(is_used) == length)
    )


def _read_probes(
    paths: list[Path], model: DendriticMemory, notes: dict[str, Any], resize: bool
) -> patterns.Patterns:
    stored = model.patterns_[0]
    if not patterns.are_images(paths):
        names = notes.get("columns") or list(getattr(model, "feature_names_in_", ()))
        return patterns.table_probes(paths[0], names, stored.size, notes.get("is_used"))
    if stored.ndim < 2 or stored.shape[2:] not in ((), (3,)):
        raise InputError("the memory holds rows of a table, and not images; give a table")
    if stored.dtype.kind == "i" and model.patterns_.min() >= 0 and model.patterns_.max() < 256:
        stored = stored.astype(np.uint8)
    return patterns.image_patterns(paths, stored.shape[:2] if resize else None, Form.of(stored))


def _draw(path: Path, model: DendriticMemory, probes: Array, results: list[dict[str, Any]]) -> None:
    from dendril.plots.files import save_picture
    from dendril.plots.memories import MOST_SHOWN, side_by_side

    stored = model.outputs_ if model.outputs_.ndim > 2 else model.patterns_
    shown = results[:MOST_SHOWN]
    recalled = [stored[each["index"]] if each["index"] >= 0 else None for each in shown]
    titles = [(each["probe"], each["match"] or "unknown") for each in shown]
    shapes = probes[:MOST_SHOWN].reshape(-1, *model.patterns_.shape[1:])
    save_picture(side_by_side(shapes, recalled, titles), path)
    if len(results) > MOST_SHOWN:
        remark(f"The picture shows the first {MOST_SHOWN} probes")


def _output(model: DendriticMemory, notes: dict[str, Any], index: int) -> Any:
    """Its name, its values, or None if it is the pattern itself or a nameless image."""
    if notes.get("output_names"):
        return notes["output_names"][index]
    if model.is_auto_associative or model.outputs_.ndim > 2:
        return None
    outputs: Array = model.outputs_[index : index + 1]
    return (outputs if outputs.dtype != object else outputs.astype(str)).tolist()[0]


def _cells(result: dict[str, Any], decimals: int) -> list[object]:
    output = [] if result["output"] is None else np.ravel(result["output"]).tolist()
    words = [each if isinstance(each, str) else repr(each).removesuffix(".0") for each in output]
    margin = "" if result["margin"] is None else round(result["margin"], decimals)
    return [result["probe"], result["match"] or "unknown", margin, " ".join(words)]
