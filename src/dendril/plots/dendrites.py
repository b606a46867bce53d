"""Pictures of neurons and of classifiers: figs. 2 and 6 to 9 of Ritter and Urcid, for any."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from dendril._text import plain
from dendril._typing import Array
from dendril._validation import finite_matrix
from dendril.dendrites import Fibre, Neuron
from dendril.dendrites.neuron import refuse_non_neurons
from dendril.errors import InputError
from dendril.plots.figures import axes_or_new
from dendril.plots.style import material_colour

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GRID = 400
_MOST_FIBRES = 48
_MOST_IN_LEGEND = 12
_SITES, _BRANCHES, _BODY = 0.64, 0.68, 0.92  # across the diagram
_BLUE = material_colour(3)


def decision_regions(
    model: Any, X: ArrayLike, y: ArrayLike | None = None, ax: "Axes | None" = None
) -> "Axes":
    """What a classifier of two features predicts around X, with its dendrites' outlines.

    Rows have the colour of their label in y, or else of their prediction. Holes are dashed.
    """
    from matplotlib.collections import PolyCollection
    from matplotlib.colors import to_rgba_array

    if not hasattr(model, "_outlines"):
        raise InputError("give a fitted DendriticClassifier or HyperboxClassifier")
    if model.categories_ != [None, None]:
        raise InputError("only a model of 2 features, both numbers, can be drawn")
    points = model._rows(X).astype(float)
    labels = model.predict(points) if y is None else np.ravel(y)
    codes, is_known = model._codes(labels, len(points)), ~np.isnan(points).any(axis=1)
    if not is_known.any():
        raise InputError("X has no row with both features known")
    points, codes = points[is_known], codes[is_known]
    room = 0.08 * np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    limits = np.c_[points.min(axis=0) - room, points.max(axis=0) + room]
    predicted = model.classes_.searchsorted(model.predict(_grid(limits).reshape(-1, 2)))
    colours = to_rgba_array([material_colour(n) for n in range(len(model.classes_))])
    ax, image = axes_or_new(ax), colours[predicted.reshape(_GRID, _GRID)]
    ax.imshow(image, alpha=0.2, origin="lower", extent=tuple(limits.flat), aspect="auto")
    classes, polygons = zip(*model._outlines(), strict=True)
    strokes = np.where(getattr(model, "is_hole_", [False]), "--", "-").tolist()
    lines = {"edgecolors": colours[list(classes)], "linestyles": strokes, "linewidths": 1.1}
    ax.add_collection(PolyCollection(polygons, facecolors="none", **lines), autolim=False)
    groups = (points[codes == n] for n in range(len(colours)))
    dots = [ax.scatter(g[:, 0], g[:, 1], 9, color=colours[n], lw=0) for n, g in enumerate(groups)]
    if len(dots) <= _MOST_IN_LEGEND:
        names = [plain(str(label)) for label in model.classes_]
        for text in ax.legend(dots, names, markerscale=2).get_texts():
            text.set_parse_math(False)
    _frame(ax, limits, model._column_names())
    return ax


def neuron_region(neuron: Neuron, limits: ArrayLike, ax: "Axes | None" = None) -> "Axes":
    """Shades where a neuron of two inputs accepts. `limits` is ((left, right), (bottom, top))."""
    refuse_non_neurons([neuron])
    limits = finite_matrix(limits, "limits", "2, 2").astype(float)
    if limits.shape != (2, 2) or (limits[:, 0] >= limits[:, 1]).any():
        raise InputError(f"limits must be ((left, right), (bottom, top)), not {limits.tolist()}")
    grid = _grid(limits)
    potentials, ax = np.clip(neuron.potential(grid), -1e100, 1e100), axes_or_new(ax)
    field = grid[..., 0], grid[..., 1], potentials
    ax.contourf(*field, [-1e-100, 2e100], colors=[_BLUE], alpha=0.25)
    if potentials.min() < 0 <= potentials.max():
        ax.contour(*field, [-1e-100], colors=[_BLUE], linestyles="-")
    _frame(ax, limits, ["x[0]", "x[1]"])
    ax.set_aspect("equal")
    return ax


def neuron_diagram(neuron: Neuron, ax: "Axes | None" = None) -> "Axes":
    """The wiring, as in fig. 2: excitatory fibres end in ●, and inhibitory ones in ○.

    Each is labelled with its weight and any spike count but 1. Fibres on a grey site are summed.
    Interneurons are drawn as circles, joined to the inputs that reach them.
    """
    refuse_non_neurons([neuron])
    if not 0 < len(neuron.fibres) <= _MOST_FIBRES:
        raise InputError(f"a diagram shows 1 to {_MOST_FIBRES} fibres, not {len(neuron.fibres)}")
    ends: list[tuple[Fibre, float]] = []
    ax, branches, depth = axes_or_new(ax), [], 0.0
    for dendrite in neuron.dendrites:
        top = depth
        for site in dendrite.sites:
            rows = depth + np.arange(max(1, len(site.fibres)))
            ends += zip(site.fibres, rows, strict=False)
            if len(site.fibres) != 1 or site.bias:
                _site(ax, rows, site.bias)
            ax.plot([_SITES, _BRANCHES], [rows.mean()] * 2, color=_BLUE, lw=2, zorder=1)
            depth = rows[-1] + 1.3
        branches.append((top, max(top, depth - 1.3), dendrite.response))
        depth += 0.7
    bottom = max(depth - 2, 0)
    for k, (top, foot, response) in enumerate(branches):
        middle = (top + foot) / 2
        ax.plot([_BRANCHES] * 2, [top, foot], color=_BLUE, lw=3)
        ax.plot([_BRANCHES, 0.83, _BODY], [middle, middle, bottom / 2], color=_BLUE, lw=3)
        _caption(ax, f"D{k}, p = {response:+}", 0.76, middle)
    _cell(ax, f"M\np = {neuron.response:+}", _BODY, bottom / 2)
    _axons(ax, neuron, ends, bottom)
    ax.set(xlim=(-0.06, 1.02), ylim=(bottom + 1, -1))
    ax.set_axis_off()
    return ax


def _axons(ax: "Axes", neuron: Neuron, ends: list[tuple[Fibre, float]], bottom: float) -> None:
    reaching = {cell: _inputs(cell) for cell in neuron.interneurons}
    places: dict[int | Neuron, tuple[float, float]] = {}
    columns: dict[float, Sequence[int | Neuron]] = {0: sorted(_inputs(neuron)), 0.2: list(reaching)}
    for across, cells in columns.items():
        for n, cell in enumerate(cells):
            places[cell] = across, (bottom + 1) * (n + 0.5) / len(cells) - 0.5
            _cell(ax, f"H{n}" if isinstance(cell, Neuron) else f"N{cell}", *places[cell])
    for cell, inputs in reaching.items():
        for source in inputs:
            ax.plot(*zip(places[source], places[cell], strict=True), color="grey", lw=1)
    for fibre, row in ends:
        (left, start), bend = places[fibre.source], np.linspace(0, 1, 30)
        xs, ys = left + bend * (0.4 - left), start + (row - start) * (1 - np.cos(np.pi * bend)) / 2
        ax.plot([*xs, _SITES], [*ys, row], color="black", lw=0.9)
        ax.plot(_SITES, row, "o", mec="black", mfc="white" if fibre.inhibitory else "black")
        spikes = f", {float(fibre.spikes):.3g} spikes" if fibre.spikes != 1 else ""
        _caption(ax, f"w = {float(fibre.weight) + 0:.3g}{spikes}", 0.51, row)


def _inputs(neuron: Neuron) -> set[int]:
    sources = {fibre.source for fibre in neuron.fibres}
    return set().union(*(_inputs(s) if isinstance(s, Neuron) else {int(s)} for s in sources))


def _site(ax: "Axes", rows: Array, bias: float) -> None:
    ax.plot([_SITES] * 2, rows[[0, -1]] + [0, 1e-3], color="0.8", lw=13, solid_capstyle="round")
    if bias:
        label = f"{float(bias):+.3g}".replace("-", "−")
        ax.annotate(
            label, (_SITES, rows[-1]), (0, -16), textcoords="offset points", ha="center", size=8
        )


def _cell(ax: "Axes", name: str, x: float, y: float) -> None:
    circle = {"boxstyle": "circle", "facecolor": "white", "edgecolor": _BLUE, "lw": 1.5}
    ax.text(x, y, name.replace("-", "−"), ha="center", va="center", bbox=circle, zorder=4)


def _caption(ax: "Axes", text: str, x: float, y: float) -> None:
    ax.annotate(
        text.replace("-", "−"), (x, y), (0, 4), textcoords="offset points", ha="center", size=8
    )


def _grid(limits: Array) -> Array:
    """(down, across, 2): the centres of the pixels."""
    shares = (np.arange(_GRID) + 0.5) / _GRID
    return np.stack(np.meshgrid(*(low + (high - low) * shares for low, high in limits)), axis=2)


def _frame(ax: "Axes", limits: Array, names: list[str]) -> None:
    ax.set(xlim=limits[0], ylim=limits[1])
    ax.set_xlabel(plain(names[0]), parse_math=False)
    ax.set_ylabel(plain(names[1]), parse_math=False)
