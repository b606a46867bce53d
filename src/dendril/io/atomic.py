"""A single file that appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from dendril.errors import FileError
from dendril.io.writing import PARTIAL, blaming, flush_to_disk, refuse_input


def refuse_replacing(path: Path, overwrite: bool, inputs: Sequence[Path] = ()) -> None:
    """For a command to call before it starts its work."""
    with blaming(path):
        if not path.exists():
            return
        if not path.is_file():
            raise FileError(f"{path} is not a regular file; give the name of the file to write")
        refuse_input(path, inputs)
        if not overwrite:
            raise FileError(f"{path} exists; add --overwrite to replace it")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a hidden name to write to, which takes the place of `path` if all goes well."""
    target = Path(os.path.realpath(path))
    partial = target.parent / f"{PARTIAL}{secrets.token_hex(6)}{target.suffix[:16]}"
    refuse_replacing(path, overwrite=True)
    with blaming(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
        try:
            if target.exists():
                shutil.copymode(target, partial)  # a private file stays private
            yield partial
            flush_to_disk(partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
