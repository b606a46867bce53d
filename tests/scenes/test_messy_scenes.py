"""What `unmix` drops, masks and keeps with no option set."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.truth import matched
from dendril import open_cube, unmix
from dendril.errors import InputError
from dendril.io.bands import Bands
from tests.mixing import mixed, smooth_spectra, worst_angle

ROWS, COLUMNS = 70, 60
PIXELS, SPECTRA, _ = mixed(size=ROWS * COLUMNS)
SCATTERED = np.arange(3, 63, 3), np.arange(3, 63, 3) * 7 % 55 + 2
UNEQUAL = np.linspace(0.9, 1.1, 20)  # one far value that comes again would be fill


@pytest.fixture
def cube():
    return PIXELS.reshape(ROWS, COLUMNS, -1).astype(np.float32)


def assert_finds_the_materials(result):
    assert len(result.endmembers) == 4
    assert worst_angle(result.endmembers, SPECTRA[:, result.bands.numbers - 1]) < 0.5


def assert_masks(result, *places):
    expected = np.zeros(result.residual.shape, bool)
    for place in places:
        expected[place] = True
    np.testing.assert_array_equal(np.isnan(result.residual), expected)
    np.testing.assert_array_equal(np.isnan(result.abundances).any(axis=2), expected)
    assert sum(result.summary["pixels"]["masked"].values()) == expected.sum()


@pytest.mark.parametrize("fill", [-9999, 0, np.nan, np.inf, 0.3, 65535, -3.4e38, "a spectrum"])
@pytest.mark.parametrize("tiles", [1, 4])  # the larger scene is sampled
def test_padding_is_masked_exactly_and_changes_no_bit(cube, fill, tiles):
    cube = mixed(size=ROWS * COLUMNS * tiles).pixels.reshape(-1, COLUMNS, 100).astype(np.float32)
    padded = np.empty((len(cube) + 9, COLUMNS + 6, 100), np.float32)
    padded[:], inside = SPECTRA.mean(axis=0) if fill == "a spectrum" else fill, np.s_[2:-7, 5:-1]
    padded[inside] = cube
    plain, result = unmix(cube, axes="y,x,band"), unmix(padded, axes="y,x,band")
    np.testing.assert_array_equal(result.endmembers, plain.endmembers)
    np.testing.assert_array_equal(result.abundances[inside], plain.abundances)
    assert_masks(result, np.s_[:2], np.s_[-7:], np.s_[:, :5], np.s_[:, -1:])


def test_fill_is_followed_round_corners_but_a_panel_of_its_value_survives(cube):
    inlet = np.s_[:20, 10:12], np.s_[18:20, 10:30], np.s_[8:20, 28:30]
    for place in (*inlet, np.s_[40:45, 40:45]):
        cube[place] = 1.0
    assert_masks(unmix(cube), *inlet)


@pytest.mark.parametrize("level", [0.5, 1.0])
def test_a_flat_panel_is_a_material(cube, level):
    cube[30:35, 30:35] = level
    result = unmix(cube)
    assert_masks(result)
    np.testing.assert_allclose(result.endmembers[4], level, atol=0.01)
    assert result.abundances[30:35, 30:35, 4].min() > 0.98


def test_a_hole_of_fill_is_masked(cube):
    cube[30:35, 30:35] = -9999
    result = unmix(cube)
    assert_masks(result, np.s_[30:35, 30:35])
    assert result.summary["pixels"]["undeclared_fill"] == [-9999]


def test_deep_shadow_on_the_edge_keeps_its_shares(cube):
    cube *= np.random.default_rng(0).uniform(0.7, 1.3, (ROWS, COLUMNS, 1))
    lit = unmix(cube)
    cube[:12, :12] *= 0.01
    result = unmix(cube)
    assert_masks(result)
    order = matched(result.endmembers, lit.endmembers)[1]
    np.testing.assert_allclose(result.abundances[..., order], lit.abundances, atol=0.05)


@pytest.mark.parametrize(("gain", "offset"), [(1e-9, 0), (1, -0.25), (-1, 0)])
def test_tiny_and_signed_data_survive(cube, gain, offset):
    result = unmix(cube * gain + offset)
    assert_masks(result)
    assert worst_angle((result.endmembers - offset) / gain, SPECTRA) < 0.5


def test_a_simulations_pure_regions_are_no_fill():
    spectra = np.vstack([SPECTRA[:3], np.full(100, 0.4)])
    cube = spectra[np.pad(np.kron([[1, 2], [3, 0]], np.ones((8, 8), int)), ((0, 20), (0, 9)))]
    result = unmix(cube)
    assert_masks(result)
    np.testing.assert_allclose(result.abundances @ result.endmembers, cube, atol=1e-6)


def test_resampled_duplicates_are_no_fill(cube):
    assert_masks(unmix(cube[:20, :15].repeat(9, axis=0).repeat(9, axis=1), axes="y,x,band"))


def test_bands_are_dropped_before_pixels_are_masked(cube):
    cube[..., 3], cube[..., 10:13], cube[..., 20], cube[:40, :, 30] = np.nan, 0, -9999, np.nan
    cube[..., 50:54] = np.random.default_rng(0).normal(size=(ROWS, COLUMNS, 4))
    cube[5, 6, 70], cube[:, :2] = np.nan, -1
    result = unmix(cube)
    assert result.summary["bands"]["dropped"] == {
        "often missing": "4,31",
        "constant": "11-13,21",
        "only noise": "51-54",
    }
    assert_masks(result, np.s_[5, 6], np.s_[:, :2])
    assert_finds_the_materials(result)


def test_a_very_loud_band_goes_though_it_holds_some_signal(cube):
    """As at the edge of a water band, where the atmospheric correction divides by nearly zero."""
    cube[..., 40] = 8 * cube[..., 40] + np.random.default_rng(0).normal(0, 0.3, (ROWS, COLUMNS))
    result = unmix(cube)
    assert result.summary["bands"]["dropped"] == {"only noise": "41"}
    assert_finds_the_materials(result)


def test_declared_fill_and_bad_bands(cube):
    cube[..., 0], cube[..., 1], cube[8, 9, 40] = 7, 1e6 * cube[..., 1], 7
    bands = Bands.of(100, "", is_good=np.arange(100) != 1)
    result = unmix(replace(open_cube(cube), no_data=(7,), bands=bands))
    assert result.summary["bands"]["dropped"] == {"flagged bad": "2", "all fill": "1"}
    assert_masks(result, np.s_[8, 9])


@pytest.mark.parametrize(
    ("bands", "value"),
    [
        (np.arange(20) * 5, 3),
        (50, 2),
        (0, 2),
        (99, -2 * UNEQUAL),
        (slice(60, 63), 2),
        (77, 3e38 * UNEQUAL),
        (slice(50, None), -9999 * UNEQUAL[:, None]),
        (slice(None), np.random.default_rng(0).uniform(0, 1.5, (20, 100))),
    ],
)
def test_spikes_are_mapped_but_give_no_material(cube, bands, value):
    cube[(*SCATTERED, bands)] = value
    result = unmix(cube)
    assert_finds_the_materials(result)
    assert_masks(result)
    assert len(result.bands) == 100
    assert result.summary["pixels"]["outlier_share"] == pytest.approx(20 / 4200, rel=0.11)


@pytest.mark.parametrize("value", [0, -9999, 1.5, 65535])
def test_dead_and_hot_pixels_are_masked(cube, value):
    cube[SCATTERED] = value
    result = unmix(cube)
    assert_finds_the_materials(result)
    assert_masks(result, SCATTERED)


@pytest.mark.parametrize(
    ("place", "gain", "offset", "rows", "columns"),
    [
        (np.s_[:, 30], 1, 0.2, [], [30]),
        (np.s_[:, 30:32, 40:70], 1, 0.05, [], [30, 31]),
        (np.s_[20], np.linspace(0.5, 1.5, 100), 0, [20], []),
        (np.s_[:, 30:36], 1, 0.1 * np.sin(np.arange(100) / 7), [], range(30, 36)),
        (np.s_[:5], 1 + 0.3 * np.sin(np.arange(100) / 5), 0, range(5), []),
        (np.s_[:, ::15], 1, 0.1, [], [0, 15, 30, 45]),
    ],
)
def test_stripes_are_listed_and_give_no_material(cube, place, gain, offset, rows, columns):
    cube[place] = cube[place] * gain + offset
    result = unmix(np.pad(cube, ((3, 0), (2, 0), (0, 0))))
    assert_finds_the_materials(result)
    assert result.summary["pixels"]["striped_rows"] == [row + 3 for row in rows]
    assert result.summary["pixels"]["striped_columns"] == [column + 2 for column in columns]


@pytest.mark.parametrize("place", [np.s_[20, 10:22], np.s_[:, 20:24], np.s_[:3, :4]])
def test_a_thin_or_edge_object_is_a_material(cube, place):
    other = smooth_spectra(5, seed=9)[2]
    cube[place] = other + np.random.default_rng(0).normal(0, 0.004, cube[place].shape)
    assert worst_angle(unmix(cube).endmembers, np.vstack([SPECTRA, other])[-1:]) < 0.5


@pytest.mark.parametrize("ground", ["one material", "mixed"])
def test_a_straight_strip_of_other_materials_is_no_stripe(cube, ground):
    random, others = np.random.default_rng(0), smooth_spectra(5, seed=9)[[2, 4]]
    if ground == "one material":
        cube[:], others = SPECTRA[0] + random.normal(0, 0.004, cube.shape), others[:1]
    shares = random.dirichlet(np.full(len(others), 0.3), (ROWS, 6))
    cube[:, 20:26] = shares @ others + random.normal(0, 0.004, (ROWS, 6, 100))
    result = unmix(cube)
    assert result.summary["pixels"]["striped_columns"] == []
    assert worst_angle(result.endmembers, others) < 0.5


def test_the_order_of_wavelengths_changes_nothing(cube):
    cube[(*SCATTERED, 50)] = 2
    order = np.random.default_rng(0).permutation(100)
    bands = Bands.of(100, "", wavelengths=0.4 + order / 50)
    plain, result = unmix(cube), unmix(replace(open_cube(cube[..., order]), bands=bands))
    np.testing.assert_allclose(result.wavelengths, 400 + 20 * order)
    np.testing.assert_array_equal(result.endmembers, plain.endmembers[:, order])
    np.testing.assert_array_equal(result.abundances, plain.abundances)


@pytest.mark.parametrize("value", [0, np.nan, -9999])
def test_a_scene_of_fill_is_refused(cube, value):
    with pytest.raises(InputError, match="no valid pixel"):
        unmix(np.full_like(cube, value))


@pytest.mark.parametrize("fill", [-9999, 0, 9.96921e36])
def test_fill_in_one_detector_is_no_data(cube, fill):
    left, right = np.s_[:, :6], np.s_[:, -3:]
    cube[left][..., 60:] = cube[right][..., :60] = fill
    result = unmix(cube)
    assert_masks(result, left, right)
    assert_finds_the_materials(result)
    assert result.summary["pixels"]["undeclared_fill"] == [np.float32(fill)]


def test_scattered_values_of_fill_are_no_data_among_counts(cube):
    counts = (cube * 10_000).astype(np.int16)
    counts[*SCATTERED, np.arange(20) * 4] = -9999
    assert_masks(unmix(counts), SCATTERED)


def test_a_detector_that_mostly_holds_fill_is_dropped(cube):
    cube[:, 10:, 80:] = -9999
    result = unmix(cube)
    assert result.summary["bands"]["dropped"] == {"often missing": "81-100"}
    assert_masks(result)


@pytest.mark.parametrize("offset", [0, -0.05])  # the second clips a whole detector
def test_water_that_was_clipped_at_zero_stays(cube, offset):
    water = 0.1 * np.exp(-np.arange(100) / 15) + offset * (np.arange(100) >= 60)
    cube[:, :15] = np.maximum(water + np.random.default_rng(0).normal(0, 5e-4, (ROWS, 15, 100)), 0)
    assert_masks(unmix(cube))


def test_fill_in_one_detector_is_found_over_water(cube):
    cube[:, :20] = 0.02 + np.random.default_rng(0).normal(0, 5e-4, (ROWS, 20, 100))
    cube[:, :6, 60:] = 0
    assert_masks(unmix(cube), np.s_[:, :6])


@pytest.mark.parametrize("bands", [3, 20])
def test_a_negative_peak_of_a_simulation_is_no_fill(bands):
    spectra = np.eye(3, bands) * [[-5], [1], [1]]
    assert_masks(unmix(spectra[np.arange(900).reshape(30, 30) % 3], 3, axes="y,x,band"))
