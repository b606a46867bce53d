from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dendril import demo_scene, open_cube, read_library, unmix
from dendril.errors import InputError
from dendril.io.bands import Bands
from dendril.io.libraries import write_endmembers
from dendril.scenes.notes import notes
from dendril.unmixing.mixtures import CONSTRAINTS

DEMO = demo_scene(0, 40)
SPECTRA, TRUTH = DEMO.library.spectra, DEMO.abundances
EVEN = TRUTH @ SPECTRA + np.random.default_rng(0).normal(0, 0.001, DEMO.cube.shape)
SHADE = np.zeros((1, SPECTRA.shape[1]))
FLAGGED, EMPTY, CONSTANT, NOISY = [0, 90, 91], [40], [177], [120]


def messy_cube(wavelengths):
    values = DEMO.cube.read()
    values[..., EMPTY], values[..., CONSTANT] = np.nan, 0.3
    values[..., NOISY] = np.random.default_rng(0).normal(size=(40, 40, 1))
    is_good = ~np.isin(np.arange(178), FLAGGED)
    bands = Bands.of(178, "scene", wavelengths=wavelengths, is_good=is_good)
    return replace(open_cube(values), bands=bands)


def assert_true_fractions(abundances):
    assert np.abs(abundances - TRUTH).mean() < 0.005


WAVELENGTHS = {
    "absent": None,
    "rising": DEMO.cube.wavelengths,
    "falling": DEMO.cube.wavelengths[::-1],
    "overlapping": DEMO.cube.wavelengths - 30 * (np.arange(178) > 60),
}


@pytest.mark.parametrize("wavelengths", WAVELENGTHS.values(), ids=WAVELENGTHS)
@pytest.mark.parametrize(("bands", "constraint"), [(None, "auto"), ("3-130,140,150-170", "full")])
def test_our_own_endmembers_give_the_same_maps(tmp_path, wavelengths, bands, constraint):
    cube, path = messy_cube(wavelengths), tmp_path / "endmembers.csv"
    first = unmix(cube, 5, bands=bands, constraint=constraint)
    assert first.summary["bands"]["dropped"]["only noise"] == "121"
    write_endmembers(path, first.bands, first.names, first.endmembers)
    for endmembers in path, first.endmembers:
        again = unmix(cube, endmembers=endmembers, library=path, bands=bands, constraint=constraint)
        assert_array_equal(again.abundances, first.abundances)
        assert_array_equal(again.endmembers, first.endmembers)
        assert again.names == first.names


@pytest.mark.parametrize("scene", ["samson", "jasper", "muufl"])
def test_our_own_endmembers_are_never_rescaled_or_refused(shared_data, scene):
    values = np.load(shared_data(f"scenes/{scene}.npz"))["cube"]
    first = unmix(values, constraint="full")
    again = unmix(values, endmembers=first.endmembers, constraint="full")
    assert_array_equal(again.abundances, first.abundances)


@pytest.mark.parametrize(
    "absent",
    [[], FLAGGED, FLAGGED + EMPTY, [*FLAGGED, 1], [*FLAGGED, 1, *EMPTY, *CONSTANT, *NOISY]],
    ids=["the file's", "unflagged", "good", "selected", "kept"],
)
def test_an_array_may_have_any_natural_set_of_bands(absent):
    selection = "3-178" if 1 in absent else None
    cube, spectra = messy_cube(WAVELENGTHS["falling"]), np.delete(SPECTRA, absent, axis=1)
    result = unmix(cube, endmembers=spectra, bands=selection)
    assert_array_equal(result.endmembers, SPECTRA[:, result.bands.numbers - 1])
    assert_true_fractions(result.abundances)


def test_bands_that_a_spectrum_lacks_are_dropped_and_listed():
    spectra = SPECTRA.copy()
    spectra[1, :10], spectra[2, 50], spectra[3, 50] = np.nan, np.inf, -np.inf
    result = unmix(EVEN, endmembers=spectra)
    assert result.summary["bands"]["dropped"] == {"not in the endmembers": "1-10,51"}
    assert_true_fractions(result.abundances)


@pytest.mark.parametrize("constraint", CONSTRAINTS)
@pytest.mark.parametrize(("scene", "library"), [(1, 1), (1, 1e4), (1e4, 1), (100, 1e4), (1e-9, 1)])
def test_powers_of_ten_are_bridged(constraint, scene, library):
    result = unmix(EVEN * scene, endmembers=SPECTRA * library, constraint=constraint)
    assert_true_fractions(result.abundances)
    assert result.summary["endmember_factor"] == pytest.approx(scene / library, abs=0)
    assert_allclose(result.endmembers, SPECTRA * scene)


@pytest.mark.parametrize("constraint", CONSTRAINTS)
@pytest.mark.parametrize("factor", [1.3, 1 / np.pi, 7, 255, 1 / 4095, 65535])
def test_other_factors_give_right_fractions_or_say_why_not(constraint, factor):
    options = {"endmembers": SPECTRA / factor, "constraint": constraint}
    if constraint in ("auto", "scaled"):
        assert_true_fractions(unmix(EVEN, **options).abundances)
    else:
        with pytest.raises(InputError, match=f"times as bright .* '{constraint}' would give wrong"):
            unmix(EVEN, **options)


@pytest.mark.parametrize("constraint", ["auto", "full"])
def test_a_spectrum_of_zeros_stands_for_shade(constraint):
    options = {"endmembers": np.r_[SPECTRA, SHADE], "constraint": constraint}
    result = unmix(0.6 * EVEN, **options)
    assert_true_fractions(result.abundances[..., :5] / 0.6)


@pytest.mark.parametrize("factor", [1.1, 1.3, 255, 1 / 255])
def test_shade_never_has_to_explain_a_brighter_scene(factor):
    light = np.random.default_rng(0).uniform(0.6, 1.4, (40, 40, 1)).clip(max=1.2)
    options = {"endmembers": np.r_[SPECTRA, SHADE]}
    assert_true_fractions(unmix(factor * light * EVEN, **options).abundances[..., :5] * 1.2 / light)


def test_full_refuses_shade_for_a_scene_in_other_units():
    with pytest.raises(InputError, match="255 times as bright"):
        unmix(255 * EVEN, endmembers=np.r_[SPECTRA, SHADE], constraint="full")


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_a_brightness_that_biases_the_result_is_reported(constraint):
    light = np.random.default_rng(0).uniform(0.8, 1.8, (40, 40, 1))
    summary = unmix(light * EVEN, endmembers=SPECTRA, constraint=constraint).summary
    assert summary["brightness"] == pytest.approx(1.3, abs=0.02)
    is_biased = constraint not in ("auto", "scaled")
    assert any("times as bright" in note for note in notes(summary)) == is_biased


@pytest.mark.parametrize("constraint", ["nonnegative", "none"])
def test_weights_that_need_not_sum_to_one_are_no_percentages(constraint):
    values = EVEN.copy()
    values[0, 0] = SPECTRA[0] + SPECTRA[1]  # a weight of one each, yet not pure
    result = unmix(values, endmembers=SPECTRA, constraint=constraint)
    assert "%" not in repr(result)
    assert {"row": 0, "column": 0} not in [m["purest_pixel"] for m in result.summary["materials"]]


@pytest.mark.parametrize("constraint", ["auto", "full", "scaled", "nonnegative"])
@pytest.mark.parametrize("difference", [0, 1e-9, 1e-4])
def test_near_duplicates_divide_their_share(constraint, difference):
    twin = SPECTRA[:1] + np.random.default_rng(0).normal(0, difference, SHADE.shape)
    shares = unmix(EVEN, endmembers=np.r_[SPECTRA, twin], constraint=constraint).abundances
    shares[..., 0] += shares[..., 5]
    assert_true_fractions(shares[..., :5])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"endmembers": SPECTRA.T}, "have 5 bands, but array has 178"),
        ({"endmembers": SPECTRA[:0]}, "non-empty"),
        ({"endmembers": SHADE}, "all zero"),
        ({"endmembers": -SPECTRA}, "check its signs"),
        ({"endmembers": np.r_[SPECTRA, SHADE * np.nan]}, "its row 5 covers 0"),
        ({"endmembers": np.r_[SPECTRA, SHADE], "constraint": "scaled"}, r"zero, or nearly \(5\)"),
        ({"endmembers": SPECTRA[[0, 1, 0]], "constraint": "none"}, r"each other \(0, 2\)"),
        ({"endmembers": SPECTRA * [[1], [1e4], [1], [1], [1]]}, "4 spectra .* the same units"),
        ({"endmembers": SPECTRA, "bands": [5, 40, 99]}, "3 bands can tell at most 4 apart"),
        ({"endmembers": SPECTRA, "n_endmembers": 4}, "4 materials were asked for, but 5 given"),
        ({"library": SPECTRA}, "a path or a Library"),
    ],
)
def test_unusable_spectra_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        unmix(EVEN, **options)


@pytest.mark.parametrize("option", ["endmembers", "library"])
def test_a_library_of_other_wavelengths_is_refused_before_any_pass(option):
    thermal = Bands.of(178, "thermal", wavelengths=DEMO.cube.wavelengths + 8000)
    passes, library = [], replace(DEMO.library, bands=thermal)
    with pytest.raises(InputError, match=r"covers (only )?0 of"):
        unmix(DEMO.cube, progress=lambda *step: passes.append(step), **{option: library})
    assert not passes


@pytest.mark.parametrize("constraint", ["auto", "full"])
@pytest.mark.parametrize(
    ("scene", "library", "bands", "residual"),
    [
        ("hysu/All.tif", "hysu/DLR_HySU_HS_library_ASCII.txt", 135, 0.008),
        ("hysu/All.tif", "hysu/DLR_HySU_SVC_ASCII.txt", 135, 0.007),
        ("emit/emit20250324t221005_jpl_unmix_ex", "emit/basic_endmember_library.csv", 243, 0.045),
        ("enmap/enmap_potsdam_tile_128_0.tif", "libraries/library_berlin.sli", 186, 0.01),
    ],
)
def test_real_libraries_fit_their_scenes(shared_data, scene, library, bands, residual, constraint):
    scene, library = shared_data(f"files/{scene}"), shared_data(f"files/{library}")
    result = unmix(scene, endmembers=library, constraint=constraint)
    assert len(set(result.names)) == len(read_library(library).names)
    assert (result.summary["endmember_factor"], len(result.bands)) == (1e-4, bands)
    assert result.summary["residual_rms"] < residual


@pytest.mark.parametrize("library", ["HS_library", "SVC"])
def test_a_real_scene_is_named_after_its_libraries(shared_data, library):
    folder = shared_data("files/hysu")
    names = unmix(folder / "All.tif", 6, library=folder / f"DLR_HySU_{library}_ASCII.txt").names
    kinds = "Grass", "Bitumen", "Red Metal", "Red Fabric", "Green Fabric", "Blue Fabric"
    assert [sum(kind in name for name in names) for kind in kinds] == [1] * 6
    assert "Grass" in names[0]
