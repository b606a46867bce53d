"""A file's named arrays, and how to look among them for wavelengths and the like."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from dendril._typing import Array, DType
from dendril.errors import InputError
from dendril.io import cf
from dendril.io.arrays import ArrayStore
from dendril.io.axes import role_of
from dendril.io.bands import is_length_unit
from dendril.io.cube import MOST_BANDS, Axes, Store
from dendril.io.raw import RawStore

MOST_VARIABLES, MOST_DEPTH = 20_000, 32

# Names are compared in lower case, without their group, spaces or underscores
_BAND_LISTS = {
    "wavelengths": r"(cent(er|re|ral))?(wavelengths?|wavelen|wave|wl|wls|wvl|wv|lambda)(nm|um)?",
    "fwhm": r"fwhm(nm|um)?",
    "is_good": r"bbl|goodwavelengths|goodbands",
}
_LISTS = _BAND_LISTS | {
    "height": r"h|height|(n|num)?(rows?|lines?)|nl|nr|ny",
    "width": r"w|width|(n|num)?(cols?|columns?|samples?)|nc|ns|nx",
}
_MEANING = re.compile("|".join(f"(?P<{meaning}>{names})" for meaning, names in _LISTS.items()))
_MOST_NAMESAKES = 16  # in a group; a file of many scenes has a list for each


@dataclass(frozen=True, eq=False)
class Variable:
    shape: tuple[int, ...]
    dtype: DType
    load: Callable[[], Array]
    store: Callable[[Axes], Store]  # a matrix counts as having a third axis, of length 1
    dimensions: tuple[str, ...] = ()
    attributes: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, values: Array) -> "Variable":
        def store(axes: Axes) -> Store:
            return ArrayStore(np.atleast_3d(values).transpose(axes))

        return cls(values.shape, values.dtype, lambda: values, store)

    @classmethod
    def raw(
        cls, path: Path, offset: int, dtype: DType, shape: tuple[int, ...], is_fortran: bool
    ) -> "Variable":
        """Values that lie uncompressed in a file."""

        def load() -> Array:
            values = np.fromfile(path, dtype, prod(shape), offset=offset)
            return values.reshape(shape, order="F" if is_fortran else "C")

        def store(axes: Axes) -> Store:
            return RawStore.of_array(path, offset, dtype, shape, is_fortran, axes)

        return cls(shape, dtype, load, store)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def is_real(self) -> bool:
        return self.dtype.kind in "biuf"

    def unpacked(self) -> Array:
        return cf.unpacked(self.load(), self.attributes)


@dataclass(frozen=True)
class Contents:
    """The variables of a file, or of something in memory. A slash in a key follows a group."""

    source: Path | str
    format: str
    variables: Mapping[str, Variable]
    attributes: Mapping[str, Any] = field(default_factory=dict)

    def has_group(self, name: str) -> bool:
        return any(key.startswith(f"{name}/") for key in self.variables)

    def lists(self, meaning: str, near: str) -> Iterator[Variable]:
        """The short lists of numbers that have a meaning, from the nearest to a variable."""
        for group in groups_around(near):
            keys = self._lists.get((meaning, group), [])[:_MOST_NAMESAKES]
            yield from (self.variables[key] for key in keys)

    @cached_property
    def _lists(self) -> dict[tuple[str, str], list[str]]:
        """For each meaning and group, the keys anywhere inside it, the shallowest first."""
        found = defaultdict(list)
        for key in sorted(self.variables, key=lambda key: key.count("/")):
            if meaning := _meaning(key, self.variables[key]):
                for group in groups_around(key):
                    found[meaning, group].append(key)
        return found

    @cached_property
    def band_counts(self) -> set[int]:
        return {self.variables[key].size for key in self._lists.get(("wavelengths", ""), ())} - {1}

    def roles(self, key: str) -> list[str]:
        """A dimension that holds the wavelengths holds the bands, whatever it is called."""
        lists = self._lists.get(("wavelengths", ""), ())
        spectral = {name for at in lists for name in (at, *self.variables[at].dimensions)} - {""}
        dimensions = self.variables[key].dimensions
        return ["band" if name in spectral else role_of(name) for name in dimensions]

    def image_size(self, key: str) -> tuple[int, int] | None:
        """The height and width that the file states, if a matrix has that many pixels."""
        heights, widths = (
            [n for v in self.lists(side, key) if v.size == 1 and (n := v.load().item()) >= 1]
            for side in ("height", "width")
        )
        sizes = ((h, w) for h in heights for w in widths if h * w in self.variables[key].shape)
        return next(((int(h), int(w)) for h, w in sizes if h % 1 == w % 1 == 0), None)

    def listing(self, keys: Iterable[str]) -> str:
        largest = sorted(keys, key=lambda key: -self.variables[key].size)[:12]
        return ", ".join(f"{key!r} {self.variables[key].shape}" for key in largest) or "(none)"


def band_attributes(prefix: str, attributes: Mapping[Any, Any]) -> dict[str, Variable]:
    """Wavelengths and the like that are kept as attributes, as if they were variables."""
    return {
        f"{prefix}{key}": Variable.of(np.asarray(attributes[key]))
        for key in attributes
        if (match := _MEANING.fullmatch(bare_name(str(key)))) and match.lastgroup in _BAND_LISTS
    }


def refuse_crowd(path: Path, count: int, depth: int = 0) -> None:
    """Formats call this as they list a file's variables."""
    if count > MOST_VARIABLES or depth > MOST_DEPTH:
        raise InputError(
            f"{path} is beyond the limits of {MOST_VARIABLES:,} variables, nested {MOST_DEPTH} "
            "deep; save the scene in a file of its own"
        )


def bare_name(key: str) -> str:
    return key.rpartition("/")[2].lower().replace(" ", "").replace("_", "")


def groups_around(key: str) -> list[str]:
    """From the innermost. A variable counts as the group of its attributes.

    >>> groups_around("a/b")
    ['a/b/', 'a/', '']
    """
    names = key.split("/")
    return ["/".join([*names[:end], ""]) for end in range(len(names), -1, -1)]


def _meaning(key: str, variable: Variable) -> str | None:
    if not (variable.is_real and variable.size == max(variable.shape, default=1) <= MOST_BANDS):
        return None
    if match := _MEANING.fullmatch(bare_name(key)):
        return match.lastgroup
    # A coordinate called "band" holds wavelengths only if it has a unit; else, band numbers
    is_spectral = role_of(key) == "band" and is_length_unit(cf.text(variable.attributes, "units"))
    return "wavelengths" if is_spectral else None
