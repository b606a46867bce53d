"""Numbers the outputs of a memory's pairs, and notices a key that returns with another."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from dendril._rows import Rows
from dendril._typing import Array
from dendril.errors import InputError
from dendril.memories.identities import identities


class ConflictError(InputError):
    """One key has two outputs."""

    def __init__(self, first: int, second: int) -> None:
        super().__init__(f"patterns {first} and {second} are equal, but their outputs differ")
        self.places = first, second

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.places


class Index:
    def __init__(self) -> None:
        self.groups = Rows(np.empty(0, np.int32))
        self._outputs: dict[Hashable, int] = {}
        self._keys: dict[Hashable, tuple[int, int]] = {}  # the first place, and its group

    def grouped(self, X: Array, Y: Array | None) -> tuple[Array, tuple[Any, Any]]:
        """The new pairs' groups, and what `add` needs. Nothing changes yet."""
        outputs: dict[Hashable, int] = {}
        keys: dict[Hashable, tuple[int, int]] = {}
        key_list, groups = identities(X), []
        pairs = zip(key_list, key_list if Y is None else identities(Y), strict=True)
        for place, (key, output) in enumerate(pairs, len(self.groups.values)):
            group = self._outputs.get(output)
            if group is None:
                group = outputs.setdefault(output, len(self._outputs) + len(outputs))
            first, first_group = self._keys.get(key) or keys.setdefault(key, (place, group))
            if first_group != group:
                raise ConflictError(first, place)
            groups.append(group)
        return np.array(groups, np.int32), (outputs, keys)

    def add(self, groups: Array, outputs: dict[Hashable, int], keys: dict[Hashable, Any]) -> None:
        self.groups = self.groups.extended(groups)
        self._outputs |= outputs
        self._keys |= keys
