"""Reading bytes from a local file, with failures as errors that a user can act on."""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from dendril.errors import DendrilError, FileError

COPY_AGAIN = "copy or export it again"
_MOST_EXPANSION, _ANY_EXPANSION = 500, 10**9  # a scene that is mostly fill expands 50 times
_LEAST_PIECE = 2048  # bytes; about what a library spends on keeping track of one


@contextmanager
def binary_file(path: Path, wanted: str = "an image or of its header") -> Iterator[BufferedReader]:
    try:
        if not path.is_file() and path.exists():  # opening a pipe would wait for ever
            kind = "a folder" if path.is_dir() else "not a regular file"
            raise FileError(f"{path} is {kind}; give the path of {wanted}")
        with path.open("rb") as file:
            yield file
    except DendrilError:
        raise
    except FileNotFoundError as error:
        raise FileError(f"{path} does not exist; check the path, which must be local") from error
    except OSError as error:
        raise FileError(
            f"cannot read {path}: {error.strerror or error}; check its path and permissions"
        ) from error


@contextmanager
def parsing(path: Path, kind: str) -> Iterator[None]:
    """For calls into another library's parser, which may raise anything on a damaged file."""
    try:
        yield
    except DendrilError:
        raise
    except MemoryError as error:
        raise FileError(
            f"{path} claims more data than fits in memory; split or convert it"
        ) from error
    except Exception as error:
        cause = " ".join(str(error.__cause__ or error).split())[:200]
        raise FileError(f"{path} is not a readable {kind} file ({cause}); {COPY_AGAIN}") from error


def file_size(path: Path) -> int:
    with binary_file(path) as file:
        return file.seek(0, os.SEEK_END)


def refuse_short_file(path: Path, needed: int) -> None:
    if (size := file_size(path)) < needed:
        raise FileError(
            f"{path} is truncated: it has {size:,} bytes, and its header needs {needed:,}; "
            + COPY_AGAIN
        )


def refuse_expansion(path: Path, size: int, count: int = 1) -> None:
    """For `count` pieces, compressed or unwritten, that each stand for `size` bytes."""
    expanded = count * max(size, _LEAST_PIECE)
    if expanded > _ANY_EXPANSION and expanded > _MOST_EXPANSION * file_size(path):
        raise FileError(
            f"{path} expands to over 1 GB and over {_MOST_EXPANSION} times its size, which is the "
            "limit; check that it is whole, or crop it to where it has data"
        )


def spelling(name: str) -> str:
    """What is left of a file's name where letter case and macOS's form of accents do not count."""
    return unicodedata.normalize("NFC", name).lower()


def files_named(path: Path, prefix: str) -> list[Path]:
    """The files beside `path` whose names start with `prefix`, however it is spelled."""
    try:
        names = os.listdir(path.parent)  # noqa: PTH208, since a Path for each is slow
    except OSError:
        return []
    prefix = spelling(prefix)
    named = (path.parent / name for name in sorted(names) if spelling(name).startswith(prefix))
    return [file for file in named if file.is_file()]
