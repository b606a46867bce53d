from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from rasterio import CRS, Affine

from dendril import demo_scene, open_cube, unmix
from dendril.errors import DendrilError, InputError
from dendril.io.bands import Bands
from dendril.io.masks import read_mask
from dendril.scenes.narrowing import narrowed
from tests.io.cubes import TRANSFORM, VALUES, WAVELENGTHS, write_envi, write_tiff

CUBE = replace(open_cube(VALUES), bands=Bands.of(5, "scene", wavelengths=WAVELENGTHS))
KEPT = VALUES[..., 0] > 40
BYTES = KEPT[..., None].astype("u1")
GRID = {"crs": CRS.from_epsg(32633), "transform": TRANSFORM}
MAP_INFO = "map info = {UTM, 1, 1, 500000.001, 4000000, 30, 30, 33, North, WGS-84}"


def png(path, values, mode=None):
    Image.fromarray(values).convert(mode).save(path.with_suffix(".png"))
    return path.with_suffix(".png")


def npy(path, values):
    np.save(path.with_suffix(".npy"), values)
    return path.with_suffix(".npy")


MASKS = {
    "GeoTIFF": lambda path: write_tiff(path, BYTES, **GRID),
    "TIFF of bits": lambda path: write_tiff(path, BYTES, nbits=1),
    "TIFF with no data": lambda path: write_tiff(path, 255 - 248 * BYTES, nodata=255),
    "TIFF with NaN": lambda path: write_tiff(path, np.where(BYTES, -0.5, np.nan)),
    "ENVI": lambda path: write_envi(path, BYTES, extra=MAP_INFO),
    "ENVI classes": lambda path: write_envi(path, BYTES, extra="file type = ENVI Classification"),
    "booleans": lambda path: npy(path, KEPT),
    "one band with NaN": lambda path: npy(path, np.where(BYTES, 2, np.nan)),
    "PNG of bits": lambda path: png(path, KEPT),
    "PNG of 16 bits": lambda path: png(path, KEPT.astype("u2") * 256),
    "PNG in colour": lambda path: png(path, BYTES * np.uint8([0, 0, 1])),
    "PNG with a palette": lambda path: png(path, BYTES * np.uint8([255, 0, 0]), "P"),
    "transparent PNG": lambda path: png(path, np.dstack([0 * BYTES + 255] * 3 + [255 * BYTES])),
}


@pytest.fixture
def mapped_cube(tmp_path):
    return open_cube(write_tiff(tmp_path / "scene.tif", **GRID))


@pytest.mark.parametrize(
    ("choice", "indices"),
    [
        ("1-2, 5", [0, 1, 4]),
        ("4–2,3", [1, 2, 3]),
        ("500-700nm", [1, 2]),
        ("0.55-1.2005 µm", [1, 2, 3]),
        ("600NM-1.3um,1", [0, 1, 3]),
        ([4, 0, 0], [0, 4]),
        (range(1, 3), [1, 2]),
        ([True, False, False, True, False], [0, 3]),
    ],
)
def test_bands_are_chosen(choice, indices):
    assert narrowed(CUBE, choice, None).bands.tolist() == indices


def test_a_choice_does_not_bring_back_a_bad_band():
    cube = replace(CUBE, bands=Bands.of(5, "scene", is_good=[1, 0, 1, 1, 1]))
    dropped = narrowed(cube, "1-3", None).dropped_bands
    assert {why: at.tolist() for why, at in dropped.items()} == {
        "flagged bad": [1],
        "not selected": [3, 4],
    }
    with pytest.raises(InputError, match="no band left"):
        unmix(cube, bands="2")
    with pytest.raises(InputError, match="no wavelengths"):
        unmix(cube, bands="400-900nm")


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        *[(text, "write them as") for text in ("", "2-", "1,,2", "red")],
        *[(text, "has bands 1 to 5") for text in ("0-3", "400-900", "1.5")],
        ("700-900nm", "no band in 700-900nm"),
        *[(listed, "index the 5 bands") for listed in ([], [5], [1.5], [True], [[1], [1, 2]])],
    ],
)
def test_unclear_bands_are_refused(choice, message):
    with pytest.raises(InputError, match=message):
        narrowed(CUBE, choice, None)


def test_narrowing_equals_cutting_the_scene():
    values, mask = demo_scene(0, 50).cube.read(), np.zeros((50, 50))
    mask[5:45, 8:] = 1
    result, cut = unmix(values, 4, bands="11-100", mask=mask), unmix(values[5:45, 8:, 10:100], 4)
    assert_array_equal(result.endmembers, cut.endmembers)
    assert_array_equal(result.abundances[5:45, 8:], cut.abundances)
    assert_array_equal(np.isnan(result.residual), mask == 0)
    assert result.summary["pixels"]["masked"] == {"outside the mask": 2500 - 40 * 42}


@pytest.mark.parametrize("write", MASKS.values(), ids=MASKS)
def test_every_kind_of_mask_keeps_the_same_pixels(tmp_path, mapped_cube, write):
    mask = read_mask(path := write(tmp_path / "mask.img"))
    assert_array_equal(mask.on(mapped_cube), KEPT, strict=True)
    assert path in mask.files


def test_a_list_of_pixels_takes_a_list_for_its_mask():
    result = unmix(VALUES.reshape(-1, 5), 2, mask=KEPT.ravel().tolist())
    assert_array_equal(np.isfinite(result.residual).ravel(), KEPT.ravel())


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"transform": Affine(30, 0, 500_015, 0, -30, 4e6)}, "0.5 pixels away"),
        ({"transform": Affine(60, 0, 500_000, 0, -60, 4e6)}, "37.0 pixels away"),
        ({"transform": Affine(30, 0, 500_000, 0, 30, 4e6 - 630)}, "21.0 pixels away"),
        ({"crs": CRS.from_epsg(32634)}, "EPSG:32634, not EPSG:32633"),
    ],
    ids=["shifted", "coarser", "upside down", "another zone"],
)
def test_a_mask_on_another_grid_is_refused(tmp_path, mapped_cube, grid, message):
    path = write_tiff(tmp_path / "mask.tif", BYTES, **GRID | grid)
    with pytest.raises(InputError, match=rf"mask\.tif.* not on the grid of scene\.tif.*{message}"):
        unmix(mapped_cube, mask=path)
    assert_array_equal(read_mask(path).on(CUBE), KEPT)  # a scene with no grid cannot object


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: KEPT.T, r"shape \(37, 21\), but array has 21 × 37"),
        (lambda path: KEPT[:, 0], r"shape \(21,\)"),
        (lambda path: 0 * KEPT, "keeps no pixel"),
        (lambda path: write_tiff(path, VALUES), "5 bands, but a mask must have one"),
        (lambda path: npy(path, KEPT.astype(str)), "must hold real numbers"),
        (lambda path: npy(path, KEPT).rename(path.with_suffix(".png")), "not a readable .png"),
        (lambda path: path.with_suffix(".png"), "does not exist"),
    ],
)
def test_an_unusable_mask_is_refused(tmp_path, write, message):
    with pytest.raises(DendrilError, match=message):
        unmix(CUBE, mask=write(tmp_path / "mask.tif"))


def test_a_slice_is_a_range_and_a_pair_is_in_doubt():
    assert narrowed(CUBE, slice(1, 4), None).bands.tolist() == [1, 2, 3]
    with pytest.raises(InputError, match="a range or two bands"):
        narrowed(CUBE, (1, 4), None)


def test_an_array_takes_wavelengths():
    scene = demo_scene(size=60)
    microns = scene.cube.wavelengths / 1000
    result = unmix(scene.cube.read(), 5, wavelengths=microns, library=scene.library)
    assert result.names == unmix(scene.cube, 5, library=scene.library).names
    with pytest.raises(InputError, match="lists 2 wavelengths"):
        open_cube(VALUES, wavelengths=[400, 500])
