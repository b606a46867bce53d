import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dendril
from tests.cli.support import strict_json

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "PatientID": np.arange(90) * 3,
        "dose": RNG.normal(size=90).round(2),
        "ward": RNG.choice(["north", "south", "=east"], 90),
    }
)
FRAME["outcome"] = np.where(FRAME.ward == "north", "+", np.where(FRAME.dose > 0, "-", "=worse"))
TRAIN = "train", "t.csv", "--target", "Outcome", "--out", "m.npz"


@pytest.fixture
def command(command):
    FRAME.to_csv("t.csv", index=False)
    return command


@pytest.mark.parametrize("model", ["dendritic", "hyperbox"])
def test_train_then_predict(command, model):
    status, out, _ = command(*TRAIN, "--model", model)
    assert status == 0
    for part in "90 rows, 2 columns, 3 classes", "IDs: 'PatientID'", "true \\ predicted", "dose":
        assert part in out
    Path("q.csv").write_text("Today\n\nWARD;id;Dose\nNorth;007;0,5\nsouth;8;-1,5\n\nwest;@9;\n")
    status, out, err = command("predict", "m.npz", "q.csv", "--explain")
    rows = pd.read_csv(io.StringIO(out), dtype=str)
    assert rows.id.tolist() == ["007", "8", "'@9"]
    assert rows.Dose[:2].tolist() == ["0,5", "-1,5"]
    assert rows.prediction[:2].tolist() == ["'+", "'=worse"]
    assert (status, "such as 'west'" in err, float(rows.radius[1]) > 0) == (0, True, True)
    command("predict", "m.npz", "q.csv", "--explain", "-o", "p.csv")
    assert pd.read_csv("p.csv", dtype=str).equals(rows)


def test_the_accuracy_is_that_of_unseen_rows(command):
    summary = strict_json(command(*TRAIN, "--json").out)
    assert summary["accuracy"] > 0.9
    assert np.sum(summary["confusion"], axis=1).tolist() == FRAME.groupby("outcome").size().tolist()
    noise = pd.DataFrame(RNG.normal(size=(100, 30))).assign(outcome=RNG.choice(["a", "b"], 100))
    noise.sort_values("outcome", ignore_index=True).to_csv(
        "t.csv"
    )  # its index gives the class away
    assert strict_json(command(*TRAIN, "--json", "--overwrite").out)["accuracy"] < 0.68


def test_a_file_as_people_save_it_gives_the_same_model(command):
    expected = strict_json(command(*TRAIN, "--json").out)
    text = FRAME.to_csv(index=False, sep=";", decimal=",").replace("south", "South", 3)
    text = text.replace("=worse", "=WORSE", 1)
    Path("t.csv").write_text(f"Trial 4\n\n{text}\n999;1;north;\n", "utf-16")
    found = strict_json(command(*TRAIN, "--json", "--overwrite").out)
    assert found.pop("remarks")[1] == "Rows left out for lack of a label: 1, from line 95"
    assert found.items() <= expected.items()


def test_tables_without_a_header_go_by_position(command):
    FRAME[["outcome", "dose", "ward"]].to_csv("t.csv", index=False, header=False)
    assert command("train", "t.csv", "--target", "1", "-o", "m.npz").status == 0
    for text in "x,-2,south\n", "-2,south\n":
        Path("q.csv").write_text(text)
        (row,) = strict_json(command("predict", "m.npz", "q.csv", "--json").out)
        assert row["prediction"] == "=worse"


def test_a_file_that_comes_during_the_training_is_not_replaced(command, monkeypatch):
    monkeypatch.setattr(
        "dendril.cli.train.cross_validated", lambda *_: Path("m.npz").write_text("mine")
    )
    assert "add --overwrite" in command(*TRAIN, "--model", "hyperbox").err
    assert Path("m.npz").read_text() == "mine"


def test_a_model_saved_from_python_predicts(command):
    dendril.save(dendril.DendriticClassifier().fit(FRAME[["dose"]], FRAME.dose > 0), "m.npz")
    rows = strict_json(command("predict", "m.npz", "t.csv", "--json").out)
    assert np.mean([row["prediction"] for row in rows] == (FRAME.dose > 0)) > 0.95
    FRAME.drop(columns="dose").to_csv("q.csv")
    assert "has no column 'dose'" in command("predict", "m.npz", "q.csv").err


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME.assign(outcome="same"), "only the class 'same'"),
        (FRAME.assign(outcome=FRAME.dose), "no list of classes"),
        (FRAME[["PatientID", "outcome"]], "no column to learn from"),
        (FRAME.drop(columns="outcome"), "no column 'Outcome'"),
        (FRAME.assign(dose=["1x", *FRAME.dose[1:]]), "line 2, column 2: '1x' is not a number"),
        (FRAME.rename(columns={"ward": "dose"}), "2 columns named 'dose'"),
    ],
)
def test_a_mistake_gives_one_line_and_no_model(command, frame, message):
    frame.to_csv("t.csv", index=False)
    status, out, err = command(*TRAIN)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert not Path("m.npz").exists()


def test_signed_labels_ids_dates_and_odd_columns_come_through(command):
    days = pd.date_range("2020-01-01", periods=90)
    frame = pd.DataFrame({"id": [f"+4412345678901234567{n}" for n in range(90)], "day": days})
    frame = frame.assign(
        doors=["2", "3", "5more"] * 30, flag=days.day > 9, note=["check"] + [""] * 89
    )
    frame.assign(outcome=np.where(days.month == 2, 1, -1)).to_csv("t.csv", index=False)
    assert strict_json(command(*TRAIN, "--json").out)["accuracy"] > 0.9
    rows = pd.read_csv(io.StringIO(command("predict", "m.npz", "t.csv").out), dtype=str)
    assert rows.id.equals(frame.id)
    assert np.mean(rows.prediction == rows.outcome) > 0.95


def trained_on(command, column, *options):
    """On a table whose first 45 rows are one class."""
    pd.DataFrame({"x": column, "outcome": np.repeat(["a", "b"], 45)}).to_csv("t.csv", index=False)
    return command(*TRAIN, *options)


@pytest.mark.parametrize("model", ["dendritic", "hyperbox"])
def test_dates_stay_dates(command, model):
    out = trained_on(command, pd.date_range("2024-01-01", periods=90), "--model", model).out
    assert "2024-01-" in out
    Path("q.csv").write_text("x\n2024-01-05\n")
    assert "2024-01-" in command("predict", "m.npz", "q.csv", "--explain").out.partition(",a,")[2]
    Path("q.csv").write_text("x\n45296\n")
    assert "number in a column of dates" in command("predict", "m.npz", "q.csv").err


@pytest.mark.parametrize("form", ["{}%", "${},000.50", "-{} €"])
def test_amounts_are_neither_categories_nor_ids(command, form):
    assert "not a plain number" in trained_on(command, list(map(form.format, range(90)))).err


def test_minus_is_a_value_beside_plus(command):
    signs = ["-"] * 45 + ["+", ""] * 22 + ["+"]
    assert strict_json(trained_on(command, signs, "--json").out)["accuracy"] == 1


def test_a_sweep_can_be_kept(command):
    summary = strict_json(trained_on(command, range(20, 110), "--keep", "x", "--json").out)
    assert (summary["columns"], summary["accuracy"] > 0.9) == (["x"], True)


def test_measurements_are_no_classes(command):
    FRAME.assign(outcome=np.arange(90) % 30 / 4).to_csv("t.csv", index=False)
    assert "measurements" in command(*TRAIN).err


def test_a_row_with_no_value_is_named(command):
    command(*TRAIN)
    Path("q.csv").write_text("dose,ward\n1,north\n-,-\n")
    assert "a guess: 1, from line 3" in command("predict", "m.npz", "q.csv").err
