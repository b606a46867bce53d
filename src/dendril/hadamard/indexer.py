"""Real inputs as indexers: one row number from each of several co-prime arrays."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state

from dendril._estimators import refuse_unfitted
from dendril._state import State
from dendril._typing import Array
from dendril._validation import one_of
from dendril.hadamard import _checked as checked
from dendril.hadamard._checked import whole_number
from dendril.hadamard._estimators import (
    as_input_errors,
    fitting_rows,
    image_sides,
    note_columns,
    query_rows,
)
from dendril.hadamard.abstraction import Catalogue, Match
from dendril.hadamard.arrays import HadamardArray
from dendril.hadamard.attributes import Attributes
from dendril.hadamard.bank import Bank
from dendril.hadamard.designs import Design, coprime_sizes, design
from dendril.hadamard.residues import ResidueSystem
from dendril.hadamard.senses import Senses, image_senses, paper_senses, table_senses

Wiring: TypeAlias = Literal["centred", "paper"]

_MOST_BITS, _MOST_LINES = 1024, 100_000
_SAMPLED_VALUES, _LEAST_SAMPLE = 1 << 22, 500  # to set the cells' levels
_RECALL_SAMPLE = 1000
_MARGIN = 0.01  # of a feature's range, by which a value may pass it and not be novel


class HadamardIndexer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Gives each row of X an index from each array, and keeps the fitted rows' indexers.

    NaN is missing. An array that sees only missing features gives the index −1.

    Parameters
    ----------
    n_bits : int, up to 1,024
        Takes co-prime Hadamard sizes from 3 up, while their product fits so many bits.
    moduli : list of sizes, in place of `n_bits`
    wiring : "centred" or "paper"
        "paper" sends On-Off pairs to the arrays, and compares indexers by their shared indices.
        "centred" sends graded lines about their means, and compares by the query's row scores.
    image_shape : (height, width) or (height, width, channels)
        With it, each centred line pools a small blob of pixels.
    random_state : int, RandomState or None

    Attributes
    ----------
    moduli_, arrays_ : each array's size, and the array. Put in a lesioned one to damage it.
    catalogue_ : Catalogue
        The fitted rows' indexers, and their classes by shared indices.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(50, 20))
    >>> indexer = HadamardIndexer().fit(X)
    >>> match = indexer.match([X[7], X[7] + 0.1])
    >>> match.row, match.is_novel
    (array([7, 7]), array([False,  True]))
    """

    def __init__(
        self,
        n_bits: int = 256,
        *,
        moduli: Sequence[int] | None = None,
        wiring: Wiring = "centred",
        image_shape: Sequence[int] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_bits = n_bits
        self.moduli = moduli
        self.wiring = wiring
        self.image_shape = image_shape
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        one_of(self.wiring, ("centred", "paper"), "wiring")
        if self.moduli is None:
            moduli = coprime_sizes(whole_number(self.n_bits, "n_bits", 2, _MOST_BITS))
        else:
            moduli = list(ResidueSystem(self.moduli).moduli)
        whole_number(sum(moduli), "the sum of the moduli", 1, _MOST_LINES)
        arrays = [HadamardArray(design(v)) for v in moduli]
        with as_input_errors():
            rng = check_random_state(self.random_state)
        rows = fitting_rows(self, X, self.image_shape)
        shape = None if self.image_shape is None else image_sides(self.image_shape, rows.shape[1])
        note_columns(self, X, rows)
        chosen = rng.permutation(len(rows))[: max(_SAMPLED_VALUES // rows.shape[1], _LEAST_SAMPLE)]
        if is_paper := self.wiring == "paper":
            senses = paper_senses(rows[chosen], moduli, rng)
        elif shape:
            senses = image_senses(rows[chosen], sum(moduli), shape, rng)
        else:
            senses = table_senses(rows[chosen], moduli, rng)
        bank, few = Bank(senses, arrays, is_paper), chosen[:_RECALL_SAMPLE]
        indexers = bank.indexers(rows)
        self._attributes = Attributes.fitted(senses, bank.recalled(indexers[few]), rows[few])
        self._keep(bank, indexers, _bounds(rows))
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Array:
        return self.fit(X).catalogue_.indexers.copy()

    def transform(self, X: ArrayLike) -> Array:
        """(samples, arrays) indices."""
        rows = self._rows(X)
        return self._current_bank().indexers(rows)

    def similarity(self, X: ArrayLike) -> Array:
        """(samples, fitted rows): each query's row scores at each known indexer, summed.

        With the paper's wiring, how many indices they share.
        """
        return self._compared(self._rows(X), lambda similarities, _: similarities)

    def match(self, X: ArrayLike) -> Match:
        """The most similar fitted row, the indices shared with it, and whether X's row is novel.

        It is novel if no fitted row has all of its indices, or if it lies outside their range.
        """
        rows, bank = self._rows(X), self._current_bank()
        indexers = bank.indexers(rows)
        index, shared, is_novel = self.catalogue_.match(indexers)
        if not bank.is_paper and is_novel.any():
            index[is_novel] = self._compared(rows[is_novel], lambda each, _: each.argmax(axis=1))
            shared = (self.catalogue_.indexers[index] == indexers) & (indexers >= 0)
        is_outside = (rows < self._bounds[0]) | (rows > self._bounds[1])
        return Match(index, shared, is_novel | is_outside.any(axis=1))

    def inverse_transform(self, X: ArrayLike) -> Array:
        """The attributes that indexers recall, through the reversed arrays. −1 is unknown."""
        bank, indexers = self._current_bank(), checked.integers(X, "indexers")
        checked.last_axis(indexers, "indexers", len(bank.arrays), "indices")
        rows = checked.outputs(indexers, "an index", bank.moduli).reshape(-1, len(bank.arrays))
        values = bank.by_blocks(lambda r: self._attributes.of(bank.senses, bank.recalled(r)), rows)
        return values.reshape(*indexers.shape[:-1], self.n_features_in_)

    @property
    def moduli_(self) -> Array:
        return self._current_bank().moduli.copy()

    @property
    def _n_features_out(self) -> int:
        return len(self.arrays_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "catalogue_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _keep(self, bank: Bank, indexers: Array, bounds: Array) -> None:
        self.arrays_, self.catalogue_ = list(bank.arrays), Catalogue(indexers)
        self._bank, self._places, self._bounds = bank, bank.places(indexers), bounds

    def _rows(self, X: ArrayLike) -> Array:
        refuse_unfitted(self, "catalogue_")
        return query_rows(self, X, self.image_shape)

    def _current_bank(self) -> Bank:
        refuse_unfitted(self, "catalogue_")
        self._bank = self._bank.holding(self.arrays_)
        return self._bank

    def _compared(self, rows: Array, reduce: Callable[[Array, Array], Array]) -> Array:
        """`reduce` takes a block of similarities and its rows, so that they are never all held."""
        bank, places = self._current_bank(), self._places
        return bank.by_blocks(lambda r: reduce(bank.similarities(r, places), r), rows, len(places))

    def _state(self) -> dict[str, Any]:
        bank = self._current_bank()
        return {
            "is_paper": bank.is_paper,
            "first_rows": [array.design.first_row for array in bank.arrays],
            "lesions": [None if array.is_intact else array.wiring for array in bank.arrays],
            "indexers": self.catalogue_.indexers.astype(np.int16),
            "bounds": self._bounds,
            **bank.senses.state(),
            **self._attributes._asdict(),
        }

    def _restore(self, state: State) -> None:
        pairs = zip(state.values["first_rows"], state.values["lesions"], strict=True)
        arrays = [HadamardArray(Design(row), outputs=len(row), wiring=each) for row, each in pairs]
        lines = whole_number(sum(array.design.v for array in arrays), "lines", 1, _MOST_LINES)
        for axis, size in ("arrays", len(arrays)), ("lines", lines), ("sides", 2):
            state.expect(axis, size)
        bank = Bank(Senses.restored(state), arrays, bool(state.values["is_paper"]))
        self._attributes = Attributes.restored(state)
        self.n_features_in_ = len(self._attributes.means)
        unbounded = np.full((2, self.n_features_in_), np.nan)  # for files that hold no bounds
        state.values.setdefault("bounds", unbounded)
        indexers = state.array("indexers", "objects arrays", np.int64)
        checked.outputs(indexers, "an index", bank.moduli)
        self._keep(bank, indexers, state.array("bounds", "sides features"))


def _bounds(rows: Array) -> Array:
    """(2, features), wide enough that a fitted row stays within them when it is rounded."""
    low, high = np.array([np.fmin.reduce(rows), np.fmax.reduce(rows)], float)
    margin = _MARGIN * high - _MARGIN * low + 1e-6 * np.abs(high)
    with np.errstate(over="ignore"):
        return np.array([low - margin, high + margin])
