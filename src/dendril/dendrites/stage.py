"""Translates neurons, and the interneurons that feed them, into one program for the kernel."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from dendril._typing import Array
from dendril.dendrites.parts import STEPS, Activation, Dendrite, Synapse
from dendril.kernels.circuits import GREATEST, LEAST, STEP, SUM, Node, Program, Term

if TYPE_CHECKING:
    from dendril.dendrites.neuron import Neuron


class Stage(Program):
    """`outputs`, `potentials` and `dendrites` are the places of those values.

    The kernel cannot call a user's activation. So an interneuron with one is `awaited`: an earlier
    stage gives its output, as an input after the first `width`.
    """

    def __init__(self, neurons: Sequence["Neuron"], width: int) -> None:
        self.awaited, inner = _interneurons(neurons)
        nodes = _Nodes(width, self.awaited)
        for neuron in inner:
            nodes.sources[neuron] = nodes.neuron(neuron)[2]
        dendrites, potentials, outputs = zip(*map(nodes.neuron, neurons), strict=True)
        self.dendrites = np.array([place for own in dendrites for place in own], np.intp)
        self.potentials, self.outputs = np.array(potentials, np.intp), np.array(outputs, np.intp)
        self._functions: dict[Activation, list[int]] = {}
        for column, neuron in enumerate(neurons):
            if callable(neuron.activation):
                self._functions.setdefault(neuron.activation, []).append(column)
        super().__init__(nodes.first, list(nodes.places))

    def activated(self, outputs: Array) -> Array:
        """The values at `outputs`, finished by the users' own activations."""
        for function, columns in self._functions.items():
            outputs[..., columns] = function(outputs[..., columns])
        return outputs


class _Nodes:
    """Each method gives the place of a value. Equal nodes share one."""

    def __init__(self, width: int, awaited: Sequence["Neuron"]) -> None:
        self.first = width + len(awaited)
        self.sources = {neuron: place for place, neuron in enumerate(awaited, width)}
        self.places: dict[Node, int] = {}

    def neuron(self, neuron: "Neuron") -> tuple[list[int], int, int]:
        """Its dendrites, its potential and its output."""
        dendrites = list(map(self._dendrite, neuron.dendrites))
        if len(dendrites) == 1 and neuron.response == 1:
            potential = dendrites[0]
        else:
            potential = self._least([(place, 1.0, 0.0) for place in dendrites], neuron.response)
        levels = STEPS.get(neuron.activation) if isinstance(neuron.activation, str) else None
        output = self._node(STEP, [(potential, *levels)]) if levels else potential
        return dendrites, potential, output

    def _dendrite(self, dendrite: Dendrite) -> int:
        return self._least(list(map(self._synapse, dendrite.sites)), dendrite.response)

    def _synapse(self, synapse: Synapse) -> Term:
        terms, offset = [], float(synapse.bias)
        for fibre in synapse.fibres:
            if gain := fibre.gain:
                source = fibre.source
                place = (
                    int(source) if isinstance(source, int | np.integer) else self.sources[source]
                )
                terms.append((place, gain, 0.0))
                offset += gain * float(fibre.weight)
        place, gain, _ = terms[0] if len(terms) == 1 else (self._node(SUM, terms), 1.0, 0.0)
        return place, gain, offset

    def _least(self, terms: list[Term], response: int) -> int:
        if response == 1:
            return self._node(LEAST, terms)
        return self._node(GREATEST, [(place, -gain, -offset) for place, gain, offset in terms])

    def _node(self, kind: int, terms: list[Term]) -> int:
        return self.places.setdefault((kind, tuple(terms)), self.first + len(self.places))


def _interneurons(neurons: Sequence["Neuron"]) -> tuple[list["Neuron"], list["Neuron"]]:
    """Those that are awaited, and the others, each after its own sources."""
    found: dict[Neuron, None] = {}
    while neurons:
        fresh = {n: None for neuron in neurons for n in neuron.interneurons if n not in found}
        found |= fresh
        neurons = [neuron for neuron in fresh if not callable(neuron.activation)]
    inner = [neuron for neuron in found if not callable(neuron.activation)]
    awaited = [neuron for neuron in found if callable(neuron.activation)]
    return awaited, sorted(inner, key=lambda neuron: neuron._depth)
