import numpy as np
import pytest

from dendril.errors import InputError
from dendril.hadamard import NONE, HadamardArray, Noise, Sheet

ROWS = np.random.default_rng(0).integers(23, size=(200, 4))


def test_each_tile_reads_its_own_lines_and_a_lesion_stays_in_its_tile():
    sheet, words = Sheet(23, 4, offset=2), HadamardArray(23).recall(ROWS)
    lines = np.hstack([np.ones((200, 2), bool), words.reshape(200, -1)])
    np.testing.assert_array_equal(sheet.nearest(lines), ROWS)
    sheet.arrays[1] = sheet.arrays[1].lesion(1)
    np.testing.assert_array_equal(sheet.output(lines), np.where([0, 1, 0, 0], NONE, ROWS))


def test_a_thinned_tile_keeps_its_own_threshold():
    sheet = Sheet(23, 4)
    sheet.arrays[2] = sheet.arrays[2].thinned(6, seed=0)
    np.testing.assert_array_equal(sheet.output(sheet.recall(ROWS)), ROWS)
    np.testing.assert_array_equal(sheet.fire(sheet.recall(ROWS)), np.eye(23)[ROWS])


def test_a_cylinders_last_tile_wraps_round():
    lines = np.roll(HadamardArray(23).recall(ROWS).reshape(200, -1), 5, axis=1)
    np.testing.assert_array_equal(Sheet(23, 4, offset=5, cylinder=True).output(lines), ROWS)


@pytest.mark.parametrize(
    ("noise", "thresholds"), [({"missing": 0.3}, [6]), ({"spurious": 0.3}, [11]), ({}, [8])]
)
def test_calibration_finds_the_boundaries_and_suits_the_threshold_to_the_noise(noise, thresholds):
    clean = np.pad(HadamardArray(23).recall(ROWS).reshape(200, -1), ((0, 0), (9, 13)))
    sheet = Sheet(23, 4, dynamic=True).calibrate(Noise(**noise, seed=0)(clean))
    assert sheet.offset == 9
    assert sheet.threshold in thresholds
    np.testing.assert_array_equal(sheet.output(clean), ROWS)


def test_calibration_indexes_the_outputs():
    lines, wanted = Sheet(23, 4).recall(ROWS), (ROWS - 5) % 23
    sheet = Sheet(23, 4, cylinder=True, dynamic=True).calibrate(lines, wanted)
    np.testing.assert_equal((sheet.output(lines), sheet.nearest(lines)), (wanted, wanted))
    np.testing.assert_array_equal(sheet.recall(wanted), lines)


@pytest.mark.parametrize(("patience", "offset"), [(2, 3), (3, 8)])
def test_learning_fixes_a_sheet(patience, offset):
    sheet, lines = (
        Sheet(23, 4, cylinder=True, dynamic=True, patience=patience),
        Sheet(23, 4).recall(ROWS),
    )
    for _ in range(3):
        sheet.calibrate(np.roll(lines[:10], 3, axis=1))
    assert sheet.is_fixed == (patience == 2)
    assert sheet.calibrate(np.roll(lines, 8, axis=1)).offset == offset


def test_bad_input_is_refused():
    sheet = Sheet(7, 2)
    with pytest.raises(InputError, match="static"):
        sheet.calibrate(np.zeros(14))
    with pytest.raises(InputError, match="14 lines"):
        sheet.fire(np.zeros(7))
    sheet.arrays[0] = HadamardArray(11)
    with pytest.raises(InputError, match="cannot hold"):
        sheet.fire(np.zeros(14))
