import csv
import itertools
import os
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from dendril._text import plain
from dendril.cli import printing
from dendril.io.gdal import open_quietly
from dendril.io.libraries import write_endmembers
from dendril.outputs import FILES
from tests.cli.support import LIBRARY, NAMES, SHOWN, VALUES, held, strict_json, write_scene
from tests.io.cubes import write_tiff


def test_a_run_prints_its_materials_and_nothing_on_stderr(command):
    write_endmembers("library.csv", LIBRARY.bands, LIBRARY.names[:4], LIBRARY.spectra[:4])
    mask = np.ones(VALUES.shape[:2])
    mask[5, 5] = 0
    np.save("mask.npy", mask)
    line = "unmix scene.hdr -n 5 --out a/b --library library.csv --bands 2-170 --mask mask.npy"
    status, out, err = command(*line.split())
    assert (status, err) == (0, "")
    assert sorted(held(Path("a/b"))) == sorted(FILES)
    assert out.startswith("scene.img: 5 materials in 2,111 pixels and 169 bands\n")
    assert re.search(r"\n  Water +\d+\.\d%  at \d\.\d°; then .+, at \d+\.\d°\n", out)
    assert "Dropped bands 1,171-178: not selected.\nMasked 1 pixel: outside the mask.\n" in out
    assert out.endswith("\nReport: a/b/report.html\n")


def test_a_material_that_the_library_lacks_stays_unnamed(command):
    write_endmembers("library.csv", LIBRARY.bands, ["Trees"], LIBRARY.spectra[:1])
    out = command("unmix", "scene.hdr", "-n", 5, "-o", "maps", "--library", "library.csv").out
    assert len(re.findall(r"Material \d .* nothing close; the nearest is Trees, at", out)) == 4


def test_json_is_the_summary_and_given_endmembers_repeat_a_run(command):
    first = strict_json(command("unmix", "scene.hdr", "-o", "a", "-n", "AUTO", "--json").out)
    assert first == strict_json(Path("a/summary.json").read_text())
    assert command("unmix", "scene.hdr", "-o", "b", "--endmembers", "a/endmembers.csv").status == 0
    for name in FILES[:3]:
        assert Path("a", name).read_bytes() == Path("b", name).read_bytes()


def test_overwrite_replaces_the_five_files_and_no_other(command):
    command("unmix", "scene.hdr", "-o", ".", "-n", 2)
    Path("abundances.tif.aux.xml").write_text("mine")
    before = held(Path())
    assert "add --overwrite" in command("unmix", "scene.hdr", "-o", ".", "-n", 3).err
    assert held(Path()) == before
    assert command("unmix", "scene.hdr", "-o", ".", "-n", 3, "--overwrite").status == 0
    assert {name for name, _ in held(Path()).items() ^ before.items()} == set(FILES)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("missing.hdr", 1, "missing.hdr does not exist"),
        ("a\x1b[2J[/b]\udce9", 1, r"a\x1b[2J[/b]\udce9 does not exist"),
        (".", 1, "is a folder"),
        ("junk.tif", 1, "is truncated"),
        ("caf\udce9.tif", 1, "not UTF-8; rename it"),
        ("empty.npy", 1, "no valid pixel"),
        ("few.npy -n 9", 1, "9 materials were asked for"),
        ("scene.hdr -n 500", 1, "must be 1 to 64, not 500"),
        ("scene.hdr -n 0", 1, "must be 1 to 64, not 0"),
        ("scene.hdr -n -3", 1, "must be 1 to 64, not -3"),
        ("scene.hdr -n 2.5", 1, "whole number"),
        ("scene.hdr -n ²", 1, "whole number"),
        ("scene.hdr --bands 0-5", 1, "has bands 1 to 178"),
        ("scene.hdr --mask few.npy", 1, "the mask"),
        ("scene.hdr --library missing.csv", 1, "missing.csv"),
        ("scene.hdr --endmembers scene.hdr", 1, "not a spectral library"),
        ("scene.hdr --axes y,x,band", 1, "leave out --variable and --axes"),
        ("scene.hdr -o scene.img", 1, "scene.img is a file"),
        ("scene.hdr -o caf\udce9", 1, "not UTF-8; rename it"),
        ("scene.hdr -n", 2, "requires an argument"),
        ("scene.hdr --colour", 2, "--colour"),
        ("scene.hdr --constraint [/red]", 2, '"[/red]" for --constraint'),
        ("scene.hdr scene.img", 2, "scene.img"),
        ("", 2, "See dendril unmix --help"),
    ],
    ids=ascii,
)
def test_bad_input_gives_one_line_and_leaves_nothing(command, words, status, message):
    Path("junk.tif").write_bytes(b"II*\0" + bytes(range(99)))
    write_tiff(Path("cafe.tif")).rename("caf\udce9.tif")
    np.save("empty.npy", np.full((4, 5, 6), np.nan))
    np.save("few.npy", VALUES[:2, :3])
    before = held(Path())
    outcome = command("unmix", *([] if " -o " in words else ["-o", "a/b"]), *words.split())
    assert (outcome.status, outcome.out) == (status, "")
    assert re.fullmatch(rf"dendril: .*{re.escape(message)}.*\n", outcome.err)
    assert held(Path()) == before


def test_a_folder_that_may_not_be_written(command, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")  # no mode of a folder would stop root

    monkeypatch.setattr(os, "mkdir", refuse)
    status, _, err = command("unmix", "scene.hdr", "-o", "maps")
    assert (status, err.count("\n")) == (1, 1)
    assert err.startswith("dendril: cannot write the results to maps: Permission denied")


@pytest.mark.parametrize("option", ["--endmembers", "--library"])
def test_names_from_files_stay_text(command, option):
    scene, library = write_scene(Path("<b>\udce9\x1b.img")), "\udce9\n$.csv"
    write_endmembers(library, LIBRARY.bands, NAMES, LIBRARY.spectra)
    status, out, err = command("unmix", scene, "-n", 5, "-o", "maps", option, library)
    assert (status, err) == (0, "")
    assert out.startswith(r"<b>\udce9\x1b.img: 5 materials")
    assert all(f"\n  {name} " in out for name in SHOWN)
    assert out.replace("\n", "").isprintable()
    with open_quietly("maps/abundances.tif") as dataset:
        assert set(dataset.descriptions) == set(SHOWN)
    with Path("maps/endmembers.csv").open(encoding="utf-8-sig", newline="") as file:
        assert set(next(csv.reader(file))[1:]) == set(SHOWN) - {"=1+1"} | {"'=1+1"}
    summary = strict_json(Path("maps/summary.json").read_text())
    assert {material["name"] for material in summary["materials"]} == set(SHOWN)


def test_wide_and_unbreakable_spaces_are_not_spelled_out():
    assert plain("a\xa0b\u3000c\td") == "a\xa0b\u3000c\\td"


def test_a_log_gets_a_line_now_and_then(monkeypatch, capsys):
    monkeypatch.setattr(printing, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    with printing.progress() as show:
        for done in range(13):
            show("Mapping", done, 12)
    assert capsys.readouterr() == ("", "Mapping: 5 of 12 blocks\nMapping: 11 of 12 blocks\n")


def test_long_work_shows_progress_and_leaves_the_json_whole(command, monkeypatch):
    monkeypatch.setattr(printing, "_QUIET_SECONDS", -1)
    _, out, err = command("unmix", "scene.hdr", "-o", "maps", "-n", 3, "--json")
    assert err.endswith("Mapping: 1 of 1 blocks\n")
    assert strict_json(out)["n_endmembers"] == 3


def test_the_demo_names_its_five_materials_and_runs_again(command):
    assert command("demo").out.endswith("Report: dendril-demo/report.html\n")
    assert command("demo").status == 1
    summary = strict_json(command("demo", "--seed", 1, "--overwrite", "--json").out)
    assert {material["name"] for material in summary["materials"]} == set(LIBRARY.names)
    assert command("demo", "--seed", -1).status == 2
