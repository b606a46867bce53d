"""What unmixing a scene found."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dendril import __version__
from dendril._text import plain
from dendril._typing import Array
from dendril.io.bands import Bands, band_ranges
from dendril.scenes.fitting import Fit
from dendril.scenes.mapping import Overview
from dendril.scenes.naming import Match
from dendril.scenes.notes import shares_in_words


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """All but the full maps. `summary` is what summary.json holds; see docs/command.md."""

    endmembers: Array  # (materials, bands used), in the file's order of bands
    names: list[str]
    bands: Bands  # those used
    summary: dict[str, Any]
    matches: list[Match] = field(repr=False)
    overview: Overview = field(repr=False)

    @classmethod
    def of(cls, fit: Fit, overview: Overview) -> "Findings":
        endmembers = fit.scene.in_file_order(fit.model.endmembers)
        summary = _strict(_summary(fit, overview))
        return cls(endmembers, fit.names, fit.scene.bands, summary, fit.matches, overview)

    @property
    def wavelengths(self) -> Array | None:
        """Of the bands used, in nanometres."""
        return self.bands.wavelengths

    def __repr__(self) -> str:
        shares = map(" ".join, zip(self.names, shares_in_words(self.summary)[1], strict=True))
        return f"<{type(self).__name__} of {self.summary['scene']['name']}: {', '.join(shares)}>"


@dataclass(frozen=True, eq=False, repr=False)
class Unmixing(Findings):
    """With the full maps, which are NaN where a pixel was masked."""

    abundances: Array  # (y, x, material)
    residual: Array  # (y, x): the root mean square over the bands, in the scene's units


def _summary(fit: Fit, overview: Overview) -> dict[str, Any]:
    scene, cleaning, cube = fit.scene, fit.scene.cleaning, fit.scene.cube
    height, width, bands = cube.store.shape
    means = overview.totals / scene.shape[0]
    materials = [
        {"name": name, "share": _rounded(share), "purest_pixel": {"row": row, "column": column}}
        for name, share, (_, row, column) in zip(fit.names, means, overview.purest, strict=True)
    ]
    for material, match in zip(materials, fit.matches, strict=False):
        material["library"] = {
            "is_close": match.name is not None,
            "nearest": match.nearest,
            "angle": _rounded(match.angle),
            "runner_up": match.runner_up,
            "runner_up_angle": match.runner_up_angle and _rounded(match.runner_up_angle),
        }
    stripes = fit.extraction and fit.extraction.stripes
    rows, columns = (sorted(stripes.rows), sorted(stripes.columns)) if stripes else ([], [])
    return {
        "dendril": __version__,
        "scene": {
            "name": cube.name,
            "format": cube.format,
            "rows": height,
            "columns": width,
            "bands": bands,
        },
        "settings": fit.settings,
        "n_endmembers": len(materials),
        "materials": materials,
        "count": _count(fit),
        "bands": {
            "used": scene.shape[1],
            "dropped": {
                reason: band_ranges(cube.bands.numbers[indices])
                for reason, indices in cleaning.dropped_bands.items()
            },
        },
        "pixels": {
            "valid": scene.shape[0],
            "masked": cleaning.masked_pixels,
            "undeclared_fill": list(cleaning.undeclared_fill),
            "outlier_share": _rounded(fit.extraction.outlier_share) if fit.extraction else 0,
            "striped_rows": [scene.box.top + y for y in rows],
            "striped_columns": [scene.box.left + x for x in columns],
        },
        "endmember_factor": fit.scale.factor if fit.scale else 1.0,
        "brightness": _rounded(fit.scale.brightness) if fit.scale else None,
        "even_lighting": bool(np.isinf(fit.model.sum_weight)),
        "residual_rms": _rounded(overview.residual_norm / scene.shape[0] ** 0.5),
    }


def _count(fit: Fit) -> dict[str, Any]:
    if not (evidence := fit.extraction and fit.extraction.evidence):
        return {"rule": "given"}
    return {
        "rule": evidence.rule,
        "rare": evidence.rare,
        "strengths": [_rounded(each) for each in evidence.strengths],
        "trials": [
            {"count": count, "angle": _rounded(angle), "needed": _rounded(needed)}
            for count, angle, needed in evidence.trials
        ],
    }


def _strict(value: Any) -> Any:
    """JSON has no NaN or infinity, and no way to hold a file's name that is not UTF-8."""
    if isinstance(value, dict):
        return {key: _strict(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_strict, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return plain(value) if isinstance(value, str) else value


def _rounded(value: float) -> float:
    """Sums over blocks differ in their last bits with the blocks."""
    return float(f"{value:.6g}")
