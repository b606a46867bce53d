"""Model files: `.npz` archives of arrays and one JSON header. Nothing is ever pickled."""

import json
from pathlib import Path
from typing import Any
from zipfile import ZIP_STORED, ZipFile, is_zipfile

import numpy as np

from dendril import __version__
from dendril._typing import Array
from dendril.errors import FileError, InputError
from dendril.io.atomic import replacing
from dendril.io.model_values import MODELS, built, decoded, described, encoded
from dendril.io.npy import read_member
from dendril.io.reading import COPY_AGAIN, binary_file

FORMAT_VERSION = 1

_HEADER = "dendril"
_MOST_LEVELS = 100
_TOO_DEEP = f"its values nest over {_MOST_LEVELS} deep, the limit"


def save(model: Any, path: str | Path) -> None:
    """Write a fitted model. A file at `path` is replaced only once the new one is complete."""
    write_model(model, Path(path), {})


def load(path: str | Path) -> Any:
    """Read a model that `save` or a command wrote. The file cannot run code."""
    return read_model(Path(path))[0]


def write_model(model: Any, path: Path, notes: dict[str, Any]) -> None:
    """`notes` are what a command needs to know about the model's inputs."""
    arrays: dict[str, Array] = {}
    header = {"version": FORMAT_VERSION, "written_by": __version__} | described(model, "", arrays)
    header["notes"] = {key: encoded(each, f"notes.{key}", arrays) for key, each in notes.items()}
    if header["features"] is None:
        raise InputError(f"this {header['model']} is not fitted, so there is nothing to save")
    if _is_too_deep(header):
        raise InputError(f"this {header['model']} cannot be saved: {_TOO_DEEP}")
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
            cause = _TOO_DEEP if isinstance(error, RecursionError) else cause
            raise FileError(f"{path} is a damaged model file ({cause}); {COPY_AGAIN}") from error


def _restored(archive: ZipFile, size: int, path: Path) -> tuple[Any, dict[str, Any]]:
    if f"{_HEADER}.npy" not in archive.namelist():
        raise FileError(f"{path} is not a dendril model; give a file that dendril saved")
    members = archive.infolist()
    if any(member.compress_type != ZIP_STORED for member in members):
        raise FileError(
            f"{path} is compressed, which dendril never does and could expand without limit; "
            "give the file as it was saved"
        )
    if sum(member.file_size for member in members) > size:
        raise ValueError("it expands beyond its own size")
    arrays = {m.filename.removesuffix(".npy"): read_member(archive, m) for m in members}
    if any(max(array.shape, default=0) > size or not array.itemsize for array in arrays.values()):
        raise ValueError("an array of no bytes expands beyond the file's size")
    header = json.loads(arrays.pop(_HEADER).tobytes())
    if _is_too_deep(header):
        raise ValueError(_TOO_DEEP)
    if header["version"] > FORMAT_VERSION or header["model"] not in MODELS:
        raise FileError(
            f"{path} holds a {header['model']!s:.40} in format {header['version']}, from a newer "
            f"dendril; this one reads up to format {FORMAT_VERSION}, so upgrade it"
        )
    notes = {key: decoded(value, arrays) for key, value in header["notes"].items()}
    if header["features"] is None:
        raise ValueError("its model is not fitted")
    return built(header, arrays), notes


def _is_too_deep(header: dict[str, Any]) -> bool:
    level: list[Any] = [header]
    for _ in range(_MOST_LEVELS):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inner for item in items if isinstance(item, (dict, list))]
        if not level:
            return False
    return True
