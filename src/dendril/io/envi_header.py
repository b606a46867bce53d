"""ENVI's text header, and which data file goes with it."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dendril._typing import Array, DType
from dendril.errors import InputError
from dendril.io.reading import file_size, files_named, spelling
from dendril.io.text import read_text

_DATA_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_RAW_SUFFIXES = (".img", ".dat", ".raw", ".bsq", ".bil", ".bip", ".bin", ".cube", ".hyspex")
_TIFF_SUFFIXES = (".tif", ".tiff")
_COMPANION_SUFFIXES = (".sta", ".enp", ".xml", ".txt", ".csv", ".png", ".jpg", ".prj")
_RUN_TOGETHER = {"headeroffset": "header offset", "byteorder": "byte order"}
_MOST_MEGABYTES = 16
_COMMENT = re.compile(r"^[ \t]*;.*", re.MULTILINE)
_FIELD = re.compile(r"^([^=\n]+)=(?:\s*\{((?:[^{}]|\{[^{}]*\})*+)(\}?)|(.*))", re.MULTILINE)


@dataclass(frozen=True)
class Header:
    path: Path
    fields: dict[str, str]  # keys in lower case with single spaces; no braces; no empty values

    def __contains__(self, key: str) -> bool:
        return key in self.fields

    def text(self, key: str, default: str = "") -> str:
        return self.fields.get(key, default)

    def strings(self, key: str) -> list[str]:
        """The items of a list, which is empty if the key is missing."""
        items = self.text(key).strip(", \t\n")
        return [" ".join(item.split()) for item in items.split(",")] if items else []

    def numbers(self, key: str) -> Array | None:
        items = self.text(key).partition(";")[0].replace(",", " ").split()
        try:
            return np.array([float(item) for item in items]) if items else None
        except ValueError:
            raise self.fault(key, "must hold only numbers") from None

    def number(self, key: str) -> float | None:
        numbers = self.numbers(key)
        if numbers is not None and len({*map(repr, numbers.tolist())}) > 1:
            raise self.fault(key, "must be one number")
        return None if numbers is None else float(numbers[0])

    def integer(self, key: str, default: int | None = None) -> int:
        """A whole number from 0 up. With no default, the key must be there."""
        number = self.number(key)
        if number is None and default is not None:
            return default
        if number is None or not number.is_integer() or number < 0:
            raise self.fault(key, "must be a whole number, 0 or more")
        return int(number)

    def word(self, key: str) -> str:
        """A value that is one of a few choices, in lower case and without a trailing comment."""
        return " ".join(self.text(key).partition(";")[0].lower().split())

    def fault(self, key: str, rule: str) -> InputError:
        found = repr(self.fields[key][:40]) if key in self else "missing"
        return InputError(f"{self.path}: '{key}' {rule}, but is {found}; correct the header")

    @property
    def dtype(self) -> DType:
        code, byte_order = self.integer("data type"), self.integer("byte order", 0)
        if code not in _DATA_TYPES:
            raise self.fault("data type", "must be a type of real numbers (1–5 or 12–15)")
        if byte_order > 1:
            raise self.fault("byte order", "must be 0 or 1")
        return np.dtype("<>"[byte_order] + _DATA_TYPES[code])

    @property
    def is_library(self) -> bool:
        return "spectral library" in self.word("file type")

    @property
    def is_tiff(self) -> bool:
        return "tif" in self.word("file type") + self.word("interleave")

    def data_files(self) -> list[Path]:
        """The likeliest files for this header to describe. Only a single one is an answer."""
        stem = spelling(self.path.stem)
        usual = _TIFF_SUFFIXES if self.is_tiff else (".sli",) if self.is_library else _RAW_SUFFIXES

        def rank(path: Path) -> tuple[bool, ...]:
            is_usual = path.suffix.lower() in usual
            return spelling(path.name) == stem, is_usual, path.name.startswith(self.path.stem)

        named = [
            path
            for path in files_named(self.path, stem)
            if stem in (spelling(path.name), spelling(path.stem))
            and path.suffix.lower() not in (".hdr", *_COMPANION_SUFFIXES)
        ]
        best = max(map(rank, named), default=())
        return [path for path in named if rank(path) == best]

    def find_data(self) -> Path:
        match self.data_files():
            case [path]:
                return path
            case []:
                raise InputError(
                    f"{self.path} has no data file beside it; "
                    f"put one named {self.path.stem} or {self.path.stem}.img in its folder"
                )
            case several:
                names = " or ".join(path.name for path in several)
                raise InputError(f"{self.path} could describe {names}; give that file's path")


def read_header(path: Path) -> Header:
    if file_size(path) > _MOST_MEGABYTES * 10**6:
        raise InputError(f"{path} is over {_MOST_MEGABYTES} MB, the limit for a header; check it")
    text = _COMMENT.sub("", "\n".join(read_text(path).splitlines())).lstrip("\ufeff \t\n")
    if text[:4].upper() != "ENVI":
        raise InputError(f"{path} is not an ENVI header, whose first line is ENVI; check the file")
    fields = {}
    for match in _FIELD.finditer(text):
        name, listed, closing, plain = match.groups()
        key = " ".join(name.lower().replace("_", " ").split())  # as GDAL, which takes either
        key = _RUN_TOGETHER.get(key, key)
        if listed is not None and not closing:
            raise InputError(
                f"{path}: the brace after {key[:40]!r} never closes; correct the header"
            )
        if value := (listed or plain or "").strip():
            fields[key] = value
    return Header(path, fields)


def find_header(data: Path) -> Path | None:
    """`scene.img.hdr`, or else `scene.hdr`, in any letter case."""
    if data.suffix.lower() in _COMPANION_SUFFIXES:
        return None
    headers = [path for path in files_named(data, data.stem) if path.suffix.lower() == ".hdr"]
    for stem in data.name, data.stem:
        if named := [path for path in headers if spelling(path.stem) == spelling(stem)]:
            return max(named, key=lambda path: path.stem == stem)
    return None
