from itertools import permutations

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dendril.errors import InputError
from dendril.io import open_cube
from tests.io.sensors.products import FWHM, VALUES, WAVELENGTHS, write_aviris

CLEAR = [0, 1, 3, 4]  # band 2 lies in the water vapour near 1400 nm
NORTH_UP = (3, 0, 400000, 0, -2, 3800000)


@pytest.fixture
def path(tmp_path):
    return write_aviris(tmp_path / "scene.nc")


def transform_of(path):
    return tuple(open_cube(path).georeference.profile["transform"])[:6]


@pytest.mark.parametrize("order", list(permutations(["wavelength", "northing", "easting"])))
def test_dimension_names_give_the_axes(tmp_path, order):
    cube = open_cube(write_aviris(tmp_path / "scene.nc", order))
    assert_array_equal(cube.read(), VALUES[..., CLEAR])


def test_bands_and_map_grid(path):
    cube = open_cube(path)
    assert cube.format == "AVIRIS-3 L2A reflectance"
    assert_array_equal(cube.bands.wavelengths, WAVELENGTHS)
    assert_array_equal(cube.bands.fwhm, FWHM)
    assert cube.georeference.profile["crs"].to_epsg() == 32611
    assert cube.georeference.lookup is None
    assert transform_of(path) == NORTH_UP


@pytest.mark.parametrize(
    "edges", [(1343.4, 1350.8, 1432.7, 1440.1), (1797.3, 1804.7, 1968.1, 1975.5)]
)
def test_water_vapour_bands_end_where_the_envi_edition_ends_them(path, edges):
    with h5py.File(path, "r+") as file:
        file["reflectance/wavelength"][1:] = edges
    assert_array_equal(open_cube(path).good_bands, [0, 1, 4])


def test_declared_fill_and_packing_apply(path):
    with h5py.File(path, "r+") as file:
        variable = file["reflectance/reflectance"]
        variable.attrs.update(_FillValue=[-7.0], scale_factor=[2.0], add_offset=[0.5])
        variable[:, 3, 1] = -7
    expected = VALUES[..., CLEAR] * 2 + 0.5
    expected[3, 1] = np.nan
    assert_array_equal(open_cube(path).read(), expected)


@pytest.mark.parametrize(
    ("axis", "centres", "expected"),
    [
        ("northing", [3799993, 3799995, 3799997, 3799999], (3, 0, 400000, 0, 2, 3799992)),
        ("easting", [400004.5, 400007.5, 400010.5], (3, 0, 400003, 0, -2, 3800000)),
        ("easting", [400000, 400003, 400006], NORTH_UP),
    ],
    ids=["flipped", "cropped", "corners"],
)
def test_coordinates_overrule_only_an_outdated_transform(path, axis, centres, expected):
    with h5py.File(path, "r+") as file:
        file[axis][:] = centres
    assert transform_of(path) == expected


def test_coordinates_alone_are_cell_centres(path):
    with h5py.File(path, "r+") as file:
        del file["transverse_mercator"].attrs["GeoTransform"]
    assert transform_of(path) == NORTH_UP


def test_rotation_is_kept(path):
    with h5py.File(path, "r+") as file:
        file["transverse_mercator"].attrs["GeoTransform"] = "400100 2.4 1.2 3800200 1.8 -1.6"
    assert transform_of(path) == (2.4, 1.2, 400100, 1.8, -1.6, 3800200)


def test_bare_group_has_its_bands_first(tmp_path):
    with h5py.File(tmp_path / "scene.nc", "w") as file:
        file["reflectance/reflectance"] = VALUES.transpose(2, 0, 1)
        file["reflectance/wavelength"] = WAVELENGTHS
    cube = open_cube(tmp_path / "scene.nc")
    assert_array_equal(cube.read(), VALUES[..., CLEAR])
    assert (cube.bands.fwhm, cube.georeference.profile) == (None, {})


def test_unknown_dimensions_are_named(path):
    with h5py.File(path, "r+") as file:
        file.move("easting", "time")
    with pytest.raises(InputError, match=r"dimensions are \['wavelength', 'northing', 'time'\]"):
        open_cube(path)


def test_radiance_keeps_every_band_and_has_a_lookup_table(path):
    with h5py.File(path, "r+") as file:
        file.move("reflectance", "radiance")
        file.move("radiance/reflectance", "radiance/radiance")
        file.move("northing", "lines")
        file.move("easting", "samples")
        file["geolocation_lookup_table/line"] = np.float32([[0, 1, -4], [2, np.nan, 3]])
        file["geolocation_lookup_table/sample"] = np.float32([[0, 3, -1], [2, np.nan, 1]])
    cube = open_cube(path)
    assert cube.format == "AVIRIS-3 L1B radiance"
    assert_array_equal(cube.read(), VALUES)
    assert_array_equal(cube.georeference.lookup, [[-1, 2, 9], [4, -1, 6]])
    assert transform_of(path) == NORTH_UP


@pytest.mark.parametrize("group", ["uncertainty", "observation_parameters"])
def test_companion_files_name_the_file_to_give(path, group):
    with h5py.File(path, "r+") as file:
        file.move("reflectance", group)
    with pytest.raises(InputError, match=r"not spectra; give the scene's \*_RFL_ORT\.nc"):
        open_cube(path)
