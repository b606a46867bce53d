import pickle

import numpy as np
import pytest

from dendril.dendrites import (
    Dendrite,
    Fibre,
    Layer,
    Network,
    Neuron,
    Synapse,
    box,
    halfspace,
    l1_ball,
)
from dendril.errors import InputError
from dendril.kernels.threads import thread_limit
from tests.kernels.support import LAYOUTS, ROUTES, forced, run_python

FUNCTIONS = {
    "step": lambda tau: float(tau >= 0),
    "identity": lambda tau: tau,
    np.abs: abs,
}


def naive_potential(neuron, x):
    def signal(fibre):
        source = fibre.source
        value = naive_output(source, x) if isinstance(source, Neuron) else x[source]
        return (-1) ** fibre.inhibitory * fibre.spikes * (value + fibre.weight)

    return neuron.response * min(
        dendrite.response * min(sum(map(signal, site.fibres), site.bias) for site in dendrite.sites)
        for dendrite in neuron.dendrites
    )


def naive_output(neuron, x):
    return FUNCTIONS[neuron.activation](naive_potential(neuron, x))


def random_neuron(rng, inputs=5, depth=1):
    """Whole numbers, so that every order of summing agrees."""

    def few(make):
        return [make() for _ in range(rng.integers(1, 4))]

    def fibre():
        is_hidden = depth and rng.random() < 0.15
        source = random_neuron(rng, inputs, depth - 1) if is_hidden else int(rng.integers(inputs))
        return Fibre(source, int(rng.integers(-9, 9)), rng.random() < 0.5, int(rng.integers(4)))

    def synapse():
        return fibre() if rng.random() < 0.5 else Synapse(few(fibre), int(rng.integers(-5, 5)))

    dendrites = few(lambda: Dendrite(few(synapse), rng.choice([-1, 1])))
    return Neuron(dendrites, rng.choice([-1, 1]), list(FUNCTIONS)[rng.integers(3)])


@pytest.mark.parametrize("route", ROUTES)
def test_a_layer_of_mixed_neurons_matches_plain_loops(route):
    rng = np.random.default_rng(0)
    neurons = [random_neuron(rng, depth=2) for _ in range(12)]
    X = rng.integers(-9, 9, (70, 5))
    with forced(route):
        potentials, outputs = Layer(neurons).potentials(X), Layer(neurons)(X)
    assert potentials.tolist() == [[naive_potential(n, x) for n in neurons] for x in X.tolist()]
    assert outputs.tolist() == [[naive_output(n, x) for n in neurons] for x in X.tolist()]


def test_a_network_feeds_each_layer_to_the_next():
    rng = np.random.default_rng(1)
    first, second = (
        [random_neuron(rng) for _ in range(4)],
        [random_neuron(rng, 4) for _ in range(3)],
    )
    X, network = rng.integers(-9, 9, (30, 5)), Network([first, Layer(second)])
    hidden = [[naive_output(neuron, x) for neuron in first] for x in X.tolist()]
    potentials = [[naive_potential(neuron, h) for neuron in second] for h in hidden]
    assert network.potentials(X).tolist() == potentials
    assert network.winners(X).tolist() == [row.index(max(row)) for row in potentials]
    assert network(X).tolist() == [[naive_output(neuron, h) for neuron in second] for h in hidden]


def test_layout_threads_and_batches_change_no_bit():
    rng = np.random.default_rng(2)
    layer = Layer(l1_ball(rng.normal(size=9), 3, rng.random(9)) for _ in range(30))
    X = rng.normal(size=(2000, 9))
    with thread_limit(1):
        expected = layer.potentials(X)
    with thread_limit(3):
        for layout in LAYOUTS.values():
            assert np.array_equal(layer.potentials(layout(X)), expected)
    assert np.array_equal(layer.potentials(X[77]), expected[77])
    assert np.array_equal(layer.potentials(X.reshape(40, 50, 9)), expected.reshape(40, 50, 30))
    assert np.array_equal(pickle.loads(pickle.dumps(layer)).potentials(X), expected)


def test_numpy_and_the_kernel_give_the_same_bits():
    rng = np.random.default_rng(3)
    neurons = [l1_ball(rng.normal(size=9), 3, rng.random(9)), halfspace(rng.normal(size=9))]
    X = rng.choice([*rng.normal(size=99), np.inf, -np.inf, np.nan], (50, 9))
    results = []
    for route in ROUTES:
        with forced(route):
            results.append(Layer(neurons, skips_missing=True).potentials(X).tobytes())
    assert results[0] == results[1]


@pytest.mark.parametrize("route", ROUTES)
def test_nan_is_found_in_every_row_and_in_unwired_columns(route):
    neuron = lone(Fibre(1))
    for row, column in np.ndindex(19, 3):
        X = np.zeros((19, max(2, column + 1)))
        X[row, column] = np.nan
        with forced(route), pytest.raises(InputError, match=rf"NaN at \[{row}, {column}\]"):
            neuron(X)


def test_a_chain_of_own_activations_may_pass_the_recursion_limit():
    neuron = lone(Fibre(0))
    for _ in range(1100):
        neuron = lone(Fibre(neuron, 1), activation=np.abs)
    assert neuron([[-1], [1]]).tolist() == [1100, 1101]


def test_narrow_integers_never_wrap():
    three = np.uint8(3)
    neuron = Neuron([Dendrite([Fibre(np.uint8(0), np.uint8(200), True, three)])])
    assert neuron.potential(np.array([255], np.uint8)) == -3 * 455


def test_a_missing_input_is_refused_unless_the_layer_skips_it():
    neurons, x = [box([0, 0], [4, 4]), l1_ball([0, 0], 5)], [np.nan, 1]
    assert Layer(neurons, skips_missing=True).potentials(x).tolist() == [1, 4]
    with pytest.raises(InputError, match=r"NaN at \[0\]"):
        Layer(neurons)(x)


def test_spike_trains_change_in_a_copy():
    layer = Layer([l1_ball([0, 0], 9, [1, 3]), l1_ball([1, 1], 9, [2, 0.5])])
    assert layer.with_spikes(lambda old: np.minimum(old, 1)).potentials([2, 3]).tolist() == [4, 7]
    assert layer.potentials([2, 3]).tolist() == [-2, 6]
    assert layer.neurons[0].with_spikes([0, 1]).potential([np.inf, 3]) == 6


def test_a_neuron_keeps_no_list_of_its_makers():
    neuron = Neuron([Dendrite(fibres := [Fibre(0)])])
    fibres.append(Fibre(0, -9))
    assert neuron.potential([1]) == 1


def lone(part, **settings):
    return Neuron([Dendrite([part])], **settings)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Neuron([Fibre(0)]), "list of Dendrite"),
        (lambda: lone((0, 1)), "list of Fibre or Synapse"),
        (lambda: lone(Synapse([3])), "list of Fibre, not of int"),
        (lambda: lone(Fibre(-1)), "source"),
        (lambda: lone(Fibre(0, np.nan)), "weight must be a finite"),
        (lambda: lone(Fibre(0, spikes=-1)), "make it inhibitory"),
        (lambda: lone(Fibre(0), response=0), "1 or -1"),
        (lambda: lone(Fibre(0), activation="relu"), "activation must be one of"),
        (lambda: lone(Fibre(3), n_inputs=2), "4 inputs are wired"),
        (lambda: lone(Fibre(3))([1, 2]), "2 features, but 4"),
        (lambda: lone(Fibre(0), n_inputs=1)([1, 2]), "2 features, but 1"),
        (lambda: lone(Fibre(0))(3), "at least one point"),
        (lambda: lone(Fibre(0))([2**53 + 1]), "would round"),
        (lambda: lone(Fibre(0)).with_spikes([1, 2]), "each of 1 fibres"),
        (lambda: Layer([]), "at least one neuron"),
        (lambda: Layer([box([0], [1]), box([0, 0], [1, 1])]), "1 inputs cannot join"),
        (lambda: Network([[box([0], [1])], [box([0, 0], [1, 1])]]), "takes 2 inputs, but gets 1"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_a_small_neuron_loads_nothing_heavy():
    code = "import sys, dendril.dendrites as d; d.l1_ball([0], 1)([0]); print(*sys.modules)"
    assert not {"numba", "sklearn", "scipy"}.intersection(run_python(code).split())


def test_a_deep_neuron_is_pickled():
    centres = np.random.default_rng(0).random((150, 2))
    neuron = box([0, 0], [0.5, 0.5])
    for centre in centres:
        neuron = (neuron | l1_ball(centre, 0.1)) & ~box(centre, centre + 0.02)
    expected = neuron.potential(centres + 0.01)
    assert np.array_equal(pickle.loads(pickle.dumps(neuron)).potential(centres + 0.01), expected)


@pytest.mark.parametrize("route", ROUTES)
def test_opposite_infinities_in_a_synapse_give_infinity(route):
    with forced(route):
        assert halfspace([1, -1]).potential([np.inf, np.inf]) == np.inf
