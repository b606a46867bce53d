"""Find the pictures in folders."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from dendril.errors import InputError

FORMATS = "PNG", "JPEG", "TIFF", "BMP", "GIF", "PPM", "WEBP"  # as Pillow names them
_SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp"),
    *(".gif", ".pbm", ".pgm", ".ppm", ".pnm", ".webp"),
}


def is_image(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def image_files(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """Each file and the images under each folder, in order of name; then the other files there."""
    files: list[Path] = []
    others: list[Path] = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        found = sorted(_visible_files(path, set()), key=_natural)
        if not any(map(is_image, found)):
            raise InputError(f"{path} holds no images; dendril reads {', '.join(FORMATS)}")
        files += filter(is_image, found)
        others += [file for file in found if not is_image(file)]
    return files, others


def _visible_files(folder: Path, above: set[Path]) -> Iterator[Path]:
    """Links to folders are followed, unless they lead in a circle."""
    if (real := folder.resolve()) not in above:
        for entry in folder.iterdir():
            if not entry.name.startswith("."):
                yield from _visible_files(entry, above | {real}) if entry.is_dir() else [entry]


def _natural(file: Path) -> list[tuple[int, str]]:
    """So that 2.png comes before 10.png."""
    runs = re.findall(r"(\d+)|(\D+)", file.as_posix())
    return [(int(digits or -1), digits or rest) for digits, rest in runs]
