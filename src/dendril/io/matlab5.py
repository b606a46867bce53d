"""The numeric arrays of a MAT-file of versions 5 to 7.

SciPy's reader crashes on a damaged type code, has no limits, and cannot read a window.
"""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from math import prod
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from dendril.io.reading import file_size, refuse_expansion
from dendril.io.variables import Variable, refuse_crowd

_HEADER_BYTES, _TAG_BYTES = 128, 8
_BYTE_ORDERS = {b"IM": "<", b"MI": ">"}
_TYPES = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}
_ARRAY, _COMPRESSED = 14, 15
_STRUCT, _OBJECT, _NUMERIC = 2, 3, range(6, 16)  # classes of array
_IS_COMPLEX = 0x800
_MOST_NAME_BYTES = 1 << 21  # for all of a struct's fields


class _Element(NamedTuple):
    file: IO[bytes]  # the MAT-file, or what an element of it inflates to
    kind: int
    start: int
    size: int

    def read(self, most: int) -> bytes:
        if self.size > most:
            raise ValueError("an array's description is too long")
        self.file.seek(self.start)
        return self.file.read(self.size)


def version_5_variables(path: Path, file: IO[bytes]) -> dict[str, Variable]:
    file.seek(_HEADER_BYTES - 2)
    if not (order := _BYTE_ORDERS.get(file.read(2))):
        raise ValueError("it has no MAT-file header")
    reader = _Reader(path, order)
    for element in reader.parts(_Element(file, 0, _HEADER_BYTES, file_size(path) - _HEADER_BYTES)):
        reader.add(reader.inflated(element) if element.kind == _COMPRESSED else element)
    return reader.variables


@dataclass
class _Reader:
    path: Path
    order: str
    variables: dict[str, Variable] = field(default_factory=dict)
    arrays_seen: int = 0
    bytes_inflated: int = 0

    def parts(self, whole: _Element) -> Iterator[_Element]:
        file, at, end = whole.file, whole.start, whole.start + whole.size
        while at < end:
            file.seek(at)
            kind, size = struct.unpack(f"{self.order}II", file.read(_TAG_BYTES))
            start = at + _TAG_BYTES
            at = start + size + (0 if kind == _COMPRESSED else -size % 8)
            if kind >> 16:  # up to four bytes fit in the tag itself
                kind, size, start, at = kind & 0xFFFF, kind >> 16, start - 4, start
            if start + size > min(at, end):
                raise ValueError("it is cut short")
            yield _Element(file, kind, start, size)

    def inflated(self, element: _Element) -> _Element:
        stream = zlib.decompressobj()
        tag = stream.decompress(element.read(element.size), _TAG_BYTES)
        kind, size = struct.unpack(f"{self.order}II", tag)
        self.bytes_inflated += size
        refuse_expansion(self.path, self.bytes_inflated)
        plain = stream.decompress(stream.unconsumed_tail, size + _TAG_BYTES)
        if not stream.eof:  # where the checksum is
            raise ValueError("a compressed array is not of the size that it claims")
        return _Element(BytesIO(plain), kind, 0, min(size, len(plain)))

    def add(self, array: _Element, key: str = "") -> None:
        """Text, cells, sparse matrices and arrays of structs are passed over."""
        self.arrays_seen += 1
        refuse_crowd(self.path, self.arrays_seen, key.count("/"))
        if array.kind != _ARRAY:
            raise ValueError(f"type {array.kind} stands where an array should")
        if not array.size:
            return
        parts = self.parts(array)
        flags = self._integers(parts)[0]
        if (kind := flags & 0xFF) not in (_STRUCT, _OBJECT, *_NUMERIC):
            return
        shape, name = self._integers(parts), _name(_next(parts).read(_MOST_NAME_BYTES))
        if not (key := key or name):  # MATLAB's own records have no name
            return
        if kind in _NUMERIC:
            self.variables[key] = self._numeric(_next(parts), shape, bool(flags & _IS_COMPLEX))
        elif prod(shape) == 1:
            if kind == _OBJECT:
                _next(parts)  # the name of its class
            (step,), names = self._integers(parts), _next(parts).read(_MOST_NAME_BYTES)
            for at in range(0, len(names), step or 1):
                self.add(_next(parts), f"{key}/{_name(names[at : at + step])}")

    def _integers(self, parts: Iterator[_Element]) -> tuple[int, ...]:
        return tuple(np.frombuffer(_next(parts).read(256), f"{self.order}u4").tolist())

    def _numeric(self, values: _Element, shape: tuple[int, ...], is_complex: bool) -> Variable:
        if values.kind not in _TYPES:
            raise ValueError(f"{values.kind} is no type of number")
        dtype = np.dtype(self.order + _TYPES[values.kind])
        if values.size != prod(shape) * dtype.itemsize:
            raise ValueError("an array's values do not fit its shape")
        if is_complex:  # only to be named in a refusal
            return Variable.of(np.broadcast_to(0j, shape))
        if not isinstance(values.file, BytesIO):
            return Variable.raw(self.path, values.start, dtype, shape, is_fortran=True)
        listed = np.frombuffer(values.file.getvalue(), dtype, prod(shape), values.start)
        return Variable.of(listed.reshape(shape, order="F"))


def _next(parts: Iterator[_Element]) -> _Element:
    if (part := next(parts, None)) is None:
        raise ValueError("an array is incomplete")
    return part


def _name(padded: bytes) -> str:
    return padded.partition(b"\0")[0].decode(errors="replace")
