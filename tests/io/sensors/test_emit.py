import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dendril.errors import InputError
from dendril.io import open_cube
from tests.io.sensors.products import FWHM, VALUES, WAVELENGTHS, write_emit


@pytest.fixture
def path(tmp_path):
    return write_emit(tmp_path / "scene.nc")


def test_reflectance_stays_in_its_swath(path):
    cube = open_cube(path)
    assert (cube.format, cube.files) == ("EMIT L2A reflectance", (path,))
    assert_array_equal(cube.read(), VALUES)
    assert_array_equal(cube.wavelengths, WAVELENGTHS)
    assert_array_equal(cube.bands.fwhm, FWHM)


def test_fill_is_masked_and_other_negative_values_are_kept(path):
    with h5py.File(path, "r+") as file:
        file["reflectance"][1] = -9999
        file["reflectance"][2, 0, 4] = -0.011
    expected = VALUES.copy()
    expected[1], expected[2, 0, 4] = np.nan, -0.011
    assert_array_equal(open_cube(path).read(), expected)


def test_flagged_bands_and_bands_that_were_not_estimated_are_dropped(path):
    with h5py.File(path, "r+") as file:
        file["sensor_band_parameters/good_wavelengths"][0] = 0
        file["reflectance"][..., 2] = -0.01
        file["reflectance"][3] = -9999
    assert_array_equal(open_cube(path).good_bands, [1, 3, 4])


def test_lookup_table_counts_from_zero_along_rows(path):
    georeference = open_cube(path).georeference
    assert_array_equal(georeference.lookup, [[-1, 0, 2, 4, -1], [9, 11, 7, -1, -1]])
    assert georeference.profile["crs"].to_epsg() == 4326
    expected = (0.0005, 0, -115.94639824146, 0, -0.0006, 33.3865592156)
    assert tuple(georeference.profile["transform"])[:6] == expected


@pytest.mark.parametrize(("table", "entry"), [("glt_x", 4), ("glt_y", 5)])
def test_lookup_table_that_points_outside_the_swath_is_refused(path, table, entry):
    with h5py.File(path, "r+") as file:
        file["location"][table][0, 1] = entry
    with pytest.raises(InputError, match=r"scene\.nc has a lookup table that does not fit"):
        open_cube(path)


def test_optional_pieces_may_be_missing(path):
    with h5py.File(path, "r+") as file:
        del file["location"], file["reflectance"].attrs["_FillValue"]
        del file["sensor_band_parameters/fwhm"], file["sensor_band_parameters/good_wavelengths"]
    cube = open_cube(path)
    assert_array_equal(cube.read(), VALUES)
    assert -9999 in cube.no_data
    assert (cube.bands.fwhm, cube.georeference.profile) == (None, {})


@pytest.mark.parametrize(
    ("attribute", "value", "cause"),
    [
        ("geotransform", [1.0, 2.0], "EMIT product: geotransform has 2 numbers"),
        ("spatial_ref", "Earth", "WKT"),
    ],
)
def test_unreadable_map_grid_is_refused_quietly(path, capfd, attribute, value, cause):
    with h5py.File(path, "r+") as file:
        file.attrs[attribute] = value
    with pytest.raises(InputError, match=rf"scene\.nc .*{cause}"):
        open_cube(path)
    assert not capfd.readouterr().err


def test_wavelengths_must_match_the_bands(path):
    with h5py.File(path, "r+") as file:
        del file["sensor_band_parameters/wavelengths"]
        file["sensor_band_parameters/wavelengths"] = WAVELENGTHS[:4]
    with pytest.raises(InputError, match="has 5 bands, but lists 4 wavelengths"):
        open_cube(path)


def test_radiance_opens(tmp_path):
    cube = open_cube(write_emit(tmp_path / "scene.nc", "radiance"))
    assert (cube.format, cube.no_data) == ("EMIT L1B radiance", (-9999,))
    assert_array_equal(cube.read(), VALUES)


@pytest.mark.parametrize(
    ("variable", "content"),
    [
        ("reflectance_uncertainty", "uncertainties"),
        ("mask", "masks"),
        ("obs", "viewing geometry"),
        ("group_1_band_depth", "other data"),
    ],
)
def test_companion_files_name_the_file_to_give(tmp_path, variable, content):
    with pytest.raises(InputError, match=f"{content}, not spectra; give .*EMIT_L2A_RFL_"):
        open_cube(write_emit(tmp_path / "scene.nc", variable))
