import csv
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dendril
from dendril.errors import FileError
from dendril.io.gdal import open_quietly
from dendril.outputs import FILES
from dendril.scenes import results
from dendril.unmixing.mixtures import CONSTRAINTS
from tests.cli.support import CUBE, LIBRARY, VALUES, held, strict_json, write_scene
from tests.io.sensors.products import write_aviris, write_emit, write_prisma


def maps_in(folder):
    with (
        open_quietly(folder / "abundances.tif") as abundances,
        open_quietly(folder / "residual.tif") as residual,
    ):
        return abundances.read().transpose(1, 2, 0), residual.read(1)


def table_in(folder):
    with (folder / "endmembers.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    return header, np.array(rows, float)


def summary_in(folder):
    return strict_json((folder / "summary.json").read_text())


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_the_files_hold_what_unmix_returns(tmp_path, constraint):
    options = {"constraint": constraint, "library": LIBRARY, "bands": "3-90,95-178"}
    findings = dendril.unmix_to_folder(CUBE, tmp_path, 5, **options)
    result = dendril.unmix(CUBE, 5, **options)
    assert sorted(held(tmp_path)) == sorted(FILES)
    assert_array_equal(maps_in(tmp_path)[0], result.abundances)
    assert_array_equal(maps_in(tmp_path)[1], result.residual)
    header, rows = table_in(tmp_path)
    assert header == ["wavelength (nm)", *result.names]
    assert_array_equal(rows.T, [result.wavelengths, *result.endmembers])
    assert summary_in(tmp_path) == findings.summary == result.summary
    with open_quietly(tmp_path / "abundances.tif") as dataset:
        assert list(dataset.descriptions) == result.names


def test_names_in_any_script_can_be_read_back(tmp_path):
    names = ("水", "é µ", "-x", "\x01", "a\u202eb")
    dendril.unmix_to_folder(CUBE, tmp_path, endmembers=replace(LIBRARY, names=names))
    shown = (*names[:3], r"\x01", r"a\u202eb")
    assert dendril.read_library(tmp_path / "endmembers.csv").names == shown
    with open_quietly(tmp_path / "abundances.tif") as dataset:
        assert dataset.descriptions == shown


def test_without_wavelengths_the_table_numbers_the_bands_as_the_file_does(tmp_path):
    dendril.unmix_to_folder(VALUES, tmp_path, 2, bands="4-6,90,170-171")
    header, rows = table_in(tmp_path)
    assert header == ["band", "Material 1", "Material 2"]
    assert_array_equal(rows[:, 0], [4, 5, 6, 90, 170, 171])


@pytest.mark.parametrize("order", "CF")
def test_many_windows_some_with_no_valid_pixel(tmp_path, order):
    values = np.tile(VALUES[..., ::16], (12, 11, 1))
    values[:200], values[:, :200], values[300, 301, 2] = np.nan, np.nan, np.nan
    np.save(tmp_path / "scene.npy", np.asarray(values, order=order))
    cube, spectra = dendril.open_cube(tmp_path / "scene.npy"), LIBRARY.spectra[:, ::16]
    assert np.isnan(values[cube.windows()[0]]).all()
    findings = dendril.unmix_to_folder(cube, tmp_path, endmembers=spectra, constraint="full")

    (abundances, residual), is_valid = maps_in(tmp_path), ~np.isnan(values).any(axis=2)
    assert_array_equal(np.isnan(np.dstack([abundances, residual])).T, [~is_valid.T] * 6)
    expected = dendril.unmixing.abundances(values[is_valid], spectra, "full")
    assert_allclose(abundances[is_valid], expected, atol=1e-5)
    misfit = np.sqrt(((values[is_valid] - expected @ spectra) ** 2).mean(axis=1))
    assert_allclose(residual[is_valid], misfit, atol=1e-4)

    summary, overview = findings.summary, findings.overview
    assert overview.step == 2
    assert_array_equal(overview.preview[..., 3:-1], abundances[::2, ::2])
    assert summary["pixels"]["valid"] == is_valid.sum()
    assert summary["residual_rms"] == pytest.approx(np.sqrt((misfit**2).mean()), rel=1e-3)
    for material, layer in zip(summary["materials"], abundances.transpose(2, 0, 1), strict=True):
        assert material["share"] == pytest.approx(np.nanmean(layer, dtype=float), rel=1e-4)
        assert layer[tuple(material["purest_pixel"].values())] > 0.9 * np.nanmax(layer)


def test_a_mask_that_the_preview_misses_altogether(tmp_path):
    mask = np.zeros((3000, 1))
    mask[1::2] = 1
    findings = dendril.unmix_to_folder(np.resize(VALUES, (3000, 1, 178)), tmp_path, 3, mask=mask)
    assert np.isnan(findings.overview.preview).all()
    assert_array_equal(np.isfinite(maps_in(tmp_path)[1]), mask)


@pytest.mark.parametrize("constraint", ["full", "none"])
def test_a_pixel_too_large_to_square_spoils_no_total(tmp_path, constraint):
    values, options = (
        VALUES.astype(float),
        {"endmembers": LIBRARY.spectra, "constraint": constraint},
    )
    clean = dendril.unmix(values, **options).summary
    values[1, 2, 50] = 1e300
    dendril.unmix_to_folder(values, tmp_path, **options)
    summary = summary_in(tmp_path)
    assert np.argwhere(np.isnan(maps_in(tmp_path)[0][..., 0])).tolist() == [[1, 2]]
    assert summary["residual_rms"] == pytest.approx(clean["residual_rms"], rel=0.01)
    for ours, theirs in zip(summary["materials"], clean["materials"], strict=True):
        assert ours == theirs | {"share": pytest.approx(theirs["share"], abs=0.001)}


@pytest.mark.parametrize("write", [write_emit, write_aviris, write_prisma])
def test_a_sensors_maps_lie_on_its_grid(tmp_path, write):
    cube = dendril.open_cube(write(tmp_path / "scene.h5"))
    dendril.unmix_to_folder(cube, tmp_path, 1)
    profile, lookup = cube.georeference.profile, cube.georeference.lookup
    expected = dendril.unmix(cube, 1).residual
    if lookup is not None:
        expected = np.where(lookup < 0, np.nan, expected.flat[lookup])
    assert_array_equal(maps_in(tmp_path)[1], expected)
    for name in FILES[:2]:
        with open_quietly(tmp_path / name) as dataset:
            assert (dataset.crs, dataset.transform) == (profile["crs"], profile["transform"])


def test_a_summary_holds_only_what_json_can():
    odd = {"a": [np.inf, {"b": np.nan}], "c": "caf\udce9", "d": 1.5}
    assert (
        json.dumps(results._strict(odd))
        == r'{"a": [null, {"b": null}], "c": "caf\\udce9", "d": 1.5}'
    )


def test_the_manual_lists_every_field_of_the_summary():
    def keys(value):
        if isinstance(value, dict):
            for key in value.keys() - {"dropped", "masked"}:  # their keys are reasons
                yield from keys(value[key])
            yield from value
        elif isinstance(value, list):
            for each in value:
                yield from keys(each)

    manual = (Path(__file__).parents[1] / "docs/command.md").read_text()
    listed = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", manual))))
    assert set(keys(dendril.unmix(CUBE, library=LIBRARY).summary)) <= listed


@pytest.mark.parametrize("role", ["source", "header", "endmembers", "library", "mask"])
@pytest.mark.parametrize("is_link_inside", [True, False])
def test_an_input_is_never_replaced(tmp_path, role, is_link_inside):
    out = tmp_path / "out"
    dendril.unmix_to_folder(CUBE, out, 2)
    np.save(tmp_path / "mask.npy", np.ones(VALUES.shape[:2]))
    inputs = {"source": tmp_path / "scene.img", "mask": tmp_path / "mask.npy"}
    for name in "endmembers", "library":
        inputs[name] = tmp_path / f"{name}.csv"
        inputs[name].write_bytes((out / "endmembers.csv").read_bytes())
    path, result = (inputs | {"header": write_scene(inputs["source"])})[role], out / "report.html"
    if is_link_inside:
        result.unlink()
        result.symlink_to(path)
    else:
        path.symlink_to(path.replace(result))
    before = held(tmp_path)
    with pytest.raises(FileError, match=r"report\.html is an input, and is never replaced"):
        dendril.unmix_to_folder(out=out, overwrite=True, **inputs)
    assert held(tmp_path) == before


@pytest.mark.parametrize("name", ["a#b?c!d", "zip:", "%41 é", "[ab]*"])
def test_a_folder_may_have_any_name(tmp_path, name):
    for count in 2, 3:
        dendril.unmix_to_folder(CUBE, tmp_path / name, count, overwrite=True)
    assert sorted(held(tmp_path)) == sorted(f"{name}/{file}" for file in FILES)
    assert maps_in(tmp_path / name)[0].shape[2] == 3


def test_overviews_of_replaced_maps_go_with_them(tmp_path):
    dendril.unmix_to_folder(CUBE, tmp_path, 2)
    for name in "abundances.tif.ovr", "residual.tif.ovr", "other.tif.ovr":
        (tmp_path / name).touch()
    dendril.unmix_to_folder(CUBE, tmp_path, 3, overwrite=True)
    assert [path.name for path in tmp_path.glob("*.ovr")] == ["other.tif.ovr"]
