"""A small scene, and ways to look at what a run leaves."""

import json
from dataclasses import replace

import pytest

import dendril
from tests.io.cubes import write_envi

_SQUARE, LIBRARY, _ = dendril.demo_scene(size=48)
VALUES = _SQUARE.read()[:, :44]


def cube_of(values, bands=_SQUARE.bands):
    return replace(dendril.open_cube(values), name="scene", bands=bands)


CUBE = cube_of(VALUES)
NAMES = (
    "<img src=x>&amp;\"'</title>",
    "=1+1",
    "a\x1b[2J\x07b",
    "{{ 7*7 }} $\\x$ [/b]",
    "_a, b;",
)
SHOWN = (*NAMES[:2], r"a\x1b[2J\x07b", *NAMES[3:])


def write_scene(path, values=VALUES, extra=""):
    listed = ", ".join(map(str, CUBE.wavelengths))
    return write_envi(path, values, extra=f"wavelength = {{{listed}}}\n{extra}")


def held(folder):
    """Every file's bytes, and every empty folder, hidden or not."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
        if path.is_file() or not any(path.iterdir())
    }


def strict_json(text):
    parsed = json.loads(text, parse_constant=pytest.fail)
    json.dumps(parsed, ensure_ascii=False).encode()  # refuses lone surrogates
    return parsed
