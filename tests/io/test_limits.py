"""Input past a limit is refused before it costs much, and awkward input within one costs little."""

import json
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest
from PIL import Image

from tests.io.saved_models import folder

pytest.importorskip("resource")

# One process for all. Each case may take 400 MB more than the imports, and 10 s of CPU time.
PROGRAM = """
import json, resource, sys, time
from pathlib import Path
import dendril
from dendril.io.patterns import image_patterns
from dendril.io.tables import read_table

READERS = {
    "table": read_table,
    "library": dendril.read_library,
    "model": dendril.load,
    "images": lambda path: image_patterns([path]),
}
dendril.LatticeMemory
if sys.platform == "linux":  # others do not enforce it
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + 400_000_000, resource.RLIM_INFINITY))
for path in Path(sys.argv[1]).iterdir():
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 10, resource.RLIM_INFINITY))
    try:
        outcome = "read as " + type(READERS[path.name.split()[0]](path)).__name__
    except dendril.DendrilError as error:
        outcome = str(error)
    print(json.dumps([path.name, outcome]), flush=True)
"""


def sparse(path):
    with path.open("wb") as file:
        file.truncate(2 * 10**9 + 1)


def text(content):
    return lambda path: path.write_text(content())


def model(change=lambda header: header, **arrays):
    def write(path):
        saved = dict(np.load(folder(1) / "lattice_memory.npz")) | arrays
        header = change(saved["dendril"].tobytes().decode())
        with path.open("wb") as file:
            np.savez(file, **saved | {"dendril": np.frombuffer(header.encode(), np.uint8)})

    return write


def nested(depth):
    return model(lambda header: header.replace('"max"', "[" * depth + "]" * depth, 1))


def repeated(header):
    return header.replace(array := '{"array": "state.patterns"}', f"[{','.join([array] * 9999)}]")


def packed(method):
    def write(path):
        with zipfile.ZipFile(path, "w", method) as archive:
            archive.writestr("dendril.npy", bytes(10**6))
            archive.infolist()[0].file_size = 10  # so that only decompressing would show its size

    return write


def claiming(path):
    with zipfile.ZipFile(path, "w") as archive, archive.open("dendril.npy", "w") as member:
        header = {"descr": "|u1", "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(member, header)


def pictures(count, side, first=None):
    """PNG files that claim `side` pixels each way, after a true one of `first` pixels."""

    def write(path):
        path.mkdir()
        Image.new("RGB", (first or 1,) * 2).save(path / "0.png")
        whole = (path / "0.png").read_bytes()
        chunk = b"IHDR" + struct.pack(">II", side, side) + whole[24:29]
        claimed = whole[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + whole[33:]
        for number in range(bool(first), count):
            (path / f"{number}.png").write_bytes(claimed)

    return write


def library(heading):
    return text(lambda: f"wavelength,{heading}\n400,1\n500,2\n")


CASES = {
    "table of over 2 GB": (sparse, "over 2 GB"),
    "library of over 2 GB": (sparse, "over 2 GB"),
    "table of too many cells": (text(lambda: "1" + ",\n" * 50_000_001), "over 100,000,000 cells"),
    "table with an open quotation": (text(lambda: 'a,"b\n' + "1,2\n" * 10**5), "runs on and on"),
    "table of one long row": (text(lambda: "1," * 10**5), "read as Table"),
    "table with one long row": (text(lambda: "1,2\n" * 10**5 + "1," * 10**5), "100000 cells"),
    "table with a run of spaces": (text(lambda: f"1,5\n{' ' * 10**6}x,1\n"), "read as Table"),
    "table with a run of digits": (text(lambda: f"a;b\n1,5;{'1' * 10**6}x\n"), "read as Table"),
    "table with a long ENVI name": (
        text(lambda: f"ENVI ASCII Plot File\nColumn 1: a{' ' * 10**6}b\n1\n"),
        "read as Table",
    ),
    "library with a run of signs": (library(f"wave{'-' * 10**6}x"), "read as Library"),
    "library with a run of words": (library("cent" * 10**5), "read as Library"),
    "library with a run of marks": (library("a" + " (material)" * 10**5), "read as Library"),
    "model that is deflated": (packed(zipfile.ZIP_DEFLATED), "is compressed"),
    "model in bzip2": (packed(zipfile.ZIP_BZIP2), "is compressed"),
    "model that claims a terabyte": (claiming, "shorter than its header says"),
    "model with a huge empty array": (model(spare=np.empty((10**12, 0))), "expands"),
    "model that repeats an array": (
        model(repeated, **{"state.patterns": np.ones((4, 10**4))}),
        "damaged",
    ),
    "model nested deeply": (nested(100), "nest over 100 deep"),
    "model nested very deeply": (nested(10**6), "nest over 100 deep"),
    "images with one that is large": (pictures(1, 9000), "over 80,000,000 pixels"),
    "images with one that is huge": (pictures(1, 10**6), "over 80,000,000 pixels"),
    "images that are large together": (pictures(40, 8000), "over 2,000,000,000 pixels"),
    "images that are large after the first": (pictures(40, 8000, 9), "over 2,000,000,000 pixels"),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    root = tmp_path_factory.mktemp("limits")
    for name, (write, _) in CASES.items():
        write(root / name)
    ended = subprocess.run([sys.executable, "-c", PROGRAM, root], capture_output=True, text=True)
    for name in CASES:
        if (root / name).is_file():
            (root / name).unlink()
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return dict(map(json.loads, ended.stdout.splitlines()))


@pytest.mark.parametrize("name", CASES)
def test_under_a_cap_on_memory_and_time(outcomes, name):
    assert CASES[name][1] in outcomes[name]
