"""What a model reads back from its file.

A model that can be saved has `_state()`, which gives a dict of arrays and plain values, and
`_restore(state)`. Both are part of the file format. Only a new field, which a file may lack, needs
no new version.
"""

from typing import Any

import numpy as np

from dendril._typing import Array


def are_texts(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)


class State:
    """Kernels trust their input, so arrays are checked against each other as they are taken."""

    def __init__(self, values: dict[str, Any], features: int) -> None:
        self.values, self.features, self._sizes = values, features, {"features": features}

    def expect(self, axis: str, size: int) -> None:
        self._sizes[axis] = size

    def array(self, name: str, axes: str, dtype: type = float) -> Array:
        """`axes` are words, such as "classes features". Axes with the same word have one size."""
        array, words = self.values[name], axes.split()
        if not isinstance(array, np.ndarray) or array.ndim != len(words):
            raise ValueError(f"{name} does not have {len(words)} axes")
        for word, size in zip(words, array.shape, strict=True):
            if self._sizes.setdefault(word, size) != size:
                raise ValueError(f"{name} has {size} {word}, and not {self._sizes[word]}")
        if dtype is object:
            return array
        return array.astype(dtype, order="C", casting="same_kind", copy=False)

    def scales(self, name: str, axes: str) -> Array:
        """An array to divide by."""
        if not ((scales := self.array(name, axes)) > 0).all():
            raise ValueError(f"{name} is not positive")
        return scales

    def indices(self, name: str, axes: str, into: str) -> Array:
        """An array of places along the axis `into`, which an earlier array has."""
        places = self.array(name, axes, np.int64)
        if ((places < 0) | (places >= self._sizes[into])).any():
            raise ValueError(f"{name} points outside the {into}")
        return places
