"""What is common to writing one file whole, and a folder of them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from dendril.errors import DendrilError, FileError

PARTIAL = ".dendril-partial-"  # starts the hidden name of whatever is still being written


def refuse_input(path: Path, inputs: Sequence[Path]) -> None:
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise FileError(f"{path} is an input, and is never replaced; write somewhere else")


def flush_to_disk(path: Path) -> None:
    with path.open("r+b") as file:  # Windows syncs only what is open for writing
        os.fsync(file.fileno())


@contextmanager
def blaming(destination: str | Path) -> Iterator[None]:
    """A failure to write names the user's destination, and never the hidden one."""
    try:
        yield
    except OSError as error:
        if isinstance(error, DendrilError) and PARTIAL not in str(error):
            raise
        cause = error.strerror or getattr(error.__cause__, "strerror", None) or error
        raise FileError(
            f"cannot write {destination}: {cause}; check the free space and permissions there"
        ) from error
