"""What both classifiers share: their input, their labels, and how they account for themselves."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from dendril._estimators import check_columns, refuse_unfitted
from dendril._state import State, are_texts
from dendril._typing import Array
from dendril._validation import as_array, is_finite, real_array, refuse_where
from dendril.dendrites.features import Features, unseen
from dendril.dendrites.values import is_missing
from dendril.errors import InputError


class Explanation(NamedTuple):
    """Why one row got its class."""

    label: Any
    dendrite: int  # the winner's number in `rules()`
    rule: str
    radius: float  # as `certified_radius`

    def __str__(self) -> str:
        return f"{self.label}, by {self.rule}"


class LatticeClassifier(ClassifierMixin, BaseEstimator, ABC):
    """X may hold NaN, None and columns of text. Subclasses see only floats, with NaN for missing.

    Those floats are the *features*: one for each column of numbers, and some for each of text.
    """

    classes_: Array
    _features: Features

    @abstractmethod
    def rules(self) -> str:
        """Every dendrite, in the names and units of the input."""

    @abstractmethod
    def explain(self, X: ArrayLike) -> list[Explanation]:
        """The winning dendrite of each row."""

    @abstractmethod
    def certified_radius(self, X: ArrayLike) -> Array:
        """For each row, no change below this, in the class's stated norm, changes the class."""

    @abstractmethod
    def _outlines(self) -> list[tuple[int, Array]]:
        """For a model of two features: each dendrite's class number, and a (points, 2) polygon."""

    @property
    def categories_(self) -> list[list[str] | None]:
        """For each column, the text values that it tells apart, or None if it holds numbers."""
        self._refuse_unfitted()
        return self._features.categories

    @property
    def date_columns_(self) -> list[int]:
        """The places of the columns that held dates."""
        return [at for at in range(len(self.categories_)) if at in self._features.dates]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @contextmanager
    def _refitting(self) -> Iterator[None]:
        """A fit that fails or is interrupted leaves the model as it was."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _start(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """Learn the columns and classes. Gives the features, and each row's place in `classes_`."""
        cells = self._cells(X)
        if type(X) is np.ndarray and y is not None:  # scikit-learn's checks outlast a small fit
            self.__dict__.pop("feature_names_in_", None)
        else:
            validate_data(self, X, y, skip_check_array=True)
        self.n_features_in_, self._features = cells.shape[1], Features.of(cells)
        if not self._features.sources:
            raise InputError("X has no numbers, and no text that occurs more than once")
        labels = _labels(y)
        self.classes_ = np.unique(labels if classes is None else _labels(classes))
        return self._encoded(cells), self._codes(labels, len(cells))

    def _more(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        """As `_start`, for later rows of known classes."""
        cells = self._known_cells(X)
        for column, values in enumerate(self._features.categories):
            if values and (new := unseen(cells[:, column], values)):
                name = self._column_names()[column]
                raise InputError(
                    f"column {name!r} has the new value {new[0]!r}; fit all rows again"
                )
        return self._encoded(cells), self._codes(_labels(y), len(cells))

    def _rows(self, X: ArrayLike) -> Array:
        """The features, as float32 or float64 with any strides."""
        return self._encoded(self._known_cells(X))

    def _known_cells(self, X: ArrayLike) -> Array:
        self._refuse_unfitted()
        check_columns(self, X)
        cells = self._cells(X)
        if cells.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {cells.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return cells

    def _state(self) -> dict[str, Any]:
        return {"classes": self.classes_, **self._features._asdict()}

    def _restore(self, state: State) -> None:
        """Afterwards the axes "classes" and "inputs", for the features, have their sizes."""
        self.classes_ = state.array("classes", "classes", object)
        self._features = Features(state.values["categories"], tuple(state.values.get("dates", ())))
        if not all(each is None or are_texts(each) for each in self._features.categories):
            raise ValueError("its categories are not text")
        self.n_features_in_ = len(self._features.categories)
        state.expect("inputs", len(self._features.sources))

    def _refuse_unfitted(self) -> None:
        refuse_unfitted(self, "classes_")

    def _column_names(self) -> list[str]:
        names = getattr(self, "feature_names_in_", None)
        return [f"x{n}" for n in range(self.n_features_in_)] if names is None else list(names)

    def _cells(self, X: Any) -> Array:
        """A matrix of numbers, or of objects."""
        if hasattr(X, "columns"):
            X = as_array(X)
        if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
            return X
        if np.ma.isMaskedArray(X):  # scikit-learn would drop the mask
            X = real_array(X, "X")
        if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
            X = np.array(X, object)  # or NaN would become "nan"
        if isinstance(X, np.ndarray) and X.dtype.kind in "mM":
            X = X.astype(f"{X.dtype.kind}8[us]").astype(object)
        cells = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        return cells if cells.dtype.kind in "biuf" else cells.astype(object)

    def _encoded(self, cells: Array) -> Array:
        if cells.dtype == object or self._features.categories.count(None) < cells.shape[1]:
            cells = self._features.encoded(cells, self._column_names())
        if cells.dtype not in (np.float32, np.float64):
            return cells.astype(np.result_type(cells, np.float32))
        if not is_finite(cells):
            refuse_where(np.isinf(cells), cells, "X")
        return cells

    def _codes(self, labels: Array, rows: int) -> Array:
        if len(labels) != rows:
            raise InputError(f"X has {rows} rows, but y has {len(labels)} labels")
        try:
            codes = np.searchsorted(self.classes_, labels)
        except TypeError:  # text among numbers
            codes = np.zeros(rows, int)
        if not (is_known := self.classes_.take(codes, mode="clip") == labels).all():
            raise InputError(f"the label {labels[is_known.argmin()]} is not among the classes")
        return codes


def _labels(y: ArrayLike) -> Array:
    if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuU":
        return y
    labels = column_or_1d(y, warn=True)
    if labels.dtype.kind in "fO":
        is_absent = np.isnan(labels) if labels.dtype != object else list(map(is_missing, labels))
        if np.any(is_absent):
            raise InputError(f"y has no label (NaN) in row {np.argmax(is_absent)}; drop that row")
    if labels.dtype.kind == "f":
        refuse_where(np.isinf(labels), labels, "y")
    check_classification_targets(labels)
    return labels
