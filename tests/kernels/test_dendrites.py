import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import log_softmax, logsumexp

from dendril.kernels.dendrites import Dendrites, Schedule, class_scores, cluster_centres, train
from dendril.kernels.flattening import flatten
from tests.kernels.support import ROUTES, forced


def random_dendrites(rng, is_box):
    centres, slopes = np.float32(rng.normal(size=(6, 5))), np.float32(rng.uniform(0.3, 1, (6, 5)))
    return Dendrites(centres, slopes, np.float32(rng.normal(size=6)), np.arange(6) // 2, is_box)


@pytest.mark.parametrize("route", ROUTES)
def test_class_scores(route):
    rng = np.random.default_rng(0)
    dendrites, Z = (
        random_dendrites(rng, np.arange(6) % 3 == 0),
        np.float32(rng.normal(size=(70, 8))),
    )
    expected = np.full((70, 3), -np.inf)
    for centre, slope, bias, label, is_box in zip(*dendrites, strict=True):
        for z, scores in zip(Z, expected, strict=True):
            cost = (max if is_box else sum)(slope * abs(z[:5] - centre))
            scores[label] = max(scores[label], bias - cost)
    with forced(route):
        np.testing.assert_allclose(class_scores(Z, dendrites, 3), expected, atol=1e-5)


def test_flattening_is_linear_then_a_fourth_root_then_level_by_either_route():
    deviations = np.array([0.5, -1, 16, -81, 1e4, -1e300, np.inf, np.nan])
    expected = np.array([0.5, -1, 5, -9, 37, -37, 37, 28]) / 4
    X = np.r_[np.tile(3 + 2 * deviations, (13, 1)).T, np.random.default_rng(0).normal(size=(9, 13))]
    results = []
    for route in ROUTES:
        with forced(route):
            results.append(flatten(X, *(np.full(13, each) for each in (3.0, 2.0, 4.0, 7.0))))
    assert np.array_equal(results[0][:8].T, np.tile(expected, (13, 1)))
    assert np.array_equal(*results)


def test_adams_first_step_goes_against_the_gradient():
    rng = np.random.default_rng(0)
    dendrites, labels = random_dendrites(rng, np.zeros(6, bool)), rng.integers(3, size=64)
    Z = np.float32(np.pad(rng.normal(size=(64, 5)), ((0, 0), (0, 3))))

    def loss(weights):
        centres, slopes, biases = (
            weights[:30].reshape(6, 5),
            weights[30:60].reshape(6, 5),
            weights[60:],
        )
        responses = biases - (slopes * np.abs(Z[:, None, :5] - centres)).sum(axis=2)
        scores = 0.5 * logsumexp(responses.reshape(64, 3, 2) / 0.5, axis=2)
        return -log_softmax(scores, axis=1)[range(64), labels].sum()

    stepped = train(
        Z, labels, np.arange(64), dendrites, Schedule(1, *[0.01] * 3, 0.5, 0.5, 0, 0, 0), 0
    )
    before, after = (
        np.concatenate([a.ravel() for a in d[:3]], dtype=float) for d in (dendrites, stepped)
    )
    gradient = approx_fprime(before, loss)
    is_clear = np.abs(gradient) > 0.15
    assert is_clear.sum() > 45
    np.testing.assert_allclose(
        (before - after)[is_clear], 0.01 * np.sign(gradient[is_clear]), rtol=0.1
    )


def test_a_lone_centre_is_about_its_class_mean():
    Z = np.float32(
        np.random.default_rng(0).normal(size=(200, 8)) + np.repeat([0, 50], 100)[:, None]
    )
    centres = cluster_centres(Z, np.arange(200), np.array([0, 100, 100, 200]), 1, 0)
    np.testing.assert_allclose(centres, np.repeat([[0], [0], [50]], 8, axis=1), atol=0.8)
