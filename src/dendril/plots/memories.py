"""Pictures of memories: figs. 1, 3 and 5 of Ritter and Urcid, for any patterns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from dendril._text import plain, short
from dendril._typing import Array
from dendril._validation import finite_matrix
from dendril.algebra import max_product, min_memory
from dendril.errors import InputError
from dendril.plots import style
from dendril.plots.figures import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_SHOWN = 24
_PAIRS_ACROSS = 4


def fixed_points(X: ArrayLike, probes: ArrayLike | None = None, ax: "Axes | None" = None) -> "Axes":
    """Points in the plane, the strip that their W leaves fixed, and where it sends each probe."""
    X = _points(X, "X")
    starts = X[:0] if probes is None else _points(probes, "probes")
    ax, W = axes_or_new(ax), min_memory(X)
    ends = max_product(starts, W.T)
    low, high = _limits(np.vstack([X, starts, ends]))
    across, blue = np.array([low[0], high[0]]), style.material_colour(3)
    ax.fill_between(across, across + W[1, 0], across - W[0, 1], color=blue, alpha=0.2, label="F(X)")
    if len(starts):
        ax.scatter(*starts.T, facecolor="white", edgecolor=style.material_colour(4), label="probes")
    for start, end in zip(starts, ends, strict=True):
        if not np.array_equal(start, end):
            arrow = {"arrowstyle": "->", "color": style.material_colour(4), "shrinkB": 0}
            ax.annotate("", tuple(end), tuple(start), arrowprops=arrow)
    _label_points(ax, X, low, high)
    ax.legend(frameon=False)
    return ax


def boxes(memory: Any, ax: "Axes | None" = None) -> "Axes":
    """The boxes of a fitted `DendriticMemory("box")` in the plane."""
    if not hasattr(memory, "alpha_"):
        raise InputError('give a fitted DendriticMemory("box")')
    X, alpha = _points(memory.patterns_, "the patterns"), np.asarray(memory.alpha_)
    sides = alpha if alpha.ndim == 3 else np.broadcast_to(alpha[..., None, None], (len(X), 2, 2))
    ax, lower, upper = axes_or_new(ax), X - sides[..., 0], X + sides[..., 1]
    for place, ((left, bottom), (right, top)) in enumerate(zip(lower, upper, strict=True)):
        colour = style.material_colour(place)
        ax.fill_between([left, right], bottom, top, facecolor=(colour, 0.25), edgecolor=colour)
    _label_points(ax, X, *_limits(np.vstack([lower, upper])))
    return ax


def side_by_side(
    probes: Array, recalled: Sequence[Array | None], titles: Sequence[tuple[str, str]]
) -> "Figure":
    """Each probe beside what it recalls, or beside a blank where that is None."""
    from matplotlib.figure import Figure

    across = min(len(probes), _PAIRS_ACROSS)
    down = -(-len(probes) // across)
    figure = Figure((3.4 * across, 2.1 * down), dpi=110, layout="constrained")
    cells = figure.subfigures(down, across, squeeze=False, wspace=0.1).flat
    for cell, probe, answer, pair in zip(cells, probes, recalled, titles, strict=False):
        both = cell.subplots(1, 2, sharey=probe.ndim == 1 and (answer is None or answer.ndim < 2))
        for ax, values, title in zip(both, (probe, answer), pair, strict=True):
            ax.set_title(short(plain(title)), fontsize=8, parse_math=False)
            _draw(ax, values)
    return figure


def _draw(ax: "Axes", values: Array | None) -> None:
    if values is not None and values.shape[2:] in ((), (3,)) and values.ndim > 1:
        known = values[np.isfinite(values)]
        low, high = (known.min(), known.max()) if len(known) else (0, 1)
        if values.dtype.char in "BH":
            low, high = 0, np.iinfo(values.dtype).max
        ax.imshow((values - float(low)) / (high - low or 1), cmap="gray", vmin=0, vmax=1)
    elif values is not None:
        ax.plot(values.ravel(), ".-", color=style.material_colour(3))
        ax.tick_params(labelsize=7)
        return
    else:
        ax.text(
            0.5, 0.5, "?", size=28, color="grey", ha="center", va="center", transform=ax.transAxes
        )
    ax.set_axis_off()


def _points(values: ArrayLike, name: str) -> Array:
    points = finite_matrix(values, name, "points, 2").astype(float)
    if points.shape[1] != 2:
        raise InputError(f"{name} must have 2 features to be drawn, not {points.shape[1]}")
    return points


def _limits(points: Array) -> tuple[Array, Array]:
    room = 0.08 * (np.ptp(points, axis=0).max() or 1)
    return points.min(axis=0) - room, points.max(axis=0) + room


def _label_points(ax: "Axes", X: Array, low: Array, high: Array) -> None:
    ax.scatter(X[:, 0], X[:, 1], color="black", s=18, zorder=3, label="patterns")
    for place, point in enumerate(X):
        ax.annotate(str(place), tuple(point), (-9, 3), textcoords="offset points")
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    ax.set(xlabel="x[0]", ylabel="x[1]")
