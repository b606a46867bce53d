import numpy as np
import pytest

from dendril.errors import InputError
from dendril.hadamard import (
    NONE,
    GatedArray,
    HadamardArray,
    Oscillator,
    SwitchArray,
    Window,
    run_steps,
)

TERMS = [1, 1, 3, 4]


def test_a_row_without_its_diagonal_synapse_never_fires():
    gated = GatedArray(7, diagonal=np.arange(7) != 2)
    assert gated.fire(np.ones(7), [False, True]).sum(axis=1).tolist() == [0, 6]


@pytest.mark.parametrize(
    ("gate", "arrivals", "starts", "result"),
    [
        ("release", 0, [0, 2, 4, 6], 2),
        ("release", [0, 1, 9, 9], [0, 2, 9, 11], 2),
        (Oscillator(3, phase=1), 0, [1, 4, 7, 10], 2),
        (Oscillator(4, width=2), 0, [0, 1, 4, 5], 5),  # the first and third terms are lost
        (None, 0, [0, 0, 0, 0], 4),
        (None, [0, 2, 4, 6], [0, 2, 4, 6], 2),
    ],
)
def test_steps_start_when_the_gate_lets_them(gate, arrivals, starts, result):
    run = run_steps(SwitchArray(7), TERMS, arrivals, gate=gate)
    assert (run.starts.tolist(), run.result) == (starts, result)
    assert run.is_overwritten.any() == (result != 2)


def test_a_step_with_no_output_stalls_the_rest():
    run = run_steps(SwitchArray(HadamardArray(7).lesion(rows=[2]), decoding="threshold"), TERMS)
    assert (run.starts.tolist(), run.result) == ([0, 2, -1, -1], NONE)


def test_rates_count_only_in_the_window_and_the_band():
    spikes = [[0, 1, 2, 3], [0, 3, 8, 9], [1, np.nan, np.nan, np.nan]]
    assert Window(0, 4).rated(spikes, 0.5).tolist() == [True, True, False]
    assert Window(0, 4).rated(spikes, 0.5, 0.75).tolist() == [False, True, False]
    assert Window([0, 6], 4).rated(spikes, 0.5)[1].tolist() == [False, True, False]


def test_a_signal_tunes_each_inputs_window():
    window = Window(1, 2).tuned([1, NONE, 0], delays=[5, 10], stretches=[1, 3])
    assert (window.start.tolist(), window.length.tolist()) == ([11, 1, 6], [6, 2, 2])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Window(0, 0), "above 0"),
        (lambda: Window(0, 1).tuned(2, [0, 1]), "signal"),
        (lambda: Oscillator(3, width=4), "width"),
        (lambda: run_steps(SwitchArray(7), [1, 2], [3, 0]), "order"),
        (lambda: run_steps(SwitchArray(7), [1, 2], gate="open"), "gate"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_spike_trains_may_differ_in_length():
    trials = [[[1, 2, 3], np.array([4.0, 12]), []], [[], [1, 2], [0, 5, 11, 9]]]
    assert Window(0, 10).rated(trials, 0.2).astype(int).tolist() == [[1, 0, 0], [0, 1, 1]]
    with pytest.raises(InputError, match="for each line"):
        Window(0, 10).rated([[[1], [2]], [[3]]], 0.2)


@pytest.mark.parametrize("dtype", [bool, int, float])
def test_a_raster_is_not_taken_for_spike_times(dtype):
    raster = np.array([[0, 1, 0, 0, 1], [0, 0, 0, 0, 0]], dtype)
    with pytest.raises(InputError, match="raster"):
        Window(0, 10).rated(raster, least=0.2)
    assert Window(0, 10).rated(list(map(np.flatnonzero, raster)), 0.2).tolist() == [True, False]
