"""A folder of results that appear whole or not at all.

They are written under a hidden folder on the same file system. A new folder then moves into place
in one rename. In one that exists, the earlier files move aside before the new ones move in, and
what lies where always shows how to undo that, even to the next run after a kill.
"""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from dendril.errors import FileError
from dendril.io.writing import PARTIAL, blaming, flush_to_disk, refuse_input


@contextmanager
def staged(
    folder: Path, names: Sequence[str], *, overwrite: bool, inputs: Sequence[Path]
) -> Iterator[Path]:
    """Gives a hidden folder to write `names` in, and moves them to `folder` if all goes well.

    The last name arrives last and leaves first, so where it is, the others are too. Of two runs
    for one folder, the later one takes over, and the earlier one fails.
    """
    with blaming(f"the results to {folder}"):
        target = Path(os.path.realpath(folder))
        home = next(filter(os.path.lexists, (target, *target.parents)))
        if not home.is_dir():
            raise FileError(f"{home} is a file; give a folder for the results")
        for other in filter(_Staging.is_mid_swap, _Staging.left_for(target, names)):
            other.taken_over().remove()
        _refuse_replacing(target, names, overwrite, inputs)
        for other in _Staging.left_for(target, names):  # a run that is refused stops no other
            other.taken_over().remove()

        staging = _Staging.fresh(home, target, names)
        staging.root.mkdir()
        try:
            staging.new.mkdir(parents=True)
            yield staging.new
            for name in names:
                flush_to_disk(staging.new / name)
            _refuse_replacing(target, names, overwrite, inputs)  # they may have come since
            staging.publish()
        except OSError as error:
            if not staging.root.exists():
                raise FileError(f"another run took over {folder}; give each its own") from error
            raise
        finally:
            staging.remove()


class _Staging(NamedTuple):
    root: Path  # in the target, or else in the nearest folder above it that exists
    target: Path
    names: Sequence[str]

    @classmethod
    def fresh(cls, home: Path, target: Path, names: Sequence[str]) -> "_Staging":
        return cls(home / (_prefix(home, target) + secrets.token_hex(4)), target, names)

    @classmethod
    def left_for(cls, target: Path, names: Sequence[str]) -> list["_Staging"]:
        homes = filter(os.path.isdir, (target, *target.parents))
        roots = (root for home in homes for root in home.glob(f"{_prefix(home, target)}*"))
        return [cls(root, target, names) for root in roots]

    @property
    def new(self) -> Path:
        return self._standing_in(self.target)

    @property
    def earlier(self) -> Path:
        return self.root / "earlier"

    def _standing_in(self, path: Path) -> Path:
        return self.root / "new" / path.relative_to(self.root.parent)

    def publish(self) -> None:
        if missing := [path for path in (self.target, *self.target.parents) if not path.exists()]:
            self._standing_in(missing[-1]).rename(missing[-1])
            return
        self.earlier.mkdir()
        _move(self.names[::-1], self.target, self.earlier)
        for name in self.names:
            (self.new / name).rename(self.target / name)

    def is_mid_swap(self) -> bool:
        return self.earlier.exists() and (self.new / self.names[-1]).exists()

    def taken_over(self) -> "_Staging":
        """Its run may be alive, and must not publish what is left halfway through a removal."""
        taken = self.fresh(self.root.parent, self.target, self.names)
        self.root.rename(taken.root)
        return taken

    def remove(self) -> None:
        """Undoes a swap that stopped midway. This too can stop anywhere, and start again."""
        if self.is_mid_swap():
            arrived = [name for name in self.names if not (self.new / name).exists()]
            _move(arrived, self.target, self.new)
            _move(self.names, self.earlier, self.target)
            self.earlier.rmdir()
        shutil.rmtree(self.root, ignore_errors=True)


def _prefix(home: Path, target: Path) -> str:
    return f"{PARTIAL}{hashlib.sha256(bytes(target.relative_to(home))).hexdigest()[:12]}-"


def _move(names: Sequence[str], source: Path, destination: Path) -> None:
    for name in names:
        if os.path.lexists(source / name):
            (source / name).rename(destination / name)


def _refuse_replacing(
    folder: Path, names: Sequence[str], overwrite: bool, inputs: Sequence[Path]
) -> None:
    present = [folder / name for name in names if os.path.lexists(folder / name)]
    for path in present:
        refuse_input(path, inputs)
        if path.is_dir():
            raise FileError(f"{path} is a folder, and is in the way; move it")
    if present and not overwrite:
        raise FileError(f"{present[0]} exists; add --overwrite to replace the earlier results")
