"""A memory with one dendrite for each pattern (Ritter and Urcid, sections 4 and 5)."""

from numbers import Real
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from dendril._state import State
from dendril._typing import Array
from dendril._validation import one_of
from dendril.algebra._checked import value_range
from dendril.errors import InputError
from dendril.memories.balls import Balls
from dendril.memories.base import Memory, flat
from dendril.memories.boxes import Alpha, Boxes
from dendril.memories.index import Index

_MOST_ENTRIES = 1 << 23  # sums of bytes fit in 32 bits
_LARGEST_FLOAT, _LARGEST_INTEGER = 1e30, 1 << 52
_NONE_KNOWN = np.empty(0)


class DendriticMemory(Memory):
    """Recalls a stored pattern's output through noise, or says "unknown". Y may hold text.

    Parameters
    ----------
    dendrites : "city-block" or "box"
        The default survives mixed, dense, sparse and occluding noise, and another light.
        "box" is the memory as
        published, eq. 8 to 13, which survives noise that is bounded in every entry.
    margin : float between 0 and 1
        For "city-block": the lead over a rival that always beats it. Less accepts more.
    alpha : None, "each", float, (patterns,) or (patterns, ..., 2) array
        For "box": how far each box reaches. None is the largest safe value for all, and "each" for
        each pattern. The last form gives it below and above each entry.

    Attributes
    ----------
    patterns_, outputs_ : the stored pairs
    radii_ : (patterns,) array
        Noise whose absolute values sum to less than this never changes what is recalled.
        It compares every two patterns, when first asked for.
    alpha_ : float or array, for "box"

    Examples
    --------
    >>> memory = DendriticMemory().fit([[0, 0, 0], [8, 8, 0], [0, 8, 8]], ["a", "b", "c"])
    >>> memory.recall([[7, 9, 1], [4, 4, 4], [np.nan, 8, 7]]).tolist()
    ['b', None, 'c']
    >>> memory.radii_
    array([4., 4., 4.])
    """

    _takes_labels = True
    _index: Index
    _rule: Balls | Boxes

    def __init__(
        self,
        dendrites: Literal["city-block", "box"] = "city-block",
        *,
        margin: float = 0.5,
        alpha: Alpha = None,
    ) -> None:
        self.dendrites = dendrites
        self.margin = margin
        self.alpha = alpha

    def fit(self, X: ArrayLike, Y: ArrayLike | None = None) -> Self:
        return self._store(X, Y, False, _NONE_KNOWN)

    def partial_fit(self, X: ArrayLike, Y: ArrayLike | None = None) -> Self:
        """Add pairs. The result is that of fitting all of them at once."""
        adding = self.__sklearn_is_fitted__()
        return self._store(X, Y, adding, self._clearances() if adding else _NONE_KNOWN)

    @overload
    def match(self, X: ArrayLike, *, return_margin: Literal[False] = False) -> Array: ...
    @overload
    def match(self, X: ArrayLike, *, return_margin: Literal[True]) -> tuple[Array, Array]: ...
    def match(self, X: ArrayLike, *, return_margin: bool = False) -> Array | tuple[Array, Array]:
        """The index of each probe's pattern, or −1. NaN and masked entries count as missing.

        The margin is the least lead over a rival, from 0 to 1; for boxes, τ of eq. 10 or −∞.
        """
        probes, batch = self._probes(X)
        indices, margins = self._rule.match(probes, return_margin)
        indices = indices.reshape(batch)[()]
        return (indices, margins.reshape(batch)[()]) if return_margin else indices

    def recall(self, X: ArrayLike) -> Array:
        """Each probe's output. For an unknown probe, numbers are −∞ (eq. 11) and text is None."""
        probes, batch = self._probes(X)
        indices = self._rule.match(probes, False).indices
        outputs = self.outputs_.take(indices, axis=0)
        is_text = outputs.dtype.kind == "O"
        outputs = outputs.astype(np.promote_types(outputs.dtype, np.float32), copy=False)
        outputs[(indices < 0).nonzero()] = None if is_text else -np.inf
        return self._answers(outputs, batch)

    @property
    def radii_(self) -> Array:
        self._refuse_empty()
        return self._rule.radii

    @property
    def alpha_(self) -> Array:
        self._refuse_empty()
        if not isinstance(self._rule, Boxes):
            raise AttributeError('only DendriticMemory("box") has alpha_')
        return self._rule.alpha

    def _store(self, X: ArrayLike, Y: ArrayLike | None, adding: bool, clearances: Array) -> Self:
        self._check_settings()
        patterns, outputs = self._checked_pairs(X, Y, adding=adding)
        _refuse_huge(flat(patterns))
        if (
            outputs is not None
            and outputs.dtype.kind in "iu"
            and max(map(abs, value_range(outputs))) > _LARGEST_INTEGER
        ):
            raise InputError("Y holds integers that float64 would round; give them as text")
        index = self._index if adding else Index()
        groups, new = index.grouped(flat(patterns), None if outputs is None else flat(outputs))
        boxes = None
        if self.dendrites == "box":
            every = np.concatenate([self.patterns_, patterns]) if adding else patterns
            boxes = Boxes(flat(every), np.r_[index.groups.values, groups], self.alpha, clearances)
        self._keep(X, patterns, outputs, adding=adding)
        index.add(groups, *new)
        self._index = index
        earlier = self._rule if adding and isinstance(self._rule, Balls) else None
        self._rule = boxes or Balls(flat(self.patterns_), index.groups.values, self.margin, earlier)
        return self

    def _check_settings(self) -> None:
        one_of(self.dendrites, ("city-block", "box"), "dendrites")
        if self.dendrites != "box" and self.alpha is not None:
            raise InputError('alpha is the size of boxes; add dendrites="box"')
        if not isinstance(self.margin, Real) or not 0 < self.margin <= 1:
            raise InputError(f"margin must be above 0 and at most 1, not {self.margin!r}")

    def _clearances(self) -> Array:
        return self._rule.clearances if isinstance(self._rule, Boxes) else _NONE_KNOWN

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"clearances": self._clearances()}

    def _refit(self, state: State) -> None:
        clearances = state.array("clearances", "known")
        self._store(state.values["patterns"], state.values["outputs"], False, clearances)


def _refuse_huge(X: Array) -> None:
    if X.shape[1] > _MOST_ENTRIES:
        raise InputError(f"a pattern has {X.shape[1]:,} entries; the limit is {_MOST_ENTRIES:,}")
    limit = _LARGEST_FLOAT if X.dtype.kind == "f" else _LARGEST_INTEGER
    if (largest := max(map(abs, value_range(X)))) > limit:
        raise InputError(f"X reaches {largest:.1e}, above the limit of {limit:.1e}; rescale it")
