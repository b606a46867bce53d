"""What all memories share: the pairs that they hold, and the shapes of probes and answers."""

import math
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from dendril._estimators import check_columns, refuse_unfitted
from dendril._rows import Rows
from dendril._state import State
from dendril._typing import Array
from dendril._validation import as_array, real_array, refuse_nonfinite
from dendril.errors import InputError


def flat(stack: Array) -> Array:
    return stack.reshape(len(stack), math.prod(stack.shape[1:]))


class Memory(BaseEstimator):
    """A pattern is a row, or an image: X and Y may have any shape after their first axis."""

    _takes_labels = False
    _patterns: Rows
    _outputs: Rows | None

    @property
    def patterns_(self) -> Array:
        self._refuse_empty()
        return self._patterns.values

    @property
    def outputs_(self) -> Array:
        self._refuse_empty()
        return (self._outputs or self._patterns).values

    @property
    def is_auto_associative(self) -> bool:
        self._refuse_empty()
        return self._outputs is None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_patterns")

    def _refuse_empty(self) -> None:
        refuse_unfitted(self, "_patterns")

    def _checked_pairs(
        self, X: ArrayLike, Y: ArrayLike | None, *, adding: bool
    ) -> tuple[Array, Array | None]:
        patterns = _numbers(X, "X", ensure_2d=True)
        refuse_nonfinite(patterns, "X")
        outputs = None if Y is None else self._checked_outputs(Y)
        if outputs is not None and len(outputs) != len(patterns):
            raise InputError(f"X has {len(patterns)} patterns, but Y has {len(outputs)} outputs")
        if adding:
            patterns = self._probes(X)[0].reshape(-1, *self.patterns_.shape[1:])
            stored = None if self._outputs is None else self.outputs_
            if _describe(outputs) != _describe(stored):
                raise InputError(f"Y holds {_describe(outputs)}, after {_describe(stored)} so far")
        return patterns, outputs

    def _checked_outputs(self, Y: ArrayLike) -> Array:
        outputs = np.asarray(Y)
        if not outputs.ndim or not outputs.size:
            raise InputError(f"Y must hold an output for each pattern, not shape {outputs.shape}")
        is_text = outputs.dtype.kind in "USTO" and any(
            isinstance(value, str | bytes) for value in outputs.flat
        )
        if is_text and self._takes_labels:
            return np.array(Y, object)  # or a number among the text would become text
        if is_text:
            raise InputError(f"{type(self).__name__} recalls numbers; use DendriticMemory for text")
        outputs = _numbers(Y, "Y", ensure_2d=False)
        refuse_nonfinite(outputs, "Y")
        return outputs

    def _keep(self, X: ArrayLike, patterns: Array, outputs: Array | None, *, adding: bool) -> Self:
        """Called last, so that a refusal leaves the memory as it was."""
        self._fitted_settings = self.get_params()
        if not adding:
            validate_data(self, X, skip_check_array=True)
            self.n_features_in_ = patterns[0].size
            self._patterns, self._outputs = (
                Rows(patterns),
                None if outputs is None else Rows(outputs),
            )
            return self
        self._patterns = self._patterns.extended(patterns)
        if self._outputs is not None and outputs is not None:
            self._outputs = self._outputs.extended(outputs)
        return self

    def _probes(self, X: Any) -> tuple[Array, tuple[int, ...]]:
        """The probes as rows, and the shape in which they came: () for a single one."""
        shape, features = self.patterns_.shape[1:], self.n_features_in_
        if type(X) is np.ndarray and X.shape[1:] == shape and X.dtype.kind in "iuf":
            return real_array(X, "X").reshape(-1, features), X.shape[:1]  # the usual case, quickly
        names, is_series = getattr(self, "feature_names_in_", None), hasattr(X, "to_frame")
        if is_series and names is not None and isinstance(X.index[0], str):
            return self._probes(X.to_frame().T)[0], ()
        check_columns(self, X)
        probes = _numbers(X, "X", ensure_2d=False, ensure_min_samples=0)
        if not probes.ndim:
            raise InputError(f"X is one number, but a probe has the shape {shape}")
        for core in shape, (features,):
            if probes.shape[-len(core) :] == core:
                return probes.reshape(-1, features), probes.shape[: -len(core)]
        raise InputError(
            f"X has {probes.shape[-1]} features, but {type(self).__name__} is expecting {features} "
            f"features as input: its patterns have shape {shape}, and X has {probes.shape}"
        )

    def _answers(self, rows: Array, batch: tuple[int, ...]) -> Array:
        return rows.reshape(batch + self.outputs_.shape[1:])[()]

    def _state(self) -> dict[str, Any]:
        outputs = None if self._outputs is None else self.outputs_
        return {"patterns": self.patterns_, "outputs": outputs, "settings": self._fitted_settings}

    def _restore(self, state: State) -> None:
        """The settings may have changed since the fit, which a refit must not follow."""
        settings = self.get_params()
        self.set_params(**state.values["settings"])._refit(state)
        self.set_params(**settings)

    def _refit(self, state: State) -> None:
        self.fit(state.values["patterns"], state.values["outputs"])


def _numbers(values: ArrayLike, name: str, **checks: Any) -> Array:
    with suppress(ValueError):  # scikit-learn words what is wrong, but takes 80 µs
        array = values if isinstance(values, np.ndarray) else as_array(values)
        if array.dtype == object and isinstance(values, list | tuple):
            values = array  # scikit-learn reads None as NaN in an array, but not in a list
        is_plain = array.dtype.kind in "biuf" and array.size and array.ndim > checks["ensure_2d"]
        if is_plain or np.ma.isMaskedArray(array):  # scikit-learn would drop the mask
            return real_array(array, name)
    try:
        checked = check_array(values, allow_nd=True, ensure_all_finite=False, **checks)
    except ValueError as error:
        raise InputError(f"{name} cannot be used: {error}") from error
    return real_array(checked, name)


def _describe(outputs: Array | None) -> str:
    if outputs is None:
        return "no outputs"
    return f"{'text' if outputs.dtype == object else 'numbers'} of shape {outputs.shape[1:]}"
