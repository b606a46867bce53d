"""What holds for every product that is kept in HDF5."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dendril.errors import FileError
from dendril.io import open_cube
from dendril.io.netcdf import hdf5_contents
from dendril.io.sensors import open_hdf5_product
from tests.io.sensors.products import VALUES, write_aviris, write_emit, write_prisma

each_product = pytest.mark.parametrize("write", [write_emit, write_aviris, write_prisma])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scene.h5"


@each_product
@pytest.mark.parametrize("storage", [{}, {"chunks": (2, 2, 2), "compression": "gzip"}])
def test_pickled_cube_reads_windows_on_many_threads(path, write, storage):
    cube = open_cube(write(path, **storage))
    copy = pickle.loads(pickle.dumps(cube))
    whole = cube.read()
    windows = [np.s_[y : y + 2, x:] for y in range(3) for x in range(3)]
    with ThreadPoolExecutor(4) as pool:
        for window, part in zip(windows, pool.map(copy.read, windows), strict=True):
            assert_array_equal(part, whole[window])


@each_product
@pytest.mark.parametrize(
    ("kept", "cause"), [(-1, "shorter than its header"), (200, "shorter than its"), (9, "damaged")]
)
def test_truncated_file_is_refused(path, write, kept, cause):
    cube = open_cube(write(path))
    path.write_bytes(path.read_bytes()[:kept])
    for attempt in (cube.read, lambda: open_cube(path)):
        with pytest.raises(FileError, match=rf"^cannot read .*scene\.h5: it is {cause}.*\Z"):
            attempt()


def test_damaged_chunk_is_refused(path):
    with h5py.File(write_emit(path, compression="gzip"), "r+") as file:
        file["reflectance"].id.write_direct_chunk((0, 0, 0), b"not deflated")
    with pytest.raises(FileError, match="damaged"):
        open_cube(path).read()


def test_file_that_is_replaced_or_removed_after_opening(path):
    cube = open_cube(write_emit(path))
    with h5py.File(path, "w") as file:
        file["reflectance"] = VALUES[:2]
    with pytest.raises(FileError, match="changed while it was being read"):
        cube.read()
    path.unlink()
    with pytest.raises(FileError, match="no such file"):
        cube.read()


@pytest.mark.parametrize(
    ("axes", "chunks", "expected"),
    [("band,y,x", (1, 2, 4), (2, 4)), ("y,band,x", None, (1, 1)), ("band,x,y", None, (5, 1))],
)
def test_chunk_follows_the_storage(path, axes, chunks, expected):
    with h5py.File(path, "w") as file:
        file.create_dataset("cube", data=VALUES, chunks=chunks)
    assert open_cube(path, axes=axes).store.chunk == expected


@pytest.mark.parametrize(
    "names",
    [
        ["cube"],
        ["reflectance", "uncertainty", "transverse_mercator"],
        ["reflectance/reflectance"],
        ["sensor_band_parameters/wavelength"],
        ["HDFEOS/SWATHS/HYP/Data Fields/toa_radiance"],
    ],
)
def test_other_files_are_left_to_other_readers(path, names):
    with h5py.File(path, "w") as file:
        file.update(dict.fromkeys(names, VALUES))
    with hdf5_contents(path) as contents:
        assert open_hdf5_product(path, contents) is None


def test_importing_loads_neither_h5py_nor_rasterio():
    code = "import sys, dendril.io.sensors.enmap; print({'h5py', 'rasterio'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
