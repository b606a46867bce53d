import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.datasets import load_digits, make_blobs
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from dendril import HadamardOutputCodeClassifier, save
from dendril.errors import InputError
from dendril.hadamard.output_codes import code_book

TREE = DecisionTreeClassifier(random_state=0)


@parametrize_with_checks([HadamardOutputCodeClassifier(each) for each in (TREE, Ridge())])
def test_scikit_learns_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("classes", "length", "columns", "distance"),
    [
        (2, None, 1, 1),
        (3, None, 3, 2),
        (4, None, 7, 4),
        (7, None, 7, 4),
        (10, None, 11, 6),
        (26, None, 31, 16),
        (3, 31, 3, 2),
    ],
)
def test_no_column_is_constant_or_repeated(classes, length, columns, distance):
    for seed in range(5):
        book = code_book(classes, length, np.random.RandomState(seed))
        splits = {frozenset(np.flatnonzero(column != column[0])) for column in book.T}
        assert len(splits - {frozenset()}) == book.shape[1] == columns
        assert min((a != b).sum() for a, b in itertools.combinations(book, 2)) == distance


def test_it_beats_random_codes_of_the_same_length():
    X, y = load_digits(return_X_y=True)
    models = [
        model
        for seed in range(3)
        for model in (
            HadamardOutputCodeClassifier(TREE, random_state=seed),
            OutputCodeClassifier(TREE, code_size=1.15, random_state=seed),
        )
    ]
    scores = [model.fit(X[:900], y[:900]).score(X[900:], y[900:]) for model in models]
    assert np.mean(scores[::2]) > np.mean(scores[1::2]) + 0.02


@pytest.mark.parametrize("learner", [TREE, LinearSVC(), Ridge(), LogisticRegression()], ids=str)
def test_any_learner_serves_and_two_wrong_ones_are_outvoted(learner):
    X, y = make_blobs(200, 12, centers=10, cluster_std=0.3, random_state=0)
    model = HadamardOutputCodeClassifier(learner).fit(X, y)
    assert model.score(X, y) == 1
    model.code_book_[:, :2] *= -1
    assert model.score(X, y) > 0.9


def test_two_classes_keep_the_learners_probabilities_and_weights():
    X, y = make_blobs(50, centers=2, cluster_std=3, random_state=0)
    weights = np.arange(50.0)
    model = HadamardOutputCodeClassifier(LogisticRegression()).fit(X, y, sample_weight=weights)
    plain = LogisticRegression().fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(model.predict_proba(X), plain.predict_proba(X), atol=1e-8)


def test_weights_are_routed_through_a_pipeline():
    X, y = make_blobs(50, centers=2, cluster_std=3, random_state=0)
    weights = np.arange(50.0)
    plain = LogisticRegression().fit(X, y, sample_weight=weights)
    with config_context(enable_metadata_routing=True):
        learner = LogisticRegression().set_fit_request(sample_weight=True)
        model = make_pipeline(HadamardOutputCodeClassifier(learner)).fit(
            X, y, sample_weight=weights
        )
    np.testing.assert_allclose(model.predict_proba(X), plain.predict_proba(X), atol=1e-8)


def test_saving_another_librarys_learners_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"DecisionTreeClassifier cannot be saved.* pickle"):
        save(HadamardOutputCodeClassifier(TREE).fit(np.eye(3), range(3)), tmp_path / "model.npz")


def test_jobs_change_nothing():
    X, y = make_blobs(60, centers=5, cluster_std=3, random_state=0)
    with pytest.importorskip("joblib").parallel_config("threading"):
        one, two = (HadamardOutputCodeClassifier(TREE, n_jobs=n).fit(X, y) for n in (1, 2))
    np.testing.assert_array_equal(one.predict_proba(X + 1), two.predict_proba(X + 1))


@pytest.mark.parametrize("kind", [list, pd.Series])
def test_text_reaches_a_pipeline(kind):
    texts, learner = (
        kind(["red rose", "blue sea", "green leaf"]),
        make_pipeline(CountVectorizer(), MultinomialNB()),
    )
    model = HadamardOutputCodeClassifier(learner).fit(texts, list("rbg"))
    assert model.predict(kind(["sea", "a leaf"])).tolist() == ["b", "g"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (HadamardOutputCodeClassifier(TREE, code_length=3), "at least 5"),
        (HadamardOutputCodeClassifier(TREE, code_length=8), "try 7 or 11"),
        (HadamardOutputCodeClassifier("tree"), "fit and predict"),
    ],
)
def test_bad_settings_are_refused(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(np.eye(5), range(5))
