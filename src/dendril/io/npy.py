"""NumPy's .npy and .npz. Nothing is ever unpickled."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from math import prod
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from numpy.lib import format as npy

from dendril._typing import Array, DType
from dendril.errors import InputError
from dendril.io.cube import Axes, Store
from dendril.io.reading import binary_file, parsing, refuse_expansion
from dendril.io.variables import Contents, Variable, refuse_crowd

_MOST_HEADER_BYTES = 10_000  # NumPy's own limit, which it applies only after reading it all


class _Header(NamedTuple):
    size: int
    dtype: DType
    shape: tuple[int, ...]
    is_fortran: bool


def npy_contents(path: Path) -> Contents:
    with binary_file(path) as file, parsing(path, "NumPy"):
        return Contents(path, "NumPy", {"": Variable.raw(path, *_read_header(file))})


@contextmanager
def npz_contents(path: Path) -> Iterator[Contents]:
    """They can be used only inside the block, though their stores outlive it."""
    with parsing(path, "NumPy"), ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        if not members:
            raise InputError(f"{path} is a zip archive with no NumPy arrays; unpack it first")
        refuse_crowd(path, len(members), max(member.filename.count("/") for member in members))
        refuse_expansion(path, sum(member.file_size for member in members))
        variables = {m.filename.removesuffix(".npy"): _member(path, archive, m) for m in members}
        yield Contents(path, "NumPy archive", variables)


def read_member(archive: ZipFile, member: ZipInfo) -> Array:
    """The whole array. Reaching its end checks the CRC."""
    _member_header(archive, member)
    with archive.open(member) as file:
        array = npy.read_array(file, allow_pickle=False)
        file.read()
    return array


def _member_header(archive: ZipFile, member: ZipInfo) -> _Header:
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others expand without bound
        raise ValueError(f"{member.filename} is not compressed as NumPy compresses")
    with archive.open(member) as file:
        size, dtype, shape, _ = header = _read_header(file)
    if not dtype.hasobject and member.file_size < size + prod(shape) * dtype.itemsize:
        raise ValueError(f"{member.filename} is shorter than its header says")
    return header


def _member(path: Path, archive: ZipFile, member: ZipInfo) -> Variable:
    size, dtype, shape, is_fortran = _member_header(archive, member)

    def store(axes: Axes) -> Store:
        if member.compress_type != ZIP_STORED:
            return Variable.of(read_member(archive, member)).store(axes)
        with archive.open(member) as values:
            while values.read(1 << 20):  # reaching the end checks the CRC
                pass
        offset = _start_of(member, path) + size
        return Variable.raw(path, offset, dtype, shape, is_fortran).store(axes)

    return Variable(shape, dtype, partial(read_member, archive, member), store)


def _start_of(member: ZipInfo, path: Path) -> int:
    """A member's bytes follow a 30-byte record, which ends with the lengths of two more fields."""
    with binary_file(path) as file:
        file.seek(member.header_offset)
        return member.header_offset + 30 + sum(struct.unpack("<26xHH", file.read(30)))


def _read_header(file: IO[bytes]) -> _Header:
    start = BytesIO(file.read(_MOST_HEADER_BYTES))
    is_first_version = npy.read_magic(start) == (1, 0)
    read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, is_fortran, dtype = read(start)
    return _Header(start.tell(), dtype, shape, is_fortran)
