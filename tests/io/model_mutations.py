"""Sound zip files that hold unsound models, as bytes choose them, and a use of all they offer."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout, suppress

import numpy as np

import dendril
from dendril.cli.predict import predict
from dendril.cli.recall import recall
from dendril.errors import DendrilError
from tests.io.saved_models import MODELS, folder

SAVED = {name: dict(np.load(folder(1) / f"{name}.npz")) for name in MODELS}
_NOTES = {"names": ["p", "q", "r"], "columns": None, "is_used": None, "has_header": True}
_NUMBERS = (
    0,
    1,
    -1,
    2,
    3,
    127,
    32767,
    -32768,
    2**31,
    2**62,
    0.5,
    1e-320,
    1e38,
    1e308,
    np.inf,
    np.nan,
)
_VALUES = (
    *(*_NUMBERS, None, True, "", "a", "\ud800", "max", "box", "merge", "eliminate", "paper"),
    *([], [None], [[]], [1, 2], ["a"], ["a", "a", "b"], {}, {"dict": []}, {"tuple": []}),
    {"objects": [None, [], 1], "shape": [3]},
    {"array": "spare"},
)
_DTYPES = "?", "u1", "i2", "u8", ">i8", "f2", "f4", ">f8", "c8", "U3", "S3", "M8[s]", "V0"
_METHODS = (
    *("predict", "predict_proba", "decision_function", "explain", "transform", "recall"),
    *("match", "similarity"),
)


def mutated(data):
    """The first byte picks a model, and every four after it make one change."""
    name = list(SAVED)[data[0] % len(SAVED)]
    arrays = SAVED[name] | {"spare": np.arange(3)}
    header = json.loads(arrays.pop("dendril").tobytes()) | {"notes": dict(_NOTES)}
    for kind, target, first, second in zip(*[iter(data[1:33])] * 4, strict=False):
        if kind % 8 < 2:
            places = list(_places(header))
            holder, key = places[target % len(places)]
            holder[key] = json.loads(json.dumps(_VALUES[first % len(_VALUES)]))
        elif kind % 8 == 2:  # every axis of one size, so that the shapes still agree
            arrays = {key: _resized(each, target % 12, first % 40) for key, each in arrays.items()}
        else:
            key = list(arrays)[target % len(arrays)]
            with (
                suppress(ValueError, TypeError, IndexError, OverflowError, RuntimeError),
                np.errstate(all="ignore"),
            ):
                arrays[key] = _changed(arrays[key].copy(), kind % 8, first, second)
    text = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(file := io.BytesIO(), **arrays, dendril=text)
    return file.getvalue()


def use(path):
    """Each use must give a result or our own error."""
    model = dendril.load(path)
    if not 0 < model.n_features_in_ < 100:
        return
    rows = np.arange(5.0 * model.n_features_in_).reshape(5, -1) % 7
    np.savetxt(table := path.with_suffix(".csv"), rows, delimiter=",")
    holed = np.where(rows == 3, np.nan, rows)
    calls = [
        *((getattr(model, name, None), X) for name in _METHODS for X in (rows, holed)),
        (getattr(model, "rules", None),),
        (getattr, model, "radii_", None),
        (dendril.save, model, path.with_suffix(".again")),
        (hasattr(model, "rules") and predict, path, table),
        (hasattr(model, "match") and recall, path, [table]),
    ]
    for function, *arguments in calls:
        with suppress(DendrilError), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            if function:
                function(*arguments)


def _places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list) and "array" not in holder[key]:
            yield from _places(holder[key])


def _resized(array, old, new):
    shape = [new if size == old else size for size in array.shape]
    return np.resize(array, shape) if array.itemsize else array


def _changed(array, kind, first, second):
    number = np.array(_NUMBERS[first % len(_NUMBERS)]).astype(array.dtype)
    if kind == 3:
        array.flat[second % max(array.size, 1)] = number
    elif kind == 4:
        array[...] = number
    elif kind == 5:
        return array.astype(_DTYPES[first % len(_DTYPES)])
    elif kind == 6:
        return _resized(array, array.shape[second % max(array.ndim, 1)], first % 40)
    else:
        forms = np.transpose, np.asfortranarray, np.flip, np.ravel, np.atleast_3d, np.negative
        return forms[first % len(forms)](array)
    return array
