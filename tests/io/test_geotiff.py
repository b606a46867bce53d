import shutil

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from rasterio.control import GroundControlPoint
from rasterio.enums import ColorInterp
from rasterio.rpc import RPC

from dendril.errors import FileError
from dendril.io import open_cube
from dendril.io.tiff_blocks import BlockStore
from tests.io.cubes import TRANSFORM, VALUES, WAVELENGTHS, assert_holds, refusal, write_tiff

TILES = {"tiled": True, "blockxsize": 16, "blockysize": 16}
IS_VALID = VALUES[..., 0] > 30


@pytest.fixture
def scene(tmp_path):
    return tmp_path / "scene.tif"


@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize("endianness", ["little", "big"])
@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
@pytest.mark.parametrize("blocks", [{"blockysize": 4}, TILES, TILES | {"bigtiff": "yes"}])
def test_uncompressed_files_are_read_directly(scene, interleave, endianness, dtype, blocks):
    write_tiff(scene, VALUES.astype(dtype), interleave=interleave, endianness=endianness, **blocks)
    cube = open_cube(scene)
    assert isinstance(cube.store, BlockStore)
    assert_holds(cube)


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("i2", {"compress": "lzw", "predictor": 2}),
        ("f4", {"compress": "deflate", "interleave": "band", **TILES}),
        ("u2", {"nbits": 12}),
        ("f4", {"nbits": 16}),
    ],
)
def test_encoded_files(scene, dtype, options):
    assert_holds(open_cube(write_tiff(scene, VALUES.astype(dtype), **options)))


@pytest.mark.parametrize("compress", ["none", "deflate"])
@pytest.mark.parametrize("interleave", ["pixel", "band"])
def test_one_tall_strip(scene, compress, interleave):
    tall = np.tile(VALUES[:, :9, :2].astype("u1"), (100, 1, 1))
    write_tiff(scene, tall, blockysize=len(tall), compress=compress, interleave=interleave)
    assert_holds(open_cube(scene), tall)


def test_missing_tiles_are_no_data(scene):
    stored = VALUES.copy()
    stored[:16, :16] = -1
    cube = open_cube(write_tiff(scene, stored, nodata=-1, sparse_ok=True, **TILES))
    assert_array_equal(cube.read(), np.where(stored < 0, np.nan, stored))


def test_windows_take_part_of_a_large_tile(scene):
    write_tiff(scene, np.ones((300, 9, 100), "u1"), tiled=True, blockxsize=512, blockysize=512)
    assert open_cube(scene).store.chunk == (81, 512)


def test_scales_offsets_and_tags(scene):
    def edit(dataset):
        dataset.scales, dataset.offsets = [1, 2, 3, 4, 5], [0.5] * 5
        for band, centre in enumerate(WAVELENGTHS, 1):
            dataset.update_tags(band, Wavelength=centre / 1000, FWHM=0.01, bbl=int(band != 1))

    cube = open_cube(write_tiff(scene, edit=edit))
    assert_array_equal(cube.read(), VALUES[..., 1:] * [2, 3, 4, 5] + 0.5)
    assert_allclose(cube.wavelengths, WAVELENGTHS[1:])
    assert_allclose(cube.bands.fwhm, 10)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("band {band} ({nm} Nanometers)", WAVELENGTHS),
        ("B{band}_{um}µm", WAVELENGTHS),
        ("{nm}", WAVELENGTHS),
        ("Band {band}", None),
        ("{band}", None),
    ],
)
def test_wavelengths_in_band_names(scene, name, expected):
    def edit(dataset):
        dataset.descriptions = [
            name.format(band=band, nm=nm, um=nm / 1000) for band, nm in enumerate(WAVELENGTHS, 3)
        ]

    assert_array_equal(open_cube(write_tiff(scene, edit=edit)).wavelengths, expected)


def test_gdal_imagery_tags(scene):
    def edit(dataset):
        for band, centre in enumerate(WAVELENGTHS, 1):
            dataset.update_tags(band, ns="IMAGERY", CENTRAL_WAVELENGTH_UM=centre / 1000)

    assert_allclose(open_cube(write_tiff(scene, edit=edit)).wavelengths, WAVELENGTHS)


@pytest.mark.parametrize("is_inner", [True, False])
def test_mask(scene, is_inner):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=is_inner):
        write_tiff(scene, edit=lambda dataset: dataset.write_mask(IS_VALID))
    cube = open_cube(scene)
    assert len(cube.files) == (1 if is_inner else 2)
    assert_holds(cube, np.where(IS_VALID[..., None], VALUES, np.nan))


@pytest.mark.parametrize("is_inner", [True, False])
def test_mask_beside_a_fourth_band(scene, is_inner):
    colours = VALUES[..., :4].astype("u1")
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=is_inner):
        write_tiff(scene, colours, lambda dataset: dataset.write_mask(IS_VALID))
    assert_holds(open_cube(scene), np.where(IS_VALID[..., None], colours, np.nan))


def test_a_mask_file_must_be_a_tiff_of_the_same_size(scene):
    mask = write_tiff(scene.with_suffix(".tif.msk"), VALUES[:3, :3, :1])
    assert "not the size" in refusal(write_tiff(scene))
    mask.write_text('<VRTDataset rasterXSize="37" rasterYSize="21"></VRTDataset>')
    assert "scene.tif.msk is not a readable TIFF" in refusal(scene)


def test_alpha_band(scene):
    def edit(dataset):
        dataset.colorinterp = [ColorInterp.gray, *[ColorInterp.undefined] * 4, ColorInterp.alpha]

    write_tiff(scene, np.dstack([VALUES, IS_VALID * np.int16(255)]), edit)
    assert_holds(open_cube(scene), np.where(IS_VALID[..., None], VALUES, np.nan))


def test_georeference(scene):
    profile = {"crs": rasterio.CRS.from_epsg(32633), "transform": TRANSFORM}
    assert open_cube(write_tiff(scene, **profile)).georeference.profile == profile

    points = [GroundControlPoint(row, col, col + 8, 50 - row) for row, col in np.eye(3, 2)]
    found = open_cube(write_tiff(scene, gcps=points, crs="EPSG:4326")).georeference.profile
    assert ([p.x for p in found["gcps"]], found["crs"].to_epsg()) == ([8, 9, 8], 4326)

    terms = [1.0] + [0.0] * 19
    rpcs = RPC(0, 1, 50, 1, terms, terms, 0, 1, 8, 1, terms, terms, 0, 1)
    assert open_cube(write_tiff(scene, rpcs=rpcs)).georeference.profile["rpcs"].lat_off == 50


def test_no_georeference_is_no_cause_for_noise(scene, capfd, recwarn):
    cube = open_cube(write_tiff(scene, compress="lzw"))
    assert_holds(cube)
    assert (cube.georeference.profile, capfd.readouterr().err, recwarn.list) == ({}, "", [])


@pytest.mark.parametrize("name", ["a!b.tif", "a?b#c.tif", "zip:a b%20ü.tif", "no_suffix"])
def test_odd_names_are_only_names(scene, name):
    path = shutil.move(write_tiff(scene, compress="lzw"), scene.with_name(name))
    assert_array_equal(open_cube(path).read(), VALUES)


@pytest.mark.parametrize("compress", ["none", "lzw"])
@pytest.mark.parametrize("interleave", ["pixel", "band"])
def test_truncated_anywhere(scene, compress, interleave, capfd):
    whole = write_tiff(scene, compress=compress, interleave=interleave, **TILES).read_bytes()
    cube = open_cube(scene)
    for size in [*range(4, 700, 29), len(whole) - 1, len(whole) // 2]:
        scene.write_bytes(whole[:size])
        assert "scene.tif" in refusal(scene)
    with pytest.raises(FileError, match=r"scene\.tif"):
        cube.read()
    assert capfd.readouterr().err == ""


def test_complex_values(scene):
    assert "real numbers" in refusal(write_tiff(scene, VALUES.astype("c8")))


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize("options", [{}, {"bigtiff": "yes", "endianness": "big"}])
def test_truncated_in_tags_at_the_end(scene, options):
    with rasterio.open(write_tiff(scene, **options), "r+") as dataset:
        dataset.scales = [2] * 5
    assert_array_equal(open_cube(scene).read(), VALUES * 2)
    scene.write_bytes(scene.read_bytes()[:-9])
    assert "truncated" in refusal(scene)


def test_a_fourth_band_is_alpha_only_if_it_looks_like_one(scene):
    colours = VALUES[..., :4].astype("u1")
    assert_holds(open_cube(write_tiff(scene, colours)), colours)
    colours[..., 3] = IS_VALID * 255
    colours[0, IS_VALID[0], 3] = 99  # a feathered edge
    expected = np.where(IS_VALID[..., None], colours[..., :3], np.nan)
    assert_holds(open_cube(write_tiff(scene, colours)), expected)


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_stack_of_pages_is_a_cube(scene, compression):
    first, *others = (Image.fromarray(band) for band in VALUES.astype("f4").transpose(2, 0, 1))
    preview = first.resize((8, 4))
    first.save(scene, save_all=True, append_images=[*others, preview], compression=compression)
    assert "5 pages of 21 × 37 values; give --axes" in refusal(scene)
    assert_holds(open_cube(scene, axes="band,y,x"))


def test_pages_of_many_bands_are_not_dropped(scene):
    write_tiff(write_tiff(scene), append_subdataset=True)
    assert "2 images of 5 bands" in refusal(scene)


def test_overviews_are_not_pages(scene):
    with rasterio.open(write_tiff(scene, transform=TRANSFORM), "r+") as dataset:
        dataset.build_overviews([2, 4])
    assert_holds(open_cube(scene))
