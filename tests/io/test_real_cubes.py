import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal

from dendril.io import open_cube
from tests.io.cubes import refusal


@pytest.mark.parametrize("suffix", [".hdr", ".img"])
@pytest.mark.parametrize(
    ("name", "gain", "bands"),
    [
        ("bip_bigendian_offset", 1, range(6)),
        ("floatbbl_leadcomma", 1e-4, [0, 1, 3, 4, 5]),
        ("gain", 2, range(6)),
        ("latin1", 1, range(6)),
        ("mixedcase_Bil", 1, range(6)),
        ("rotation", 1, range(6)),
    ],
)
def test_envi_variants(shared_data, name, suffix, gain, bands):
    folder = shared_data("files/envi-variants")
    stored = np.load(folder / "stored_values.npy")
    assert_allclose(open_cube(folder / (name + suffix)).read(), stored[..., bands] * gain, 1e-6)


def test_rotation(shared_data):
    profile = open_cube(shared_data("files/envi-variants/rotation.hdr")).georeference.profile
    cos, sin = 2.7 * np.cos(np.radians(-66)), 2.7 * np.sin(np.radians(-66))
    assert_allclose(profile["transform"][:6], [cos, sin, 736600.089, sin, -cos, 4078126.75])
    assert profile["crs"].to_epsg() == 32612


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("envi-variants/truncated.hdr", "truncated"),
        ("envi-variants/truncated.img", "truncated"),
        ("libraries/library_berlin.sli", "spectral library"),
        ("libraries/library_berlin.hdr", "spectral library"),
        ("emit/basic_endmember_library.csv", "no known format"),
    ],
)
def test_refusals(shared_data, name, cause):
    assert cause in refusal(shared_data(f"files/{name}"))


@pytest.mark.parametrize("name", ["All.hdr", "All.tif"])
def test_hysu(shared_data, name):
    cube = open_cube(shared_data(f"files/hysu/{name}"))
    with np.load(shared_data("scenes/hysu_all.npz")) as reference:
        assert_allclose(cube.read(), reference["cube"] / 10_000, 1e-6)
    assert_allclose(cube.wavelengths, open_cube(shared_data("scenes/hysu_all.npz")).wavelengths)
    assert (cube.no_data, cube.georeference.profile["crs"].to_epsg()) == ((15_000,), 32632)


@pytest.mark.parametrize("suffix", ["", ".hdr"])
def test_emit_cut(shared_data, suffix):
    data = shared_data("files/emit/emit20250324t221005_jpl_unmix_ex")
    cube = open_cube(f"{data}{suffix}")
    stored = np.fromfile(data, "<f4").reshape(10, 285, 10).transpose(0, 2, 1)
    assert cube.shape == (10, 10, 244)
    assert_array_equal(cube.read(), stored[..., cube.bands.is_good])
    assert (cube.wavelengths[0], cube.bands.fwhm[0]) == (381.005593, 8.415)


def test_enmap_tile(shared_data):
    path = shared_data("files/enmap/enmap_potsdam_tile_128_0.tif")
    cube = open_cube(path)
    with rasterio.open(path) as dataset:
        stored = dataset.read().transpose(1, 2, 0)
    assert (cube.shape, cube.wavelengths[0], cube.bands.fwhm[0]) == ((32, 32, 218), 418.24, 6.99561)
    assert_allclose(cube.read(), stored[..., stored[0, 0] != -32768] / 10_000, 1e-6)


def test_jasper_as_bands_by_pixels(shared_data):
    cube = open_cube(shared_data("files/mat/jasperRidge2_R198.mat"))
    with np.load(shared_data("scenes/jasper.npz")) as reference:
        assert_array_equal(cube.read(), reference["cube"])


@pytest.mark.parametrize("name", ["samson", "jasper", "muufl", "hysu_all", "hysu_large"])
def test_scenes_open_with_no_choice(shared_data, name):
    path = shared_data(f"scenes/{name}.npz")
    with np.load(path) as reference:
        assert_array_equal(open_cube(path).read(), reference["cube"])


@pytest.mark.parametrize("name", ["samson", "jasper", "muufl"])
@pytest.mark.parametrize("count", [4, 12])
def test_a_few_bands_first_are_told_from_a_few_rows(shared_data, name, count):
    with np.load(shared_data(f"scenes/{name}.npz")) as reference:
        cube = reference["cube"][:, :80]
    assert open_cube(cube[40 : 40 + count]).store.shape == (count, *cube.shape[1:])
    few = cube[..., np.linspace(5, 60, count, dtype=int)]
    assert "which axis holds the bands" in refusal(few.transpose(2, 0, 1))
