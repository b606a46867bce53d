import numpy as np
import pytest

from dendril import hadamard
from dendril.errors import InputError
from dendril.hadamard import Calculator, HadamardArray, Noise, PlaceValueCalculator, SwitchArray
from dendril.hadamard.switches import METHODS


def worst_tolerated(lines):
    """Flips as many lines as the nearest row survives, on an array of any size."""
    return lines ^ (np.arange(lines.shape[-1]) < (lines.shape[-1] - 3) // 4)


@pytest.mark.parametrize("v", [3, 7, 23])
@pytest.mark.parametrize(("noise", "decoding"), [(worst_tolerated, "nearest"), (None, "threshold")])
def test_a_switch_matches_modular_arithmetic(v, noise, decoding):
    switch, (a, b) = SwitchArray(v, noise, decoding), np.ogrid[:v, :v]
    np.testing.assert_array_equal(switch.add(a, b), (a + b) % v)
    np.testing.assert_array_equal(switch.subtract(a, b), (a - b) % v)
    for method in METHODS:
        np.testing.assert_array_equal(switch.multiply(a, b, method), a * b % v)
        assert switch.multiply(2, 2, method) == 4 % v


@pytest.mark.parametrize("method", METHODS)
def test_a_dead_row_fails_just_the_steps_that_use_it(method):
    switch = SwitchArray(HadamardArray(7).lesion(rows=[6]), decoding="threshold")
    assert switch.running_sums([1, 2, 3, 1]).tolist() == [1, 3, -1, -1]
    assert switch.add(1, 2, [3, 1], 1).tolist() == [-1, 5]
    assert switch.multiply([2, 6, 1, 2], [3, 2, 6, 2], method).tolist() == [-1, -1, -1, 4]


CIRCUITS = {
    "residues": lambda noise: Calculator([7, 11, 19], noise=noise),
    "spares": lambda noise: Calculator([7, 11], [19, 23], noise),
    "past 64 bits": lambda noise: Calculator(hadamard.sizes(110, "residues"), noise=noise),
    "decimal": lambda noise: PlaceValueCalculator(10, 3, noise),
    "70 bits": lambda noise: PlaceValueCalculator(2, 70, noise),
}


@pytest.mark.parametrize("name", CIRCUITS)
def test_calculators_match_integers_within_the_tolerance(name):
    circuit, rng = CIRCUITS[name](worst_tolerated), np.random.default_rng(0)
    a, b = rng.integers(1000, size=(2, 40)).astype(object) * (circuit.size - 1) // 3000
    b[0], small = a[0], rng.integers(3, size=40)
    assert circuit.add(a, b, a).tolist() == (2 * a + b).tolist()
    assert circuit.subtract(a + b, b).tolist() == a.tolist()
    assert circuit.compare(a, b).tolist() == np.sign(a - b).tolist()
    if name != "70 bits":
        assert circuit.multiply(a, small).tolist() == (a * small).tolist()
        assert circuit.multiply(6, 9) == 54
    assert circuit.add(circuit.size - 2, 1) == circuit.size - 1
    assert circuit.compare(1, 2) == -1
    assert circuit.add([], []).shape == (0,)


@pytest.mark.parametrize("name", ["residues", "spares", "decimal"])
@pytest.mark.parametrize(
    ("operation", "exact"), [("add", 13), ("subtract", 5), ("multiply", 36), ("compare", 1)]
)
def test_noise_reaches_every_operation(name, operation, exact):
    answers = getattr(CIRCUITS[name](Noise(0.45, seed=0)), operation)(np.full(100, 9), 4)
    assert np.mean(answers == exact) < 0.7


def test_long_multiplication_carries_at_every_place():
    a, b = np.ogrid[:100:3, :100:7]
    np.testing.assert_array_equal(PlaceValueCalculator(10, 4).multiply(a, b), a * b)


@pytest.mark.parametrize("failed", range(4))
@pytest.mark.parametrize("decoding", ["nearest", "threshold"])
def test_two_spares_correct_an_array_that_is_sure_and_wrong(failed, decoding):
    arrays = list(map(HadamardArray, (7, 11, 19, 43)))
    design = arrays[failed].design
    arrays[failed] = HadamardArray(design, wiring=np.roll(design.incidence, 1, axis=0))
    calculator = Calculator(arrays[:2], arrays[2:], decoding=decoding)
    np.testing.assert_array_equal(calculator.add(np.arange(70), 5), np.arange(5, 75))
    np.testing.assert_array_equal(calculator.multiply(np.arange(25), 3), np.arange(0, 75, 3))


def test_failure_is_reported_and_never_guessed():
    dead = HadamardArray(11).lesion(1)
    too_few = Calculator([7, dead], [HadamardArray(19).lesion(1)])
    for circuit in Calculator([7, dead]), too_few, PlaceValueCalculator(3, [11, dead]):
        assert [circuit.add(1, 2), circuit.subtract(2, 1), circuit.multiply(1, 2)] == [-1] * 3
        assert np.isnan(circuit.compare(1, 2))


def test_soft_decoding_beats_reading_each_row_alone():
    calculator = Calculator([7, 11], [15, 19, 23], Noise(0.2, seed=0))
    numbers = np.arange(770) % 77
    lines = calculator.send(numbers)
    rows = [switch.read(each) for switch, each in zip(calculator.switches, lines, strict=True)]
    hard = np.mean(calculator.system.correct(np.column_stack(rows)) != numbers)
    assert np.mean(calculator.read(lines) != numbers) < hard / 10


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Calculator([7, 11]).add(70, 7), "the sum must be from 0 to 76, not 77"),
        (lambda: Calculator([7, 11]).subtract(1, 2), "the difference"),
        (lambda: Calculator([7, 11]).add([1, 2], [1, 2, 3]), "do not pair up"),
        (lambda: PlaceValueCalculator(10, 18).multiply(2**32, 2**32), "the product"),
        (lambda: PlaceValueCalculator(10, [23]), "100 rows"),
        (lambda: SwitchArray(15).multiply(2, 3, "logarithm"), "prime"),
        (lambda: SwitchArray(7).add(7, 1), "not 7"),
        (lambda: SwitchArray(7).add(-1, 3), "from 0 to 6, not -1"),
        (lambda: SwitchArray(7).subtract(3, -2), "not -2"),
        (lambda: SwitchArray(7).multiply(-1, 3), "not -1"),
        (lambda: SwitchArray(7).running_sums([3, -1]), "not -1"),
        (lambda: SwitchArray(7, lambda lines: lines[0]).add([1, 2], 3), "keep the lines' shape"),
        (lambda: SwitchArray(7, noise=0.1), r"Noise\(0.1\)"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
