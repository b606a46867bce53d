import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal

from dendril.errors import FileError
from dendril.io import open_cube
from dendril.io.envi_header import read_header
from tests.io.cubes import (
    DATA_TYPES,
    ORDERS,
    VALUES,
    WAVELENGTHS,
    assert_holds,
    refusal,
    write_envi,
    write_tiff,
)


@pytest.fixture
def scene(tmp_path):
    return tmp_path / "scene.img"


@pytest.mark.parametrize("interleave", ORDERS)
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("dtype", DATA_TYPES)
def test_every_layout(scene, interleave, byte_order, dtype):
    assert_holds(open_cube(write_envi(scene, VALUES.astype(byte_order + dtype), interleave, "", 7)))


@pytest.mark.parametrize(
    ("data", "header"),
    [
        ("a", "a.hdr"),
        ("a.img", "a.img.hdr"),
        ("A.BIL", "a.HDR"),
        ("a.v2", "a.v2.hdr"),
        ("a.v2.dat", "a.v2.Hdr"),
        ("a[1] ü.rfl", "a[1] ü.hdr"),
    ],
)
def test_either_file_finds_the_other(scene, monkeypatch, data, header):
    monkeypatch.chdir(scene.parent)
    files = scene.with_name(data), scene.with_name(header)
    write_envi(scene).rename(header)
    scene.rename(data)
    files[1].with_suffix(".png").write_bytes(b"a preview")
    for name in data, header:
        cube = open_cube(name)
        assert (cube.name, cube.files, cube.store.path) == (data, files, files[0])


def test_a_preview_is_not_the_data(scene):
    write_envi(scene.with_suffix(".png"))
    assert "no known format" in refusal(scene.with_suffix(".png"))


def test_a_header_needs_exactly_one_data_file(scene):
    header = write_envi(scene)
    write_envi(scene.with_suffix(".dat"))
    assert "scene.dat or scene.img" in refusal(header)
    scene.unlink()
    scene.with_suffix(".dat").unlink()
    assert "no data file" in refusal(header)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_untidy_header(tmp_path, encoding, newline):
    text = """ENVI
    Description = {Größe {nested}
      lines = 99}
    ; samples = 98
    Sensor Type =
    LINES=3 ; three
    fwhm = {}
    Wavelength   Units = µm
    wavelength =
    {
    ,1.5
    ; a remark
    , 2.5e0,
    }
    band names = { red tile , , grass }
    """
    path = tmp_path / "a.hdr"
    path.write_bytes(text.replace("\n", newline).encode(encoding))
    header = read_header(path)
    assert [*header.fields] == [
        "description",
        "lines",
        "wavelength units",
        "wavelength",
        "band names",
    ]
    assert (header.integer("lines"), header.text("wavelength units")) == (3, "µm")
    assert_array_equal(header.numbers("wavelength"), [1.5, 2.5])
    assert header.strings("band names") == ["red tile", "", "grass"]


@pytest.mark.parametrize(
    ("extra", "gain", "offset"),
    [
        ("reflectance scale factor = 100", 0.01, 0),
        ("reflectance scale factor = 0", 1, 0),
        (
            "data gain values = {1,2,3,4,5}\ndata offset values = {5,4,3,2,1}",
            [1, 2, 3, 4, 5],
            [5, 4, 3, 2, 1],
        ),
        ("data offset values = {5,5,5,5,5}\nreflectance scale factor = 10", 0.1, 0.5),
        ("data gain values = {.1,.1,.1,.1,.1}\nreflectance scale factor = 10", 0.1, 0),
        ("data gain values = {9,9,9,9,9}\ndata reflectance gain values = {2,2,2,2,2}", 2, 0),
    ],
)
def test_scaling(scene, extra, gain, offset):
    assert_allclose(open_cube(write_envi(scene, extra=extra)).read(), VALUES * gain + offset, 1e-6)


def test_bad_bands_and_fill_go_before_scaling(scene):
    stored = VALUES.copy()
    stored[..., 0] = stored[2, 3] = -9999
    extra = f"""bbl = {{1, 1, 1, 0, 1}}
        data ignore value = -9.999e+003
        reflectance scale factor = 2
        wavelength = {{{str(WAVELENGTHS)[1:-1]}}}"""
    cube = open_cube(write_envi(scene, stored, extra=extra))
    assert_array_equal(cube.read(), np.where(stored < 0, np.nan, stored / 2)[..., [1, 2, 4]])
    assert_array_equal(cube.wavelengths, [650, 550, 2100])


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ("data type = 6", "real numbers"),
        ("byte order = 2", "0 or 1"),
        ("interleave = bsx", "bsq, bil or bip"),
        ("lines = 2.5", "whole number"),
        ("lines = -1", "whole number"),
        ("lines = many", "only numbers"),
        ("lines = 0", "empty"),
        ("lines = 22", "truncated"),
        ("bands = 4", "1,554 bytes more"),
        ("samples = 36", "bytes more"),
        ("data type = 1", "bytes more"),
        ("header offset = 1e30", "truncated"),
        ("lines = 1e30", "limits"),
        ("bands = 4000000000", "limits"),
        ("wavelength = {400, 500}", "lists 2 wavelengths"),
        ("wavelength = {400, 500", "never closes"),
        ("data gain values = {1,1,1,1,nan}", "not finite"),
        ("reflectance scale factor = -1", "positive"),
        ("file compression = 1", "not supported"),
        ("file type = TIFF", "is not one"),
        ("file type = ENVI Spectral Library", "--library"),
    ],
)
def test_faulty_header(scene, extra, cause):
    message = refusal(write_envi(scene, extra=extra))
    assert cause in message
    assert "scene." in message


def test_a_file_that_shrinks_or_vanishes_later_is_never_zeros(scene):
    cube = open_cube(write_envi(scene))
    scene.write_bytes(scene.read_bytes()[:-1])
    with pytest.raises(FileError, match="ends before"):
        cube.read()
    scene.unlink()
    with pytest.raises(FileError, match="does not exist"):
        cube.read()


def test_map_info(scene):
    extra = "MAP INFO = {UTM, 2, 3, 5000, 9000, 10, 20,\n 33, South, WGS-84, units=Meters}"
    profile = open_cube(write_envi(scene, extra=extra)).georeference.profile
    assert profile["crs"].to_epsg() == 32733
    assert profile["transform"] == rasterio.Affine(10, 0, 4990, 0, -20, 9040)


def test_coordinate_system_string(scene):
    wkt = rasterio.CRS.from_epsg(2154).to_wkt(version="WKT1_ESRI")
    extra = f"map info = {{Lambert, 1, 1, 7e5, 66e5, 2, 2}}\ncoordinate system string = {{{wkt}}}"
    assert open_cube(write_envi(scene, extra=extra)).georeference.profile["crs"].to_epsg() == 2154


def test_geo_points(scene):
    extra = "geo points = {1, 1, 50, 8,\n 38, 1, 50, 9,\n 1, 22, 49, 8}"
    profile = open_cube(write_envi(scene, extra=extra)).georeference.profile
    assert [(p.col, p.row, p.x, p.y) for p in profile["gcps"]][1] == (37, 0, 9, 50)
    assert profile["crs"].to_epsg() == 4326


@pytest.mark.parametrize(
    "extra", ["", "map info = {}", "map info = {nonsense}", "map info = {UTM, 1, 1, a, b, c, d}"]
)
def test_no_usable_map(scene, extra, capfd):
    assert open_cube(write_envi(scene, extra=extra)).georeference.profile == {}
    assert capfd.readouterr().err == ""


def test_a_header_applies_to_a_tiff_only_if_it_describes_it(scene):
    header = write_envi(scene, extra="reflectance scale factor = 2")
    tiff = write_tiff(scene.with_suffix(".tif"))
    assert_array_equal(open_cube(tiff).read(), VALUES)
    write_envi(scene, extra="reflectance scale factor = 2\nfile type = TIFF")
    assert_array_equal(open_cube(tiff).read(), VALUES / 2)
    assert open_cube(header).files == (tiff, header)
    write_envi(scene, extra="file type = TIFF\nlines = 3")
    assert "correct or remove the header" in refusal(tiff)
    header.write_text("BYTEORDER I")
    assert_array_equal(open_cube(tiff).read(), VALUES)


@pytest.mark.parametrize("setting", ["rotation=30", "Rotation = 30.0"])
def test_a_turned_grid_keeps_its_tie_point(scene, setting):
    extra = f"map info = {{UTM, 11.5, 6, 5000, 9000, 10, 10, 33, North, WGS-84, {setting}}}"
    transform = open_cube(write_envi(scene, extra=extra)).georeference.profile["transform"]
    places = np.reshape(transform, (3, 3))[:2] @ [[10.5, 11.5], [5, 5], [1, 1]]
    assert_allclose(places.T, [[5000, 9000], [5000 + 75**0.5, 9005]])


def test_many_geo_points(scene):
    points = ", ".join(f"{x}.5000, 1.5000, 50.12345678, 8.12345678" for x in range(900))
    cube = open_cube(write_envi(scene, extra=f"geo points = {{{points}}}"))
    assert len(cube.georeference.profile["gcps"]) == 900


def test_rpcs_of_a_subset(scene):
    terms = ", ".join(map(str, [500, 700, *[1] * 88, 20, 30, 0]))
    rpcs = open_cube(write_envi(scene, extra=f"rpc info = {{{terms}}}")).georeference.profile[
        "rpcs"
    ]
    assert (rpcs.line_off, rpcs.samp_off) == (480, 670)


@pytest.mark.parametrize("space", ["_", ""])
def test_keys_without_their_spaces(scene, space):
    header = write_envi(scene, VALUES.astype(">i2"), offset=7)
    text = header.read_text().replace("byte order", f"byte{space}order")
    header.write_text(text.replace("header offset", f"header{space}offset"))
    assert_holds(open_cube(header))


def test_accents_may_be_composed_in_one_name_only(tmp_path):
    write_envi(tmp_path / "u\u0308.img").rename(tmp_path / "\u00fc.hdr")
    for name in "u\u0308.img", "\u00fc.hdr":
        assert_holds(open_cube(tmp_path / name))


def test_a_footer_is_passed_over(scene):
    header = write_envi(scene)
    scene.write_bytes(scene.read_bytes() + bytes(512))
    assert_holds(open_cube(header))
