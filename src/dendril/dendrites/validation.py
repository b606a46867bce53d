"""How well a classifier does on rows that it has not seen."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from dendril._typing import Array
from dendril.kernels.threads import parallel_map

_FOLDS = 5
_ENOUGH_ROWS = 20_000  # tested; the accuracy is then known to a few tenths of a point


class Validation(NamedTuple):
    confusion: Array  # [true class, predicted class]
    folds: int
    folds_tested: int

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def baseline(self) -> float:
        """The accuracy of always guessing the commonest class."""
        return float(self.confusion.sum(axis=1).max() / self.confusion.sum())


def by_class(rows: Array, labels: Array) -> Array:
    """The rows in the order of their labels, so that dealing them out gives stratified folds."""
    return rows[np.argsort(labels[rows], kind="stable")]


def cross_validated(model: Any, X: Array, labels: Array, seed: int) -> Validation:
    """Stratified, however rare a class is. The classes are in sorted order.

    `model` is fitted, and encodes the text for every fold, since a fold may lack a value.
    """
    X = model._rows(X)
    classes, codes = np.unique(labels, return_inverse=True)
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    rows, folds = by_class(shuffled, codes), min(_FOLDS, len(codes))

    def confusion(fold: int) -> Array:
        fit, test = np.sort(np.delete(rows, np.s_[fold::folds])), rows[fold::folds]
        predicted = clone(model).fit(X[fit], codes[fit]).predict(X[test])
        return np.bincount(codes[test] * len(classes) + predicted, minlength=len(classes) ** 2)

    tested = min(folds, -(-_ENOUGH_ROWS * folds // len(rows)))
    counts = np.sum(parallel_map(confusion, range(tested)), axis=0)
    return Validation(counts.reshape(len(classes), -1), folds, tested)
