"""A summary in words, for the report and the command."""

from typing import Any

from dendril.scenes.given import UNNOTICED

_MOST_LISTED = 12


def headline(summary: dict[str, Any]) -> str:
    pixels, bands = summary["pixels"]["valid"], summary["bands"]["used"]
    materials = _counted(summary["n_endmembers"], "material")
    return f"{materials} in {_counted(pixels, 'pixel')} and {_counted(bands, 'band')}"


def shares_in_words(summary: dict[str, Any]) -> tuple[str, list[str]]:
    """What the materials' shares are, and each one. Only those that sum to one are percentages."""
    shares = [material["share"] for material in summary["materials"]]
    if summary["settings"]["constraint"] in ("nonnegative", "none"):
        return "mean weight", [f"{share:.3g}" for share in shares]
    return "of the area", ["< 0.1%" if 0 < share < 0.0005 else f"{share:.1%}" for share in shares]


def notes(summary: dict[str, Any]) -> list[str]:
    """What was left out or adjusted."""
    pixels, lines = summary["pixels"], []
    for reason, numbers in summary["bands"]["dropped"].items():
        lines.append(f"Dropped band{'' if numbers.isdecimal() else 's'} {numbers}: {reason}.")
    fill = ", ".join(f"{value:g}" for value in pixels["undeclared_fill"])
    if fill and "undeclared fill" not in pixels["masked"]:
        lines.append(f"Found undeclared fill ({fill}) in some bands, and took it as no data.")
    for reason, count in pixels["masked"].items():
        if fill and reason == "undeclared fill":
            reason += f" ({fill})"
        lines.append(f"Masked {_counted(count, 'pixel')}: {reason}.")
    for line in ("row", "column"):
        if stripes := pixels[f"striped_{line}s"]:
            listed = ", ".join(map(str, stripes[:_MOST_LISTED]))
            listed += "…" * (len(stripes) > _MOST_LISTED)
            plural = "s" * (len(stripes) > 1)
            lines.append(f"Found stripes in {line}{plural} {listed}; mapped, but gave no material.")
    if share := pixels["outlier_share"]:
        found = f"Found spikes or other outliers in {100 * share:.2g}% of the sampled pixels"
        lines.append(f"{found}; mapped, but gave no material.")
    if (factor := summary["endmember_factor"]) != 1:
        lines.append(f"Multiplied the given endmembers by {factor:g}, to match the scene's units.")
    brightness, constraint = summary["brightness"] or 1, summary["settings"]["constraint"]
    if constraint not in ("auto", "scaled") and max(brightness, 1 / brightness) > UNNOTICED:
        lines.append(
            f"The scene is typically {brightness:.2f} times as bright as the given endmembers. "
            f"That biases the abundances under '{constraint}', and not under 'auto'."
        )
    return lines


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
