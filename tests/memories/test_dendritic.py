import numpy as np
import pytest

from benchmarks.noises import KINDS, noisy
from dendril import DendriticMemory, thread_limit
from dendril.errors import InputError
from tests import naive
from tests.kernels.support import forced

BOTH = pytest.mark.parametrize("dendrites", ["city-block", "box"])


@pytest.fixture(scope="module")
def faces(shared_data):
    return np.load(shared_data("images/faces.npz"))["X"]


@pytest.fixture(scope="module")
def digits(shared_data):
    return np.random.default_rng(0).permutation(np.load(shared_data("images/mnist5k.npz"))["X"])


@BOTH
@pytest.mark.parametrize(
    "X",
    [
        [[7, 7, 7]],
        [[5.1, 3.5, 1.4]],
        [[0] * 40, [255] * 40, [0] * 39 + [1], [*range(40)]],
        [[1e-300, 0], [2e-300, 0], [1e30, -1e30]],
        [[2**52, 0], [2**52 - 1, 0]],
        [[3], [4]],
        np.eye(50, dtype=bool),
    ],
)
def test_every_stored_pattern_recalls_itself(dendrites, X):
    memory = DendriticMemory(dendrites).fit(X)
    assert memory.match(X).tolist() == list(range(len(X)))
    np.testing.assert_array_equal(memory.recall(X), X)


@pytest.mark.parametrize("kind", KINDS)
def test_faces_and_digits_survive_each_noise(faces, digits, kind):
    rng = np.random.default_rng(0)
    for stored, labels in (faces[:100], np.arange(100) // 5), (digits[:100], np.arange(100)):
        for outputs in labels, np.arange(100):
            recalled = DendriticMemory().fit(stored, outputs).recall(noisy(stored, kind, rng))
            assert np.mean(recalled == outputs) >= 0.97


def test_strangers_and_junk_are_unknown(faces, digits):
    junk = np.random.default_rng(0).integers(256, size=(50, 56, 46))
    blanks = np.arange(0, 256, 15)[:, None, None] + np.zeros((56, 46))
    for stored in faces[:1], faces[:100:5]:
        memory = DendriticMemory().fit(stored)
        assert (memory.match(np.vstack([junk, blanks])) == -1).all()
        assert np.mean(memory.match(faces[100:]) >= 0) <= 0.01
    assert np.mean(DendriticMemory().fit(digits[:100]).match(digits[100:]) >= 0) <= 0.02


@pytest.mark.parametrize(("gain", "shift"), [(0.85, 0), (0.7, 0), (1.3, 0), (1.0, 30), (0.8, 40)])
def test_another_light_is_seen_through(faces, digits, gain, shift):
    rng = np.random.default_rng(0)
    for stored, strangers in (faces[:100:5], faces[100:]), (digits[:100], digits[100:600]):
        memory = DendriticMemory().fit(stored)
        copies, strangers = (
            (gain * each + shift + rng.normal(0, 5, each.shape)).clip(0, 255)
            for each in (stored, strangers)
        )
        copies[rng.random(copies.shape) < 0.2] = np.nan
        assert memory.match(copies).tolist() == list(range(len(stored)))
        assert np.mean(memory.match(strangers) >= 0) <= 0.02


def test_light_is_not_discounted_where_it_tells_patterns_apart():
    x, other = np.random.default_rng(0).uniform(50, 200, (2, 400))
    assert DendriticMemory().fit([x, other]).match([0.6 * x, 0.2 * x, x + 500]).tolist() == [
        0,
        -1,
        -1,
    ]
    assert DendriticMemory().fit([x, 0.6 * x, other]).match(0.8 * x) == -1
    beyond = np.random.default_rng(1).uniform(5000, 6000, (9, 400))
    assert (DendriticMemory().fit([x + 4000, other + 4000]).match(beyond) == -1).all()


@pytest.mark.parametrize(("length", "ones", "flipped"), [(256, 0.5, 0.25), (1000, 0.3, 0.3)])
def test_flipped_bits_are_undone(length, ones, flipped):
    rng = np.random.default_rng(0)
    bits = rng.random((600, length)) < ones
    memory, probes = DendriticMemory().fit(bits[:100]), bits ^ (rng.random(bits.shape) < flipped)
    assert np.mean(memory.match(probes[:100]) == np.arange(100)) >= 0.98
    assert (memory.match(np.vstack([probes[100:], bits[100:]])) == -1).all()


def test_margins_change_no_match_and_follow_their_formula():
    rng = np.random.default_rng(0)
    X = rng.integers(256, size=(20, 60))
    probes = (np.tile(X, (9, 1)) + rng.normal(size=(180, 60)) * rng.uniform(0, 150, (180, 1))).clip(
        0, 255
    )
    memory = DendriticMemory().fit(X)
    indices, margins = memory.match(probes, return_margin=True)
    assert indices.tolist() == memory.match(probes).tolist()
    assert 30 < np.sum(indices >= 0) < 150
    for x, at, margin in zip(
        *(each[indices >= 0] for each in (probes, indices, margins)), strict=True
    ):
        rivals, near = (
            [*np.delete(X, at, 0), np.full(60, sorted(X[at])[30])],
            naive.city_block(x, X[at]),
        )
        leads = [(naive.city_block(x, r) - near) / naive.city_block(X[at], r) for r in rivals]
        assert margin == pytest.approx(min(leads))


def test_a_shared_background_does_not_vouch_for_a_stranger(faces):
    framed = np.tile(faces[0], (30, 1, 1))
    framed[:, 15:40, 12:34] = faces[5:155:5, 15:40, 12:34]
    assert (DendriticMemory().fit(framed[:10]).match(framed[10:]) == -1).all()


def test_points_far_beyond_the_patterns_are_unknown():
    memory = DendriticMemory().fit([[0, 0], [10, 10], [3, 3.1]])
    assert memory.match([[11, 11], [1000, 1000], [-np.inf, -np.inf]]).tolist() == [1, -1, -1]
    assert DendriticMemory().fit([[1, 2], [5, 9], [9, 1]]).match([-1e9, 2]) == -1
    assert memory.radii_[2] == pytest.approx(6.1 / 4)  # a point has no flat rival


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
@pytest.mark.parametrize("length", [1, 3, 40])
def test_no_attack_within_the_radius_succeeds(dtype, length):
    rng = np.random.default_rng(length)
    for outputs in 1, 3, 50:
        X = np.unique(rng.uniform(0, 256, (50, length)).astype(dtype), axis=0)
        X[0] = X[0] // 8  # a faint one, for which the flat rival is nearest
        X, exact = np.unique(X, axis=0), np.unique(X, axis=0).astype(float)
        labels = np.arange(len(X)) % outputs
        memory = DendriticMemory().fit(X, labels)
        for x, label, radius in zip(exact, labels, memory.radii_, strict=True):
            ways = np.vstack([exact - x, np.median(x) - x, np.eye(length), rng.normal(size=length)])
            ways = ways[np.abs(ways).sum(axis=1) > 0]
            steps = radius * (1 - 1e-9) * ways / np.abs(ways).sum(axis=1, keepdims=True)
            assert (memory.recall(np.vstack([x + steps, x - steps])) == label).all()


@pytest.mark.parametrize("margin", [0.4, 0.5, 0.8])
def test_the_radius_is_tight(margin):
    X = np.random.default_rng(0).integers(2, size=(12, 64)) * 200
    X[0] //= 2
    memory = DendriticMemory(margin=margin).fit(X)
    for place, x in enumerate(X):
        rivals = [*np.delete(X, place, 0), np.full(64, sorted(x)[32])]
        rival = min(rivals, key=lambda other: naive.city_block(x, other))
        share = (1 - margin) / 2
        assert memory.radii_[place] == pytest.approx(share * naive.city_block(x, rival))
        index, lead = memory.match(x + share * (rival - x), return_margin=True)
        assert (index, lead) == (place, pytest.approx(margin))
        gaps = np.abs(rival - x)  # entry after entry, since an even fade is only another light
        steps = np.clip(1.01 * share * gaps.sum() - (gaps.cumsum() - gaps), 0, gaps)
        assert memory.match(x + steps * np.sign(rival - x)) == -1


@BOTH
def test_missing_entries_have_no_say(dendrites):
    rng = np.random.default_rng(0)
    X = rng.integers(256, size=(40, 90), dtype=np.uint8)
    memory, is_missing = DendriticMemory(dendrites).fit(X), rng.random(X.shape) < 0.7
    assert memory.match(np.where(is_missing, np.nan, X)).tolist() == list(range(40))
    assert memory.match(np.ma.array(X * ~is_missing, mask=is_missing)).tolist() == list(range(40))
    twins = DendriticMemory(dendrites).fit([[1, 2], [1, 9]])
    assert twins.match([[1, np.nan], [np.nan, 9], [np.nan, np.nan]]).tolist() == [-1, 1, -1]
    assert DendriticMemory(dendrites).fit([[4, 4]]).match([np.nan, np.nan]) == -1


@BOTH
def test_adding_is_the_same_as_fitting_all(dendrites):
    rng = np.random.default_rng(0)
    X, labels = rng.integers(256, size=(30, 70)) + 0.0, rng.choice(["a", "bb", "ccc"], 30)
    X[20:] += 0.5
    alpha = "each" if dendrites == "box" else None
    whole, grown = (DendriticMemory(dendrites, alpha=alpha) for _ in range(2))
    whole.fit(X, labels)
    for row in range(30):
        grown.partial_fit(X[row : row + 1].astype(np.uint8 if row < 20 else float), labels[[row]])
        assert len(grown.radii_) == row + 1
    probes = X + rng.normal(size=X.shape) * np.linspace(0, 150, 30)[:, None]
    assert grown.radii_.tolist() == whole.radii_.tolist()
    assert grown.recall(probes).tolist() == whole.recall(probes).tolist()
    assert {None, "a"} < {*whole.recall(probes)}


@BOTH
def test_one_key_has_one_output(dendrites):
    memory = DendriticMemory(dendrites).fit([[1, 0], [3, 4], [1, 0]], ["a", "b", "a"])
    with pytest.raises(InputError, match="patterns 0 and 4 are equal"):
        memory.partial_fit([[8, 8], [1.0, -0.0]], ["c", "b"])
    assert memory.partial_fit([[8, 8]], ["d"]).match([[8, 8], [1, 0]]).tolist() == [3, 0]


@BOTH
def test_routes_threads_blocks_and_dtypes_agree(dendrites, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(256, size=(80, 10, 10), dtype=np.uint8)
    probes = np.vstack([noisy(X, "uniform", rng, level) for level in (60, 150, 250)])
    with forced("numpy"):
        memory = DendriticMemory(dendrites).fit(X)
        expected, radii = memory.match(probes).tolist(), memory.radii_
    assert 0 < expected.count(-1) < 170
    monkeypatch.setattr("dendril.memories.rivals._MOST_VALUES", 700)
    for dtype in "uint8", "float32":
        with forced("compiled"), thread_limit(3):
            memory = DendriticMemory(dendrites).fit(np.asfortranarray(X, dtype))
            assert memory.match(probes.astype(dtype)).tolist() == expected
            np.testing.assert_allclose(memory.radii_, radii, rtol=1e-5)


@pytest.mark.parametrize(
    ("settings", "X", "message"),
    [
        ({"alpha": 1}, [[1]], 'dendrites="box"'),
        ({"margin": 0}, [[1]], "margin must be"),
        ({"dendrites": "ball"}, [[1]], "must be one of"),
        ({"dendrites": "box", "alpha": -1}, [[1]], "not negative"),
        ({"dendrites": "box", "alpha": [1, 2]}, [[1]], r"not of shape \(2,\)"),
        ({}, [[1e31]], "rescale"),
    ],
)
def test_refusals(settings, X, message):
    with pytest.raises(InputError, match=message):
        DendriticMemory(**settings).fit(X)


def test_lists_keep_their_meaning():
    memory = DendriticMemory().fit([[0, 0], [8, 9]], [1, "a"])
    assert memory.recall([[0, None], [None, 9]]).tolist() == [1, "a"]
    with pytest.raises(InputError, match="one number"):
        memory.match(3)
