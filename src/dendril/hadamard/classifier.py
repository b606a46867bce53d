"""Classes from the known indexers that are most like a query."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from dendril._estimators import refuse_unfitted
from dendril._state import State
from dendril._typing import Array
from dendril.hadamard._checked import whole_number
from dendril.hadamard._estimators import class_numbers, fitting_rows, note_columns, query_rows
from dendril.hadamard.indexer import HadamardIndexer, Wiring


class HadamardClassifier(ClassifierMixin, BaseEstimator):
    """Keeps only each fitted row's indexer and class. NaN is missing, in fitting and after.

    The `n_neighbors` most similar indexers vote, each by the square of its lead over the first
    that is left out. Fewer vote if the class of the most similar is too small to be a majority of
    them. The other parameters are those of `HadamardIndexer`.

    Attributes
    ----------
    classes_ : array
    indexer_ : HadamardIndexer

    Examples
    --------
    >>> model = HadamardClassifier().fit([[0, 0], [1, 1], [8, 9], [9, 8]], list("aabb"))
    >>> model.predict([[1, 0], [np.nan, 9]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        n_bits: int = 256,
        *,
        n_neighbors: int = 20,
        moduli: Sequence[int] | None = None,
        wiring: Wiring = "centred",
        image_shape: Sequence[int] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_bits = n_bits
        self.n_neighbors = n_neighbors
        self.moduli = moduli
        self.wiring = wiring
        self.image_shape = image_shape
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        whole_number(self.n_neighbors, "n_neighbors", 1)
        rows = fitting_rows(self, X, self.image_shape)
        classes, labels = class_numbers(y, len(rows))
        indexer = self._new_indexer().fit(rows)
        note_columns(self, X, rows)
        self._keep(indexer, classes, labels)
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """Each class's share of the vote."""
        refuse_unfitted(self, "indexer_")
        return self.indexer_._compared(query_rows(self, X, self.image_shape), self._shares)

    def predict(self, X: ArrayLike) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "indexer_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _new_indexer(self) -> HadamardIndexer:
        settings = self.get_params()
        del settings["n_neighbors"]
        return HadamardIndexer(**settings)

    def _keep(self, indexer: HadamardIndexer, classes: Array, labels: Array) -> None:
        self.indexer_, self.classes_, self._labels = indexer, classes, labels
        self._most_voters = (2 * np.bincount(labels) - 1)[labels]  # where each row is the nearest

    def _shares(self, similarities: Array, _: Array) -> Array:
        (queries, known), classes = similarities.shape, len(self.classes_)
        most = min(whole_number(self.n_neighbors, "n_neighbors", 1), known - 1)
        leaders = np.sort(np.partition(similarities, -1 - most, axis=1)[:, -1 - most :], axis=1)
        voters = np.minimum(self._most_voters[similarities.argmax(axis=1)], most)
        floors = leaders[np.arange(queries), most - voters]
        # Those level with the floor vote only if none is above it, and then all alike.
        floors -= floors == leaders[:, -1]
        query, voter = np.divmod(np.flatnonzero(similarities > floors[:, None]), known)
        leads = (similarities[query, voter] - floors[query]).astype(float)
        votes = np.bincount(query * classes + self._labels[voter], leads**2, queries * classes)
        votes = votes.reshape(queries, classes)
        return votes / votes.sum(axis=1, keepdims=True)

    def _state(self) -> dict[str, Any]:
        return self.indexer_._state() | {"classes": self.classes_, "labels": self._labels}

    def _restore(self, state: State) -> None:
        indexer = self._new_indexer()
        indexer._restore(state)
        classes = state.array("classes", "classes", object)
        self._keep(indexer, classes, state.indices("labels", "objects", into="classes"))
