"""Figures that take and return Matplotlib axes. Without `ax`, each makes a new figure."""

from typing import TYPE_CHECKING

from dendril._text import plain
from dendril._typing import Array
from dendril.errors import InputError
from dendril.plots import style
from dendril.scenes.results import Findings, Unmixing

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def spectra(result: Findings, ax: "Axes | None" = None) -> "Axes":
    """The endmembers, broken at gaps in the bands."""
    ax, lines = axes_or_new(ax), []
    for n, spectrum in enumerate(result.endmembers):
        x, y = style.broken_at_gaps(result.bands, spectrum)
        stroke, colour = ".--" if style.is_dashed(n) else ".-", style.material_colour(n)
        lines += ax.plot(x, y, stroke, color=colour, markevery=style.is_isolated(y).tolist())
    ax.set(xlabel=style.band_axis(result.bands)[1], ylabel="Value")
    for text in ax.legend(lines, list(map(plain, result.names)), frameon=False).get_texts():
        text.set_parse_math(False)
    return ax


def abundance(result: Unmixing, material: int | str, ax: "Axes | None" = None) -> "Axes":
    """One material's map, by its index or its name."""
    names = result.names
    if material not in (*names, *range(-len(names), len(names))):
        raise InputError(f"there is no material {material!r} among {plain(', '.join(names))}")
    index = names.index(material) if isinstance(material, str) else material
    values = result.abundances[..., index]
    return _map(values, plain(names[index]), style.abundance_limit(values), axes_or_new(ax))


def residual(result: Unmixing, ax: "Axes | None" = None) -> "Axes":
    return _map(result.residual, "Residual", style.residual_limit(result.residual), axes_or_new(ax))


def false_colour(result: Findings, ax: "Axes | None" = None) -> "Axes":
    """The scene as the report shows it."""
    ax, scene = axes_or_new(ax), result.summary["scene"]
    colours = style.false_colours(result.overview.colours)
    rows, columns = scene["rows"], scene["columns"]
    extent = -0.5, columns - 0.5, rows - 0.5, -0.5
    ax.imshow(style.opaque(colours), extent=extent, aspect=_aspect(rows, columns))
    ax.set_title(scene["name"], parse_math=False)
    return ax


def _map(values: Array, title: str, high: float, ax: "Axes") -> "Axes":
    image = ax.imshow(values, cmap="viridis", vmin=0, vmax=high, aspect=_aspect(*values.shape))
    ax.figure.colorbar(image, ax=ax)
    ax.set_title(title, parse_math=False)
    return ax


def _aspect(rows: int, columns: int) -> float:
    """A pixel's height over its width."""
    return columns / rows / style.frame_shape(rows, columns)


def axes_or_new(ax: "Axes | None") -> "Axes":
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]
