from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import dendril
from benchmarks.noises import noisy
from tests.cli.support import held, strict_json

IMAGES = np.random.default_rng(0).integers(256, size=(4, 12, 10), dtype=np.uint8)
TABLE = "id,width,height,kind\n7,1.5,2,=cat\n8,9,1,dog\n9,4,20,dog\n"


def write_images(names, images):
    for name, image in zip(names, images, strict=True):
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Image.fromarray(image).save(name)


@pytest.fixture
def command(command):
    write_images(["keys/ann/1.png", "keys/ann/2.png", "keys/bo/1.png"], IMAGES[:3])
    probes = noisy(IMAGES[2:], "uniform", np.random.default_rng(0))
    write_images(["probes/$\\x$.png", "probes/stranger.png"], probes)
    Path("table.csv").write_text(TABLE)
    return command


def recalled(command, *words):
    status, out, _ = command("recall", "m.npz", *words, "--json")
    assert status == 0
    return [(each["probe"], each["match"], each["output"]) for each in strict_json(out)]


@pytest.mark.parametrize("options", [[], ["--boxes"], ["--size", "5x6"]])
def test_images_recall_their_folder(command, options):
    assert "Stored 3 images" in command("store", "keys", "--by-folder", "-o", "m.npz", *options).out
    assert recalled(command, "probes", "--picture", "p.png") == [
        ("$\\x$.png", "bo/1.png", "bo"),
        ("stranger.png", None, None),
    ]
    assert Image.open("p.png").width > 600


def test_outputs_pair_by_name(command):
    write_images(["out/bo/1.bmp", "out/ann/2.png", "out/ann/1.png"], IMAGES[1:, :5])
    Path("named.csv").write_text("file;who\nbo/1;c\nann/1.png;a\nANN/2.png;b\n")
    Path("listed.txt").write_text("a\nb\nc\n")
    for outputs, expected in ("named.csv", "c"), ("listed.txt", "c"), ("out", "bo/1.bmp"):
        command("store", "keys", "--outputs", outputs, "-o", "m.npz", "--overwrite")
        assert recalled(command, "probes")[0][2] == expected
    np.testing.assert_array_equal(dendril.load("m.npz").recall(IMAGES[2]), IMAGES[1, :5])


def test_a_table_is_matched_by_column_name(command):
    summary = strict_json(
        command("store", "table.csv", "--target", "KIND", "-o", "m.npz", "--json").out
    )
    assert summary["patterns"][0] == {"name": "7", "radius": pytest.approx(8.5 / 4)}
    Path("q.csv").write_text("Probes\n\nHeight;name;Width\n2,25;@a;1,5\n19;b;\n1,5;c;5,25\n")
    status, out, _ = command("recall", "m.npz", "q.csv", "-o", "r.csv", "--picture", "p.svg")
    assert (status, out.splitlines()[3].split()) == (0, ["c", "unknown", "0.0"])
    assert pd.read_csv("r.csv", dtype=str).fillna("")[
        ["probe", "match", "output"]
    ].values.tolist() == [
        ["'@a", "7", "'=cat"],
        ["b", "9", "dog"],
        ["c", "unknown", ""],
    ]


@pytest.mark.parametrize(
    ("header", "target"), [("", "2"), ("0,1,2\n", "1"), ("450,Kind,550\n", "kind")]
)
def test_a_stored_table_recalls_itself_with_or_without_its_target(command, header, target):
    rows = "1.5,7,2\n9.5,8,1.5\n4.5,9,20.5\n"
    Path("table.csv").write_text(header + rows)
    assert "3 rows of 2" in command("store", "table.csv", "--target", target, "-o", "m.npz").out
    Path("whole.csv").write_text(rows)
    Path("keys.csv").write_text("1.5,2\n9.5,1.5\n4.5,20.5\n")
    for probes in "table.csv", "whole.csv", "keys.csv":
        assert [output for *_, output in recalled(command, probes)] == [7, 8, 9]


def test_names_pair_however_their_accents_are_stored(command):
    write_images(["n/e\u0301.png", "n/a.png"], IMAGES[[2, 0]])
    Path("n/b.heic").touch()
    Path("o.csv").write_text("file,who\n\u00e9.png,x\na.png,y\n", "utf-8")
    out = command("store", "n", "--outputs", "o.csv", "-o", "m.npz").out
    assert f"as no images: 1, such as {Path('n/b.heic')}" in out
    assert recalled(command, "probes")[0][2] == "x"


def test_many_patterns_are_stored_without_comparing_every_pair(command, monkeypatch):
    monkeypatch.setattr("dendril.cli.store._MOST_CERTIFIED", 2)
    monkeypatch.delattr(dendril.DendriticMemory, "radii_")
    assert "--json gives it" in command("store", "table.csv", "-o", "m.npz").out


def test_a_memory_saved_from_python_is_recalled(command):
    dendril.save(dendril.DendriticMemory().fit(IMAGES[:3], [5, 6, 7]), "m.npz")
    assert recalled(command, "probes")[0][1:] == ("pattern 2", 7)


@pytest.mark.parametrize(
    ("table", "words", "message"),
    [
        (TABLE + "1,9,1,cow\n", ["--target", "kind"], "'8' and '1' are equal"),
        (TABLE + "1,,1,cow\n", [], "line 5, column 2: '' is missing"),
        (TABLE + "1,2x,1,cow\n", [], "line 5, column 2: '2x' is not a number"),
        (TABLE, ["--target", "knd"], "no column 'knd'; its nearest names are 'kind'"),
        (TABLE + ",14.5,23,Total\n", [], "line 5, column 4: 'Total' adds up the rows"),
        (TABLE, ["--by-folder"], "--by-folder is for images"),
        (TABLE, ["--outputs", "keys"], "0 outputs named like '7 =cat'"),
        ("a,b\nx,y\n", [], "no column of numbers"),
    ],
)
def test_a_mistake_gives_one_line_and_no_file(command, table, words, message):
    Path("table.csv").write_text(table)
    status, out, err = command("store", "table.csv", "-o", "m.npz", *words)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert not Path("m.npz").exists()


def test_nothing_is_replaced_unasked(command, tmp_path):
    command("store", "keys", "-o", "m.npz")
    before = held(tmp_path)
    assert "add --overwrite" in command("store", "table.csv", "-o", "m.npz").err
    assert "is an input" in command("store", "table.csv", "-o", "table.csv", "--overwrite").err
    words = "recall", "m.npz", "probes", "--picture", "probes/stranger.png", "--overwrite"
    assert "is an input" in command(*words).err
    assert held(tmp_path) == before


def test_outputs_meet_their_own_images(command):
    write_images([f"n/{n}.png" for n in (1, 2, 10)], IMAGES[[1, 2, 0]])
    for text, expected in [
        ("label\n001\n002\n010\n", "002"),
        ("who,file\nten,n/10.png\none,n/1.png\ntwo,n/2.png\n", "two"),
    ]:
        Path("o.csv").write_text(text)
        command("store", "n", "--outputs", "o.csv", "-o", "m.npz", "--overwrite")
        assert recalled(command, "probes")[0][1:] == ("2.png", expected)
    for text in "label\na\nb\n", "a\nb\nc\nd\n":
        Path("o.csv").write_text(text)
        assert "rows for 3 patterns" in command("store", "n", "--outputs", "o.csv", "-o", "x").err


def test_a_lower_margin_accepts_more(command):
    Path("t.csv").write_text("x,y\n0,0\n10,0\n")
    Path("q.csv").write_text("x,y\n4.5,0\n")
    for margin, expected in ("0.5", None), ("0.05", "row 1"):
        command("store", "t.csv", "-o", "m.npz", "--overwrite", "--margin", margin)
        assert (
            strict_json(command("recall", "m.npz", "q.csv", "--json").out)[0]["match"] == expected
        )
