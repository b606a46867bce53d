"""Many classes from any binary learner, with rows of a Hadamard design as the code words."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, softmax
from sklearn import get_config
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    MetaEstimatorMixin,
    clone,
    is_regressor,
)
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import validate_data

from dendril._estimators import refuse_unfitted
from dendril._state import State
from dendril._typing import Array
from dendril.errors import InputError
from dendril.hadamard._checked import whole_number
from dendril.hadamard._estimators import as_input_errors, class_numbers
from dendril.hadamard.designs import design, shortest_design

_DOUBT = 0.01  # in every learner, so that one that is sure and wrong can be outvoted
_GRAIN = 2.0**-30  # multiples of this add exactly, so that ties are ties in any order
_TRIED_CODES = 16


class HadamardOutputCodeClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """One clone of `estimator` for each column of the code. X reaches them as it is given.

    Any two classes differ in about half of the design's columns. A column that is constant, or
    that parts the classes as an earlier one does, is dropped. A class's score is the sum of its
    columns' log odds, from `predict_proba`, `decision_function` or else `predict`.

    Parameters
    ----------
    estimator : any scikit-learn classifier or regressor
    code_length : a Hadamard size, no less than the number of classes
        The default is the shortest.
    n_jobs : int or None
        Learners to fit at once, as in scikit-learn.
    random_state : int, RandomState or None
        Which row each class gets.

    Attributes
    ----------
    classes_, estimators_ : the classes, and a fitted learner for each column
    code_book_ : (classes, columns) array of 1 and −1

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = np.arange(10)[:, None], list("abcdefghij")
    >>> model = HadamardOutputCodeClassifier(DecisionTreeClassifier()).fit(X, y)
    >>> model.code_book_.shape, model.predict([[3]]).tolist()
    ((10, 11), ['d'])
    """

    def __init__(
        self,
        estimator: Any,
        *,
        code_length: int | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.estimator = estimator
        self.code_length = code_length
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, **fit_params: Any) -> Self:
        """`fit_params`, such as `sample_weight`, go to every learner."""
        if not (hasattr(self.estimator, "fit") and hasattr(self.estimator, "predict")):
            raise InputError(f"estimator must have fit and predict, and {self.estimator!r} has not")
        for name, value in self.get_params().items():
            if name.endswith("class_weight") and isinstance(value, dict):
                raise InputError(
                    f"{name} cannot apply, since each learner sees two groups of classes; "
                    "pass sample_weight to fit instead"
                )
        X = X if hasattr(X, "shape") or isinstance(X, list | tuple) else np.asarray(X)
        if getattr(X, "shape", None) == ():
            raise InputError(f"X must hold a row for each sample, and not be {X!r}")
        classes, labels = class_numbers(y, X.shape[0] if hasattr(X, "shape") else len(X))
        if len(classes) < 2:
            raise InputError("y has one class, and output codes need two or more")
        with as_input_errors():
            book = code_book(len(classes), self.code_length, check_random_state(self.random_state))
        if get_config()["enable_metadata_routing"]:
            fit_params = process_routing(self, "fit", **fit_params).estimator.fit
        self.estimators_ = Parallel(self.n_jobs)(
            delayed(_fitted)(self.estimator, X, (column > 0).astype(int)[labels], fit_params)
            for column in book.T
        )
        validate_data(self, X, skip_check_array=True)
        self.classes_, self.code_book_ = classes, book
        return self

    def predict_proba(self, X: Any) -> Array:
        """The softmax of the scores, tempered because the learners' evidence overlaps."""
        refuse_unfitted(self, "code_book_")
        doubt = _DOUBT if len(self.estimators_) > 1 else _GRAIN
        chances = np.column_stack([_chances(learner, X) for learner in self.estimators_])
        odds = np.rint(logit(doubt + (1 - 2 * doubt) * chances) / _GRAIN) * _GRAIN
        distance = np.count_nonzero(self.code_book_[0] != self.code_book_[1])
        return softmax(odds @ (self.code_book_.T > 0) / np.sqrt(distance), axis=1)

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def get_metadata_routing(self) -> MetadataRouter:
        mapping = MethodMapping().add(caller="fit", callee="fit")
        return MetadataRouter(type(self).__name__).add(
            estimator=self.estimator, method_mapping=mapping
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _state(self) -> dict[str, Any]:
        return {"learners": self.estimators_, "classes": self.classes_, "book": self.code_book_}

    def _restore(self, state: State) -> None:
        self.estimators_ = list(state.values["learners"])
        if {(*each.classes_.tolist(), each.n_features_in_) for each in self.estimators_} != {
            (0, 1, state.features)
        }:
            raise ValueError("its learners are not fitted to its features and to two sides")
        state.expect("learners", len(self.estimators_))
        self.classes_ = state.array("classes", "classes", object)
        self.code_book_ = state.array("book", "classes learners", np.int64)
        if len(self.classes_) < 2:
            raise ValueError("it has fewer than two classes")


def code_book(classes: int, length: int | None, rng: np.random.RandomState) -> Array:
    """Of a few random choices of rows, that which keeps the classes furthest apart."""
    if length is None:
        words = shortest_design(classes).bipolar
    else:
        words = design(
            whole_number(length, f"code_length, for {classes} classes,", classes)
        ).bipolar
    best, widest = words, 0
    for _ in range(_TRIED_CODES):
        book = words[rng.permutation(len(words))[:classes]]
        splits = np.packbits(book != book[0], axis=0)  # a column and its negative give the same
        distinct = np.sort(np.unique(splits, axis=1, return_index=True)[1])
        book = book[:, distinct[splits[:, distinct].any(axis=0)]]
        if book.shape[1] == len(words):
            return book
        products = book.astype(np.float32) @ book.T.astype(np.float32)
        if (gap := book.shape[1] - products[~np.eye(classes, dtype=bool)].max()) > widest:
            best, widest = book, gap
    return best if classes > 2 else np.array([[-1], [1]])


def _fitted(estimator: Any, X: Any, sides: Array, fit_params: dict[str, Any]) -> Any:
    learner = clone(estimator)
    learner.fit(X, sides, **fit_params)
    return learner


def _chances(learner: Any, X: Any) -> Array:
    if hasattr(learner, "predict_proba") and not is_regressor(learner):
        return learner.predict_proba(X)[:, 1].astype(float).clip(0, 1)
    if hasattr(learner, "decision_function"):
        margins = np.ravel(learner.decision_function(X)).astype(float)
        return expit(2 * margins)  # a margin of 1 is 88%
    return np.ravel(learner.predict(X)).astype(float).clip(0, 1)
