import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dendril.errors import InputError
from dendril.io import open_cube
from tests.io.sensors.products import PRISMA_COUNTS, PRISMA_CUBE, write_prisma

VNIR, SWIR = PRISMA_CUBE.format("L2D", "VNIR"), PRISMA_CUBE.format("L2D", "SWIR")
GOOD_VNIR, GOOD_SWIR = PRISMA_COUNTS[..., [2, 1]], PRISMA_COUNTS[..., [6, 5, 3]]
LEVEL_2 = np.dstack([0.125 + GOOD_VNIR * 0.625 / 65535, 0.25 + GOOD_SWIR * 1.25 / 65535])


@pytest.fixture
def path(tmp_path):
    return write_prisma(tmp_path / "scene.he5")


def test_detectors_are_joined_each_rising_and_on_its_own_scale(path):
    cube = open_cube(path)
    assert cube.format == "PRISMA L2D reflectance"
    assert_allclose(cube.read(), LEVEL_2, rtol=1e-6)
    assert_array_equal(cube.wavelengths, [410, 970, 950, 1200, 2490])
    assert_array_equal(cube.bands.fwhm[cube.good_bands], [11, 12, 10, 14, 9])


def test_corner_attributes_are_pixel_centres(path):
    profile = open_cube(path).georeference.profile
    assert profile["crs"].to_epsg() == 32742
    assert tuple(profile["transform"])[:6] == (30, 0, 545007.75, 0, -30, 2501437.5)


def test_zero_is_fill_only_across_a_whole_detector(path):
    with h5py.File(path, "r+") as file:
        file[VNIR][0, :, 2] = file[SWIR][0, :, 2] = file[VNIR][1, :, 0] = 0
        file[SWIR][3, 0, 1] = 0
    expected = LEVEL_2.copy()
    expected[0, 2] = expected[1, 0, :2] = np.nan
    expected[3, 1, 4] = 0.25
    assert_allclose(open_cube(path).read(), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("level", "quantity", "expected"),
    [
        ("L2C", "reflectance", LEVEL_2),
        ("L2B", "radiance", LEVEL_2),
        ("L1", "radiance", np.dstack([GOOD_VNIR / 100 - 2, GOOD_SWIR / 50 - 3])),
    ],
)
def test_lower_levels_open_with_no_map_grid(tmp_path, level, quantity, expected):
    cube = open_cube(write_prisma(tmp_path / "scene.he5", level))
    assert (cube.format, cube.georeference.profile) == (f"PRISMA {level} {quantity}", {})
    assert_allclose(cube.read(), expected, rtol=1e-6)


def test_optional_attributes_may_be_missing(path):
    with h5py.File(path, "r+") as file:
        for name in ("Epsg_Code", "List_Cw_Swir_Flags", "List_Fwhm_Vnir", "List_Fwhm_Swir"):
            del file.attrs[name]
    cube = open_cube(path)
    assert_array_equal(cube.wavelengths, [410, 970, 950, 1200, 1700, 2490])
    assert (cube.bands.fwhm, cube.georeference.profile) == (None, {})


@pytest.mark.parametrize("name", ["L2ScaleSwirMax", "List_Cw_Vnir", "Product_ULcorner_northing"])
def test_missing_attribute_is_named(path, name):
    with h5py.File(path, "r+") as file:
        del file.attrs[name]
    with pytest.raises(InputError, match=rf"scene\.he5 .* lacks the attribute {name};"):
        open_cube(path)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("List_Cw_Swir", [900, 800], "List_Cw_Swir has 2 numbers, not 4"), ("Epsg_Code", 7, "EPSG")],
)
def test_wrong_attribute_is_refused_quietly(path, capfd, name, value, cause):
    with h5py.File(path, "r+") as file:
        file.attrs[name] = value
    with pytest.raises(InputError, match=cause):
        open_cube(path)
    assert not capfd.readouterr().err


def test_detectors_must_both_be_there_and_of_one_size(path):
    with h5py.File(path, "r+") as file:
        del file[SWIR]
    with pytest.raises(InputError, match=r"has no array .*SWIR_Cube"):
        open_cube(path)
    with h5py.File(path, "r+") as file:
        file[SWIR] = np.ones((4, 4, 2), "u2")
    with pytest.raises(InputError, match="different sizes"):
        open_cube(path)
