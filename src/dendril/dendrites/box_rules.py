"""Hyperboxes in words, in the names and units of the input."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dendril._typing import Array
from dendril.dendrites.eliminated import EliminatedBoxes
from dendril.dendrites.features import Features
from dendril.dendrites.merged import MergedBoxes
from dendril.dendrites.values import date_text


class _Column(NamedTuple):
    name: str
    features: list[int]
    marks: list[int]  # the coordinates that say that it is missing
    categories: list[str] | None

    @property
    def indicators(self) -> Array:
        """The features of each category."""
        return np.eye(len(self.categories or ()))[:, -len(self.features) :]


class BoxRules:
    """Columns that never varied are left out."""

    def __init__(
        self,
        boxes: MergedBoxes | EliminatedBoxes,
        classes: Array,
        features: Features,
        names: Sequence[str],
    ) -> None:
        self._boxes, self._classes, self._space = boxes, classes, boxes.space
        sources = [column for column, _ in features.sources]
        columns = [_Column(name, [], [], features.categories[n]) for n, name in enumerate(names)]
        for feature, column in enumerate(sources):
            columns[column].features.append(feature)
        for mark, feature in enumerate(boxes.space.marked, len(sources)):
            columns[sources[feature]].marks.append(mark)
        self._columns = columns
        self._owners = sources + [sources[feature] for feature in boxes.space.marked]
        self._scales = boxes.space.scales.tolist()
        self._is_date = [column in features.dates for column in sources]
        self._rules: dict[int, str] = {}

    def everything(self) -> str:
        holes = self._boxes.inhibitory.tolist()
        lines = ["    " * is_hole + self._rule(number) for number, is_hole in enumerate(holes)]
        nearest = "box" if isinstance(self._boxes, MergedBoxes) else "region"
        return "\n".join([*lines, f"Otherwise, the class of the nearest {nearest}."])

    def reasons(self, points: Array, winners: Array) -> list[str]:
        """Each winner's rule, and for a row outside it, the values that it does not allow."""
        boxes = self._boxes
        beyond = (points < boxes.lower[winners]) | (points > boxes.upper[winners])
        parts = points, beyond, winners, boxes.is_outside(points)
        return list(map(self._reason, *(part.tolist() for part in parts)))

    def _reason(self, point: list[float], beyond: list[bool], number: int, is_outside: bool) -> str:
        rule = f"dendrite {self._rule(number)}"
        if self._boxes.inhibitory[number]:
            return f"{rule}; the row is {'barely in' if is_outside else 'clear of'} this hole"
        if not is_outside:
            return rule
        faults = sorted({self._owners[at] for at, is_beyond in enumerate(beyond) if is_beyond})
        facts = ", ".join(self._fact(point, self._columns[at]) for at in faults)
        return f"{rule}; it is the nearest" + (f", though {facts}" if facts else "")

    def _rule(self, number: int) -> str:
        if number not in self._rules:
            boxes, label = self._boxes, self._classes[self._boxes.labels[number]]
            conditions = filter(
                None, (self._condition(number, c) for c in self._columns if c.features)
            )
            body = " and ".join(conditions)
            line = f"{number}: {'but not ' * int(boxes.inhibitory[number])}{label}"
            line += f" if {body}" if body else " always"
            if isinstance(boxes, MergedBoxes):
                line += f" ({boxes.counts[number]} row{'s' * int(boxes.counts[number] != 1)})"
            self._rules[number] = line
        return self._rules[number]

    def _condition(self, number: int, column: _Column) -> str:
        may_lack = bool(column.marks) and self._allows(
            number, column, self._space.medians[column.features], 1
        )
        if column.categories is not None:
            return self._choice(number, column, column.categories, may_lack)
        if not self._within(number, column.marks, 0):
            return f"{column.name} is missing"
        interval = self._interval(number, column.name, column.features[0])
        if may_lack:
            return interval and f"({interval} or missing)"
        return interval or (f"{column.name} is known" if column.marks else "")

    def _choice(self, number: int, column: _Column, categories: list[str], may_lack: bool) -> str:
        pairs = zip(categories, column.indicators, strict=True)
        allowed = [text for text, features in pairs if self._allows(number, column, features, 0)]
        allowed += ["missing"] * may_lack
        if len(allowed) == len(categories) + bool(column.marks):
            return ""
        return f"{column.name} is {allowed[0] if len(allowed) == 1 else _listed(allowed)}"

    def _interval(self, number: int, name: str, feature: int) -> str:
        low, high = self._boxes.lower.item(number, feature), self._boxes.upper.item(number, feature)
        if self._scales[feature] == np.inf or (low, high) == (-np.inf, np.inf):
            return ""
        least, most = self._number(low, feature), self._number(high, feature)
        below, above = "<>" if self._boxes.inhibitory[number] else "≤≥"
        if low == -np.inf or high == np.inf:
            return f"{name} {below} {most}" if low == -np.inf else f"{name} {above} {least}"
        return f"{name} = {least}" if low == high else f"{least} {below} {name} {below} {most}"

    def _allows(self, number: int, column: _Column, features: Array, mark: int) -> bool:
        has_features = self._within(number, column.features, features)
        return has_features and self._within(number, column.marks, mark)

    def _within(self, number: int, coordinates: list[int], values: Array | int) -> bool:
        if not coordinates:
            return True
        low, high = self._boxes.lower[number, coordinates], self._boxes.upper[number, coordinates]
        precedes = np.less if self._boxes.inhibitory[number] else np.less_equal  # holes are open
        return bool((precedes(low, values) & precedes(values, high)).all())

    def _fact(self, point: list[float], column: _Column) -> str:
        values = [point[at] for at in column.features]
        if math.isnan(values[0]) or any(point[at] for at in column.marks):
            return f"{column.name} is missing"
        if column.categories is None:
            return f"{column.name} = {self._number(values[0], column.features[0])}"
        place = (column.indicators == values).all(axis=1).argmax()
        return f"{column.name} is {column.categories[place]}"

    def _number(self, value: float, feature: int) -> str:
        """Six figures, or more if the feature varies only far down among them."""
        if self._is_date[feature]:
            return date_text(value)
        size = abs(value) / self._scales[feature]
        digits = 5 + int(math.log10(min(size, 1e12) if size > 10 else 10))
        return f"{value + 0.0:.{digits}g}"


def _listed(values: list[str]) -> str:
    return f"in {{{', '.join(values)}}}"
