"""A classifier whose dendrites are boxes, constructed from the rows and not searched for."""

from collections.abc import Callable
from copy import copy, deepcopy
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from dendril._rows import Rows
from dendril._state import State
from dendril._typing import Array
from dendril._validation import one_of, refuse_where
from dendril.dendrites.base import Explanation, LatticeClassifier
from dendril.dendrites.box_rules import BoxRules
from dendril.dendrites.box_space import BoxSpace
from dendril.dendrites.eliminated import EliminatedBoxes
from dendril.dendrites.merged import MergedBoxes
from dendril.dendrites.network import Layer, Network
from dendril.errors import InputError

_METHODS: dict[str, type[MergedBoxes] | type[EliminatedBoxes]] = {
    "merge": MergedBoxes,
    "eliminate": EliminatedBoxes,
}
_LARGEST = 1e100  # products of two such, and of a weight, stay finite
_ROUNDING = 1e-9


class HyperboxClassifier(LatticeClassifier):
    """Boxes that classify every training row rightly, unless equal rows disagree.

    Then the commonest of their labels wins. Lengths are in units of `scale_`: about each feature's
    range, but shorter for one that separates the classes well. Nothing is random.

    Parameters
    ----------
    method
        "merge" grows boxes around each class's rows, and the nearest box wins. "eliminate" puts one
        box around each class and cuts holes in it, by inhibitory dendrites. Its time grows as the
        square of the rows where classes overlap.
    margin
        How far a growing box keeps from the other classes, or how much farther the one box
        reaches beyond its class. The fit is exact whatever the margin.
    max_size
        The greatest mean side of a merged box of n rows is max_size · n ** (1 / features).
        Infinity gives the fewest boxes.
    keep_rows
        Whether a saved or pickled model holds the training rows. Once loaded, it needs them for
        `partial_fit`, and for nothing else.

    Examples
    --------
    >>> model = HyperboxClassifier(max_size=np.inf).fit([[1], [2], [3], [8], [9]], list("aaabb"))
    >>> print(model.rules())
    0: a if 1 ≤ x0 ≤ 3 (3 rows)
    1: b if 8 ≤ x0 ≤ 9 (2 rows)
    Otherwise, the class of the nearest box.
    >>> model.predict([[2.5], [7]]).tolist(), model.is_outside([[2.5], [7]]).tolist()
    (['a', 'b'], [False, True])
    """

    _boxes: MergedBoxes | EliminatedBoxes
    _seen: Rows  # as points
    _seen_labels: Rows
    _scaled_at: int  # the number of rows when the scales were last set

    def __init__(
        self,
        method: Literal["merge", "eliminate"] = "merge",
        *,
        margin: float = 0.0,
        max_size: float = 0.4,
        keep_rows: bool = False,
    ) -> None:
        self.method, self.margin, self.max_size = method, margin, max_size
        self.keep_rows = keep_rows

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._check_settings()
        with self._refitting():
            return self._fit(*self._start(X, y))

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn more rows, and stay right on the earlier ones.

        The first call needs `classes` if its y lacks any. Only the boxes that must change do,
        except that all are rebuilt, with new scales, each time the rows double.
        """
        self._check_settings()
        if not hasattr(self, "classes_"):
            with self._refitting():
                return self._fit(*self._start(X, y, classes))
        if not (known := len(self._seen.values)):
            raise InputError(
                "partial_fit needs the earlier rows, which this model was saved without; "
                "fit again, and set keep_rows=True before saving"
            )
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise InputError(f"classes must stay as they were at first: {self.classes_.tolist()}")
        fresh, labels = self._more(X, y)
        _refuse_huge(fresh)
        space, every_label = self._boxes.space, self._seen_labels.extended(labels)
        is_same = type(self._boxes) is _METHODS[self.method] and space.tells_apart(fresh)
        if known + len(fresh) >= 2 * self._scaled_at or not is_same:
            return self._fit(np.vstack([space.rows(self._seen.values), fresh]), every_label.values)
        seen, settings = self._seen.extended(space.points(fresh)), (self.margin, self.max_size)
        self._boxes = self._boxes.updated(seen.values, every_label.values, known, *settings)
        self._seen, self._seen_labels = seen, every_label
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Always a known class. `is_outside` tells which rows no box holds."""
        points = self._points(X)
        return self.classes_[self._boxes.classes(points)]

    def is_outside(self, X: ArrayLike) -> Array:
        """For each row, whether it lies in no class's region, so that its class is a guess."""
        points = self._points(X)
        return self._boxes.is_outside(points)

    def certified_radius(self, X: ArrayLike) -> Array:
        """A row keeps its class under every change δ whose norm is below its radius.

        The norm is Σ |δ[i]| / scale_[i] for "merge", and max |δ[i]| / scale_[i] for "eliminate".
        Missing values must stay missing, and known ones known.
        """
        return self._radii(self._points(X))

    def rules(self) -> str:
        return self._wording().everything()

    def explain(self, X: ArrayLike) -> list[Explanation]:
        points, wording = self._points(X), self._wording()
        winners = self._boxes.winners(points)
        labels = self.classes_[self._boxes.labels[winners]].tolist()
        reasons = wording.reasons(points, winners)
        radii = self._radii(points).tolist()
        return list(map(Explanation, labels, winners.tolist(), reasons, radii))

    def to_neurons(self) -> tuple[Network, Callable[[ArrayLike], Array]]:
        """A neuron for each class, and the function that gives their inputs.

        `classes_[network.winners(inputs(X))]` is `predict(X)`. The function leaves numbers as they
        are: it only encodes text and missing values.
        """
        self._refuse_unfitted()
        neurons = map(self._boxes.neuron, range(len(self.classes_)))
        return Network([Layer(neurons, self._boxes.skips_missing)]), copy(self)._points

    @property
    def scale_(self) -> Array:
        """Each feature's unit of length. It is infinite if the feature never varied."""
        self._refuse_unfitted()
        return self._boxes.space.feature_scales

    @property
    def boxes_(self) -> Array:
        """(dendrites, 2, features): the lower and upper corner of each, in the input's units."""
        features = len(self.scale_)
        return np.stack([self._boxes.lower[:, :features], self._boxes.upper[:, :features]], 1)

    @property
    def dendrite_classes_(self) -> Array:
        self._refuse_unfitted()
        return self.classes_[self._boxes.labels]

    @property
    def is_hole_(self) -> Array:
        self._refuse_unfitted()
        return self._boxes.inhibitory

    @property
    def n_dendrites_(self) -> int:
        return len(self.is_hole_)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if not self.keep_rows and "_seen" in state:
            state |= {name: Rows(state[name].values[:0]) for name in ("_seen", "_seen_labels")}
        return state

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy in memory keeps the rows."""
        twin = object.__new__(type(self))
        twin.__dict__ = deepcopy(self.__dict__, memo)
        return twin

    def _fit(self, rows: Array, labels: Array) -> Self:
        has_gaps = _refuse_huge(rows)
        rows = np.ascontiguousarray(rows, float)
        space = BoxSpace.of(rows, labels, has_gaps)
        points = space.points(rows) if has_gaps else rows
        method = _METHODS[self.method]
        self._boxes = method.fitted(space, points, labels, self.margin, self.max_size)
        self._seen, self._seen_labels, self._scaled_at = Rows(points), Rows(labels), len(rows)
        return self

    def _check_settings(self) -> None:
        one_of(self.method, tuple(_METHODS), "method")
        if not (isinstance(self.margin, Real) and 0 <= self.margin < np.inf):
            raise InputError(f"margin must be a finite number from 0 up, not {self.margin!r}")
        if not (isinstance(self.max_size, Real) and self.max_size >= 0):
            raise InputError(f"max_size must be a number from 0 up, not {self.max_size!r}")
        if self.keep_rows not in (True, False):
            raise InputError(f"keep_rows must be True or False, not {self.keep_rows!r}")

    def _points(self, X: ArrayLike) -> Array:
        rows = self._rows(X)
        return self._boxes.space.points(rows, fills=not self._boxes.skips_missing)

    @np.errstate(over="ignore", invalid="ignore")
    def _radii(self, points: Array) -> Array:
        radii = self._boxes.radii(points) * (1 - _ROUNDING)
        return np.where((radii > 0) & ~(np.abs(points) > _LARGEST).any(axis=1), radii, 0)

    def _wording(self) -> BoxRules:
        self._refuse_unfitted()
        return BoxRules(self._boxes, self.classes_, self._features, self._column_names())

    def _outlines(self) -> list[tuple[int, Array]]:
        """A hole is drawn only where it cuts its class's box."""
        boxes, labels = self.boxes_, self._boxes.labels
        hulls = boxes[np.where(self.is_hole_, labels.searchsorted(labels), np.arange(len(labels)))]
        corners = np.clip(boxes, hulls[:, :1], hulls[:, 1:])
        polygons = corners[:, [[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]]
        return list(zip(labels.tolist(), polygons, strict=True))

    def _state(self) -> dict[str, Any]:
        self._refuse_unfitted()
        boxes = self._boxes
        method = next(name for name, kind in _METHODS.items() if kind is type(boxes))
        kept = slice(None if self.keep_rows else 0)
        return (
            super()._state()
            | boxes.space.state()
            | boxes.state()
            | {
                "method": method,
                "lower": boxes.lower,
                "upper": boxes.upper,
                "labels": boxes.labels,
                "rows": boxes.space.rows(self._seen.values[kept]),
                "row_labels": self._seen_labels.values[kept],
                "scaled_at": self._scaled_at,
            }
        )

    def _restore(self, state: State) -> None:
        super()._restore(state)
        space = BoxSpace.restored(state)
        corners = (state.array(name, "boxes coordinates") for name in ("lower", "upper"))
        lower, upper = map(np.ascontiguousarray, corners)
        labels = state.indices("labels", "boxes", "classes")
        if not (len(labels) and (lower <= upper).all() and (np.diff(labels) >= 0).all()):
            raise ValueError("its boxes are missing, inside out or out of order")
        self._boxes = _METHODS[state.values["method"]].restored(space, lower, upper, labels, state)
        self._seen = Rows(space.points(state.array("rows", "rows inputs")))
        self._seen_labels = Rows(state.indices("row_labels", "rows", "classes"))
        self._scaled_at, self.keep_rows = int(state.values["scaled_at"]), bool(self.keep_rows)


def _refuse_huge(rows: Array) -> bool:
    """Gives whether any value is missing, which the same sweep shows."""
    if max(float(rows.max()), -float(rows.min())) <= _LARGEST:
        return False
    refuse_where(
        np.abs(rows, dtype=float) > _LARGEST, rows, f"values must be within ±{_LARGEST}: X"
    )
    return True
