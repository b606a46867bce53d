"""Pictures of Hadamard arrays and their circuits: Herbert's figs. 1 to 4, for any design."""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril.errors import InputError
from dendril.hadamard import Design, HadamardArray, Network, SwitchArray
from dendril.hadamard import _checked as checked
from dendril.hadamard.arrays import as_array, caption
from dendril.hadamard.networks import Activity
from dendril.hadamard.noise import Outcomes
from dendril.plots.figures import axes_or_new
from dendril.plots.style import material_colour, rgb

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ORANGE, _PINK, _GREEN, _BLUE, _RED, _SKY = map(material_colour, range(6))
# No synapse, a synapse, a lost one, an active line, an active synapse, and one on a firing row
_CELLS = rgb(("#ffffff", "#8c96a0", _PINK, "#dcedf9", _BLUE, _RED)).astype(np.uint8)
_MOST_LABELLED, _MOST_RULED, _MOST_DRAWN = 23, 80, 6000
_MOST_STACKED = 7  # arrays in a column, above which each gets one line of text


def wiring(
    array: HadamardArray | Design | int,
    inputs: ArrayLike | None = None,
    ax: "Axes | None" = None,
    *,
    tiles: tuple[int, int] = (1, 1),
) -> "Axes":
    """An array's synapses, with lost ones pink. One input turns them blue, or red if they fire.

    `tiles` repeats it down and across, as a sheet.
    """
    array = as_array(array)
    v, rows = array.design.v, array.n_outputs
    down, across = (checked.whole_number(count, "tiles", 1) for count in tiles)
    checked.whole_number(max(down * rows, across * v), "the picture's side", 1, _MOST_DRAWN)
    cells = np.where(array.wiring, np.uint8(1), np.uint8(2) * array.design.incidence[:rows])
    if inputs is not None:
        active = checked.lines(inputs, v)[0]
        if active.ndim != 1:
            raise InputError(f"give one input to draw, not shape {active.shape}")
        lit = np.where(array.wiring, 4 + array.fire(active)[:, None], np.where(cells, cells, 3))
        cells = np.where(active, lit, cells)
    ax = axes_or_new(ax)
    _grid(ax, np.tile(cells, (down, across)))
    ax.hlines(np.arange(1, down) * rows - 0.5, -0.5, across * v - 0.5, "black")
    ax.vlines(np.arange(1, across) * v - 0.5, -0.5, down * rows - 0.5, "black")
    ax.set(xlabel="Input line", ylabel="Output row", title=caption(array))
    if (cells == 2).any():
        ax.set_xlabel("Input line (lost synapses are pink)")
    return ax


def tolerance(outcomes: Outcomes, ax: "Axes | None" = None) -> "Axes":
    """What `hadamard.outcomes` measured, with the exact bounds as dotted lines."""
    if not isinstance(outcomes, Outcomes):
        raise InputError(f"give hadamard.outcomes(array) to draw, and not {outcomes!r:.80}")
    ax, array = axes_or_new(ax), outcomes.array
    curves = {
        "Nearest row is right": (outcomes.nearest, _BLUE),
        f"Right row alone fires at {array.threshold}": (outcomes.right, _GREEN),
        "None fires": (outcomes.none, "#999999"),
        "Several fire": (outcomes.several, _ORANGE),
        "A wrong row alone fires": (outcomes.wrong, _RED),
    }
    for label, (shares, colour) in curves.items():
        ax.plot(outcomes.errors, 100 * shares, ".-", color=colour, label=label)
    labels = "Firing is certain", "Nearest is certain"
    for bound, colour, label in zip(outcomes.bounds, (_GREEN, _BLUE), labels, strict=True):
        if bound >= 0:
            ax.axvline(bound, color=colour, linestyle=":", label=f"{label} up to {bound}")
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    kind = "Flipped" if outcomes.kind == "flips" else outcomes.kind.capitalize()
    ax.set(xlabel=f"{kind} lines", ylabel="Trials (%)", title=caption(array))
    ax.legend(
        frameon=False, fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2
    )
    return ax


def addition(switch: SwitchArray, terms: ArrayLike, ax: "Axes | None" = None) -> "Axes":
    """Each step's array, under the index that the last result gave it. The result is red."""
    numbers, v = checked.places(terms, "a term", switch.v), switch.v
    if numbers.ndim != 1 or not 0 < numbers.size * v <= _MOST_DRAWN:
        raise InputError(f"give one list of 1 to {_MOST_DRAWN // v} terms")
    ax, sums = axes_or_new(ax), switch.running_sums(numbers)
    for step, (term, index, result) in enumerate(zip(numbers, [0, *sums], sums, strict=False)):
        left = 3.6 * step
        ax.text(left + 0.5, -1.1, f"+ {term}", ha="center", va="center", weight="bold")
        for row in range(v):
            label = (row + index) % v if index >= 0 else "?"
            is_result = result >= 0 and label == result
            _box(ax, left, row, str(row), _SKY if row == term else "#d9dde1")
            _box(ax, left + 1, row, str(label), _RED if is_result else "white")
        if step + 1 < len(numbers) and result >= 0:
            start = left + 1.5, (result - index) % v
            arrow = {"arrowstyle": "-|>", "facecolor": "white", "connectionstyle": "arc3,rad=0.1"}
            ax.annotate("", (left + 3.1, 0), start, arrowprops=arrow)
    ax.set(xlim=(-0.7, 3.6 * len(numbers) - 1.9), ylim=(v - 0.3, -1.7), aspect="equal")
    ax.set_title(f"{' + '.join(map(str, numbers))} = {sums[-1] if sums[-1] >= 0 else '?'} mod {v}")
    ax.set_axis_off()
    return ax


def network(
    graph: Network,
    activity: Activity | None = None,
    ax: "Axes | None" = None,
    *,
    places: Mapping[Hashable, tuple[float, float]] | None = None,
) -> "Axes":
    """Arrays from left to right, with switches solid and loops dashed, and one input's outputs."""
    if not isinstance(graph, Network):
        raise InputError(f"give a hadamard.Network to draw, not a {type(graph).__name__}")
    if activity and any(np.ndim(rows) for rows in activity.rows.values()):
        raise InputError("give the activity of one input, and not of a batch")
    ax, at, boxes = axes_or_new(ax), _layout(graph) | dict(places or {}), {}
    is_crowded = max(Counter(x for x, _ in at.values()).values()) > _MOST_STACKED
    for name, array in graph.arrays.items():
        text = str(name) if is_crowded else f"{name}\n{array.design}"
        if activity:
            row = int(activity.rows[name])
            text += ": " if is_crowded else "\n"
            text += ("several", "none")[row] if row < 0 else f"row {row}"
        frame = {"boxstyle": "round,pad=0.4", "facecolor": "#dcedf9", "edgecolor": _BLUE}
        boxes[name] = ax.text(*at[name], text, ha="center", va="center", size=9, bbox=frame)
    indexing = [
        (k.indexed_by, b) for (_, b), k in graph.switches.items() if k.indexed_by is not None
    ]
    kinds = (
        (graph.switches, "black", "-", 0),
        (indexing, _GREEN, ":", 0),
        (graph.loops, _RED, "--", 0.35),
    )
    for edges, colour, dashes, bend in kinds:
        for source, target in edges:
            arrow = {"arrowstyle": "-|>", "color": colour, "linestyle": dashes}
            ends = {
                "patchA": boxes[source].get_bbox_patch(),
                "patchB": boxes[target].get_bbox_patch(),
            }
            style = {**arrow, **ends, "connectionstyle": f"arc3,rad={bend}"}
            ax.annotate("", at[target], at[source], arrowprops=style, zorder=4)
    (left, bottom), (right, top) = np.min(list(at.values()), 0), np.max(list(at.values()), 0)
    ax.set(xlim=(left - 0.4, right + 0.4), ylim=(top + 0.8, bottom - 0.8))
    ax.set_axis_off()
    return ax


def _layout(graph: Network) -> dict[Hashable, tuple[float, float]]:
    depths: dict[Hashable, int] = {}
    for name in graph.order():
        depths[name] = max((depths[a] + 1 for a, b in graph.switches if b == name), default=0)
    columns = [[n for n in graph.arrays if depths[n] == d] for d in range(max(depths.values()) + 1)]
    return {
        name: (depth, place - (len(column) - 1) / 2)
        for depth, column in enumerate(columns)
        for place, name in enumerate(column)
    }


def _grid(ax: "Axes", cells: Array) -> None:
    rows, lines = cells.shape
    ax.imshow(_CELLS[cells], interpolation="nearest" if lines <= _MOST_RULED else "antialiased")
    if lines <= _MOST_RULED:
        ax.hlines(np.arange(1, rows) - 0.5, -0.5, lines - 0.5, "#d9dde1", linewidth=0.5)
        ax.vlines(np.arange(1, lines) - 0.5, -0.5, rows - 0.5, "#d9dde1", linewidth=0.5)
    if lines <= _MOST_LABELLED:
        ax.set(xticks=range(lines), yticks=range(rows))
    ax.tick_params(
        length=0, labelsize=8, labeltop=True, labelbottom=False, labelright=True, labelleft=False
    )


def _box(ax: "Axes", x: float, y: float, text: str, colour: str) -> None:
    ax.fill_between([x - 0.5, x + 0.5], y - 0.5, y + 0.5, facecolor=colour, edgecolor="#555555")
    ax.text(x, y, text, ha="center", va="center", color="white" if colour == _RED else "black")
