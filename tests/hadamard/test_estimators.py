import math
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_moons
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import dendril
from dendril import HadamardClassifier, HadamardIndexer, hadamard
from dendril.errors import InputError
from dendril.hadamard import bank
from tests.hadamard.saved import MODELS
from tests.kernels.support import LAYOUTS, ROUTES, forced

DIGITS, LABELS = load_digits(return_X_y=True)
X, Y, QUERIES, TRUTH = DIGITS[:500], LABELS[:500], DIGITS[500:700], LABELS[500:700]
HALVED = np.where(np.random.default_rng(0).random(QUERIES.shape) < 0.5, np.nan, QUERIES)
SETTINGS = [{}, {"wiring": "paper"}, {"image_shape": (8, 8)}]


@parametrize_with_checks([HadamardIndexer(32), HadamardClassifier(64)])
def test_scikit_learns_contract(estimator, check):
    check(estimator)


@pytest.fixture(scope="module", params=SETTINGS, ids=str)
def model(request):
    return HadamardClassifier(96, **request.param).fit(X, Y)


def test_an_indexer_fits_its_bits():
    moduli = HadamardIndexer().fit(X[:5]).moduli_.tolist()
    assert 2**247 < math.prod(moduli) == math.lcm(*moduli) <= 2**256


def test_the_default_wiring_beats_the_papers_when_pixels_are_missing():
    ours, papers = (
        [HadamardClassifier(wiring=wiring, random_state=seed).fit(X, Y) for seed in range(10)]
        for wiring in ("centred", "paper")
    )

    def mean(models, queries):
        return np.mean([model.score(queries, TRUTH) for model in models])

    assert mean(ours, QUERIES) > KNeighborsClassifier().fit(X, Y).score(QUERIES, TRUTH) - 0.03
    assert mean(ours, HALVED) > mean(papers, HALVED) + 0.2


def test_classes_that_no_direction_parts_are_learned():
    points, sides = make_moons(400, noise=0.1, random_state=0)
    assert (
        HadamardClassifier().fit(points[:300], sides[:300]).score(points[300:], sides[300:]) > 0.95
    )


def test_blocks_threads_layout_and_dtype_change_nothing(model):
    expected = model.predict_proba(HALVED[:20])
    with mock.patch.object(bank, "_BLOCK_ROWS", 7), dendril.thread_limit(2):
        for layout in LAYOUTS.values():
            np.testing.assert_array_equal(model.predict_proba(layout(HALVED[:20])), expected)
    masked = np.ma.masked_array(QUERIES.astype(np.uint8), np.isnan(HALVED))[:20]
    np.testing.assert_array_equal(model.predict_proba(masked.reshape(20, 8, 8)), expected)


@pytest.mark.parametrize("route", ROUTES)
def test_similarity_sums_the_querys_row_scores_at_each_known_index(route):
    known, queries = np.vstack([X[:70], np.full(64, np.nan)]), HALVED[:19]
    ours, papers = (HadamardIndexer(24, wiring=w).fit(known) for w in ("centred", "paper"))
    with forced(route):
        graded, shared = ours.similarity(queries), papers.similarity(queries)
        np.testing.assert_array_equal(ours.transform(known), ours.catalogue_.indexers)
    np.testing.assert_array_equal(shared, papers.catalogue_.shared(papers.transform(queries)))
    pairs = zip(ours.arrays_, ours.catalogue_.indexers.T, strict=True)
    words = np.hstack([array.design.bipolar[rows] * (rows >= 0)[:, None] for array, rows in pairs])
    np.testing.assert_array_equal(graded, (words @ ours._bank.senses.evidence(queries)).T)


def test_votes_are_the_squared_leads(model):
    for similar, shares in zip(
        model.indexer_.similarity(QUERIES[:9]), model.predict_proba(QUERIES[:9]), strict=True
    ):
        floor = sorted(similar)[-21]
        votes = [sum(int(s - floor) ** 2 for s in similar[c == Y] if s > floor) for c in range(10)]
        assert shares == pytest.approx(np.divide(votes, sum(votes)))


def test_a_blank_query_gets_no_index_and_the_classes_prior(model):
    blank = np.full((1, 64), np.nan)
    assert set(model.indexer_.transform(blank)[0]) == {-1}
    assert model.predict_proba(blank)[0] == pytest.approx(np.bincount(Y) / len(Y))


def test_a_saved_model_answers_alike_lesions_and_all(model, tmp_path):
    dendril.save(model, tmp_path / "whole.npz")
    damaged = dendril.load(tmp_path / "whole.npz")
    np.testing.assert_array_equal(damaged.predict_proba(HALVED), model.predict_proba(HALVED))
    indexer = damaged.indexer_
    indexer.arrays_[3], indexer.arrays_[9] = (
        indexer.arrays_[3].lesion(1),
        indexer.arrays_[9].lesion(0.5, seed=0),
    )
    dendril.save(indexer, tmp_path / "indexer.npz")
    loaded = dendril.load(tmp_path / "indexer.npz")
    indices = loaded.transform(X)
    np.testing.assert_array_equal(indices, indexer.transform(X))
    np.testing.assert_array_equal(
        loaded.inverse_transform(indices), indexer.inverse_transform(indices)
    )
    assert np.flatnonzero((indices != model.indexer_.transform(X)).any(axis=0)).tolist() == [3, 9]


@pytest.mark.parametrize("name", MODELS)
def test_the_small_saved_models(name, tmp_path):
    fit, method, inputs, answer = MODELS[name]
    dendril.save(fit(), tmp_path / "model.npz")
    assert getattr(dendril.load(tmp_path / "model.npz"), method)(inputs).tolist() == answer


def test_known_rows_are_not_novel_and_strangers_are_partly_matched(model):
    known, novel = model.indexer_.match(X[:50]), model.indexer_.match(QUERIES)
    assert (known.row.tolist(), known.is_novel.any(), known.shared.all()) == (
        list(range(50)),
        False,
        True,
    )
    assert novel.is_novel.all()
    assert np.mean(Y[novel.row] == TRUTH) > 0.6


def test_an_indexer_recalls_its_attributes(model):
    recalled = model.indexer_.inverse_transform(model.indexer_.transform(QUERIES))
    assert np.mean((recalled - QUERIES) ** 2) < 0.85 * np.mean((X.mean(axis=0) - QUERIES) ** 2)
    nothing = np.full(len(model.indexer_.moduli_), -1)
    np.testing.assert_allclose(model.indexer_.inverse_transform(nothing), X.mean(axis=0), atol=1e-9)


@pytest.mark.parametrize("settings", [{}, {"wiring": "paper"}, {"image_shape": (1, 2, 2)}], ids=str)
def test_awkward_columns_can_be_fitted(settings):
    sides = np.arange(20) % 2
    columns = np.column_stack([np.full(20, np.nan), np.ones(20), 1e308 * (2 * sides - 1), sides])
    columns[:4, 3] = np.nan
    assert HadamardClassifier(64, **settings).fit(columns, sides).score(columns, sides) == 1


def test_a_data_frame_keeps_its_columns_and_labels():
    frame = pd.DataFrame({"a": [0, 1, None, 9], "b": [1.0, 0, 8, 9]})
    model = HadamardClassifier(32).fit(frame, pd.Series(list("xxyy")))
    assert model.predict(frame).tolist() == list("xxyy")
    with pytest.raises(InputError, match="same order"):
        model.predict(frame[["b", "a"]])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"moduli": [7, 35]}, "share the factor"),
        ({"moduli": [7, 9]}, "size 9"),
        ({"n_bits": 10**6}, "n_bits"),
        ({"n_neighbors": 0}, "n_neighbors"),
        ({"wiring": "best"}, "wiring"),
        ({"image_shape": (8, 9)}, "72 values, but X has 64"),
        ({"image_shape": 64}, "height, width"),
        ({"random_state": "x"}, "seed"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        HadamardClassifier(**settings).fit(X[:9], Y[:9])


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32, np.float64])
def test_an_indexer_lets_a_lattice_memory_survive_mixed_noise(dtype):
    rng = np.random.default_rng(0)
    images = rng.uniform(0, 255, (10, 12, 12)).astype(dtype)
    noisy = np.where(rng.random(images.shape) < 0.3, rng.choice([0, 255], images.shape), images)
    assert not (dendril.LatticeMemory().fit(images).recall(noisy) == images).all(axis=(1, 2)).any()
    np.testing.assert_array_equal(hadamard.IndexedMemory().fit(images).recall(noisy), images)
    np.testing.assert_array_equal(hadamard.IndexedMemory().fit(images).recall(noisy[3]), images[3])
    outputs = images[::-1, 0]
    np.testing.assert_array_equal(
        hadamard.IndexedMemory().fit(images, outputs).recall(noisy), outputs
    )


def test_turned_images_are_refused():
    with pytest.raises(InputError, match=r"shape \(16, 4\), but image_shape is \(4, 16\)"):
        HadamardIndexer(image_shape=(4, 16)).fit(X.reshape(-1, 16, 4))


def test_an_indexed_memory_recalls_as_w_does_from_one_hot_keys():
    keys, memory = np.where(np.eye(50), 0.0, -99), hadamard.IndexedMemory().fit(X[:50], X[50:100])
    probes = keys[memory.indexer_.match(QUERIES).row]
    expected = dendril.LatticeMemory().fit(keys, X[50:100]).recall(probes)
    np.testing.assert_array_equal(memory.recall(QUERIES), expected)


def test_an_indexed_memory_keeps_patterns_that_share_an_indexer(tmp_path):
    patterns = np.arange(600.0)[:, None]
    memory = hadamard.IndexedMemory(HadamardIndexer(16)).fit(patterns, -patterns)
    assert len(np.unique(memory.indexer_.catalogue_.indexers, axis=0)) < 100
    dendril.save(memory, tmp_path / "memory.npz")
    np.testing.assert_array_equal(dendril.load(tmp_path / "memory.npz").recall(patterns), -patterns)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_class_of_few_rows_is_not_outvoted(count):
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(200, 6)), np.arange(200) < count
    rows[:count] = rows[0] + rng.normal(0, 0.1, (count, 6))
    nearby = rows[:count] + rng.normal(0, 0.02, (count, 6))
    assert HadamardClassifier().fit(rows, labels).predict(nearby).all()


@pytest.mark.parametrize("wiring", ["centred", "paper"])
def test_a_row_beyond_the_fitted_range_is_novel(wiring, tmp_path):
    rows = np.array([[0, 0.1, 0], [5, 0.1, 3], [9, 0.1, 8]])
    dendril.save(HadamardIndexer(32, wiring=wiring).fit(rows), tmp_path / "indexer.npz")
    indexer = dendril.load(tmp_path / "indexer.npz")
    match = indexer.match([[9, 0.1, 900], [-50, 0.1, 0], [5, 7, 3], [9, np.nan, 8]])
    assert match.row.tolist() == [2, 0, 1, 2]
    assert match.is_novel.tolist() == [True, True, True, False]
    assert not indexer.match(rows.astype(np.float32)).is_novel.any()


def test_a_refused_fit_keeps_the_earlier_one():
    model = HadamardClassifier(32).fit(X[:50], Y[:50])
    expected = model.predict(QUERIES)
    for rows, labels in (X[:9, :5], Y[:8]), (np.full((9, 5), np.inf), Y[:9]):
        with pytest.raises(InputError):
            model.fit(rows, labels)
    np.testing.assert_array_equal(model.predict(QUERIES), expected)


def test_an_array_of_another_size_is_refused():
    indexer = HadamardIndexer(moduli=[7, 11]).fit(X[:9])
    indexer.arrays_[1] = hadamard.HadamardArray(19)
    with pytest.raises(InputError, match="keep their sizes"):
        indexer.transform(X[:9])


def test_an_outlier_does_not_hide_the_other_rows():
    rows = [[1, 1], [2, 2], [3, 3], [1e6, 1e6]]
    assert HadamardClassifier().fit(rows, list("abcd")).predict(rows).tolist() == list("abcd")


def test_a_row_of_zeros_among_rare_features_is_seen():
    rows = np.r_[np.eye(200), np.zeros((1, 200))]
    assert HadamardIndexer().fit(rows).match(rows[-1:]).row.tolist() == [200]


def test_output_codes_refuse_weights_that_would_go_to_the_wrong_classes():
    learner = DecisionTreeClassifier(class_weight={0: 1, 1: 50})
    with pytest.raises(InputError, match="pass sample_weight"):
        dendril.HadamardOutputCodeClassifier(learner).fit(X, Y)
