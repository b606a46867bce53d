"""Opening an HDF5 file and listing its arrays. NetCDF-4 and MATLAB v7.3 files are HDF5 too."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py

from dendril.errors import DendrilError, FileError
from dendril.io.variables import refuse_crowd

_HEAP_MARK = b"GCOL\1"
_HEAP_RECORD = struct.Struct("<H6xQ")  # an object's number and size; or the mark, and the heap's


@contextmanager
def opened(path: Path) -> Iterator[h5py.File]:
    """The file, read-only, for arrays of numbers. A failure to read it becomes a FileError."""
    try:
        with h5py.File(path, "r") as file:
            file.flush()  # in case this program is still writing it
            yield file
    except DendrilError:
        raise
    except Exception as error:  # h5py reports damage as almost any kind of error
        raise FileError(f"cannot read {path}: {_explain(error)}") from error


@contextmanager
def opened_for_listing(path: Path) -> Iterator[h5py.File]:
    """For attributes too. The first handle holds HDF5's lock against writers."""
    with opened(path), _HeapChecker(path) as checked, h5py.File(checked, "r") as file:
        yield file


def _explain(error: Exception) -> str:
    if isinstance(error, BlockingIOError):
        return "another program is writing it; close it there"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno).lower()
    if "truncated file" in str(error):
        return "it is shorter than its header says; download or copy it again"
    detail = " ".join(str(error).split())[:200]
    return f"it is damaged or is not HDF5; download or copy it again. HDF5 says: {detail}"


class _HeapChecker(io.FileIO):
    """Text and references lie in heaps with no checksum. HDF5 loops for ever on a damaged one."""

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer) or 0
        if bytes(memoryview(buffer)[: len(_HEAP_MARK)]) == _HEAP_MARK:
            end = self.tell()
            self._check_heap(end - count)
            self.seek(end)
        return count

    def _check_heap(self, start: int) -> None:
        header = _HEAP_RECORD.size
        self.seek(start)
        _, size = _HEAP_RECORD.unpack(self.read(header))
        heap, at = self.read(min(size, os.fstat(self.fileno()).st_size)), 0
        while at + 2 * header <= size:
            number, length = _HEAP_RECORD.unpack_from(heap, at)
            step = header + length + -length % 8 if number else length  # 0 is the free space
            if not 0 < step <= size - header - at:
                raise ValueError("a heap of text or references is broken")
            at += step


def datasets_of(file: h5py.File, path: Path) -> dict[str, h5py.Dataset | None]:
    """By key, with None for what lies in another file. Links are not followed."""
    found: dict[str, h5py.Dataset | None] = {}
    waiting, seen, count = [("", file.id)], {file["/"].id}, 0
    for prefix, group in waiting:
        refuse_crowd(path, count := count + len(group), prefix.count("/"))
        names: list[bytes] = []
        group.links.iterate(names.append)
        for name in names:
            key, link = prefix + name.decode(errors="replace"), group.links.get_info(name).type
            if link == h5py.h5l.TYPE_SOFT or key.startswith("#"):  # MATLAB's own records
                continue
            if link != h5py.h5l.TYPE_HARD:
                found[key] = None
            elif (item := h5py.h5o.open(group, name)) not in seen:
                seen.add(item)
                if isinstance(item, h5py.h5g.GroupID):
                    waiting.append((f"{key}/", item))
                elif isinstance(item, h5py.h5d.DatasetID):
                    found[key] = h5py.Dataset(item, readonly=True) if _is_inside(item) else None
    return found


def _is_inside(dataset: Any) -> bool:
    layout = dataset.get_create_plist()
    return layout.get_layout() != h5py.h5d.VIRTUAL and not layout.get_external_count()
