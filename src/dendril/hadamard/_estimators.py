"""What the estimators share: their checks of X and y."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from dendril._estimators import check_columns
from dendril._typing import Array
from dendril._validation import as_array, real_array
from dendril.errors import InputError
from dendril.hadamard._checked import whole_number


@contextmanager
def as_input_errors() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error


def fitting_rows(model: Any, X: Any, image_shape: Any) -> Array:
    """(samples, features), with NaN for missing. A stack of images is flattened."""
    with as_input_errors():
        if np.ma.isMaskedArray(X):  # scikit-learn would drop the mask
            X = real_array(X, "X")
        if isinstance(X, list | tuple):
            X = np.array(X, float) if np.asarray(X).dtype == object else np.asarray(X)
        if isinstance(X, np.ndarray) and X.ndim > 2:
            if image_shape is not None and X.shape[1:3] != tuple(np.ravel(image_shape)[:2]):
                raise InputError(
                    f"X holds images of shape {X.shape[1:]}, but image_shape is {image_shape}"
                )
            X = X.reshape(len(X), math.prod(X.shape[1:]))
        rows = check_array(X, ensure_all_finite="allow-nan", input_name="X", estimator=model)
    return real_array(rows, "X")


def note_columns(model: Any, X: Any, rows: Array) -> None:
    """The last check of a fit and its first change, so that a refusal keeps the earlier fit."""
    with as_input_errors():
        validate_data(model, X if hasattr(X, "columns") else rows, skip_check_array=True)


def query_rows(model: Any, X: Any, image_shape: Any) -> Array:
    """As `fitting_rows`, with the fitted columns. A plain table skips scikit-learn's 50 µs."""
    if hasattr(X, "columns"):
        with as_input_errors():
            check_columns(model, X)
    rows = as_array(X) if type(X) is np.ndarray or hasattr(X, "iloc") else None
    if rows is not None and rows.ndim == 2 and rows.size and rows.dtype.char in "fdlihBH":
        rows = fitting_rows(model, X, None) if np.count_nonzero(np.isinf(rows)) else rows
    else:
        rows = fitting_rows(model, X, image_shape)
    if rows.shape[1] != model.n_features_in_:
        raise InputError(
            f"X has {rows.shape[1]} features, but {type(model).__name__} is expecting "
            f"{model.n_features_in_} features as input"
        )
    return rows


def image_sides(shape: Any, features: int) -> tuple[int, ...]:
    if np.shape(shape) not in ((2,), (3,)):
        raise InputError(f"image_shape must be (height, width[, channels]), not {shape!r}")
    sides = tuple(whole_number(side, "a side of image_shape", 1) for side in shape)
    if math.prod(sides) != features:
        raise InputError(f"image_shape {sides} has {math.prod(sides)} values, but X has {features}")
    return sides


def class_numbers(y: ArrayLike | None, samples: int) -> tuple[Array, Array]:
    """The classes, and each label's place among them."""
    if y is None:
        raise InputError("this classifier requires y to be passed, but the target y is None")
    with as_input_errors():
        labels = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"
        )
        check_classification_targets(labels)
    if len(labels) != samples:
        raise InputError(f"X has {samples} rows, but y has {len(labels)} labels")
    return np.unique(labels, return_inverse=True)
