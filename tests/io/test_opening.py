import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dendril.io import open_cube
from tests.io.cubes import VALUES, assert_holds, refusal, write_envi


def test_arrays_and_cubes():
    cube = open_cube(VALUES)
    assert_holds(cube)
    assert open_cube(cube) is cube
    assert_holds(open_cube(VALUES.tolist()))
    assert_holds(open_cube(VALUES[0]), VALUES[0][:, None])
    assert_holds(open_cube(np.ma.masked_less(VALUES, 9)), np.where(VALUES < 9, np.nan, VALUES))


@pytest.mark.parametrize(
    "source",
    [None, {}, [[1], [1, 2]], VALUES[0, 0], VALUES[None], VALUES[:0], VALUES[..., :0], VALUES * 1j],
)
def test_what_is_no_scene(source):
    assert any(cause in refusal(source) for cause in ("real numbers", "rectangular", "not of type"))


@pytest.mark.parametrize(
    "shape", [(100, 100, 198), (610, 340, 103), (13, 16, 135), (64, 64, 64), (600, 900, 425)]
)
def test_usual_shapes_have_bands_last(shape):
    assert open_cube(np.broadcast_to(1, shape)).store.shape == shape


@pytest.mark.parametrize(
    "shape", [(198, 100, 100), (100, 198, 100), (224, 512, 614), (103, 610, 340)]
)
def test_doubtful_shapes_need_axes(shape):
    values = np.broadcast_to(1, shape)
    assert "--axes band,y,x" in refusal(values)
    assert open_cube(values, axes="y,x,band").store.shape == shape


def test_axes_take_the_usual_synonyms():
    assert_array_equal(open_cube(VALUES.T, axes="Bands, columns, rows").read(), VALUES)


@pytest.mark.parametrize("axes", ["y,x", "y,y,band", "y,x,z", "pixel,band"])
def test_faulty_axes(axes):
    assert "each axis once" in refusal(VALUES, axes=axes)


def test_a_choice_that_cannot_apply_is_not_ignored(tmp_path):
    assert "leave out" in refusal(write_envi(tmp_path / "a.img"), axes="band,y,x")
    assert "leave it out" in refusal(VALUES, variable="cube")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.img", b"", "is empty"),
        ("a.img", b"\1\2\3", "no ENVI header (a.hdr)"),
        ("a.hdr", b"BYTEORDER I\nLAYOUT BIL\n", "not an ENVI header"),
        ("a.hdr", b"ENVI\n", "no data file"),
        ("a.tif", b"II*\0" + b"\xff" * 99, "is truncated"),
        ("a.tif", b'<VRTDataset rasterXSize="1" rasterYSize="1"/>', "no known format"),
        ("a.npy", b"\x93NUMPY\1\0\3\0{{{", "not a readable NumPy"),
        ("a.npz", b"PK\3\4 and no more", "not a readable NumPy"),
        ("a.mat", b"plain text, " * 30, "not a readable MATLAB"),
        ("a.h5", b"\x89HDF\r\n\x1a\n" + b"\xff" * 99, "damaged"),
        ("a.nc", b"CDF\1\0\0\0\0", "nccopy"),
    ],
)
def test_bad_files(tmp_path, capfd, name, content, cause):
    (tmp_path / name).write_bytes(content)
    message = refusal(tmp_path / name)
    assert cause in message
    assert name in message
    assert capfd.readouterr().err == ""


def test_paths_that_are_no_file(tmp_path):
    assert "is a folder" in refusal(tmp_path)
    assert "cannot read" in refusal(tmp_path / ("long" * 99))
    for missing in tmp_path / "a.hdr", "/vsimem/a.tif", f"file://{write_envi(tmp_path / 'b.img')}":
        assert "does not exist" in refusal(missing)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "a.img")
    assert "not a regular file" in refusal(tmp_path / "a.img")


def test_a_plain_scene_loads_no_heavy_library(tmp_path):
    code = (
        "import sys; from dendril.io import open_cube; open_cube(sys.argv[1]).read();"
        "print(*{'rasterio', 'h5py', 'scipy', 'xarray', 'dask', 'numba'} & {*sys.modules})"
    )
    command = [sys.executable, "-c", code, write_envi(tmp_path / "a.img")]
    assert subprocess.check_output(command, text=True).split() == []
