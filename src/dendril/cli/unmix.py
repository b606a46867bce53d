"""dendril unmix"""

import json
import re
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from dendril._text import plain, short
from dendril.cli.options import AsJson, Axes, Overwrite, Variable
from dendril.cli.printing import print_table, progress
from dendril.outputs import unmix_to_folder
from dendril.scenes.notes import headline, notes, shares_in_words
from dendril.unmixing.mixtures import Constraint


def unmix(
    cube: Path,
    /,
    *,
    out: Annotated[Path, Parameter(alias="-o")],
    count: Annotated[str, Parameter(alias="-n")] = "auto",
    constraint: Constraint = "auto",
    endmembers: Path | None = None,
    library: Path | None = None,
    bands: str | None = None,
    mask: Path | None = None,
    variable: Variable = None,
    axes: Axes = None,
    scheduler: str | None = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Find a scene's materials, map them, and write a report.

    Parameters
    ----------
    cube
        An ENVI, GeoTIFF, EnMAP, EMIT, AVIRIS-3, PRISMA, HDF5, MATLAB or NumPy file.
    out
        The folder for abundances.tif, residual.tif, endmembers.csv, summary.json and report.html.
    count
        The number of materials, or auto to count them.
    constraint
        On each pixel's abundances. The default suits both shaded and evenly lit scenes.
    endmembers
        A spectral library, or an earlier endmembers.csv, to map in place of finding materials.
    library
        A spectral library after which to name the materials.
    bands
        The bands to use, numbered from 1 (5-100,120) or by wavelength (400-1300nm).
    mask
        An image of one band, which is non-zero at the pixels to use.
    scheduler
        The address of a Dask scheduler, whose workers can read the file.
    """
    with progress() as show:
        findings = unmix_to_folder(
            cube,
            out,
            int(count) if re.fullmatch(r"[-+]?\d{1,99}", count) else count.lower(),  # type: ignore[arg-type]
            overwrite=overwrite,
            constraint=constraint,
            endmembers=endmembers,
            library=library,
            bands=bands,
            mask=mask,
            variable=variable,
            axes=axes,
            scheduler=scheduler,
            progress=show,
        )
    print_summary(findings.summary, out, as_json)


def print_summary(summary: dict[str, Any], out: Path, as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary, indent=2))
        return
    print(f"{summary['scene']['name']}: {headline(summary)}\n")
    materials, (meaning, shares) = summary["materials"], shares_in_words(summary)
    rows = [("", "", meaning, "library" if "library" in materials[0] else "")]
    for material, share in zip(materials, shares, strict=True):
        rows.append(("", short(material["name"]), share.rjust(len(meaning)), _match(material)))
    print_table(rows)
    print("", *notes(summary), f"Report: {plain(str(out / 'report.html'))}", sep="\n")


def _match(material: dict[str, Any]) -> str:
    if not (match := material.get("library")):
        return ""
    if not match["is_close"]:
        return f"nothing close; the nearest is {short(match['nearest'])}, at {match['angle']:.1f}°"
    text = "" if material["name"] == match["nearest"] else f"{short(match['nearest'])} "
    text += f"at {match['angle']:.1f}°"
    if match["runner_up"]:
        text += f"; then {short(match['runner_up'])}, at {match['runner_up_angle']:.1f}°"
    return text
