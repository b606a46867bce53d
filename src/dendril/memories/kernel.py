"""The kernel method, for mixed noise (Ritter and Urcid, section 2)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from dendril._state import State
from dendril._typing import Array
from dendril._validation import real_array
from dendril.algebra._checked import refuse_nan, rounding_error
from dendril.errors import InputError
from dendril.memories.base import Memory, flat
from dendril.memories.identities import identities
from dendril.memories.lattice import LatticeMemory
from dendril.memories.single_entry import SingleEntryKernels, find_kernels


class KernelMemory(Memory):
    """M_ZZ strips a probe down to a kernel z, and W_ZY turns that into the output.

    Each kernel keeps one entry of its pattern. Recall is exact under any noise that spares all
    those entries and leaves some entry at the lowest stored value. Real images have no such
    entries, so `induce` makes them. Noisy copies may then be of `keys_` or of the originals.

    Attributes
    ----------
    patterns_, outputs_ : the stored pairs, unchanged
    keys_ : the patterns, with their induced entries
    changed_ : bool array, True where `keys_` differs from `patterns_`
    kernels_ : Z, in the shape of the patterns

    Examples
    --------
    >>> memory = KernelMemory().fit([[9, 0, 4, 5], [0, 9, 6, 3]])
    >>> memory.kernels_.tolist()
    [[9, 0, 0, 0], [0, 9, 0, 0]]
    >>> memory.recall([9, 0, 0, 9])
    array([9, 0, 4, 5])
    """

    def __init__(self, *, induce: bool = True) -> None:
        self.induce = induce

    def fit(
        self, X: ArrayLike, Y: ArrayLike | None = None, *, kernels: ArrayLike | None = None
    ) -> Self:
        """Find kernels, or take those given, and verify that every pair is recalled."""
        patterns, outputs = self._checked_pairs(X, Y, adding=False)
        rows = flat(patterns)
        wanted = rows if outputs is None else flat(outputs)
        _refuse_equal(rows)
        self._method: SingleEntryKernels | _GivenKernels = (
            find_kernels(rows, wanted, self.induce)
            if kernels is None
            else _GivenKernels(rows, wanted, real_array(kernels, "kernels"))
        )
        return self._keep(X, patterns, outputs, adding=False)

    def recall(self, X: ArrayLike) -> Array:
        """The output for each probe."""
        probes, batch = self._probes(X)
        refuse_nan(probes, "X")
        return self._answers(
            self._method.recall(probes) if len(probes) else self.outputs_[:0], batch
        )

    @property
    def keys_(self) -> Array:
        shape = self.patterns_.shape
        return self._method.keys.reshape(shape).copy()

    @property
    def changed_(self) -> Array:
        return self.keys_ != self.patterns_

    @property
    def kernels_(self) -> Array:
        shape = self.patterns_.shape
        return self._method.dense().reshape(shape)

    def _state(self) -> dict[str, Any]:
        if isinstance(self._method, _GivenKernels):
            return super()._state() | {"kernels": self._method.dense()}
        return super()._state() | {"keys": self._method.keys, "entries": self._method.entries}

    def _refit(self, state: State) -> None:
        X, Y = state.values["patterns"], state.values["outputs"]
        if "kernels" in state.values:
            self.fit(X, Y, kernels=state.values["kernels"])
            return
        self._keep(X, *self._checked_pairs(X, Y, adding=False), adding=False)
        keys = real_array(state.array("keys", "patterns features", object), "keys")
        entries = state.indices("entries", "patterns", "features")
        self._method = SingleEntryKernels(flat(self.patterns_), flat(self.outputs_), keys, entries)
        if not self._method.are_perfect():
            raise ValueError("its kernels do not recall its outputs")


class _GivenKernels:
    """Any kernels, through the two matrices themselves."""

    def __init__(self, X: Array, Y: Array, kernels: Array) -> None:
        if kernels.size != X.size or kernels.shape[:1] != X.shape[:1]:
            raise InputError(f"kernels must have the patterns' shape, not {kernels.shape}")
        self.keys = X.copy()
        self._strip = LatticeMemory("max").fit(flat(kernels))
        self._expand = LatticeMemory("min").fit(flat(kernels), Y)
        errors = np.abs(self.recall(X) - Y) > 2 * rounding_error(kernels, np.hstack([X, Y]))
        if errors.any():
            raise InputError(f"these kernels do not recall pattern {errors.any(axis=1).argmax()}")

    def dense(self) -> Array:
        return self._strip.patterns_

    def recall(self, probes: Array) -> Array:
        return self._expand.recall(self._strip.recall(probes))


def _refuse_equal(rows: Array) -> None:
    places: dict[Any, int] = {}
    for place, key in enumerate(identities(rows)):
        if (first := places.setdefault(key, place)) != place:
            raise InputError(f"patterns {first} and {place} are equal; store each once")
