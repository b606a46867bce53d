import numpy as np
import pytest
from scipy.optimize import nnls

import dendril
from dendril.errors import InputError
from dendril.unmixing import abundances
from dendril.unmixing.mixtures import CONSTRAINTS, MixtureModel
from tests.mixing import mixed


def rmse(found, shares):
    return np.sqrt(np.mean((found - shares) ** 2))


def oracle(pixel, endmembers, constraint):
    if constraint == "none":
        return np.linalg.lstsq(endmembers.T, pixel)[0]
    if constraint == "full":  # Heinz and Chang: a heavy extra equation
        return nnls(np.vstack([endmembers.T, np.full(len(endmembers), 1e5)]), np.r_[pixel, 1e5])[0]
    weights = nnls(endmembers.T, pixel)[0]
    return weights / weights.sum() if constraint == "scaled" else weights


@pytest.mark.parametrize("constraint", ["full", "scaled", "nonnegative", "none"])
@pytest.mark.parametrize("count", [1, 3, 9])
def test_shares_are_scipys(constraint, count):
    pixels, endmembers, _ = mixed(count, 60, noise=0.05, shade=0.4)
    expected = [oracle(pixel, endmembers, constraint) for pixel in pixels]
    np.testing.assert_allclose(abundances(pixels, endmembers, constraint), expected, atol=1e-7)


@pytest.mark.parametrize("constraint", ["full", "nonnegative", "none"])
def test_the_residual_is_what_the_fit_leaves(constraint):
    pixels, endmembers, _ = mixed(size=50, shade=0.4)
    shares, residuals = MixtureModel.of(endmembers, constraint).solve(pixels)
    np.testing.assert_allclose(residuals, np.sqrt(((pixels - shares @ endmembers) ** 2).mean(1)))


@pytest.mark.parametrize("shade", [0, 0.01, 0.05, 0.5])
def test_auto_is_as_good_as_the_better_of_full_and_scaled(shade):
    pixels, endmembers, shares = mixed(noise=0.03, shade=shade)
    auto, *others = (rmse(abundances(pixels, endmembers, c), shares) for c in CONSTRAINTS[:3])
    assert auto <= 1.02 * min(others)


@pytest.mark.parametrize("constraint", CONSTRAINTS)
@pytest.mark.parametrize("unit", [1e-9, 1e4])
def test_units_change_nothing(constraint, unit):
    pixels, endmembers, _ = mixed(size=300, shade=0.1)
    pixels -= 0.16  # some values are now negative
    expected = abundances(pixels, endmembers, constraint)
    found = abundances(pixels * unit, endmembers * unit, constraint)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_layout_and_threads_change_no_bit():
    pixels, endmembers, _ = mixed(size=25_000, shade=0.2)
    expected = abundances(pixels, endmembers)
    with dendril.thread_limit(1):
        found = abundances(np.asfortranarray(pixels), np.asfortranarray(endmembers))
    np.testing.assert_array_equal(found, expected)


def test_cubes_single_pixels_and_no_pixels_keep_their_shape():
    pixels, endmembers, _ = mixed(size=6)
    flat = abundances(pixels, endmembers, "full")
    cube = abundances(pixels.reshape(2, 3, -1), endmembers, "full")
    np.testing.assert_array_equal(cube, flat.reshape(2, 3, 4))
    np.testing.assert_array_equal(abundances(pixels[0], endmembers, "full"), flat[0])
    assert abundances(pixels[:0], endmembers).shape == (0, 4)


def test_integers_do_not_wrap():
    endmembers = np.array([[250, 10, 200], [10, 250, 200]], np.uint8)
    found = abundances(np.array([[130, 130, 200]], np.uint8), endmembers)
    np.testing.assert_allclose(found, [[0.5, 0.5]])


@pytest.mark.parametrize("constraint", ["auto", "full", "scaled", "nonnegative"])
@pytest.mark.parametrize("difference", [0, 1e-12, 1e-7])
def test_twins_split_their_share(constraint, difference):
    pixels, endmembers, shares = mixed(size=400)
    twin = endmembers[0] + difference * np.linspace(-1, 1, 100)
    found = abundances(pixels, np.vstack([endmembers, twin]), constraint)
    assert found.min() >= 0
    assert rmse(np.c_[found[:, 0] + found[:, 4], found[:, 1:4]], shares) < 0.01


@pytest.mark.parametrize("constraint", ["auto", "full"])
def test_a_black_endmember_takes_the_shade(constraint):
    _, endmembers, shares = mixed(size=100)
    found = abundances(
        0.6 * shares @ endmembers, np.vstack([endmembers, np.zeros(100)]), constraint
    )
    np.testing.assert_allclose(found, np.c_[0.6 * shares, np.full(100, 0.4)], atol=1e-9)


@pytest.mark.parametrize("constraint", ["auto", "scaled"])
def test_a_black_pixel_still_sums_to_one(constraint):
    pixels, endmembers, _ = mixed(size=200, shade=0.4)
    pixels[:2] = [[0], [-0.01]]
    np.testing.assert_allclose(abundances(pixels, endmembers, constraint).sum(axis=1), 1)


def test_one_more_endmember_than_bands_gives_barycentric_coordinates():
    triangle, shares = np.array([[1, 1], [5, 1], [2, 6]]), [[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]]
    np.testing.assert_allclose(abundances(shares @ triangle, triangle), shares, atol=1e-6)


@pytest.mark.parametrize(
    ("pixels", "endmembers", "constraint", "message"),
    [
        ([[1, 2]], [[1, 0], [1e-9, 0]], "scaled", r"zero, or nearly \(1\)"),
        ([[1, 2, 3]], [[1, 0, 0], [0, 1, 0], [2, 0, 0]], "none", r"depend on each other \(0, 2\)"),
        ([[1, 2], [1, np.nan]], np.eye(2), "auto", r"NaN at \[1, 1\]"),
        ([[np.inf, 2]], np.eye(2), "full", r"inf at \[0, 0\]"),
        ([[1, 2]], [[1, np.nan]], "full", r"endmembers holds NaN at \[0, 1\]"),
        ([[1, 2, 3]], np.eye(2), "full", "2 bands"),
        ([[1, 2]], np.zeros((2, 2)), "full", "all zero"),
        ([[1, 2]], np.ones((257, 2)), "full", "limit is 256"),
        ([[1, 2]], np.eye(2) * 1e200, "full", "cannot square"),
        ([[1, 2]], np.eye(2), "fcls", "constraint must be one of"),
    ],
)
def test_bad_input_is_named(pixels, endmembers, constraint, message):
    with pytest.raises(InputError, match=message):
        abundances(pixels, endmembers, constraint)


def test_endmembers_that_change_in_place_are_read_again():
    endmembers = np.eye(2)
    assert abundances([4, 6], endmembers, "nonnegative").tolist() == [4, 6]
    endmembers *= 2
    assert abundances([4, 6], endmembers, "nonnegative").tolist() == [2, 3]
