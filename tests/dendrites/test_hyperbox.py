import copy
import itertools
import pickle
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import load_wine, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import dendril
from benchmarks.harness import peak_bytes
from dendril import HyperboxClassifier
from dendril.errors import FileError, InputError
from dendril.kernels.threads import thread_limit
from tests.dendrites.saved_hyperbox import LABELS as SAVED_LABELS
from tests.dendrites.saved_hyperbox import MODELS
from tests.dendrites.saved_hyperbox import X as SAVED_ROWS
from tests.kernels.support import LAYOUTS

both_methods = pytest.mark.parametrize("method", ["merge", "eliminate"])


def table(rows, features=3, noise=0.1, gaps=0.0, levels=None, seed=0):
    """Three classes in features of very different units. `levels` makes ties and duplicates."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    y = (X[:, 0] > 0) + 2 * (X[:, -1] > 0.5) * (X[:, 0] <= 0)
    y = np.where(rng.random(rows) < noise, rng.integers(0, 3, rows), y)
    X = (np.round(X * levels) if levels else X) * 10.0 ** (np.arange(features) % 7 - 2) + 3
    return np.where(rng.random(X.shape) < gaps, np.nan, X), y


def majority(X, y):
    votes = {}
    keys = [tuple(None if value != value else value for value in row) for row in X.tolist()]
    for key, label in zip(keys, y.tolist(), strict=True):
        votes.setdefault(key, Counter())[label] += 1
    return [min(votes[key].items(), key=lambda pair: (-pair[1], pair[0]))[0] for key in keys]


def meet(first, second):
    """Whether each of some boxes meets each of others."""
    return ((first[:, None, 0] <= second[:, 1]) & (first[:, None, 1] >= second[:, 0])).all(axis=2)


def assert_classes_are_apart(model):
    differ = model.dendrite_classes_[:, None] != model.dendrite_classes_
    assert not (meet(model.boxes_, model.boxes_) & differ).any()


@both_methods
def test_scikit_learns_checks(method):
    results = check_estimator(HyperboxClassifier(method), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@both_methods
@pytest.mark.parametrize("margin", [0, 0.05])
@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"noise": 1},
        {"features": 1},
        {"features": 19},
        {"gaps": 0.2},
        {"levels": 2, "gaps": 0.1},
    ],
    ids=str,
)
def test_every_training_row_gets_the_commonest_label_of_its_equals(method, margin, kind):
    X, y = table(2500, **kind)
    model = HyperboxClassifier(method, margin=margin).fit(X, y)
    assert model.predict(X).tolist() == majority(X, y)
    assert not model.is_outside(X).any()


AWKWARD = [0.0, -0.0, 5e-324, -5e-324, 1.0, 1 + 2**-52, 1 - 2**-53, 3.3, 1e100, -1e100, np.nan]
AWKWARD += [np.nextafter(3.3, 4)]


@both_methods
@given(data=st.data(), rows=st.integers(1, 30), features=st.integers(1, 3))
def test_awkward_floats_are_fitted_exactly(method, data, rows, features):
    values = st.sampled_from(AWKWARD) | st.floats(-1e6, 1e6)
    X = data.draw(arrays(float, (rows, features), elements=values, fill=st.nothing()))
    y = data.draw(arrays(int, rows, elements=st.integers(0, 2), fill=st.nothing()))
    model = HyperboxClassifier(method).fit(X, y)
    network, inputs = model.to_neurons()
    assert model.predict(X).tolist() == majority(X, y)
    assert model.classes_[network.winners(inputs(X))].tolist() == majority(X, y)


@both_methods
def test_neighbouring_floats_and_narrow_integers_are_told_apart(method):
    close = 1.9 + np.arange(60)[:, None] * 2.0**-52
    for X in (np.vstack([close, [[0]] * 9, [[7]] * 9]), np.arange(256, dtype=np.uint8)[:, None]):
        y = np.arange(len(X)) % 2
        assert HyperboxClassifier(method).fit(X, y).predict(X).tolist() == majority(X, y)


@both_methods
def test_thousands_of_equal_rows_end_cleanly(method):
    X, y = np.zeros((5000, 2)), np.arange(5000) % 3 == 0
    assert HyperboxClassifier(method).fit(X, y).predict([[0, 0], [4, 1]]).tolist() == [False] * 2
    X[3] = 1
    assert HyperboxClassifier(method).fit(X, y).predict([[0, 0], [1, 1]]).tolist() == [False, True]


@pytest.mark.parametrize("features", [2, 11])
def test_merged_boxes_keep_their_limits(features):
    X, y = table(3000, features, noise=0.05)  # several cells, whose margins overlap
    model = HyperboxClassifier(margin=0.03, max_size=0.2).fit(X, y)
    assert_classes_are_apart(model)
    sides = ((model.boxes_[:, 1] - model.boxes_[:, 0]) / model.scale_).mean(axis=1)
    specks = np.stack([X, X], axis=1)
    assert (sides <= 0.2001 * meet(model.boxes_, specks).sum(axis=1) ** (1 / features)).all()
    widened = model.boxes_[sides > 0] + np.outer([-0.0299, 0.0299], model.scale_)
    assert len(widened) > 20
    assert not (meet(widened, specks) & (model.dendrite_classes_[sides > 0, None] != y)).any()


def test_boxes_merge_across_cells():
    X = np.random.default_rng(0).random((20_000, 2))
    model = HyperboxClassifier().fit(X, X[:, 1] > 0.3)
    assert model.n_dendrites_ == 2


def test_the_nearest_merged_box_wins():
    model = HyperboxClassifier().fit(*table(4000, noise=0.3))
    assert_classes_are_apart(model)
    probes = table(300, gaps=0.1, seed=1)[0]
    lower, upper = model.boxes_.swapaxes(0, 1)
    gaps = np.maximum(np.maximum(lower - probes[:, None], probes[:, None] - upper), 0)
    gains = 1 + 4 * np.minimum((upper - lower) / model.scale_, 1).mean(axis=1)
    distances = gains * np.nansum(gaps / model.scale_, axis=2)
    assert model.n_dendrites_ > 500  # enough for the search to pass over some
    assert [why.dendrite for why in model.explain(probes)] == distances.argmin(axis=1).tolist()
    assert np.array_equal(model.is_outside(probes), distances.min(axis=1) > 0)


def test_elimination_cuts_holes_with_faces_midway():
    X, y = [[0, 0], [0, 8], [8, 0], [8, 8], [4, 2], [4, 6], [2, 4], [6, 4], [4, 4]], [0] * 8 + [1]
    model = HyperboxClassifier("eliminate").fit(X, y)
    assert model.boxes_.tolist() == [[[-1, -1], [9, 9]], [[3, 3], [5, 5]], [[3, 3], [5, 5]]]
    assert model.is_hole_.tolist() == [False, True, False]
    assert model.is_outside([[1, 1], [4.5, 4], [4, 4], [10, 1]]).tolist() == [0, 0, 0, 1]
    assert model.rules().splitlines()[1] == "    1: but not 0 if 3 < x0 < 5 and 3 < x1 < 5"
    assert model.explain([[2.5, 4]])[0].rule.endswith("the row is clear of this hole")


@both_methods
def test_it_generalises_from_raw_features(method):
    assert cross_val_score(HyperboxClassifier(method), *load_wine(return_X_y=True)).mean() > 0.88
    X, y = make_moons(900, noise=0.15, random_state=0)
    X[0, 0] = 1e12  # an outlier must not flatten its feature
    assert HyperboxClassifier(method).fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.96


@both_methods
def test_units_layout_and_threads_change_nothing(method):
    (X, y), probes = table(3000), table(300, seed=1)[0]
    with thread_limit(1):
        model = HyperboxClassifier(method).fit(X, y)
    with thread_limit(3):
        for layout in LAYOUTS.values():
            again = HyperboxClassifier(method).fit(layout(X), y)
            assert np.array_equal(again.boxes_, model.boxes_)
            assert np.array_equal(again.predict(layout(probes)), model.predict(probes))
    units = np.array([2.0**30, 2.0**-20, 4])
    rescaled = HyperboxClassifier(method).fit(X * units, y)
    assert np.array_equal(rescaled.predict(probes * units), model.predict(probes))


@both_methods
@pytest.mark.parametrize("kind", [{}, {"gaps": 0.02}, {"levels": 2}, {"features": 9}], ids=str)
@pytest.mark.parametrize("is_sorted", [False, True])
def test_partial_fit_stays_exact_on_all_that_it_has_seen(method, kind, is_sorted):
    X, y = table(600, **kind)
    order = np.argsort(y * is_sorted, kind="stable")
    X, y, model = X[order], y[order], HyperboxClassifier(method)
    for start, stop in itertools.pairwise([*range(20), *range(20, 601, 29)]):
        model.partial_fit(X[start:stop], y[start:stop], classes=[0, 1, 2])
        assert model.predict(X[:stop]).tolist() == majority(X[:stop], y[:stop])
        if method == "merge" and "gaps" not in kind:
            assert_classes_are_apart(model)
    if method == "merge" and "gaps" not in kind:
        claimed = np.array(re.findall(r"\((\d+) rows?\)", model.rules()), int)
        assert (claimed <= meet(model.boxes_, np.stack([X, X], axis=1)).sum(axis=1)).all()


@both_methods
def test_partial_fit_leaves_distant_boxes_alone(method):
    X, y = table(3000)
    model = HyperboxClassifier(method).fit(X[:-3], y[:-3])
    before = set(map(bytes, model.boxes_))
    model.partial_fit(X[-3:], (y[-3:] + 1) % 3)
    assert 0.9 * len(before) < len(before & set(map(bytes, model.boxes_))) < len(before)


@both_methods
def test_partial_fit_takes_a_large_batch_a_new_gap_and_a_feature_that_starts_to_vary(method):
    X, y = table(9000, noise=0.3 if method == "merge" else 0.02)
    X[:-2, 1], X[-2], X[-1], y[-3:] = 5, X[-3], X[-3], [0, 1, 2]
    X[-3, 1], X[-2, 1], X[-1, 1:] = 5, 6, [5, np.nan]
    model = HyperboxClassifier(method).fit(X[:5000], y[:5000])
    for start, stop in itertools.pairwise([5000, 8998, 8999, 9000]):
        assert model.partial_fit(X[start:stop], y[start:stop]).score(X[:stop], y[:stop]) == 1


@both_methods
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_no_attack_within_the_certified_radius_succeeds(method, gaps):
    rng = np.random.default_rng(2)
    corners = np.array([each for each in itertools.product([-1, 0, 1], repeat=3) if any(each)])
    moves = np.vstack([corners, rng.normal(size=(40, 3))])
    moves /= np.linalg.norm(moves, 1 if method == "merge" else np.inf, axis=1, keepdims=True)

    def flipped(seed):
        X, y = table(1500, gaps=gaps, seed=seed)
        model = HyperboxClassifier(method).fit(X, y)
        probes = np.vstack([X[:100], table(150, gaps=0.05, seed=1)[0]])
        steps = model.certified_radius(probes)[:, None] * moves[:, None] * model.scale_
        moved = probes + np.multiply.outer([0.5, 1, 1.5], steps)
        answers = model.predict(moved.reshape(-1, 3)).reshape(3, len(moves), -1)
        return (answers != model.predict(probes)).any(axis=1)

    within, at, beyond = np.hstack([flipped(seed) for seed in (0, 2)])
    assert not within.any()
    assert not at.any()
    assert beyond.mean() > 0.3  # so the radii are not merely small


@both_methods
def test_the_radius_reaches_the_boundary_between_two_classes(method):
    model = HyperboxClassifier(method, max_size=np.inf).fit([[0], [2], [8], [10]], [0, 0, 1, 1])
    assert model.certified_radius([[3], [2], [6]]) * model.scale_ == pytest.approx([2, 3, 1])
    assert HyperboxClassifier(method).fit([[0], [2]], [1, 1]).certified_radius([[5]]) == np.inf


@both_methods
@pytest.mark.parametrize("kind", [{}, {"levels": 2, "features": 6}, {"gaps": 0.1}], ids=str)
def test_its_neurons_make_the_same_predictions(method, kind):
    X, y = table(300, **kind)
    model = HyperboxClassifier(method).partial_fit(X, y + 1, classes=[0, 1, 2, 3])
    probes = np.vstack([X, table(300, **kind | {"gaps": 0.05}, seed=1)[0]])
    network, inputs = model.to_neurons()
    expected, is_outside = model.predict(probes), model.is_outside(probes)
    model.fit([[0]], [0])
    assert np.array_equal(network.winners(inputs(probes)), expected)
    assert np.array_equal(~network(inputs(probes)).any(axis=1), is_outside)


PETS = pd.DataFrame(
    {
        "mass": [3.5, 4.25, None, 30, 42, 28],
        "coat": ["short", "long", "short", "wiry", "wiry", "wiry"],
        "born": [1700000000, 1700000060, 1700000030, 1700000000, 1700000090, 1700000045],
        "legs": 4,
    }
)
KINDS = ["cat"] * 3 + ["dog"] * 3


def test_rules_and_explanations_use_the_names_and_units_of_the_table():
    model = HyperboxClassifier(max_size=np.inf).fit(PETS, KINDS)
    assert model.rules().splitlines() == [
        "0: cat if (3.5 ≤ mass ≤ 28 or missing) and coat is in {long, short} and "
        "1700000000 ≤ born ≤ 1700000060 (3 rows)",
        "1: dog if 28 ≤ mass ≤ 42 and coat is wiry and 1700000000 ≤ born ≤ 1700000090 (3 rows)",
        "Otherwise, the class of the nearest box.",
    ]
    probes = PETS.iloc[[0, 4]].assign(mass=[4, 55], coat=["unheard of", "wiry"])
    first, second = model.explain(probes)
    assert (first.label, first.dendrite, second.label, second.dendrite) == ("cat", 0, "dog", 1)
    assert second.rule.endswith("(3 rows); it is the nearest, though mass = 55")
    assert [first.radius, second.radius] == model.certified_radius(probes).tolist()


@both_methods
def test_it_works_in_a_pipeline_and_a_search(method):
    X, y = table(200, noise=0, gaps=0.02)
    pipeline = make_pipeline(SimpleImputer(), HyperboxClassifier(method))
    search = GridSearchCV(pipeline, {"hyperboxclassifier__margin": [0, 0.1]}, cv=2).fit(X, y)
    assert search.best_score_ > 0.8


@both_methods
def test_a_saved_model_answers_alike_and_learns_on(method, tmp_path):
    X, y = table(400, gaps=0.05)
    model = HyperboxClassifier(method, keep_rows=True).fit(X[:300], y[:300])
    dendril.save(model, tmp_path / "model.npz")
    for again in (dendril.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert again.explain(X) == model.explain(X)
        assert again.partial_fit(X[300:], y[300:]).predict(X).tolist() == majority(X, y)


@pytest.mark.parametrize("name", MODELS)
def test_the_models_kept_for_the_file_format(name):
    fit, method, probes, answers = MODELS[name]
    assert getattr(fit(), method)(probes).tolist() == answers


def test_a_file_with_mismatched_arrays_is_refused(tmp_path):
    dendril.save(HyperboxClassifier().fit(*table(50)), path := tmp_path / "model.npz")
    with np.load(path) as file:
        members = dict(file)
    np.savez(path, **members | {"state.upper": members["state.upper"][:, :2]})
    with pytest.raises(FileError, match="upper has 2 coordinates"):
        dendril.load(path)


@both_methods
def test_by_default_no_file_holds_the_training_rows(method, tmp_path):
    X = np.random.default_rng(0).random((5000, 2))
    X[0], y = [0.25 + 1e-9, 0.5], X[:, 0] > 0.5
    y[0] = False
    model = HyperboxClassifier(method).fit(X[:4000], y[:4000]).partial_fit(X[4000:], y[4000:])
    dendril.save(model, path := tmp_path / "model.npz")
    for written in path.read_bytes(), pickle.dumps(model), pickle.dumps(model.to_neurons()):
        assert X[0].tobytes() not in written
        assert len(written) < X.nbytes / 5
    for again in dendril.load(path), pickle.loads(pickle.dumps(model)):
        assert again.score(X, y) == 1
        with pytest.raises(InputError, match="keep_rows=True"):
            again.partial_fit(X, y)
    for each in model, copy.deepcopy(model):
        assert each.partial_fit([[0.2, 0.2]], [True]).score([*X, [0.2, 0.2]], [*y, True]) == 1


def test_a_file_of_format_1_learns_on():
    model = dendril.load(Path(__file__).parents[1] / "io/models_v1/merged_boxes.npz")
    rows, labels = [*SAVED_ROWS, [0.5, 0.5]], [*SAVED_LABELS, "high"]
    assert model.partial_fit(rows[-1:], labels[-1:]).predict(rows).tolist() == labels


@both_methods
def test_one_more_row_copies_none_of_the_earlier_ones(method):
    X = np.random.default_rng(0).random((20_000, 4))
    model = HyperboxClassifier(method).fit(X, X[:, 0] > 0.5).partial_fit([[0.2] * 4], [False])
    assert peak_bytes(lambda: model.partial_fit([[0.7] * 4], [True])) < X.nbytes / 20


@both_methods
def test_a_tiny_unit_weighs_as_much_as_any_other(method):
    (X, y), probes = table(300), table(300, seed=1)[0]
    usual = HyperboxClassifier(method).fit(X, y)
    for units in np.array([2.0**-500, 1, 1]), 2.0**-900:
        model = HyperboxClassifier(method).fit(X * units, y)
        assert np.array_equal(model.predict(probes * units), usual.predict(probes))
        assert model.certified_radius(probes * units) == pytest.approx(
            usual.certified_radius(probes)
        )


def test_a_scale_is_the_range_weighted_by_the_variance_between_classes():
    X, y = table(500, features=4)
    low, high = np.sort(X, axis=0)[[5, -6]]
    clipped = X.clip(low, high)
    fitted = np.array([clipped[y == label].mean(axis=0) for label in y])
    shares = fitted.var(axis=0) / clipped.var(axis=0)
    says = np.sqrt(0.5 + shares / (shares.mean() + 3 / 500))
    assert HyperboxClassifier().fit(X, y).scale_ == pytest.approx((high - low) * says.mean() / says)


@pytest.mark.parametrize(
    ("settings", "X", "cause"),
    [
        ({"method": "grow"}, [[0], [1]], "method must be one of"),
        ({"keep_rows": "no"}, [[0], [1]], "keep_rows must be"),
        ({"margin": -1}, [[0], [1]], "margin must be"),
        ({"margin": "wide"}, [[0], [1]], "margin must be"),
        ({"max_size": np.nan}, [[0], [1]], "max_size must be"),
        ({}, [[0], [-1e200]], r"within ±1e\+100.*\[1, 0\]"),
    ],
)
def test_bad_input_is_named(settings, X, cause):
    model = HyperboxClassifier(**settings)
    with pytest.raises(InputError, match=cause):
        model.fit(X, [0, 1])
    with pytest.raises(NotFittedError):
        model.rules()


def test_a_refused_batch_leaves_the_model_as_it_was():
    model = HyperboxClassifier().fit([[0], [1]], [0, 1])
    for X, y, classes in (([[2]], [5], None), ([[1e200]], [0], None), ([[2]], [0], [0, 1, 2])):
        with pytest.raises(InputError):
            model.partial_fit(X, y, classes)
    assert model.predict([[0], [2]]).tolist() == [0, 1]
