import base64
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from dendril.io.bands import Bands
from dendril.plots import style
from dendril.plots.charts import Chart, Line
from dendril.plots.images import ramp_image

EVEN = np.arange(400.0, 600, 10)
EVERY = np.arange(20)


@pytest.mark.parametrize(
    ("wavelengths", "kept", "breaks_after"),
    [
        (EVEN, EVERY, []),
        (EVEN[::-1], EVERY, []),
        (np.random.default_rng(0).permutation(EVEN), EVERY, []),
        (np.r_[EVEN[:10], EVEN[10:] + 100], EVERY, [490]),
        (np.r_[EVEN[:10], 490 + 40 * np.arange(1, 11)], EVERY, []),  # a coarser detector
        (np.r_[EVEN[:12], EVEN[9:17] + 3], EVERY, []),  # detectors that overlap
        (EVEN, np.delete(EVERY, 5), [440]),
        (EVEN[::-1], np.delete(EVERY, 5), [530]),
        (EVEN, EVERY[::2], []),
        (None, np.delete(EVERY, [5, 10, 11]), [5, 10]),
        (None, EVERY[:1], []),
    ],
)
def test_spectra_rise_and_break_at_gaps(wavelengths, kept, breaks_after):
    bands = Bands.of(20, "test", wavelengths=wavelengths).take(kept)
    x, y = style.broken_at_gaps(bands, 2.0 * style.band_axis(bands)[0])
    assert x[np.flatnonzero(np.isnan(x)) - 1].tolist() == breaks_after
    assert_array_equal(x[~np.isnan(x)], np.sort(style.band_axis(bands)[0]))
    assert_array_equal(y, 2 * x)


def test_materials_have_their_own_colours():
    assert len(set(map(style.material_colour, range(36)))) == 36


def test_a_dull_band_does_not_tint_the_false_colours():
    grass, roof = [0.4, 0.05, 0.08], [0.6, 0.5, 0.08]
    preview = np.array([[grass] * 9 + [roof, [np.nan] * 3]] * 10)
    colours = style.false_colours(preview)
    assert colours[0, 0].argmax() == 0
    assert_array_equal(style.opaque(colours)[0, -2:, 3], [1, 0])


def test_a_map_runs_along_the_ramp_and_masked_pixels_are_clear():
    url = ramp_image(np.float32([[-1, 0, 1e-9, 3e38, np.nan]]), 1e-9)
    image = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGBA")
    assert_array_equal(np.array(image)[0, :4, :3], style.rgb(style.RAMP)[[0, 0, -1, -1]])
    assert_array_equal(np.array(image)[0, :, 3], [255, 255, 255, 255, 0])


@pytest.mark.parametrize("y", [[0.1, 0.5], [1e-9, 3e-9], [-7, -2], [-1e4, 3e4], [5, 5], [0, 0]])
def test_ticks_say_where_they_are_and_lines_stay_inside(y):
    line = Line(np.array([400.0, 2500]), np.array(y, float), "#000")
    axis = Chart.of([line], "x", "y", 300).y
    places, labels = zip(*axis.ticks(), strict=True)
    assert "0" in labels
    assert 2 <= len(labels) <= 10
    assert_allclose(axis.place(np.array(labels, float)), places, atol=0.06)
    assert ((axis.end <= axis.place(line.y)) & (axis.place(line.y) <= axis.start)).all()
