import numpy as np
import pytest

from dendril import hadamard
from dendril.errors import InputError
from dendril.hadamard import NONE, SEVERAL, Network, Noise

WORDS = hadamard.design(11).incidence


def test_a_switch_is_rewired_while_the_arrays_stay():
    network = Network({"a": 11, "b": 7}).connect("a", "b")
    arrays = dict(network.arrays)
    assert network.run({"a": WORDS}).rows["b"].tolist() == [n % 7 for n in range(11)]
    network.connect("a", "b", [3] * 10 + [-1])
    assert network.run({"a": WORDS}).rows["b"].tolist() == [3] * 10 + [NONE]
    assert set(network.disconnect("a", "b").run({"a": WORDS}).rows["b"]) == {NONE}
    assert network.arrays == arrays


def test_association_takes_the_commonest_partner():
    network = Network({"a": 11, "b": 7}).associate("a", "b", [0, 0, 0, 1, 1], [2, 5, 5, 6, NONE])
    assert network.run({"a": WORDS[:3]}).rows["b"].tolist() == [5, 6, NONE]


def test_an_indexed_switch_adds_and_learns():
    network = Network(dict.fromkeys("abc", 11)).connect("a", "c", indexed_by="b")
    inputs, (a, b) = {"a": WORDS[:, None], "b": WORDS}, np.ogrid[:11, :11]
    np.testing.assert_array_equal(network.run(inputs).rows["c"], (a + b) % 11)
    network.learn(inputs, "c", (3 * a + b) % 11)
    np.testing.assert_array_equal(network.run(inputs).rows["c"], (3 * a + b) % 11)


def test_a_hierarchy_learns_objects_and_survives_a_dead_array():
    network, rng = (
        hadamard.hierarchy(hadamard.design(11, complement=True)),
        np.random.default_rng(0),
    )
    words = network.arrays[()].wiring
    inputs = {(child,): words[rng.permutation(11)] for child in range(11)}
    assert set(network.run(inputs).rows[()]) == {SEVERAL}
    network.learn(inputs, (), np.arange(11))
    network.arrays[4,] = network.arrays[4,].lesion(1)
    assert network.run(inputs).rows[()].tolist() == list(range(11))
    assert network.run(inputs, Noise(0.4, seed=0)).rows[()].tolist() != list(range(11))


def test_three_levels_feed_upward():
    network = hadamard.hierarchy(7, levels=3)
    word = network.arrays[()].recall(0)
    activity = network.run({(a, b): word for a in (2, 3, 5) for b in (1, 2, 4)})
    assert (len(network.arrays), activity.rows[2,], activity.rows[()]) == (57, 0, 1)


def test_feedback_fills_unknown_lines_and_settles_only_what_the_input_bears_out():
    network = Network(dict.fromkeys(("ear", "eye", "mind"), 11)).connect("ear", "mind")
    network.expect("mind", "eye")
    faint = np.isin(range(11), [1, 3])  # two lines of row 0, and of neither row 1 nor its rivals
    eye = np.array([faint, faint, np.zeros(11), np.full(11, np.nan)])
    inputs = {"ear": WORDS[[0, 1, 0, 7]], "eye": eye}
    assert network.run(inputs).rows["eye"].tolist() == [NONE] * 4
    activity = network.run(inputs, passes=2)
    assert activity.rows["eye"].tolist() == [0, NONE, NONE, 7]
    assert activity.surprise["eye"].tolist() == [3, 7, 5, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda n: n.connect("b", "a"), "use `expect`"),
        (lambda n: n.connect("a", "b", indexed_by="b"), "use `expect`"),
        (lambda n: n.connect("a", "z"), "no array named 'z'"),
        (lambda n: n.connect("a", "b", [0, 1]), r"shape \(11,\) or \(11, 7\)"),
        (lambda n: n.disconnect("b", "a"), "nothing runs"),
        (lambda n: n.run({"b": WORDS}), "inputs of 'b' must have 7 lines"),
        (lambda n: n.learn({"a": WORDS}, "a", range(11)), "no switch"),
    ],
)
def test_a_refusal_leaves_the_network_as_it_was(call, message):
    network = Network({"a": 11, "b": 7}).connect("a", "b")
    with pytest.raises(InputError, match=message):
        call(network)
    assert network.run({"a": WORDS[8]}).rows["b"] == 1


def test_silence_drives_nothing_under_nearest_decoding():
    network = hadamard.Network({"a": 7, "b": 7, "idle": 7}, "nearest").connect("a", "b")
    rows = network.run({"a": hadamard.design(7).words([2, -1])}).rows
    assert [rows[name].tolist() for name in network.arrays] == [[2, -1], [2, -1], [-1, -1]]


def test_an_array_swapped_for_another_size_is_refused():
    network = Network({"a": 7, "b": 7}).connect("a", "b")
    network.arrays["a"] = hadamard.HadamardArray(11)
    with pytest.raises(InputError, match="changed size"):
        network.run({"a": WORDS})
