"""The geometry of the report's SVG line charts. Matplotlib takes longer to load than a run."""

from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.plots.style import is_isolated


class Line(NamedTuple):
    """A NaN breaks it."""

    x: Array
    y: Array
    colour: str
    is_dashed: bool = False
    has_dots: bool = False


class Axis(NamedTuple):
    """Maps values from `low` to `high` onto pixels from `start` to `end`."""

    label: str
    low: float
    high: float
    start: float
    end: float
    is_log: bool

    @classmethod
    def over(cls, values: Array, label: str, start: float, end: float, is_log: bool) -> "Axis":
        values = values[np.isfinite(values)]
        low, high = (np.log10 if is_log else np.array)([values.min(), values.max()])
        margin = 0.03 * (high - low) or abs(high) or 1
        return cls(label, low and low - margin, high + margin, start, end, is_log)

    def place(self, values: Array) -> Array:
        values = np.log10(values) if self.is_log else values
        return self.start + (values - self.low) / (self.high - self.low) * (self.end - self.start)

    def ticks(self, *, whole: bool = False) -> list[tuple[float, str]]:
        """Round values, a few dozen pixels apart."""
        least = (self.high - self.low) * (60 if self.end > self.start else 32)
        least = max(least / abs(self.end - self.start), 1 if whole or self.is_log else 0)
        steps = 10.0 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
        step = steps[steps >= least][0]
        values = step * np.arange(np.ceil(self.low / step), np.floor(self.high / step) + 1) + 0.0
        values = 10**values if self.is_log else values
        places = self.place(values).round(1).tolist()
        return [(place, f"{value:.6g}") for place, value in zip(places, values, strict=True)]


class Chart(NamedTuple):
    width: int
    height: int
    x: Axis
    y: Axis
    lines: list[Line]

    @classmethod
    def of(
        cls, lines: list[Line], x_label: str, y_label: str, height: int, *, is_log: bool = False
    ) -> "Chart":
        """A linear y axis includes 0."""
        width = 480
        xs = np.concatenate([line.x for line in lines]).astype(float)
        ys = np.concatenate([*(line.y for line in lines), [] if is_log else [0]])
        x = Axis.over(xs, x_label, 58, width - 20, is_log=False)
        return cls(width, height, x, Axis.over(ys, y_label, height - 40, 8, is_log), lines)

    def path(self, line: Line) -> str:
        commands, is_down = [], False
        for x, y in zip(self.x.place(line.x).tolist(), self.y.place(line.y).tolist(), strict=True):
            if (is_known := x == x and y == y) and is_down:
                commands.append(f"L{x:.1f} {y:.1f}")
            elif is_known:
                commands.append(f"M{x:.1f} {y:.1f}")
            is_down = is_known
        return "".join(commands)

    def dots(self, line: Line) -> list[tuple[float, float]]:
        is_dot = np.isfinite(line.y) if line.has_dots else is_isolated(line.y)
        places = self.x.place(line.x[is_dot]).round(1), self.y.place(line.y[is_dot]).round(1)
        return list(zip(*places, strict=True))
