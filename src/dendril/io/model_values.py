"""A model as JSON values and named arrays, and back."""

import importlib
from typing import Any

import numpy as np

from dendril._state import State, are_texts
from dendril._typing import Array
from dendril.errors import InputError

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
_PLAIN = str, int, float, type(None)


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


def described(model: Any, prefix: str, arrays: dict[str, Array]) -> dict[str, Any]:
    name, features = _saved_name(model), getattr(model, "n_features_in_", None)
    parts = {"settings": model.get_params(deep=False), "state": model._state() if features else {}}
    names = encoded(getattr(model, "feature_names_in_", None), prefix, arrays)
    return {"model": name, "features": features, "feature_names": names} | {
        part: {key: encoded(each, f"{prefix}{part}.{key}", arrays) for key, each in values.items()}
        for part, values in parts.items()
    }


def built(description: dict[str, Any], arrays: dict[str, Array]) -> Any:
    settings, state = (
        {key: decoded(value, arrays) for key, value in description[part].items()}
        for part in ("settings", "state")
    )
    model = _model_class(description["model"])(**settings)
    if description["features"] is None:
        return model
    model._restore(State(state, features := int(description["features"])))
    if vars(model).setdefault("n_features_in_", features) != features:
        raise ValueError("its number of features is wrong")
    if (names := decoded(description["feature_names"], arrays)) is not None:
        if not are_texts(names.tolist()) or len(names) != features:
            raise ValueError("its features' names are wrong")
        model.feature_names_in_ = names
    return model


def encoded(value: Any, name: str, arrays: dict[str, Array]) -> Any:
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
        return {"dict": encoded(list(map(list, value.items())), name, arrays)}
    if isinstance(value, list | tuple):
        items = [encoded(item, f"{name}.{place}", arrays) for place, item in enumerate(value)]
        return items if isinstance(value, list) else {"tuple": items}
    if hasattr(value, "get_params"):
        return described(value, f"{name}.", arrays)
    if not hasattr(value, "__array__"):
        raise InputError(f"{name} holds a {type(value).__name__}, which cannot be saved; use text")
    array = np.asarray(value)
    if array.dtype.kind in "OT":
        return {"objects": encoded(array.ravel().tolist(), name, arrays), "shape": array.shape}
    arrays[name] = array
    return {"array": name}


def decoded(value: Any, arrays: dict[str, Array]) -> Any:
    match value:
        case list(items):
            return [decoded(item, arrays) for item in items]
        case {"array": name}:
            return arrays.pop(name)  # once only, or a short list could stand for a huge array
        case {"objects": items, "shape": shape}:
            return np.fromiter(decoded(items, arrays), object).reshape(shape)
        case {"tuple": items}:
            return tuple(decoded(items, arrays))
        case {"dict": pairs}:
            return dict(decoded(pairs, arrays))
        case {"bytes": digits}:
            return bytes.fromhex(digits)
        case {"model": _}:
            return built(value, arrays)
    return value
