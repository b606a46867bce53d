import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dendril.errors import InputError
from dendril.io import Cube, open_cube
from dendril.io.arrays import ArrayStore
from dendril.io.bands import Bands
from tests.io.cubes import VALUES, write_envi, write_tiff


@pytest.mark.parametrize("window_values", [1, 60, 700])
def test_small_windows_cover_the_image_once(tmp_path, monkeypatch, window_values):
    monkeypatch.setattr("dendril.io.cube._WINDOW_VALUES", window_values)
    np.save(tmp_path / "a.npy", np.asfortranarray(VALUES))
    tiff = write_tiff(tmp_path / "b.tif", tiled=True, blockxsize=16, blockysize=16)
    for source in VALUES, tmp_path / "a.npy", tiff, write_envi(tmp_path / "c.img"):
        cube, visits = open_cube(source), np.zeros(VALUES.shape[:2])
        for window in cube.windows():
            visits[window] += 1
            assert visits[window].size <= max(16, window_values // 5)
        assert (visits == 1).all()
        assert_array_equal(cube.read(np.s_[3:-2, 10:99]), VALUES[3:-2, 10:99])


def test_a_window_has_no_step():
    with pytest.raises(InputError, match="step"):
        open_cube(VALUES).read(np.s_[::2, :])


@pytest.mark.parametrize(
    ("stored", "declared", "is_fill"),
    [
        (np.finfo("f4").min, -3.40282e38, True),
        (np.float32(-0.1), -0.1, True),
        (np.uint16(55537), -9999, False),
        (np.int16(0), np.nan, False),
        (np.int16(0), 0.5, False),
    ],
)
def test_fill_is_compared_as_it_is_stored(stored, declared, is_fill):
    values = np.full((1, 1, 1), stored)
    cube = Cube("a", "array", ArrayStore(values), Bands.of(1, "a"), (declared,))
    assert cube.is_fill(values).item() == is_fill


@pytest.mark.parametrize(
    ("listed", "unit", "nanometres"),
    [
        ([0.9, 0.4], "", [900, 400]),
        ([900, 400], "Unknown", [900, 400]),
        ([900, 400], "Micrometers", [900, 400]),
        ([0.9, 0.4], "nm", [900, 400]),
        ([9000, 4000], "Angstroms", [900, 400]),
        ([900, 400], "Wavenumber", None),
        ([1, 2], "", None),
        ([0, 0], "nm", None),
    ],
)
def test_wavelength_units(listed, unit, nanometres):
    assert_array_equal(Bands.of(2, "a", wavelengths=listed, unit=unit).wavelengths, nanometres)


@pytest.mark.parametrize("window", [np.s_[:3], np.s_[3, 4], np.s_[:, :, :2], np.s_[:1.5, :], None])
def test_a_window_is_two_slices(window):
    with pytest.raises(InputError, match="two slices"):
        open_cube(VALUES).read(window)


@pytest.mark.parametrize("interleave", ["bip", "bil", "bsq"])
def test_a_band_is_empty_only_if_it_is_so_in_every_window(tmp_path, monkeypatch, interleave):
    for size in "_WINDOW_VALUES", "_CACHED_VALUES":
        monkeypatch.setattr(f"dendril.io.cube.{size}", 700)
    stored = VALUES.copy()
    stored[..., 1] = stored[:-1, :, 3] = stored[0] = -1
    expected = np.where(stored < 0, np.nan, stored)[..., [0, 2, 3, 4]]
    header = write_envi(tmp_path / "a.img", stored, interleave, "data ignore value = -1")
    assert_array_equal(open_cube(header).read(), expected)
    assert_array_equal(open_cube(header).read(np.s_[:2, 5:]), expected[:2, 5:])
    assert open_cube(header).read(np.s_[9:3, :]).shape == (0, 37, 4)


def test_a_signalling_nan_among_the_wavelengths():
    with pytest.raises(InputError, match="not finite"):
        Bands.of(2, "a", wavelengths=np.uint32([0x7F800001, 0]).view("f4"))
