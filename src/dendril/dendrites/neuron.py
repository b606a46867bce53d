"""The neuron of Ritter and Urcid, and the lattice operations on the regions that neurons accept."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dendril._typing import Array
from dendril._validation import one_of, real_array
from dendril.dendrites.circuit import Circuit, common_width
from dendril.dendrites.parts import ACTIVATIONS, Activation, Dendrite, Fibre, Synapse
from dendril.errors import InputError


class Neuron:
    """f(τ), where τ = response · the least of its dendrites (Ritter and Urcid, eq. 6 and 7).

    `activation` is "step" (1 where τ ≥ 0, else 0), "lattice" (0 or −∞, eq. 11), "identity", or a
    function applied to each entry of an array. With `n_inputs`, X of another width is refused.
    Every method takes points along the last axis of X, and computes in float64. A neuron never
    changes. `|`, `&` and `~` are `union`, `intersection` and `complement`.

    >>> between = Neuron([Dendrite([Fibre(0, -1), Fibre(0, -4, inhibitory=True)])])
    >>> between.potential([[0], [2], [4]]), between([[0], [2], [4]])
    (array([-1.,  1.,  0.]), array([0., 1., 1.]))
    """

    def __init__(
        self,
        dendrites: Iterable[Dendrite],
        response: int = 1,
        activation: str | Activation = "step",
        n_inputs: int | None = None,
    ) -> None:
        self.dendrites = tuple(map(_checked_dendrite, dendrites))
        self.response, self.activation = _checked_response(response), activation
        if not callable(activation):
            one_of(activation, ACTIVATIONS, "activation")
        sources = dict.fromkeys(fibre.source for fibre in self.fibres)
        self.interneurons = [source for source in sources if isinstance(source, Neuron)]
        self._depth: int = 1 + max((neuron._depth for neuron in self.interneurons), default=0)
        wired = max((int(at) + 1 for at in sources if not isinstance(at, Neuron)), default=0)
        width, is_fixed = common_width(self.interneurons, max(wired, n_inputs or 0))
        if n_inputs not in (None, width):
            raise InputError(f"n_inputs is {n_inputs}, but {width} inputs are wired")
        self._width: int = width
        self.n_inputs: int | None = width if is_fixed else n_inputs

    def __call__(self, X: ArrayLike) -> Array:
        return self._circuit.outputs(X)[..., 0][()]

    def potential(self, X: ArrayLike) -> Array:
        """τ, what the cell body receives (eq. 7)."""
        return self._circuit.potentials(X)[..., 0][()]

    def accepts(self, X: ArrayLike) -> Array:
        """Whether τ ≥ 0, whatever the activation."""
        return self.potential(X) >= 0

    def dendrite_values(self, X: ArrayLike) -> Array:
        """τ_k for each dendrite k (eq. 6), along the last axis."""
        return self._circuit.dendrite_values(X)

    @property
    def fibres(self) -> list[Fibre]:
        """Those on its own dendrites, in order."""
        return [f for dendrite in self.dendrites for site in dendrite.sites for f in site.fibres]

    @property
    def spikes(self) -> Array:
        """The length of the spike train on each of `fibres`."""
        return np.array([fibre.spikes for fibre in self.fibres], float)

    def with_spikes(self, spikes: ArrayLike | Callable[[Array], ArrayLike]) -> "Neuron":
        """The same wiring with other spike trains: new `spikes`, or a function of the old ones.

        >>> slope = Neuron([Dendrite([Synapse([Fibre(0), Fibre(1, inhibitory=True)])])])
        >>> print(slope.potential([2, 3]), slope.with_spikes([2, 1]).potential([2, 3]))
        -1.0 1.0
        """
        old = self.spikes
        new = real_array(spikes(old) if callable(spikes) else spikes, "spikes")
        if new.shape != old.shape:
            raise InputError(f"give spikes for each of {len(old)} fibres, not of shape {new.shape}")
        lengths = iter(new.tolist())

        def changed(site: Synapse) -> Synapse:
            return Synapse([f._replace(spikes=next(lengths)) for f in site.fibres], site.bias)

        dendrites = [Dendrite(list(map(changed, d.sites)), d.response) for d in self.dendrites]
        return Neuron(dendrites, self.response, self.activation, self.n_inputs)

    def with_activation(self, activation: str | Activation) -> "Neuron":
        return Neuron(self.dendrites, self.response, activation, self.n_inputs)

    def __or__(self, other: "Neuron") -> "Neuron":
        return union(self, other)

    def __and__(self, other: "Neuron") -> "Neuron":
        return intersection(self, other)

    def __invert__(self) -> "Neuron":
        return complement(self)

    def __repr__(self) -> str:
        return (
            f"<Neuron: dendrites={len(self.dendrites)}, fibres={len(self.fibres)}, "
            f"interneurons={len(self.interneurons)}, response={self.response}>"
        )

    def __reduce__(self) -> tuple[object, ...]:
        """The innermost neurons go first, so that pickle never recurses deeply."""
        inner, waiting = dict[Neuron, int](), [self]
        while waiting:
            fresh = {each: each._depth for each in waiting.pop().interneurons if each not in inner}
            inner |= fresh
            waiting += fresh
        parts = self.dendrites, self.response, self.activation, self.n_inputs
        return _unpickled, (sorted(inner, key=inner.__getitem__), parts)

    @cached_property
    def _circuit(self) -> Circuit:
        return Circuit([self])


def complement(neuron: Neuron) -> Neuron:
    """Its potential is negated, so both neurons accept the points where that is 0."""
    refuse_non_neurons([neuron])
    return Neuron(neuron.dendrites, -neuron.response, neuron.activation, neuron.n_inputs)


def intersection(*neurons: Neuron) -> Neuron:
    """Its potential is the least of theirs. It has the first one's activation."""
    return _joined(neurons, 1)


def union(*neurons: Neuron) -> Neuron:
    """Its potential is the greatest of theirs. It has the first one's activation."""
    return _joined(neurons, -1)


def refuse_non_neurons(neurons: Iterable[object]) -> None:
    for neuron in neurons:
        if not isinstance(neuron, Neuron):
            raise InputError(f"expected a Neuron, not a {type(neuron).__name__}")


def _joined(neurons: tuple[Neuron, ...], response: int) -> Neuron:
    if not neurons:
        raise InputError("give at least one neuron")
    if isinstance(neurons[0], list | tuple):
        raise InputError("give each neuron as an argument and not a list, as in union(*neurons)")
    refuse_non_neurons(neurons)
    width, is_fixed = common_width(neurons)
    parts = [n if n.response == response else Neuron(_grafts(n, response)) for n in neurons]
    # Checking the parts' dendrites again would make a long chain of `|` quadratic.
    joined = Neuron([], response, neurons[0].activation, width if is_fixed else None)
    joined.dendrites = tuple(chain.from_iterable(part.dendrites for part in parts))
    joined.interneurons = list(dict.fromkeys(chain(*(part.interneurons for part in parts))))
    joined._depth, joined._width = max(part._depth for part in parts), width
    return joined


def _unpickled(_inner: list[Neuron], parts: tuple[Any, ...]) -> Neuron:
    return Neuron(*parts)


def _grafts(neuron: Neuron, sign: int) -> Iterable[Dendrite]:
    """Dendrites whose least is sign · τ, if sign is not its response. Interneurons come last."""
    dendrites = neuron.dendrites
    if len(dendrites) == 1:
        return [Dendrite(dendrites[0].synapses, -dendrites[0].response)]
    if all(dendrite.response == 1 for dendrite in dendrites):
        return [Dendrite([site for dendrite in dendrites for site in dendrite.synapses], -1)]
    return [Dendrite([Fibre(neuron.with_activation("identity"))], sign)]


def _checked_response(response: int) -> int:
    if response not in (1, -1):
        raise InputError(f"a response must be 1 or -1, not {response!r}")
    return int(response)


def _checked_dendrite(dendrite: Dendrite) -> Dendrite:
    """A copy made of tuples, which its maker cannot change."""
    if not isinstance(dendrite, Dendrite):
        raise InputError(f"a neuron takes a list of Dendrite, not of {type(dendrite).__name__}")
    synapses = tuple(map(_checked_synapse, dendrite.synapses))
    return Dendrite(synapses, _checked_response(dendrite.response))


def _checked_synapse(synapse: Fibre | Synapse) -> Synapse:
    if isinstance(synapse, Fibre):
        synapse = Synapse((synapse,))
    if not isinstance(synapse, Synapse):
        kind = type(synapse).__name__
        raise InputError(f"a dendrite takes a list of Fibre or Synapse, not of {kind}")
    _refuse_nonfinite(synapse.bias, "a synapse's bias")
    fibres = tuple(synapse.fibres)
    for fibre in fibres:
        if not isinstance(fibre, Fibre):
            raise InputError(f"a synapse takes a list of Fibre, not of {type(fibre).__name__}")
        source = fibre.source
        if not (
            isinstance(source, Neuron) or (isinstance(source, int | np.integer) and source >= 0)
        ):
            raise InputError(f"a fibre's source is an input's number or a Neuron, not {source!r}")
        _refuse_nonfinite(fibre.weight, "a fibre's weight")
        _refuse_nonfinite(fibre.spikes, "a fibre's spikes")
        if fibre.spikes < 0:
            raise InputError(f"a fibre cannot have {fibre.spikes} spikes; make it inhibitory")
    return Synapse(fibres, synapse.bias)


def _refuse_nonfinite(value: float, name: str) -> None:
    if not (isinstance(value, (float, int, Real)) and math.isfinite(value)):
        raise InputError(f"{name} must be a finite number, not {value!r}")
