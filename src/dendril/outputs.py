"""Unmixes a scene into a folder of five files. Memory does not grow with the scene."""

import json
import os
from pathlib import Path
from typing import Any, Unpack

from dendril._text import plain
from dendril.io.folder import staged
from dendril.io.gdal import refuse_non_utf8
from dendril.io.libraries import write_endmembers
from dendril.io.maps import map_writer
from dendril.io.writing import blaming
from dendril.plots.report import report_html
from dendril.scenes.fitting import Job, Options
from dendril.scenes.mapping import Overview, mapped
from dendril.scenes.results import Findings
from dendril.unmixing.extraction import Count

FILES = ("abundances.tif", "residual.tif", "endmembers.csv", "report.html", "summary.json")


def unmix_to_folder(
    source: Any,
    out: str | os.PathLike[str],
    n_endmembers: Count = "auto",
    *,
    overwrite: bool = False,
    **options: Unpack[Options],
) -> Findings:
    """As `unmix`, but writes what the `dendril unmix` command does, and holds no full map."""
    job = Job(source, n_endmembers, **options)
    refuse_non_utf8(os.path.realpath(out))  # before the passes, not after them
    with (
        staged(Path(out), FILES, overwrite=overwrite, inputs=job.files) as folder,
        job.fitted() as fit,
    ):
        abundances, residual, endmembers, report, summary = (folder / name for name in FILES)
        overview, names = Overview.before(fit), list(map(plain, fit.names))
        with (
            map_writer(abundances, job.cube, names) as write_abundances,
            map_writer(residual, job.cube, ["Residual"]) as write_residual,
        ):
            for maps in mapped(fit, overview):
                write_abundances(maps.window, maps.abundances)
                write_residual(maps.window, maps.residual[..., None])
        findings = Findings.of(fit, overview)
        write_endmembers(endmembers, findings.bands, names, findings.endmembers)
        report.write_text(report_html(findings), "utf-8")
        summary.write_text(json.dumps(findings.summary, indent=2) + "\n")
    if overwrite:
        _remove_overviews(Path(out), job.files)
    return findings


def _remove_overviews(folder: Path, inputs: list[Path]) -> None:
    """A GIS would go on showing the earlier maps from these, whenever it is zoomed out."""
    for path in (folder / f"{name}.ovr" for name in FILES[:2]):
        if path.is_file() and not any(map(path.samefile, filter(Path.exists, inputs))):
            with blaming(f"the results to {folder}"):
                path.unlink()
