"""dendril info"""

import json
from pathlib import Path
from typing import Any

import numpy as np

from dendril._text import plain
from dendril._typing import Array
from dendril.cli.options import AsJson, Axes, Variable
from dendril.cli.printing import print_table
from dendril.io.bands import band_ranges
from dendril.io.cube import Cube
from dendril.io.opening import open_cube


def info(
    cube: Path, /, *, variable: Variable = None, axes: Axes = None, as_json: AsJson = False
) -> None:
    """Show what dendril understands of a scene's file.

    Parameters
    ----------
    cube
        Any file that dendril unmix takes.
    """
    facts = _facts(open_cube(cube, variable=variable, axes=axes))
    if as_json:
        print(json.dumps(facts, indent=2))
        return
    wavelengths, transform = facts["wavelengths"], facts["transform"]
    bad = f"; bad or all fill: {facts['bad_bands']}" if facts["bad_bands"] else ""
    place = [facts["crs"] or "no coordinate system", facts["georeference"]]
    if transform:
        size = np.hypot(*np.reshape(transform, (2, 3))[:, :2])
        place += [
            f"corner {transform[2]:.10g}, {transform[5]:.10g}",
            "pixel {:g} × {:g}".format(*size),
        ]
        if turn := np.degrees(np.arctan2(transform[3], transform[0])):
            place.append(f"turned {turn:g}°")
    rows = {
        "Files": ", ".join(facts["files"]),
        "Format": f"{facts['format']}, {facts['dtype']}",
        "Size": f"{facts['rows']} rows × {facts['columns']} columns × {facts['bands']} bands",
        "Good bands": f"{facts['good_bands']}{bad}",
        "Wavelengths": f"{_span(wavelengths)} nm" if wavelengths else "none",
        "Band widths": f"{_span(facts['fwhm'])} nm" if facts["fwhm"] else "none",
        "Scale": f"gain {_span(facts['gains'])}, offset {_span(facts['offsets'])}",
        "No data": ", ".join(f"{value:.10g}" for value in facts["no_data"]) or "none declared",
        "Georeference": "; ".join(place) if facts["georeference"] else "none",
    }
    print_table(list(rows.items()))


def _facts(cube: Cube) -> dict[str, Any]:
    (rows, columns, count), good = cube.store.shape, cube.bands.take(cube.good_bands)
    profile, bad = cube.georeference.profile, np.delete(cube.bands.numbers, cube.good_bands)
    kinds = {"transform": "grid", "gcps": "control points", "rpcs": "RPCs"}
    kind = next((name for key, name in kinds.items() if key in profile), None)
    return {
        "files": [plain(str(file)) for file in cube.files],
        "format": cube.format,
        "dtype": cube.store.dtype.name,
        "rows": rows,
        "columns": columns,
        "bands": count,
        "good_bands": len(good),
        "bad_bands": band_ranges(bad) if len(bad) else "",
        **{key: _listed(getattr(good, key)) for key in ("wavelengths", "fwhm", "gains", "offsets")},
        "no_data": cube.fill_values.tolist(),
        "georeference": kind if cube.georeference.lookup is None else "lookup table",
        "crs": str(profile["crs"]) if profile.get("crs") else None,
        "transform": list(profile["transform"])[:6] if "transform" in profile else None,
    }


def _listed(values: Array | None) -> list[float] | None:
    return None if values is None else values.tolist()


def _span(values: list[float]) -> str:
    low, high = min(values, default=0), max(values, default=0)
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"
