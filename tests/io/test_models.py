import functools
import json
import os
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import dendril
from dendril.cli.recall import recall
from dendril.errors import FileError, InputError
from dendril.io import model_values
from tests.io.saved_models import MODELS, X, folder


def assert_answers(model, name):
    _, method, given, expected = MODELS[name]
    found = getattr(model, method)(given)
    if found.dtype.kind == "f":
        np.testing.assert_allclose(found, expected, atol=1e-6)
    else:
        np.testing.assert_array_equal(found, expected)


def contents(value):
    """A model's settings and state, with the same for any models within it."""
    if hasattr(value, "get_params"):
        state = value._state() if hasattr(value, "n_features_in_") else {}
        parts = value.get_params(deep=False), state
        return [{key: contents(each) for key, each in part.items()} for part in parts]
    return list(map(contents, value)) if isinstance(value, list) else value


def rewritten(tmp_path, name, change):
    arrays = dict(np.load(folder(1) / f"{name}.npz"))
    header = json.loads(arrays["dendril"].tobytes())
    change(header, arrays)
    arrays["dendril"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(tmp_path / "changed.npz", **arrays)
    return tmp_path / "changed.npz"


@pytest.mark.parametrize("name", MODELS)
def test_version_1_files_open(name):
    assert_answers(dendril.load(folder(1) / f"{name}.npz"), name)


def test_every_model_has_such_a_file():
    assert {type(dendril.load(path)).__name__ for path in folder(1).iterdir()} == {
        *model_values.MODELS
    }


@pytest.mark.parametrize("name", MODELS)
def test_a_model_comes_back_whole(name, tmp_path):
    model = MODELS[name][0]()
    dendril.save(model, tmp_path / "new" / "any.name")
    loaded = dendril.load(str(tmp_path / "new" / "any.name"))
    assert_answers(loaded, name)
    np.testing.assert_equal(contents(loaded), contents(model))
    assert {key for key in vars(model) if key.endswith("_")} <= vars(loaded).keys()


def test_a_loaded_memory_keeps_its_names_and_takes_more(tmp_path):
    frame = pd.DataFrame(X, columns=list("abcd"))
    dendril.save(dendril.DendriticMemory("box").fit(frame[:2], [b"x", b"y"]), tmp_path / "m")
    loaded = dendril.load(tmp_path / "m").partial_fit(frame[2:], [b"z"])
    assert loaded.feature_names_in_.tolist() == list("abcd")
    assert loaded.recall(frame).tolist() == [b"x", b"y", b"z"]
    assert loaded.alpha_ == np.nextafter(3.5, 0)


def test_damage_anywhere_is_refused_or_harmless(tmp_path):
    whole, path = (folder(1) / "kernel_memory.npz").read_bytes(), tmp_path / "m.npz"
    for place in range(0, len(whole), 3):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x14]) + whole[place + 1 :])
        with suppress(FileError):
            assert_answers(dendril.load(path), "kernel_memory")
        path.write_bytes(whole[:place])
        with pytest.raises(FileError, match="cut short"):
            dendril.load(path)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("unmixer", lambda h, _: h.update(version=99), "newer dendril"),
        ("unmixer", lambda h, _: h.update(model="unmix_to_folder"), "newer dendril"),
        ("unmixer", lambda h, _: h.update(features=7), "endmembers has 3 features"),
        ("unmixer", lambda _, a: a.pop("state.endmembers"), "damaged"),
        ("unmixer", lambda _, a: a.update(extra=np.array([print])), "allow_pickle=False"),
        ("kernel_memory", lambda _, a: a["state.entries"].fill(4), "points outside"),
        ("merged_boxes", lambda _, a: a["state.scales"].fill(0), "scales is not positive"),
        ("dendritic_classifier", lambda _, a: a["state.spreads"].fill(np.nan), "not positive"),
        ("merged_boxes", lambda h, _: h["state"].update(categories=[[1, 2], None]), "not text"),
        ("output_codes", lambda _, a: a["state.learners.1.state.classes"].fill(7), "two sides"),
        ("output_codes", lambda h, _: h["state"].update(learners=[]), "two sides"),
        (
            "unmixer",
            lambda h, _: h.update(feature_names={"objects": [1, 2, 3], "shape": [3]}),
            "names",
        ),
    ],
)
def test_files_that_do_not_add_up_are_refused(tmp_path, name, change, message):
    with pytest.raises(FileError, match=message):
        dendril.load(rewritten(tmp_path, name, change))


@pytest.mark.parametrize("notes", [{"columns": 1}, {"names": ["a"]}, {"is_used": [1, 1, 1, 1]}])
def test_recall_refuses_notes_that_do_not_add_up(tmp_path, notes):
    path = rewritten(tmp_path, "dendritic_memory", lambda header, _: header.update(notes=notes))
    with pytest.raises(FileError, match="its notes"):
        recall(path, [tmp_path / "probes.csv"])


def test_rules_survive_a_centre_that_is_not_finite(tmp_path):
    path = rewritten(
        tmp_path, "dendritic_classifier", lambda _, a: a["state.dendrite_centres"].fill(np.nan)
    )
    assert "best nan" in dendril.load(path).rules()


def test_a_setting_of_the_wrong_kind_is_named(tmp_path):
    array = {"objects": [1, 2], "shape": [2]}
    path = rewritten(
        tmp_path, "unmixer", lambda header, _: header["settings"].update(constraint=array)
    )
    with pytest.raises(InputError, match="constraint must be one of"):
        dendril.load(path).transform([[3, 1, 1]])


def test_what_could_not_be_opened_is_not_saved(tmp_path):
    deep = functools.reduce(lambda inner, _: [inner], range(100), 0)
    with pytest.raises(InputError, match="nest over 100 deep"):
        dendril.save(dendril.LatticeMemory().fit(X).set_params(kind=deep), tmp_path / "m")


def test_foreign_and_expanding_files_are_refused(tmp_path):
    np.savez(tmp_path / "a.npz", X=X)
    np.savez_compressed(tmp_path / "b.npz", dendril=np.zeros(10**7, np.uint8))
    for name, message in ("a.npz", "not a dendril"), ("b.npz", "compressed"), ("c", "not exist"):
        with pytest.raises(FileError, match=message):
            dendril.load(tmp_path / name)


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    path = tmp_path / "m.npz"
    path.write_text("earlier")
    path.chmod(0o600)
    for model, message in (dendril.LatticeMemory(), "not fitted"), (X, "cannot be saved"):
        with pytest.raises(InputError, match=message):
            dendril.save(model, path)

    def full(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(FileError, match=r"m\.npz: No space"):
            dendril.save(dendril.LatticeMemory().fit(X), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
    dendril.save(dendril.LatticeMemory().fit(X), path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_settings_changed_after_the_fit_do_not_change_the_answers(tmp_path):
    memory = dendril.DendriticMemory("box", alpha=[1, 2, 3]).fit(X).set_params(alpha=[1] * 4)
    dendril.save(memory, tmp_path / "m")
    assert_answers(dendril.load(tmp_path / "m"), "boxes")
