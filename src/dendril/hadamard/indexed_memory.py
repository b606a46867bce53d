"""An indexer in front of a lattice memory."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

from dendril._estimators import refuse_unfitted
from dendril._state import State
from dendril._typing import Array
from dendril._validation import real_array, refuse_nonfinite
from dendril.errors import InputError
from dendril.hadamard._checked import rectangular
from dendril.hadamard._estimators import fitting_rows, note_columns, query_rows
from dendril.hadamard.indexer import HadamardIndexer


class IndexedMemory(BaseEstimator):
    """W_XY alone survives only erosive noise. Here its key is the indexer's match, one-hot.

    With keys that are 0 on the match's line and far below 0 elsewhere, W's columns are the outputs
    themselves, and its max product picks one. Patterns that the indexer cannot tell apart are
    compared by their L1 distance.

    Attributes
    ----------
    indexer_ : HadamardIndexer, a fitted clone of `indexer`
    patterns_, outputs_ : the stored pairs, with each pattern as one row

    Examples
    --------
    >>> IndexedMemory().fit([[5, 1, 3], [2, 4, 9]]).recall([[6, 0, np.nan]])
    array([[5, 1, 3]])
    """

    def __init__(self, indexer: HadamardIndexer | None = None) -> None:
        self.indexer = indexer

    def fit(self, X: ArrayLike, Y: ArrayLike | None = None) -> Self:
        if not (self.indexer is None or isinstance(self.indexer, HadamardIndexer)):
            raise InputError(f"indexer must be a HadamardIndexer or None, not {self.indexer!r}")
        indexer = HadamardIndexer() if self.indexer is None else clone(self.indexer)
        outputs = real_array(X if Y is None else Y, "the outputs").copy()
        refuse_nonfinite(outputs, "the outputs")
        rows = fitting_rows(self, X, indexer.image_shape)
        if outputs.shape[:1] != (len(rows),) or not outputs.size:
            raise InputError(f"X has {len(rows)} patterns, but Y has shape {outputs.shape}")
        indexer.fit(rows)
        note_columns(self, X, rows)
        self.indexer_, self.outputs_ = indexer, outputs
        self.patterns_ = outputs.reshape(rows.shape) if Y is None else rows.copy()
        return self

    def recall(self, X: ArrayLike) -> Array:
        """The output of the most similar pattern, for one probe or each of a stack."""
        refuse_unfitted(self, "indexer_")
        shape = rectangular(X, "X").shape
        if len(shape) == 1 or (math.prod(shape) == self.n_features_in_ and shape[:1] > (1,)):
            return self.recall(real_array(X, "X")[None])[0]
        probes = query_rows(self, X, self.indexer_.image_shape)
        return self.outputs_[self.indexer_._compared(probes, self._best)]

    def _best(self, similarities: Array, probes: Array) -> Array:
        best = similarities.argmax(axis=1)
        is_best = similarities == similarities[np.arange(len(best)), best, None]
        if np.count_nonzero(is_best) == len(best):
            return best
        for at in np.flatnonzero(np.count_nonzero(is_best, axis=1) > 1):
            tied = np.flatnonzero(is_best[at])
            with np.errstate(over="ignore"):
                gaps = np.abs(np.subtract(self.patterns_[tied], probes[at], dtype=float))
                best[at] = tied[np.nansum(gaps, axis=1).argmin()]
        return best

    def _state(self) -> dict[str, Any]:
        is_own_output = np.may_share_memory(self.patterns_, self.outputs_)
        patterns = None if is_own_output else self.patterns_
        return {"indexer": self.indexer_, "patterns": patterns, "outputs": self.outputs_}

    def _restore(self, state: State) -> None:
        self.indexer_, self.outputs_ = state.values["indexer"], state.values["outputs"]
        patterns = state.values["patterns"]
        shape = len(self.indexer_.catalogue_.indexers), self.indexer_.n_features_in_
        self.patterns_ = (self.outputs_ if patterns is None else patterns).reshape(shape)
        self.n_features_in_ = shape[1]
        if len(self.outputs_) != shape[0]:
            raise ValueError("its patterns and outputs do not pair up")
