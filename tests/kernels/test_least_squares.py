import numpy as np
import pytest
from scipy.optimize import nnls

from dendril.kernels import active_set
from dendril.kernels.least_squares import solve_nonnegative
from dendril.kernels.threads import thread_limit
from tests import naive
from tests.kernels.support import LAYOUTS, ROUTES, forced

WEIGHTS = [0, 0.3, 1e4, np.inf]
FLAWS = {
    "duplicate": lambda E: np.vstack([E, E[1]]),
    "near duplicate": lambda E: np.vstack([E[1] + 1e-6 * E[0, ::-1], E]),
    "zero": lambda E: np.vstack([E[:2], 0 * E[0], E[2:]]),
    "all zero": lambda E: 0 * E,
    "brighter copy": lambda E: np.vstack([E, 2 * E[0]]),
    "mixture": lambda E: np.vstack([E.mean(axis=0), E]),
    "fewer bands than endmembers": lambda E: E[:, :2],
}


@pytest.fixture(params=ROUTES)
def route(request):
    with forced(request.param):
        yield


def random_endmembers(count):
    return np.random.default_rng(count).random((count, count + 8))


def pixels_of(endmembers, count=21):
    """Shaded and noisy mixtures, after a black, a pure and an opposed pixel."""
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(len(endmembers), 0.3), count) * rng.uniform(0.5, 1.5, (count, 1))
    pixels = shares @ endmembers + rng.normal(0, 0.05, (count, endmembers.shape[1]))
    pixels[:3] = 0 * endmembers[0], endmembers[-1], -endmembers[0]
    return pixels


def solve(pixels, endmembers, weight):
    return solve_nonnegative(endmembers @ endmembers.T, pixels @ endmembers.T, weight)[0]


def scipy_shares(pixels, endmembers, weight):
    system = np.vstack([endmembers.T, np.full(len(endmembers), weight**0.5)])
    return [nnls(system, np.r_[pixel, weight**0.5], maxiter=10_000)[0] for pixel in pixels]


@pytest.mark.parametrize("weight", WEIGHTS[:-1])
@pytest.mark.parametrize("count", [1, 2, 7, 19, 40])
def test_shares_match_scipy(count, weight, route):
    endmembers = random_endmembers(count)
    pixels = pixels_of(endmembers)
    expected = scipy_shares(pixels, endmembers, weight)
    np.testing.assert_allclose(solve(pixels, endmembers, weight), expected, atol=1e-9)


def test_shares_of_real_minerals_match_scipy(shared_data, route):
    endmembers = np.load(shared_data("spectra/usgs_minerals.npz"))["spectra"][::2].astype(float)
    pixels = pixels_of(endmembers)
    expected = scipy_shares(pixels, endmembers, 1)
    np.testing.assert_allclose(solve(pixels, endmembers, 1), expected, atol=1e-7)


@pytest.mark.parametrize("greedy_rounds", [0, active_set._GREEDY_ROUNDS])
@pytest.mark.parametrize("weight", WEIGHTS)
@pytest.mark.parametrize("count", [1, 3, 6])
def test_shares_match_a_search_of_every_support(count, weight, greedy_rounds, monkeypatch):
    """Few pixels outlast the greedy rounds, so the descending rounds also run alone."""
    monkeypatch.setattr(active_set, "_GREEDY_ROUNDS", greedy_rounds)
    endmembers = random_endmembers(count)
    pixels = pixels_of(endmembers)
    expected = [naive.nonnegative_shares(pixel, endmembers, weight) for pixel in pixels]
    with forced("numpy"):
        np.testing.assert_allclose(solve(pixels, endmembers, weight), expected, atol=1e-9)


@pytest.mark.parametrize("weight", WEIGHTS)
@pytest.mark.parametrize("flaw", FLAWS)
def test_dependent_endmembers_still_give_the_best_fit(flaw, weight, route):
    endmembers = FLAWS[flaw](random_endmembers(4))
    pixels = pixels_of(endmembers)
    for pixel, shares in zip(pixels, solve(pixels, endmembers, weight), strict=True):
        best = naive.nonnegative_shares(pixel, endmembers, weight)
        cost, least = (naive.mixture_cost(a, pixel, endmembers, weight) for a in (shares, best))
        assert cost == pytest.approx(least, abs=1e-10)
        assert shares.min() >= 0
        assert weight < np.inf or shares.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("unit", [1e-9, 1e4])
@pytest.mark.parametrize("weight", WEIGHTS)
def test_units_change_nothing(weight, unit, route):
    endmembers = random_endmembers(6)
    pixels = pixels_of(endmembers)
    scaled = solve(pixels * unit, endmembers * unit, weight * unit**2)
    np.testing.assert_allclose(scaled, solve(pixels, endmembers, weight), atol=1e-11)


@pytest.mark.parametrize("weight", WEIGHTS)
@pytest.mark.parametrize("flaw", ["near duplicate", "fewer bands than endmembers"])
def test_bits_do_not_depend_on_route_threads_layout_or_neighbours(flaw, weight):
    endmembers = FLAWS[flaw](random_endmembers(19))
    gram, targets = endmembers @ endmembers.T, pixels_of(endmembers, 1501) @ endmembers.T
    with forced("numpy"):
        expected = np.c_[solve_nonnegative(gram, targets, weight)]
    with forced("compiled"), thread_limit(3):
        for layout in LAYOUTS.values():
            shares = solve_nonnegative(layout(gram), layout(targets), weight)
            np.testing.assert_array_equal(np.c_[shares], expected)
        alone = [np.c_[solve_nonnegative(gram, target[None], weight)] for target in targets[:50]]
    np.testing.assert_array_equal(np.vstack(alone), expected[:50])


@pytest.mark.parametrize("weight", WEIGHTS)
def test_the_explained_energy_is_what_the_fit_removes(weight, route):
    endmembers = random_endmembers(5)
    pixels = pixels_of(endmembers)
    shares, explained = solve_nonnegative(endmembers @ endmembers.T, pixels @ endmembers.T, weight)
    removed = pixels**2 - (pixels - shares @ endmembers) ** 2
    np.testing.assert_allclose(explained, removed.sum(axis=1), atol=1e-12)


def test_float32_is_solved_in_float64(route):
    shares, _ = solve_nonnegative(np.eye(2, dtype="float32"), np.float32([[0.5, 2**-30]]), np.inf)
    np.testing.assert_allclose(shares, [[0.75 - 2**-31, 0.25 + 2**-31]], rtol=1e-14)


def test_a_nan_pixel_spares_its_neighbours(route):
    shares, explained = solve_nonnegative(np.eye(2), np.array([[3, -1], [np.nan, 1], [1, 2]]))
    assert shares[::2].tolist() == [[3, 0], [1, 2]]
    assert np.isnan(explained).tolist() == [False, True, False]


def test_no_pixels_give_no_shares(route):
    assert solve_nonnegative(np.eye(3), np.empty((0, 3)))[0].shape == (0, 3)
