"""Model files: `.npz` archives of arrays and one JSON header. Nothing is ever pickled."""

import importlib
import json
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import numpy as np

from dendril import __version__
from dendril._state import State
from dendril._typing import Array
from dendril.errors import FileError, InputError
from dendril.io.atomic import replacing
from dendril.io.npy import read_member
from dendril.io.reading import COPY_AGAIN, binary_file

FORMAT_VERSION = 1
MODELS = (
    "LatticeUnmixer",
    "LatticeMemory",
    "KernelMemory",
    "DendriticMemory",
    "DendriticClassifier",
    "HyperboxClassifier",
    "HadamardIndexer",
    "HadamardClassifier",
    "HadamardOutputCodeClassifier",
    "IndexedMemory",
)

_HEADER = "dendril"
_PLAIN = str, int, float, type(None)


def save(model: Any, path: str | Path) -> None:
    """Write a fitted model. A file at `path` is replaced only once the new one is complete."""
    write_model(model, Path(path), {})


def load(path: str | Path) -> Any:
    """Read a model that `save` or a command wrote. The file cannot run code."""
    return read_model(Path(path))[0]


def write_model(model: Any, path: Path, notes: dict[str, Any]) -> None:
    """`notes` are what a command needs to know about the model's inputs."""
    name = _saved_name(model)
    if not hasattr(model, "n_features_in_"):
        raise InputError(f"this {name} is not fitted, so there is nothing to save")
    arrays: dict[str, Array] = {}
    header = {"version": FORMAT_VERSION, "written_by": __version__} | _described(model, "", arrays)
    header["notes"] = {key: _encoded(each, f"notes.{key}", arrays) for key, each in notes.items()}
    arrays[_HEADER] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def read_model(path: Path) -> tuple[Any, dict[str, Any]]:
    """The model, and its notes."""
    with binary_file(path, "a model file") as file:
        size = file.seek(0, 2)
        if not is_zipfile(file):
            raise FileError(f"{path} is not a dendril model, or is cut short; {COPY_AGAIN}")
        try:
            with ZipFile(file) as archive:
                return _restored(archive, size, path)
        except (FileError, MemoryError):
            raise
        except Exception as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
            raise FileError(f"{path} is a damaged model file ({cause}); {COPY_AGAIN}") from error


def _restored(archive: ZipFile, size: int, path: Path) -> tuple[Any, dict[str, Any]]:
    if f"{_HEADER}.npy" not in archive.namelist():
        raise FileError(f"{path} is not a dendril model; give a file that dendril saved")
    if sum(member.file_size for member in archive.infolist()) > size:
        raise ValueError("it expands beyond its own size, and dendril never compresses a model")
    arrays = {m.filename.removesuffix(".npy"): read_member(archive, m) for m in archive.infolist()}
    header = json.loads(arrays.pop(_HEADER).tobytes())
    if header["version"] > FORMAT_VERSION or header["model"] not in MODELS:
        raise FileError(
            f"{path} holds a {header['model']!s:.40} in format {header['version']}, from a newer "
            f"dendril; this one reads up to format {FORMAT_VERSION}, so upgrade it"
        )
    notes = {key: _decoded(value, arrays) for key, value in header["notes"].items()}
    if header["features"] is None:
        raise ValueError("its model is not fitted")
    return _built(header, arrays), notes


def _saved_name(model: Any) -> str:
    name = type(model).__name__
    if name not in MODELS or type(model) is not _model_class(name):
        raise InputError(
            f"a {name} cannot be saved, alone or within a model, except by pickle; "
            f"these can: {', '.join(MODELS)}"
        )
    return name


def _model_class(name: str) -> Any:
    if name not in MODELS:
        raise ValueError("it holds an unknown model")
    home = "dendril.hadamard" if name == "IndexedMemory" else "dendril"
    return getattr(importlib.import_module(home), name)  # loads that model's code alone


def _described(model: Any, prefix: str, arrays: dict[str, Array]) -> dict[str, Any]:
    name, features = _saved_name(model), getattr(model, "n_features_in_", None)
    parts = {"settings": model.get_params(deep=False), "state": model._state() if features else {}}
    names = _encoded(getattr(model, "feature_names_in_", None), prefix, arrays)
    return {"model": name, "features": features, "feature_names": names} | {
        part: {key: _encoded(each, f"{prefix}{part}.{key}", arrays) for key, each in values.items()}
        for part, values in parts.items()
    }


def _built(description: dict[str, Any], arrays: dict[str, Array]) -> Any:
    settings, state = (
        {key: _decoded(value, arrays) for key, value in description[part].items()}
        for part in ("settings", "state")
    )
    model = _model_class(description["model"])(**settings)
    if description["features"] is None:
        return model
    model._restore(State(state, features := int(description["features"])))
    if vars(model).setdefault("n_features_in_", features) != features:
        raise ValueError("its number of features is wrong")
    if (names := _decoded(description["feature_names"], arrays)) is not None:
        model.feature_names_in_ = names.reshape(features)
    return model


def _encoded(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    """JSON for `value`. Arrays of numbers go into `arrays`."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, np.random.RandomState):  # it matters only to a later fit
        return None
    if isinstance(value, dict):
        return {"dict": _encoded(list(map(list, value.items())), name, arrays)}
    if isinstance(value, list | tuple):
        items = [_encoded(item, f"{name}.{place}", arrays) for place, item in enumerate(value)]
        return items if isinstance(value, list) else {"tuple": items}
    if hasattr(value, "get_params"):
        return _described(value, f"{name}.", arrays)
    if not hasattr(value, "__array__"):
        raise InputError(f"{name} holds a {type(value).__name__}, which cannot be saved; use text")
    array = np.asarray(value)
    if array.dtype.kind in "OT":
        return {"objects": _encoded(array.ravel().tolist(), name, arrays), "shape": array.shape}
    arrays[name] = array
    return {"array": name}


def _decoded(value: Any, arrays: dict[str, Array]) -> Any:
    match value:
        case list(items):
            return [_decoded(item, arrays) for item in items]
        case {"array": name}:
            return arrays[name]
        case {"objects": items, "shape": shape}:
            return np.fromiter(_decoded(items, arrays), object).reshape(shape)
        case {"tuple": items}:
            return tuple(_decoded(items, arrays))
        case {"dict": pairs}:
            return dict(_decoded(pairs, arrays))
        case {"bytes": digits}:
            return bytes.fromhex(digits)
        case {"model": _}:
            return _built(value, arrays)
    return value
