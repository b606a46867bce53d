"""NumPy, MATLAB and HDF5 files, which all choose their variable and axes in one way."""

from itertools import permutations

import h5py
import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_array_equal

from dendril import demo_scene
from dendril.io import open_cube
from tests.io.cubes import VALUES, WAVELENGTHS, assert_holds, refusal

BY_COLUMNS = VALUES.reshape(-1, 5, order="F")
BY_ROWS = VALUES.reshape(-1, 5)


def write_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def write_matlab_73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.update({key: np.atleast_2d(array).T for key, array in arrays.items()})
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


WRITERS = {
    "stored.npz": lambda path, arrays: np.savez(path, **arrays),
    "compressed.npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    "v5.mat": scipy.io.savemat,
    "v7.mat": lambda path, arrays: scipy.io.savemat(path, arrays, do_compression=True),
    "v73.mat": write_matlab_73,
    "plain.h5": write_hdf5,
}


@pytest.fixture(params=WRITERS)
def save(request, tmp_path):
    def write(**arrays):
        WRITERS[request.param](tmp_path / request.param, arrays)
        return tmp_path / request.param

    return write


@pytest.mark.parametrize("dtype", ["u1", ">i2", "<f2", ">f8"])
@pytest.mark.parametrize("memory_order", "CF")
@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_npy_in_every_layout(tmp_path, dtype, memory_order, order):
    np.save(tmp_path / "a.npy", VALUES.transpose(order).astype(dtype, order=memory_order))
    axes = ",".join(("y", "x", "band")[axis] for axis in order)
    assert_holds(open_cube(tmp_path / "a.npy", axes=axes))


@pytest.mark.parametrize("memory_order", "CF")
def test_npy_matrix_needs_its_axes(tmp_path, memory_order):
    path = tmp_path / "a.npy"
    for axes, matrix in ("pixel,band", BY_ROWS), ("band,pixel", BY_ROWS.T):
        np.save(path, matrix.copy(memory_order))
        assert "--axes pixel,band" in refusal(path)
        assert_holds(open_cube(path, axes=axes), BY_ROWS[:, None])


def test_objects_are_never_unpickled(tmp_path):
    objects = np.empty((2, 2, 2), object)
    np.save(tmp_path / "a.npy", objects)
    assert "holds object" in refusal(tmp_path / "a.npy")
    np.savez(tmp_path / "a.npz", cube=VALUES, wavelengths=objects)
    assert_holds(open_cube(tmp_path / "a.npz"))


def test_a_changed_byte_in_an_archive_is_caught(tmp_path):
    np.savez(path := tmp_path / "a.npz", cube=VALUES)
    damaged = bytearray(path.read_bytes())
    damaged[6000] ^= 1
    path.write_bytes(damaged)
    assert "CRC" in refusal(path)


def test_the_cube_is_told_from_its_results(save):
    cube = open_cube(save(scene=VALUES, abundances=VALUES[..., :3], M=BY_ROWS[:3], wl=WAVELENGTHS))
    assert_holds(cube)
    assert_array_equal(cube.wavelengths, WAVELENGTHS)


def test_two_cubes_need_a_choice(save):
    path = save(noisy=VALUES + 1, clean=VALUES)
    for message in refusal(path), refusal(path, variable="other"):
        assert all(word in message for word in ("--variable", "'noisy'", "'clean'", path.name))
    assert_holds(open_cube(path, variable="clean"))


def test_a_preview_is_not_taken_for_the_scene(save):
    assert "'Y' (5, 777)" in refusal(save(Y=BY_COLUMNS.T, picture=VALUES[..., :3]))


@pytest.mark.parametrize("order", [(2, 0, 1), (0, 2, 1)])
def test_wavelengths_settle_the_axes(save, order):
    assert_holds(open_cube(save(data=VALUES.transpose(order), wavelength=WAVELENGTHS)))


@pytest.mark.parametrize("size", [{"nRow": 21, "nCol": 37}, {"H": 21.0, "W": 37.0}])
def test_bands_by_pixels_are_column_major(save, size):
    assert_holds(open_cube(save(Y=BY_COLUMNS.T, A=BY_COLUMNS.T[:2], **size)))


def test_axes_can_fold_a_matrix_by_rows(save):
    path = save(Y=BY_ROWS.T, H=21, W=37)
    assert_holds(open_cube(path, axes="band,y,x"))
    assert "two axes" in refusal(path, axes="y,band,x")


def test_pixels_by_bands_fold_as_their_language_would(save):
    path = save(X=BY_ROWS, rows=21, cols=37)
    order = "F" if path.suffix == ".mat" else "C"
    assert_holds(open_cube(path), BY_ROWS.reshape(VALUES.shape, order=order))


def test_truncated(save):
    path = save(cube=VALUES)
    whole = path.read_bytes()
    for size in 9, 130, 600, len(whole) // 2, len(whole) - 20:
        path.write_bytes(whole[:size])
        assert path.name in refusal(path)


@pytest.mark.parametrize("order", [(2, 0, 1), (0, 2, 1)])
def test_values_reveal_misplaced_bands_where_the_shape_does_not(order):
    cube = demo_scene(size=120).cube.read()[:, :100]
    assert "which axis holds the bands" in refusal(cube.transpose(order))
    enlarged = cube[:12, :10].repeat(8, axis=0).repeat(8, axis=1)
    for fine in (
        cube,
        enlarged,
        np.pad(cube[:3], ((50, 50), (0, 0), (0, 0)), constant_values=np.nan),
    ):
        assert open_cube(fine).shape == fine.shape


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("bands_lead", [True, False])
def test_neighbours_show_how_a_matrix_folds(save, order, bands_lead):
    cube = demo_scene(size=60).cube.read()[:45, :, ::8]
    matrix = cube.reshape(45 * 60, -1, order=order)
    assert_holds(open_cube(save(Y=matrix.T if bands_lead else matrix, H=45, W=60)), cube)


def test_each_scene_in_a_file_has_its_own_wavelengths_and_size(tmp_path):
    first = {"a/Y": BY_COLUMNS.T, "a/H": 37, "a/W": 21, "a/about/wl": np.add(WAVELENGTHS, 1)}
    second = {"b/Y": BY_COLUMNS.T, "b/H": 21, "b/W": 37, "b/about/wl": WAVELENGTHS}
    write_hdf5(tmp_path / "a.h5", first | second)
    cube = open_cube(tmp_path / "a.h5", variable="b/Y")
    assert_holds(cube)
    assert_array_equal(cube.wavelengths, WAVELENGTHS)
