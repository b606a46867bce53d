"""dendril store"""

import json
import re
from pathlib import Path
from typing import Annotated

import numpy as np
from cyclopts import Parameter

from dendril._text import plain
from dendril.cli.options import AsJson, OverwriteFile
from dendril.errors import InputError
from dendril.io import patterns
from dendril.io.atomic import refuse_replacing
from dendril.io.images import Form
from dendril.io.models import write_model
from dendril.memories.dendritic import DendriticMemory
from dendril.memories.index import ConflictError

_MOST_CERTIFIED = 20_000  # patterns; the radii compare every pair, which storing need not


def store(
    inputs: list[Path],
    /,
    *,
    out: Annotated[Path, Parameter(alias="-o")],
    outputs: Path | None = None,
    target: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    by_folder: Annotated[bool, Parameter(show_default=False)] = False,
    ids: Annotated[tuple[str, ...], Parameter(name="--id", show_default=False)] = (),
    size: str | None = None,
    margin: float = 0.5,
    boxes: Annotated[bool, Parameter(show_default=False)] = False,
    overwrite: OverwriteFile = False,
    as_json: AsJson = False,
) -> None:
    """Store images, or a table's rows, in a memory that recalls them through noise.

    Parameters
    ----------
    inputs
        Images, folders of images, or one table.
    out
        The memory's file, such as memory.npz.
    outputs
        What to recall: a folder of images with the same names, or a table with a row for each.
    target
        A column of the table to recall from the others. Repeat it for several.
    by_folder
        Recall the name of each image's folder, as for several photos of each person.
    ids
        A column of numbers that only names the table's rows.
    size
        Resize every image to this width and height, such as 64x48.
    margin
        The lead over its rivals that a match needs, from 0 to 1. A lower one accepts more.
        Boxes do not use it.
    boxes
        Use the published memory, with the largest safe box around each pattern.
    """
    if sum([outputs is not None, bool(target), by_folder]) > 1:
        raise InputError("give only one of --outputs, --target and --by-folder")
    shape, is_pictures = _shape(size), patterns.are_images(inputs)
    if (target or ids) if is_pictures else by_folder:
        raise InputError("--target and --id are for a table, and --by-folder is for images")
    if is_pictures:
        keys = patterns.image_patterns(inputs, shape)
    else:
        keys = patterns.table_patterns(inputs[0], target, ids)
    paired = patterns.paired_outputs(keys, outputs, shape) if outputs else None
    refuse_replacing(out, overwrite, keys.files + (paired.files if paired else []))

    wanted = paired.values if paired else keys.outputs
    if by_folder:
        wanted = np.array([patterns.whole_path(file).parent.name for file in keys.files], object)
    memory = DendriticMemory("box", alpha="each") if boxes else DendriticMemory(margin=margin)
    try:
        memory.fit(keys.values, wanted)
    except ConflictError as error:
        first, second = (keys.names[place] for place in error.places)
        raise InputError(
            f"{first!r} and {second!r} are equal, but their outputs differ; remove one"
        ) from None
    notes: dict[str, object] = {
        "names": keys.names,
        "columns": keys.columns,
        "resize": shape is not None,
    }
    if keys.is_used is not None:
        notes["is_used"] = keys.is_used
    if paired and paired.values.ndim > 2:
        notes["output_names"] = paired.names
    refuse_replacing(out, overwrite)  # it may have come during the fit
    write_model(memory, out, notes)

    form = Form.of(keys.values[0])
    kind = (
        f"images ({form.size}, {form.mode})" if is_pictures else f"rows of {form.shape[0]} numbers"
    )
    remarks = keys.remarks + (paired.remarks if paired else [])
    if as_json:
        radii = zip(keys.names, memory.radii_.tolist(), strict=True)
        stored = [{"name": name, "radius": radius} for name, radius in radii]
        print(json.dumps({"kind": kind, "patterns": stored, "remarks": remarks}, indent=2))
        return
    lines = [f"Stored {len(keys.names):,} {kind} in {out}", _certificate(memory, keys.names)]
    print(*map(plain, lines + remarks), sep="\n")


def _certificate(memory: DendriticMemory, names: list[str]) -> str:
    if len(names) > _MOST_CERTIFIED:
        return "Certified noise takes long to find for so many; --json gives it"
    radii = memory.radii_
    return (
        f"Certified noise, as a sum of absolute changes: {np.median(radii):,.6g} at the median, "
        f"and {radii.min():,.6g} for {names[radii.argmin()]}"
    )


def _shape(size: str | None) -> tuple[int, int] | None:
    if size is None:
        return None
    if not (found := re.fullmatch(r"([1-9]\d{0,3}) *[x×] *([1-9]\d{0,3})", size.lower().strip())):
        raise InputError(
            f"--size must be a width and a height below 10,000, as 64x48, not {size!r}"
        )
    return int(found[2]), int(found[1])
