"""What a neuron is made of. The `Neuron` that takes these parts checks them."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from dendril._typing import Array

if TYPE_CHECKING:
    from dendril.dendrites.neuron import Neuron

Activation: TypeAlias = Callable[[Array], Array]


# The outputs where τ ≥ 0 and elsewhere. "lattice" is eq. 11.
STEPS = {"step": (1.0, 0.0), "lattice": (0.0, -math.inf)}
ACTIVATIONS = (*STEPS, "identity")


class Fibre(NamedTuple):
    """Delivers spikes · (x + weight), negated if it is inhibitory.

    x is the input numbered `source`, or the output of another neuron. `spikes` is the length of
    the spike train, and may be any real gain from 0 up.
    """

    source: "int | Neuron"
    weight: float = 0.0
    inhibitory: bool = False
    spikes: float = 1

    @property
    def gain(self) -> float:
        return -float(self.spikes) if self.inhibitory else float(self.spikes)


class Synapse(NamedTuple):
    """Fibres that share a site, and so add up. `bias` is added once, whatever the spike trains."""

    fibres: Sequence[Fibre]
    bias: float = 0.0


class Dendrite(NamedTuple):
    """`response`, 1 or −1, times the least of its synapses. A lone fibre is a plain synapse."""

    synapses: Sequence[Fibre | Synapse]
    response: int = 1

    @property
    def sites(self) -> list[Synapse]:
        return [Synapse((each,)) if isinstance(each, Fibre) else each for each in self.synapses]
