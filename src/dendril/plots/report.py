"""One self-contained HTML page about an unmixed scene. It runs no script and fetches nothing."""

import functools
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np

from dendril._text import short
from dendril.kernels.threads import parallel_map
from dendril.plots import style
from dendril.plots.charts import Chart, Line
from dendril.plots.images import colour_image, ramp_image
from dendril.scenes.notes import headline, notes, shares_in_words
from dendril.scenes.results import Findings

_GREY, _INK = "#8a8f98", "#1d232b"
_FAINTEST = 1e-7  # of an axis's strength; float32 holds no more


def report_html(findings: Findings) -> str:
    """The page, for what `unmix` or `unmix_to_folder` returned."""
    summary, overview = findings.summary, findings.overview
    shares, residual = overview.abundances, overview.residual
    count, worst = len(findings.names), style.residual_limit(residual)
    colours = tuple(map(style.material_colour, range(count)))
    leading = style.rgb(colours)[shares.argmax(axis=2)] / 255
    leading[np.isnan(residual)] = np.nan
    top = style.abundance_limit(shares)

    drawings = [
        lambda: colour_image(style.false_colours(overview.colours)),
        lambda: colour_image(leading),
        lambda: ramp_image(residual, worst),
        *(lambda n=n: ramp_image(shares[..., n], top) for n in range(count)),
    ]
    false_colour, leading_map, residual_map, *maps = parallel_map(lambda draw: draw(), drawings)
    axis, axis_label = style.band_axis(findings.bands)
    lines = [
        Line(*style.broken_at_gaps(findings.bands, spectrum), colours[n], style.is_dashed(n))
        for n, spectrum in enumerate(findings.endmembers)
    ]
    materials = [
        material | {"colour": colours[n], "map": maps[n], "chart": _spectrum(findings, n, lines[n])}
        for n, material in enumerate(summary["materials"])
    ]
    return _template().render(
        summary | {"materials": materials},
        headline=headline(summary),
        notes=notes(summary),
        shares=shares_in_words(summary),
        short=short,
        false_colour=false_colour,
        colour_bands=", ".join(f"{each:.4g}" for each in axis[overview.colour_bands]),
        has_wavelengths=findings.wavelengths is not None,
        leading_map=leading_map,
        residual_map=residual_map,
        worst=worst,
        top=top,
        step=overview.step,
        aspect=style.frame_shape(summary["scene"]["rows"], summary["scene"]["columns"]),
        spectra=Chart.of(lines, axis_label, "Value", 380),
        evidence=_evidence(summary["count"], count),
        ramp=", ".join(style.RAMP),
    )


@functools.cache
def _template() -> jinja2.Template:
    return jinja2.Template(
        files("dendril.plots").joinpath("report.html.jinja").read_text("utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # a command runs it only once
    )


def _spectrum(findings: Findings, index: int, line: Line) -> Chart:
    lines = [line._replace(is_dashed=False)]
    if findings.matches and (match := findings.matches[index]).name:
        lines.insert(0, Line(*style.broken_at_gaps(findings.bands, match.spectrum), _GREY, True))
    return Chart.of(lines, style.band_axis(findings.bands)[1], "Value", 330)


def _evidence(evidence: dict[str, Any], count: int) -> Chart | None:
    if evidence["rule"] == "noise floor":
        y = np.maximum(evidence["strengths"], _FAINTEST)
        x, common = np.arange(1, len(y) + 1), count - evidence["rare"]
        lines = [
            Line(x, y, _GREY, has_dots=True),
            Line(x[:common], y[:common], _INK, has_dots=True),
        ]
        return Chart.of(lines, "Principal axis", "Strength", 280, is_log=True)
    if not evidence.get("trials"):
        return None
    x, angles, needed = np.array([list(trial.values()) for trial in evidence["trials"]], float).T
    lines = [
        Line(x, needed, _GREY, is_dashed=True),
        Line(x, angles, _GREY, has_dots=True),
        Line(x[x <= count], angles[x <= count], _INK, has_dots=True),
    ]
    return Chart.of(lines, "Number of materials", "Least angle (degrees)", 280)
