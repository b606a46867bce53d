"""Rows that arrive a few at a time. Adding some costs nothing for those already there."""

from typing import Any

import numpy as np

from dendril._typing import Array


class Rows:
    """A read-only array, whose longer successors share its memory."""

    values: Array
    _spare: Array | None

    def __init__(self, values: Array) -> None:
        self._hold(np.array(values, order="C"), len(values))

    def extended(self, more: Array) -> "Rows":
        """These rows and then more, in a dtype that holds both."""
        known, room = len(self.values), self._spare
        count, dtype = known + len(more), np.result_type(self.values, more)
        if room is None or count > len(room) or dtype != room.dtype:
            room = np.zeros((count + known // 2, *more.shape[1:]), dtype)
            room[:known] = self.values
        self._spare = None  # a second successor must not overwrite the first
        room[known:count] = more
        longer = Rows.__new__(Rows)
        longer._hold(room, count)
        return longer

    def _hold(self, room: Array, count: int) -> None:
        self._spare = room
        self.values = room[:count]
        self.values.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self.values,)
