"""Layers of neurons, and networks of layers."""

from collections.abc import Callable, Iterable
from functools import cached_property

from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril.dendrites.circuit import Circuit, common_width
from dendril.dendrites.neuron import Neuron, refuse_non_neurons
from dendril.errors import InputError


class Layer:
    """Neurons that share their inputs. Their values replace the last axis of X.

    NaN is refused, unless `skips_missing`: then a synapse that it reaches is left out.

    >>> from dendril.dendrites import box, l1_ball
    >>> layer = Layer([box([0, 0], [2, 2]), l1_ball([5, 5], 2)])
    >>> layer.potentials([[1, 1], [4, 5]])
    array([[ 1., -6.],
           [-3.,  1.]])
    """

    def __init__(self, neurons: Iterable[Neuron], skips_missing: bool = False) -> None:
        self.neurons, self.skips_missing = tuple(neurons), skips_missing
        if not self.neurons:
            raise InputError("a layer needs at least one neuron")
        refuse_non_neurons(self.neurons)
        self._width, self._is_width_fixed = common_width(self.neurons)

    def __call__(self, X: ArrayLike) -> Array:
        return self._circuit.outputs(X)

    def potentials(self, X: ArrayLike) -> Array:
        """τ for each neuron, before its activation."""
        return self._circuit.potentials(X)

    def winners(self, X: ArrayLike) -> Array:
        """The first neuron with the greatest potential."""
        return self.potentials(X).argmax(axis=-1)

    def with_spikes(self, change: Callable[[Array], ArrayLike]) -> "Layer":
        """The same layer, with `change` applied to each neuron's `spikes`."""
        return Layer([neuron.with_spikes(change) for neuron in self.neurons], self.skips_missing)

    def __repr__(self) -> str:
        dendrites = sum(len(neuron.dendrites) for neuron in self.neurons)
        return f"<Layer: neurons={len(self.neurons)}, dendrites={dendrites}>"

    @cached_property
    def _circuit(self) -> Circuit:
        return Circuit(self.neurons, self.skips_missing)


class Network:
    """Layers in turn: input i of each is the output of neuron i in the one before."""

    def __init__(self, layers: Iterable[Layer | Iterable[Neuron]]) -> None:
        self.layers = tuple(each if isinstance(each, Layer) else Layer(each) for each in layers)
        if not self.layers:
            raise InputError("a network needs at least one layer")
        for place, layer in enumerate(self.layers[1:], 1):
            given = len(self.layers[place - 1].neurons)
            if given < layer._width or (layer._is_width_fixed and given > layer._width):
                raise InputError(f"layer {place} takes {layer._width} inputs, but gets {given}")

    def __call__(self, X: ArrayLike) -> Array:
        return self.layers[-1](self._last_inputs(X))

    def potentials(self, X: ArrayLike) -> Array:
        """τ for each neuron of the last layer."""
        return self.layers[-1].potentials(self._last_inputs(X))

    def winners(self, X: ArrayLike) -> Array:
        """The first neuron of the last layer with the greatest potential."""
        return self.layers[-1].winners(self._last_inputs(X))

    def __repr__(self) -> str:
        return f"Network({list(self.layers)})"

    def _last_inputs(self, X: ArrayLike) -> ArrayLike:
        for layer in self.layers[:-1]:
            X = layer(X)
        return X
