"""A classifier of a few weighted dendrites, trained by gradient descent."""

import copy
from collections.abc import Callable
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight

from dendril._state import State
from dendril._typing import Array
from dendril._validation import one_of, real_array, refuse_where
from dendril.dendrites import weighted
from dendril.dendrites.base import Explanation, LatticeClassifier
from dendril.dendrites.network import Network
from dendril.dendrites.scaling import Scaling
from dendril.dendrites.training import Kind, Setting, Trainer, best_spike, spike_counts
from dendril.dendrites.tuning import Trial, Tuner, probabilities
from dendril.dendrites.validation import by_class
from dendril.dendrites.wording import Wording
from dendril.errors import InputError
from dendril.kernels.dendrites import STRIP, Dendrites, class_scores
from dendril.kernels.threads import parallel_map, shares, spans

_BLOCK_VALUES, _THREAD_WORK = 1 << 16, 1 << 22
_CENSUS = 20_000  # rows on which dendrites show that they are needed
_MOST_SLOPES = 1 << 26


class DendriticClassifier(LatticeClassifier):
    """Each class scores max over its dendrites of b − Σ s[i] · |z[i] − c[i]|, with s ≥ 0.

    These are the city-block dendrites of Ritter and Urcid, section 5, on scaled features z. The fit
    chooses their number and its own penalties, and calibrates `predict_proba`, on rows held out.

    Parameters
    ----------
    n_dendrites : "auto" or int
        For each class, before those that never win are dropped.
    dendrites : "auto", "city-block", "box" or "mixed"
        A box takes the largest term in place of the sum. "mixed" trains half of each kind. "auto"
        is "city-block", unless boxes do clearly better.
    max_spikes : int or None
        Train whole spike counts from 0 to this, in place of real slopes.
    class_weight : dict, "balanced" or None
    random_state : int, RandomState or None

    Attributes
    ----------
    classes_, n_dendrites_
    centres_ : (n_dendrites_, features) array, in the input's units
    dendrite_classes_ : (n_dendrites_,) array
    units_ : (features,) array
        The change in each feature that `certified_radius` counts as 1.
    spikes_ : (n_dendrites_, inputs) array of whole counts, or None

    Examples
    --------
    >>> X = [[1, 80], [2, 90], [3, 70], [7, 85], [8, 75], [9, 95]]
    >>> model = DendriticClassifier().fit(X, ["low"] * 3 + ["high"] * 3)
    >>> model.predict([[2.5, 88], [8.5, np.nan]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        n_dendrites: int | Literal["auto"] = "auto",
        *,
        dendrites: Kind | Literal["auto"] = "auto",
        max_spikes: int | None = None,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_dendrites = n_dendrites
        self.dendrites = dendrites
        self.max_spikes = max_spikes
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        one_of(self.dendrites, ("auto", "city-block", "box", "mixed"), "dendrites")
        size = None if self.n_dendrites == "auto" else _count(self.n_dendrites, "n_dendrites")
        most = None if self.max_spikes is None else _count(self.max_spikes, "max_spikes")
        with self._refitting():
            X, labels = self._start(X, y)
            if (slopes := (size or 4) * len(self.classes_) * X.shape[1]) > _MOST_SLOPES:
                raise InputError(f"that takes {slopes:,} slopes, and the limit is {_MOST_SLOPES:,}")
            self._fit(X, labels, self._weights(labels, sample_weight), size, most)
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Each class's score, as a logit. With two classes, the second's less the first's."""
        scores = self._scores(X, lambda scores: scores.astype(float) * self._sharpness)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: ArrayLike) -> Array:
        winners = self._scores(X, lambda scores: scores.argmax(axis=1))
        return self.classes_[winners]

    def predict_proba(self, X: ArrayLike) -> Array:
        return self._scores(X, lambda scores: probabilities(scores, self._sharpness))

    def certified_radius(self, X: ArrayLike) -> Array:
        """In the maximum norm: each known feature i may move by under radius · `units_[i]`."""
        return self._contest(self._rows(X))[2]

    def explain(self, X: ArrayLike) -> list[Explanation]:
        rows, wording = self._rows(X), self._wording()
        labels, each = (
            self.dendrite_classes_.tolist(),
            (part.tolist() for part in self._contest(rows)),
        )
        return [
            Explanation(labels[k], k, wording.reason(k, rival, row, inputs), radius)
            for row, inputs, k, rival, radius in zip(rows, self._scaling(rows), *each, strict=True)
        ]

    def rules(self, most_terms: int | None = 6) -> str:
        """Each dendrite's strongest terms, or with None all of them."""
        return self._wording().rules(self.classes_, self._wins, most_terms)

    def with_spikes(self, max_spikes: int) -> Self:
        """A copy whose slopes are rounded to spike trains of at most this length, untrained."""
        self._refuse_unfitted()
        model, most = copy.copy(self), _count(max_spikes, "max_spikes")
        if self.spikes_ is None or self.spikes_.max() > most:
            model._spike = spike = best_spike(self._dendrites, most)
            slopes = spike_counts(self._dendrites.slopes, spike, most) * spike
            model._dendrites = self._dendrites._replace(slopes=slopes)
        return model

    def to_neurons(self) -> tuple[Network, Callable[[ArrayLike], Array]]:
        """Two layers of the paper's neurons, and the transform that gives their inputs.

        `network.winners(transform(X))` are the places in `classes_` of the predictions.
        """
        self._refuse_unfitted()
        frozen, spike = copy.copy(self), 1.0 if self._spike is None else self._spike.astype(float)
        gains = self._dendrites.slopes if self.spikes_ is None else self.spikes_
        dendrites = self._dendrites._replace(centres=self._dendrites.centres * spike, slopes=gains)
        return weighted.network(dendrites), lambda X: frozen._scaling(frozen._rows(X)) * spike

    @property
    def n_dendrites_(self) -> int:
        return len(self.dendrite_classes_)

    @property
    def dendrite_classes_(self) -> Array:
        self._refuse_unfitted()
        return self.classes_[self._dendrites.classes]

    @property
    def centres_(self) -> Array:
        self._refuse_unfitted()
        return self._scaling.inverse(self._dendrites.centres)

    @property
    def units_(self) -> Array:
        self._refuse_unfitted()
        return self._scaling.units

    @property
    def spikes_(self) -> Array | None:
        self._refuse_unfitted()
        if self._spike is None:
            return None
        return spike_counts(self._dendrites.slopes, self._spike).astype(int)

    def _fit(
        self, X: Array, labels: Array, weights: Array, size: int | None, most: int | None
    ) -> None:
        seed = int(check_random_state(self.random_state).randint(1 << 30))
        if not weights.all():
            X, labels, weights = (each[weights > 0] for each in (X, labels, weights))
        rng, classes = np.random.default_rng(seed), len(self.classes_)
        self._scaling = Scaling.of(X, rng)
        width = X.shape[1] + len(self._scaling.marked)
        inputs = np.zeros((len(X), width + -width % STRIP), np.float32)
        parallel_map(lambda at: np.copyto(inputs[at, :width], self._scaling(X[at])), _blocks(X, 1))

        shuffled = rng.permutation(len(X))
        rows = by_class(shuffled, labels)
        uneven = weights if weights.min() < 1 else None
        trainer = Trainer(inputs, width, labels, classes, uneven)
        kind = None if self.dendrites == "auto" else self.dendrites
        trial = Trial(Setting(size or 1, kind or "city-block"), 0, 1)
        if classes > 1 and len(rows) > classes:
            trial = Tuner(trainer, rows, seed).best(size, kind)
        dendrites = trainer.fit(rows, trial.setting, seed, is_final=True)
        self._spike: Array | None = None
        if most:
            dendrites, self._spike = trainer.fit_spikes(rows, trial.setting, seed, dendrites, most)
        census = inputs[shuffled[:_CENSUS]]
        self._dendrites, self._wins = weighted.pruned(dendrites, census, trial.sharpness)
        self._sharpness = trial.sharpness

    def _weights(self, labels: Array, sample_weight: ArrayLike | None) -> Array:
        weights = np.ones(len(labels))
        if sample_weight is not None:
            weights = real_array(sample_weight, "sample_weight").astype(float)
            if weights.shape != labels.shape:
                raise InputError(f"sample_weight has shape {weights.shape}, for {len(labels)} rows")
            refuse_where(~np.isfinite(weights) | (weights < 0), weights, "sample_weight")
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            weights = weights / np.maximum(np.bincount(labels, weights), 1e-300)[labels]
        elif self.class_weight is not None:
            each = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
            refuse_where(~np.isfinite(each) | (each < 0), each, "class_weight")
            weights = weights * each[labels]
        if not weights.any():
            raise InputError("every sample weight is zero, so there is nothing to fit")
        return weights / weights.max()

    def _scores(self, X: ArrayLike, finish: Callable[[Array], Array]) -> Array:
        rows, classes = self._rows(X), len(self.classes_)

        def score(at: slice) -> Array:
            return finish(class_scores(self._scaling(rows[at]), self._dendrites, classes))

        parts = parallel_map(score, _blocks(rows, len(self._dendrites.biases)))
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    def _contest(self, rows: Array) -> list[Array]:
        parts = parallel_map(
            lambda at: weighted.contest(self._scaling(rows[at]), self._dendrites, rows.shape[1]),
            spans(len(rows), max(1, 4 * _BLOCK_VALUES // max(self._dendrites.centres.shape))),
        )
        return [np.concatenate(each) for each in zip(*parts, strict=True)]

    def _wording(self) -> Wording:
        self._refuse_unfitted()
        return Wording(self._dendrites, self._scaling, self._features, self._column_names())

    def _outlines(self) -> list[tuple[int, Array]]:
        outlines = self._scaling.inverse(weighted.outlines(self._dendrites))
        return list(zip(self._dendrites.classes.tolist(), outlines, strict=True))

    def _state(self) -> dict[str, Any]:
        dendrites = {f"dendrite_{name}": each for name, each in self._dendrites._asdict().items()}
        rest = {"sharpness": self._sharpness, "spike": self._spike, "wins": self._wins}
        return super()._state() | self._scaling.state() | dendrites | rest

    def _restore(self, state: State) -> None:
        super()._restore(state)
        self._scaling = Scaling.restored(state)
        state.expect("width", len(self._scaling.medians) + len(self._scaling.marked))
        self._dendrites = Dendrites(
            state.array("dendrite_centres", "dendrites width", np.float32),
            state.array("dendrite_slopes", "dendrites width", np.float32),
            state.array("dendrite_biases", "dendrites", np.float32),
            state.indices("dendrite_classes", "dendrites", "classes"),
            state.array("dendrite_is_box", "dendrites", bool),
        )
        self._wins, self._sharpness = (
            state.array("wins", "dendrites"),
            float(state.values["sharpness"]),
        )
        has_spikes = state.values["spike"] is not None
        self._spike = state.array("spike", "width", np.float32) if has_spikes else None


def _count(value: Any, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
        raise InputError(f"{name} must be a whole number from 1 up, not {value!r}")
    return int(value)


def _blocks(X: Array, dendrites: int) -> list[slice]:
    """Each stays in cache, and every thread gets one if the work is worth sharing."""
    step = max(_BLOCK_VALUES // X.shape[1], 256)
    if len(X) <= step:
        return shares(len(X), 1 + X.size * dendrites // _THREAD_WORK)
    return spans(len(X), step)
