"""scikit-learn's checks of a fitted estimator, in a microsecond where all is well."""

from typing import Any

from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data


def refuse_unfitted(model: object, attribute: str) -> None:
    """`attribute` is one that only a fit sets."""
    if not hasattr(model, attribute):
        raise NotFittedError(f"this {type(model).__name__} is not fitted yet; call fit first")


def check_columns(model: object, X: Any) -> None:
    """Refuse a data frame whose columns are not those that the model was fitted on."""
    if hasattr(X, "columns") and hasattr(model, "feature_names_in_"):
        names = X.columns.tolist() if hasattr(X, "iloc") else None
        if names != model.feature_names_in_.tolist():
            validate_data(model, X, reset=False, skip_check_array=True)
