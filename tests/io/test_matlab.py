import warnings
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_array_equal

from dendril.io import open_cube
from dendril.io.matlab import matlab_contents
from tests.io.cubes import VALUES, WAVELENGTHS, assert_holds, refusal


def test_matlab_struct(tmp_path):
    struct = {"Data": VALUES, "info": {"wavelength": WAVELENGTHS, "sensor": "CASI"}}
    scipy.io.savemat(tmp_path / "a.mat", {"hsi": struct})
    cube = open_cube(tmp_path / "a.mat", variable="hsi/Data")
    assert_holds(cube)
    assert_array_equal(open_cube(tmp_path / "a.mat").wavelengths, WAVELENGTHS)


def test_version_4(tmp_path):
    arrays = {"Y": VALUES.reshape(-1, 5, order="F").T, "nRow": 21, "nCol": 37}
    scipy.io.savemat(tmp_path / "a.mat", arrays, format="4")
    assert_holds(open_cube(tmp_path / "a.mat"))


def numeric(fields, prefix=""):
    for key, value in fields.items():
        if isinstance(value, np.ndarray) and not key.startswith("__"):
            if value.dtype.names and value.size == 1:
                struct = dict(zip(value.dtype.names, value.item(), strict=True))
                yield from numeric(struct, f"{prefix}{key}/")
            elif value.dtype.kind in "biuf" and value.size:
                yield prefix + key, value


def test_files_that_matlab_wrote_are_read_as_scipy_reads_them():
    """Of many releases, in both byte orders, with structs, objects, cells and sparse matrices."""
    paths = [*(Path(scipy.io.matlab.__file__).parent / "tests/data").glob("test*_[67].*.mat")]
    if not paths:
        pytest.skip("SciPy was installed without its test files")
    for path in (path for path in paths if "hdf5" not in path.name):
        with warnings.catch_warnings(action="ignore"):
            expected = dict(numeric(scipy.io.loadmat(path)))
        found = {k: v for k, v in matlab_contents(path).variables.items() if v.is_real and v.size}
        assert found.keys() == expected.keys(), path.name
        for key, variable in found.items():
            assert_array_equal(variable.load(), expected[key])


@pytest.mark.parametrize("code", [0, 8, 14, 200, 60_000])
def test_damaged_type_code(tmp_path, code):
    scipy.io.savemat(path := tmp_path / "a.mat", {"cube": VALUES})
    tag = np.uint32([3, VALUES.nbytes]).tobytes()
    path.write_bytes(path.read_bytes().replace(tag, np.uint32([code, VALUES.nbytes]).tobytes()))
    assert "no type of number" in refusal(path)


def test_complex_values(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"cube": VALUES * 1j})
    assert "holds complex" in refusal(tmp_path / "a.mat")
