import pickle
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from dendril import hadamard, thread_limit
from dendril.errors import InputError
from dendril.hadamard import NONE, SEVERAL, HadamardArray, Noise, ReversedArray
from dendril.kernels import overlaps
from tests.hadamard import naive
from tests.kernels.support import LAYOUTS, ROUTES, forced

QUESTIONS = "counts", "output", "distances", "nearest"


def probes(array, count=12):
    """Near rows, far from them, and the two inputs on which every row ties."""
    rng, v = np.random.default_rng(0), array.design.v
    words = array.design.words(rng.integers(v, size=count))
    noisy = words ^ (rng.random(words.shape) < np.resize([0.1, 0.1, 0.3, 0.5], (count, 1)))
    return np.vstack([noisy, np.zeros(v, bool), np.ones(v, bool)])


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("v", "outputs"), [(3, 3), (7, 7), (11, 5), (13, 13), (31, 31), (35, 35)])
def test_firing_and_nearest_match_the_loops(route, v, outputs):
    array = HadamardArray(hadamard.design(v, complement=v > 11), outputs=outputs)
    inputs, rows = probes(array), array.wiring.tolist()
    with forced(route) as asked:
        fired, nearest = array.fire(inputs), array.nearest(inputs)
    assert asked == {"packing"}
    assert fired.tolist() == [naive.fire(rows, x, array.threshold) for x in inputs.tolist()]
    assert nearest.tolist() == [naive.nearest(rows, x) for x in inputs.tolist()]


@pytest.mark.parametrize(
    "array",
    [
        *map(HadamardArray, (15, 23, 63, 67, 127, 131, 199, 255, 263, 1019)),
        HadamardArray(211, outputs=100),
        HadamardArray(hadamard.design(91, True, "plane")),
        HadamardArray(hadamard.design(307, True, "plane")),
        HadamardArray(hadamard.design(273, False, "plane")),
        HadamardArray(hadamard.primitive(128)),
        HadamardArray(hadamard.primitive(32)),
    ],
    ids=repr,
)
def test_the_kernels_match_numpy(array):
    inputs, damaged = probes(array, 100), array.lesion(0.2, rows=[1], seed=0)
    gappy, results = Noise(unknown=0.5, seed=0)(inputs), []
    gappy[::3, :40] = gappy[1] = np.nan  # so that ties last beyond the first lines
    cases = [
        (array, inputs),
        (array, inputs[:1]),
        (array, gappy),
        (damaged, inputs),
        (damaged, gappy),
    ]
    for route in ROUTES:
        with forced(route):
            results.append([getattr(a, name)(X) for a, X in cases for name in QUESTIONS])
    np.testing.assert_equal(*results)
    np.testing.assert_array_equal(results[0][0], inputs.astype(np.float32) @ array.wiring.T)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [bool, np.int64, np.float32])
def test_layout_dtype_and_threads_change_nothing(route, layout, dtype):
    array = HadamardArray(47)
    inputs = probes(array, 100)
    expected = [getattr(array, name)(inputs) for name in QUESTIONS]
    with forced(route), thread_limit(3), mock.patch.object(overlaps, "_THREAD_WORK", 7000):
        laid = LAYOUTS[layout](inputs.astype(dtype))
        np.testing.assert_equal([getattr(array, name)(laid) for name in QUESTIONS], expected)
        for place in [] if dtype is bool else [(0, 0), (50, 33), (101, 46)]:
            faulty = inputs.astype(dtype)
            faulty[place] = 2
            with pytest.raises(InputError, match=rf"holds 2.* at \[{place[0]}, {place[1]}\]"):
                array.nearest(LAYOUTS[layout](faulty))


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("layout", ["rows", "columns", "reversed"])
@pytest.mark.parametrize(("v", "outputs"), [(3, 3), (23, 1), (47, 47)])
def test_graded_lines_are_added_in_their_order(route, layout, v, outputs):
    whole, evidence = (
        HadamardArray(v, outputs=outputs),
        np.random.default_rng(0).normal(size=(15, v)),
    )
    evidence[::2, 1] = evidence[3] = np.nan
    for array in whole, whole.lesion(0.2, rows=[0], seed=0):
        is_alive = array.wiring.any(axis=1)
        terms = np.nan_to_num(evidence)[:, None] * np.where(array.wiring, 1, -1)
        expected = terms.cumsum(axis=2)[..., -1] * is_alive
        best = np.where(is_alive, expected, -np.inf).argmax(axis=1)
        best[3 if is_alive.any() else slice(None)] = NONE
        with forced(route):
            np.testing.assert_array_equal(array.scores(LAYOUTS[layout](evidence)), expected)
            np.testing.assert_array_equal(array.strongest(LAYOUTS[layout](evidence)), best)
            for huge in np.inf, -1e308:
                with pytest.raises(InputError, match="finite sum"):
                    array.strongest(np.full(v, huge))


@pytest.mark.parametrize("route", ROUTES)
def test_an_input_that_says_nothing_names_no_row(route):
    array, blank = HadamardArray(7), np.full(7, np.nan, np.float32)
    with forced(route):
        assert array.nearest(blank) == array.farthest(blank) == array.strongest([0.0] * 7) == NONE
    assert hadamard.Calculator([7, 11], noise=Noise(unknown=1)).add(1, 2) == NONE


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("batch", [(), (0,), (2, 3)])
def test_results_keep_the_batch(route, batch):
    array = HadamardArray(7)
    inputs = array.recall(np.full(batch, 4))
    with forced(route):
        assert array.fire(inputs).shape == (*batch, 7)
        np.testing.assert_array_equal(array.nearest(inputs), np.full(batch, 4), strict=True)
        np.testing.assert_array_equal(array.output(inputs), np.full(batch, 4), strict=True)


def test_a_wrong_guess_is_caught_just_past_the_lesioned_radius():
    whole = HadamardArray(263)
    disputed = np.flatnonzero(whole.wiring[0] != whole.wiring[1])[::-1]
    wiring, inputs = whole.wiring.copy(), np.tile(whole.wiring[0], (len(disputed), 1))
    wiring[0, disputed[:10]] ^= True
    wiring[1, disputed[10:20]] ^= True
    array = HadamardArray(263, wiring=wiring)
    inputs[:, disputed[:10]] ^= True
    inputs[:, disputed[20:]] ^= np.tri(len(disputed), len(disputed) - 20, dtype=bool)
    with forced("compiled"):
        rows = array.nearest(inputs)
    assert rows.tolist() == [naive.nearest(wiring[:2].tolist(), x) for x in inputs.tolist()]


def test_output_tells_none_one_and_several_apart():
    array = HadamardArray(7)
    inputs = [[0] * 7, [0, 0, 1, 1, 0, 1, 0], [1] * 7]
    assert array.output(inputs).tolist() == [NONE, 1, SEVERAL]


@pytest.mark.parametrize("route", ROUTES)
def test_unknown_lines_and_lesions_match_the_loops(route):
    whole = HadamardArray(15)
    inputs = Noise(unknown=0.3, seed=0)(probes(whole, 40))
    for array in whole, whole.lesion(0.3, rows=[0, 4], lines=[2], seed=0):
        rows = array.wiring.tolist()
        with forced(route):
            nearest, fired = array.nearest(inputs), array.fire(inputs)
        assert nearest.tolist() == [naive.nearest(rows, x) for x in inputs.tolist()]
        assert fired.tolist() == [naive.fire(rows, x, array.threshold) for x in inputs.tolist()]
        masked = np.ma.masked_array(inputs == 1, np.isnan(inputs))
        np.testing.assert_array_equal(array.nearest(masked), nearest)
    assert whole.lesion(1).nearest(inputs[0]) == whole.lesion(1).strongest(inputs[0]) == NONE


def test_pandas_missing_values_are_unknown_lines():
    array, lines = HadamardArray(7), [0, None, 1, None, 0, 1, 0]
    nullable = pd.DataFrame([lines], dtype="boolean")
    mixed = pd.DataFrame([lines], dtype=float).astype({0: bool, 1: "Int64"})
    for inputs in nullable, nullable.iloc[0], mixed:
        assert np.flatnonzero(array.impute(inputs)).tolist() == [2, 3, 5]


def test_lesions_remove_just_what_is_named():
    array = HadamardArray(7)
    damaged = array.lesion(synapses=[(0, 2)], lines=[0], rows=[1])
    lost = [[0, 2], [1, 2], [1, 3], [1, 5], [3, 0], [5, 0], [6, 0]]
    assert np.argwhere(array.wiring != damaged.wiring).tolist() == lost
    masks = {"synapses": np.arange(49).reshape(7, 7) == 2, "lines": [True] + [False] * 6}
    assert np.array_equal(array.lesion(**masks, rows=np.arange(7) == 1).wiring, damaged.wiring)
    assert (array.is_intact, damaged.is_intact) == (True, False)
    assert array.lesion(1 / 3, seed=0).wiring.sum() == 14
    assert np.array_equal(damaged.with_threshold(3).wiring, damaged.wiring)


@pytest.mark.parametrize("seed", range(6))
def test_the_tolerance_that_remains_is_exact(seed):
    design, inputs = hadamard.design(11, complement=True), naive.every_input(11)
    array = HadamardArray(design, 4 + seed % 2).lesion(0.04 * seed, seed=seed)
    outputs, distances = array.output(inputs), array.distances(inputs)
    for row, (missing, spurious, flips) in enumerate(array.row_tolerances):
        word = design.incidence[row]
        lost, added = (word & ~inputs).sum(axis=1), (inputs & ~word).sum(axis=1)
        rivals = np.delete(distances, row, axis=1).min(axis=1)
        assert (lost + added)[distances[:, row] >= rivals].min() == flips + 1
        if missing < 0:
            assert row not in outputs[added == 0]
            continue
        assert (outputs[(lost <= missing) & (added <= spurious)] == row).all()
        assert lost[(outputs != row) & (added == 0)].min() == missing + 1
        assert added[(outputs != row) & (lost == 0)].min() == spurious + 1


def test_scores_weigh_graded_lines():
    array, evidence = HadamardArray(11), np.random.default_rng(0).integers(-9, 9, (5, 11))
    for scale in 1, 2**40, 0.5:
        assert np.array_equal(
            array.scores(evidence * scale), evidence @ array.design.bipolar.T * scale
        )
    assert array.strongest(0.1 * array.design.bipolar[4]) == 4
    assert array.lesion(rows=[4]).strongest(-np.ones(11)) == 0
    with pytest.raises(InputError, match="exactly"):
        array.scores(evidence << 58)


def test_the_reversed_array_recalls_primes_and_acts():
    reverse = ReversedArray(HadamardArray(7).lesion(synapses=[(1, 5)]))
    assert reverse.recall([1, NONE]).astype(int).tolist() == [[0, 0, 1, 1, 0, 0, 0], [0] * 7]
    assert np.flatnonzero(reverse.drive([1, 1, 0, 0, 0, 0, 0])).tolist() == [1, 2, 3, 4]
    faint = [0.3, 0.3, 0.3, 0, 0.1, 0, 0.9]
    assert np.flatnonzero(reverse.prime(0, faint)).tolist() == [1, 2, 6]
    assert np.flatnonzero(reverse.prime(NONE, faint)).tolist() == [6]
    assert reverse.act(1, "abcdefg") == ["c", "d"]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("v", [47, 131])
def test_a_few_rows_drive_many_lines(route, v):
    array, fired = HadamardArray(v, outputs=5), naive.every_input(5)
    with forced(route):
        np.testing.assert_array_equal(ReversedArray(array).drive(fired), fired @ array.wiring)


def test_a_pickle_holds_only_what_the_design_does_not_give():
    assert len(pickle.dumps(HadamardArray(1019))) < 2000
    for array in HadamardArray(11, 5, outputs=4), HadamardArray(11, 3).lesion(0.3, seed=0):
        copy = pickle.loads(pickle.dumps(array))
        assert (repr(copy), copy.wiring.tolist()) == (repr(array), array.wiring.tolist())


def test_on_off_leaves_both_lines_of_an_unknown_bit_unknown():
    np.testing.assert_array_equal(hadamard.on_off([np.nan, 0], True), [np.nan, np.nan, 0, 1, 1])


def test_noise_strikes_at_its_rates():
    lines = np.arange(200_000) % 2 == 0
    noisy = Noise(missing=0.1, spurious=0.3, unknown=0.2, seed=0)(lines)
    rates = np.nanmean(noisy[lines]), np.nanmean(noisy[~lines]), np.isnan(noisy).mean()
    assert rates == pytest.approx((0.9, 0.3, 0.2), abs=0.01)
    assert np.mean(Noise(0.25, seed=0)(lines) != lines) == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(("kind", "bound"), [("missing", 3), ("spurious", 2), ("flips", 2)])
def test_outcomes_are_certain_just_up_to_the_bound(kind, bound):
    outcomes = hadamard.outcomes(HadamardArray(23, 8), kind)
    assert outcomes.errors[outcomes.right == 1].tolist() == list(range(bound + 1))
    assert outcomes.bounds == (bound, 5)
    np.testing.assert_allclose(
        outcomes.right + outcomes.none + outcomes.several + outcomes.wrong, 1
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: HadamardArray(11, 2), "from 3 to 5"),
        (lambda: HadamardArray(11, outputs=12), "from 1 to 11"),
        (lambda: HadamardArray(7, wiring=np.ones((3, 7)), outputs=4), r"shape \(4, 7\)"),
        (lambda: HadamardArray(7).fire(np.ones((2, 8))), "7 lines"),
        (lambda: HadamardArray(7).nearest([1, -1, 1, 1, 1, 1, 1]), r"holds -1 at \[1\]"),
        (lambda: HadamardArray(7).nearest(list("abcdefg")), "real numbers"),
        (lambda: HadamardArray(7).recall(7), "to 6, not 7"),
        (lambda: HadamardArray(7).recall(1.5), "whole numbers"),
        (lambda: HadamardArray(7).recall([False, True]), "flatnonzero"),
        (lambda: HadamardArray(7).lesion(lines=[False, True]), r"shape \(7,\)"),
        (lambda: HadamardArray(7).lesion(2), "probability"),
        (lambda: HadamardArray(7).lesion(synapses=[(0, 7)]), "to 6, not 7"),
        (lambda: Noise(0.1, seed=-1), "seed"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("dtype", [bool, int, float])
def test_a_mask_of_any_dtype_lesions_what_it_marks(dtype):
    array, is_seventh = HadamardArray(11), np.arange(11) == 7
    for name, mask, expected in [
        ("rows", is_seventh, array.wiring & ~is_seventh[:, None]),
        ("lines", is_seventh, array.wiring & ~is_seventh),
        ("synapses", np.tri(11, dtype=bool), np.triu(array.wiring, 1)),
    ]:
        assert np.array_equal(array.lesion(**{name: mask.astype(dtype)}).wiring, expected)
    assert not HadamardArray(11, outputs=2).lesion(rows=[0, 1]).wiring.any()
