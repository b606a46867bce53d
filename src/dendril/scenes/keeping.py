"""Keeps blocks from one pass to the next, where reading them again would cost more."""

import math
import shutil
import tempfile
import threading
import time
from typing import IO, NamedTuple

import numpy as np

from dendril._typing import Array, DType
from dendril.io.cube import Store, Window

_MEMORY_BYTES = 1 << 26
_DECODING = 2e-9  # seconds of computing for a byte: plain reads take far less, inflating more


class _Parked(NamedTuple):
    """Where a block lies in the temporary file. Its axes keep their order in memory."""

    offset: int
    shape: tuple[int, ...]
    dtype: DType
    axes: Array  # that restore (y, x, band)


class Keeper:
    """A small scene stays in memory. A compressed one is decoded once, into a temporary file."""

    def __init__(self, store: Store) -> None:
        self._store, self._size = store, math.prod(store.shape) * store.dtype.itemsize
        self._kept: dict[tuple[int, int], Array | _Parked] = {}
        self._file: IO[bytes] | None = None
        self._has_room, self._lock = True, threading.Lock()

    def read(self, window: Window) -> Array:
        corner = window.rows.start, window.columns.start
        if (kept := self._kept.get(corner)) is not None:
            return self._fetched(kept) if isinstance(kept, _Parked) else kept
        start = time.thread_time()
        values = self._store.read(window)
        if self._size <= _MEMORY_BYTES:
            self._kept[corner] = values
        elif self._has_room and time.thread_time() - start > _DECODING * values.nbytes:
            try:
                self._kept[corner] = self._parked(values)
            except OSError:  # the scene itself is still there
                self._has_room = False
        return values

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _parked(self, values: Array) -> _Parked:
        order = np.argsort(values.strides)[::-1]
        dense = np.ascontiguousarray(values.transpose(order))
        with self._lock:
            if not self._file:
                if shutil.disk_usage(tempfile.gettempdir()).free < 2 * self._size:
                    raise OSError("the scene would take over half of the free space")
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (see `close`)
            offset = self._file.seek(0, 2)
            dense.tofile(self._file)
        return _Parked(offset, dense.shape, dense.dtype, np.argsort(order))

    def _fetched(self, parked: _Parked) -> Array:
        assert self._file
        with self._lock:
            self._file.seek(parked.offset)
            values = np.fromfile(self._file, parked.dtype, math.prod(parked.shape))
        return values.reshape(parked.shape).transpose(parked.axes)
