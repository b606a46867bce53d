"""Turns a fitted estimator into a module with the same outputs, which can be trained further."""

import functools
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import skip_init

from dendril._typing import Array
from dendril.errors import InputError
from dendril.nn.checks import has_features
from dendril.nn.dendritic import Dendritic
from dendril.nn.products import MaxPlus, MinPlus

_SILENT = -1e9  # the bias of a dendrite that only fills a row. At −∞, training would give NaN
_MOST_EXACT = 1 << 53


def from_estimator(estimator: Any) -> torch.nn.Module:
    """A copy of a fitted `LatticeMemory`, as `recall`, or `DendriticClassifier`, as logits.

    >>> from dendril import LatticeMemory
    >>> memory = from_estimator(LatticeMemory().fit([[5, 1, 3], [2, 4, 4]]))
    >>> memory(torch.tensor([5, 0, 3])).tolist()
    [5.0, 1.0, 3.0]
    """
    # Imported here, so that the layers do not wait for scikit-learn.
    from dendril.dendrites.classifier import DendriticClassifier
    from dendril.memories.lattice import LatticeMemory

    if isinstance(estimator, LatticeMemory):
        return _memory(estimator)
    if isinstance(estimator, DendriticClassifier):
        return ConvertedClassifier(estimator)
    kind = type(estimator).__name__
    raise InputError(f"only a DendriticClassifier or a LatticeMemory converts, not a {kind}")


def _memory(memory: Any) -> torch.nn.Module:
    weights = memory.weights_
    if weights.dtype.kind != "f":
        reach = max(
            abs(int(f(each))) for each in (weights, memory.patterns_) for f in (np.min, np.max)
        )
        if 2 * reach > _MOST_EXACT:
            raise InputError("the memory holds integers too large for float64 to add exactly")
    weight = torch.from_numpy(weights.astype(np.result_type(weights, np.float32), order="C"))
    kind = MaxPlus if memory._weights.kind == "min" else MinPlus
    layer = skip_init(kind, weight.shape[1], weight.shape[0], dtype=weight.dtype)
    layer.load_state_dict({"weight": weight})
    pattern, output = memory.patterns_.shape[1:], memory.outputs_.shape[1:]
    if len(pattern) == len(output) == 1:
        return layer
    return torch.nn.Sequential(
        Reshape(pattern, weights.shape[1:]), layer, Reshape(weights.shape[:1], output)
    )


class Reshape(torch.nn.Module):
    """Changes the last dimensions, which hold one pattern."""

    def __init__(self, before: tuple[int, ...], after: tuple[int, ...]) -> None:
        super().__init__()
        self.before, self.after = before, after

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[-len(self.before) :] != self.before:
            raise InputError(f"the input must end in shape {self.before}, not {tuple(x.shape)}")
        return x.reshape(x.shape[: -len(self.before)] + self.after)

    def extra_repr(self) -> str:
        return f"{self.before}, {self.after}"


class Scaling(torch.nn.Module):
    """`dendrites.scaling.Scaling`, with gradients. NaN is a missing value."""

    medians: Tensor
    deviations: Tensor
    spreads: Tensor
    means: Tensor
    marked: Tensor
    ranked: Tensor
    knots: Tensor
    levels: Tensor

    def __init__(self, fitted: Any) -> None:
        from dendril.dendrites.scaling import MARK
        from dendril.kernels.flattening import FARTHEST, LINEAR

        super().__init__()
        self.linear, self.farthest, self.mark = float(LINEAR), float(FARTHEST), MARK
        for name, values in fitted.state().items():
            self.register_buffer(name, torch.tensor(values))
        self.spreads = self.spreads.float()  # the others keep the digits of raw features

    def forward(self, x: Tensor) -> Tensor:
        has_features(x, len(self.medians))
        is_missing = x.isnan()
        x = self._with_ranks(torch.where(is_missing, 0, x).to(self.medians.dtype))
        steps = (x - self.medians) / self.deviations
        steps = steps.to(self.spreads.dtype)
        inner = steps.clamp(-self.linear, self.linear)
        beyond = ((steps - inner).abs() + 1).clamp(max=self.farthest)
        inputs = (inner + 4 * (beyond.sqrt().sqrt() - 1) * steps.sign()) / self.spreads
        inputs = torch.where(is_missing, self.means.to(inputs.dtype), inputs)
        return torch.cat([inputs, self.mark * is_missing[..., self.marked].to(inputs.dtype)], -1)

    def _with_ranks(self, x: Tensor) -> Tensor:
        runs = self.knots.diff()
        gone = (x[..., self.ranked, None] - self.knots[:, :-1]) / torch.where(runs > 0, runs, 1)
        levels = self.levels[:, 0] + (gone.clamp(0, 1) * self.levels.diff()).sum(-1)
        return x.index_copy(-1, self.ranked, levels)


class ConvertedClassifier(torch.nn.Module):
    """From raw features to one logit for each of the classifier's `classes_`."""

    sharpness: Tensor

    def __init__(self, classifier: Any) -> None:
        super().__init__()
        classifier._refuse_unfitted()
        if any(values is not None for values in classifier._features.categories):
            raise InputError("a tensor cannot hold text; encode those columns as numbers and refit")
        dendrites, classes = classifier._dendrites, len(classifier.classes_)
        self.scaling = Scaling(classifier._scaling)
        self.layers = torch.nn.ModuleList(
            _layer(dendrites, classes, is_box) for is_box in np.unique(dendrites.is_box)
        )
        self.register_buffer("sharpness", torch.tensor(classifier._sharpness, dtype=torch.float32))

    def forward(self, x: Tensor) -> Tensor:
        inputs = self.scaling(x)
        scores = functools.reduce(torch.maximum, [layer(inputs) for layer in self.layers])
        return self.sharpness * scores


def _layer(dendrites: Any, classes: int, is_box: bool) -> torch.nn.Module:
    """The dendrites of one kind. Each class gets as many as the class with most."""
    chosen = dendrites.is_box == is_box
    owners = dendrites.classes[chosen]
    places = np.arange(len(owners)) - np.searchsorted(owners, owners)
    shape = classes, int(places.max()) + 1

    def arranged(values: Array, filler: float) -> Tensor:
        rows = np.full(shape + values.shape[1:], filler, values.dtype)
        rows[owners, places] = values[chosen]
        return torch.from_numpy(rows)

    features, kind = dendrites.centres.shape[1], "box" if is_box else "city-block"
    layer = skip_init(Dendritic, features, *shape, kind, dtype=torch.float32)
    center, gain = arranged(dendrites.centres, 0), arranged(dendrites.slopes, 0)
    layer.load_state_dict(
        {"center": center, "gain": gain, "bias": arranged(dendrites.biases, _SILENT)}
    )
    return layer
