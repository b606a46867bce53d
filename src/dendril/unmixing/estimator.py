"""Unmixing as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from dendril._estimators import check_columns, refuse_unfitted
from dendril._state import State
from dendril._typing import Array
from dendril._validation import as_array, one_of, real_array, real_matrix
from dendril.unmixing.blocks import sample_of
from dendril.unmixing.extraction import Count
from dendril.unmixing.mixtures import CONSTRAINTS, Constraint, MixtureModel
from dendril.unmixing.pixels import Method, endmembers


class LatticeUnmixer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Finds the endmembers of (pixels, bands) spectra, and transforms spectra to abundances.

    `n_endmembers` and `method` are as for `unmixing.endmembers`, and `constraint` as for
    `unmixing.abundances`. Fitting fixes how far "auto" lets brightness vary, so a pixel's result
    never depends on the others that are transformed with it.

    Attributes
    ----------
    endmembers_ : (n_endmembers_, n_features_in_) array
    n_endmembers_ : int
    sum_weight_ : float
        How firmly a pixel's shares are held to a sum of one: 0 is not at all, and inf is exactly.

    Examples
    --------
    >>> model = LatticeUnmixer(2).fit([[4, 0, 1], [4, 0, 1], [2, 2, 1], [0, 4, 1]])
    >>> model.transform([[3, 1, 1]]).round(2)
    array([[0.75, 0.25]])
    """

    def __init__(
        self,
        n_endmembers: Count = "auto",
        *,
        method: Method = "witnesses",
        constraint: Constraint = "auto",
    ) -> None:
        self.n_endmembers = n_endmembers
        self.method = method
        self.constraint = constraint

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        one_of(self.constraint, CONSTRAINTS, "constraint")
        pixels = self._checked(X, reset=True)
        self.endmembers_ = endmembers(pixels, self.n_endmembers, self.method)
        self.n_endmembers_ = len(self.endmembers_)
        model = MixtureModel.of(self.endmembers_, self.constraint)
        self.sum_weight_ = model.tuned(sample_of(pixels)).sum_weight
        return self

    def transform(self, X: ArrayLike) -> Array:
        refuse_unfitted(self, "endmembers_")
        model = MixtureModel.of(self.endmembers_, self.constraint)
        if self.constraint == "auto":
            model = model._replace(sum_weight=self.sum_weight_)
        return model.shares(self._like_the_fit(X))

    def inverse_transform(self, X: ArrayLike) -> Array:
        """The spectra of these mixtures, at the endmembers' own brightness."""
        refuse_unfitted(self, "endmembers_")
        return real_matrix(X, "X", "pixels, endmembers") @ self.endmembers_

    def _state(self) -> dict[str, Any]:
        return {"endmembers": self.endmembers_, "sum_weight": np.array(self.sum_weight_)}

    def _restore(self, state: State) -> None:
        self.endmembers_ = state.array("endmembers", "count features")
        self.n_endmembers_ = len(self.endmembers_)
        self.sum_weight_ = state.array("sum_weight", "").item()

    @property
    def _n_features_out(self) -> int:
        return self.n_endmembers_

    def _like_the_fit(self, X: Any) -> Array:
        """scikit-learn's checks outlast solving a thousand pixels, so sound input skips them."""
        if type(X) is np.ndarray or hasattr(X, "iloc"):
            pixels = as_array(X)
            is_table = pixels.ndim == 2 and pixels.size and pixels.dtype.kind in "iuf"
            if is_table and pixels.shape[1] == self.endmembers_.shape[1]:
                check_columns(self, X)
                return real_array(pixels, "X")
        return self._checked(X, reset=False)

    def _checked(self, X: ArrayLike, *, reset: bool) -> Array:
        if np.ma.isMaskedArray(X):  # scikit-learn would drop the mask
            X = real_matrix(X, "X", "pixels, bands")
        fewest = 2 if reset and self.n_endmembers not in (1, "auto") else 1
        pixels = validate_data(
            self, X, reset=reset, ensure_all_finite=False, ensure_min_samples=fewest
        )
        return real_matrix(pixels, "X", "pixels, bands")
