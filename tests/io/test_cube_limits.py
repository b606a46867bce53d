"""Files past the limits in docs/formats.md, and damaged ones, under a cap on memory and time."""

import io
import json
import os
import re
import struct
import subprocess
import sys
import zipfile
import zlib

import h5py
import numpy as np
import pytest
import scipy.io

from tests.io.cubes import TRANSFORM, VALUES, WAVELENGTHS, write_envi, write_tiff
from tests.io.sensors.products import write_aviris, write_emit, write_prisma

SMALL = VALUES[:6, :7]
GIGABYTES = 2
READ_EACH = """
import contextlib, json, sys, warnings
with contextlib.suppress(ImportError, ValueError):  # Windows has no such cap, and macOS refuses it
    import resource
    resource.setrlimit(resource.RLIMIT_DATA, (600 << 20, 600 << 20))
from dendril import DendrilError, open_cube
warnings.simplefilter("error", RuntimeWarning)
for path in json.load(sys.stdin):
    axes = "band,y,x" if path.endswith("stack_bomb") else None
    try:
        outcome = str(open_cube(path, axes=axes).read().shape)
    except DendrilError as error:
        outcome = str(error)
    print(json.dumps(outcome), flush=True)
"""


def outcomes(paths):
    """A crash, a hang or a foreign exception fails here."""
    done = subprocess.run(
        [sys.executable, "-c", READ_EACH],
        input=json.dumps([*map(str, paths)]),
        capture_output=True,
        text=True,
        timeout=120,
        env=os.environ | {"DENDRIL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    lines = done.stdout.splitlines()
    assert (done.returncode, done.stderr) == (0, ""), paths[min(len(lines), len(paths) - 1)]
    return [*map(json.loads, lines)]


def sparse(path, start, size):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size)
    return path


def hdf5(edit):
    def write(path):
        with h5py.File(path, "w") as file:
            edit(file)
        return path

    return write


def many_links(file):
    target = file.create_group("first").id
    for number in range(20_001):
        file.id.links.create_hard(b"%d" % number, target, b".")


def vast_lookup(path):
    with h5py.File(write_emit(path), "r+") as file:
        del file["location/glt_x"]
        file.create_dataset("location/glt_x", (50_000, 50_000), "i4")
    return path


def broken_heap(path):
    """HDF5 steps through a heap by its objects' sizes, so a record of zeros stops it for ever."""
    whole = bytearray(write_aviris(path).read_bytes())
    first = whole.index(b"GCOL") + 16
    whole[first : first + 16] = bytes(16)
    path.write_bytes(whole)
    return path


def matlab(path, elements):
    path.write_bytes(b"MATLAB 5.0".ljust(124) + b"\0\1IM" + elements)
    return path


def matlab_bomb(path):
    packed = zlib.compress(struct.pack("<II", 14, GIGABYTES << 30) + bytes(1 << 20))
    return matlab(path, struct.pack("<II", 15, len(packed)) + packed)


def deep_struct(path):
    nested = {"cube": SMALL}
    for _ in range(33):
        nested = {"inner": nested}
    scipy.io.savemat(path, nested, appendmat=False)
    return path


def archive(path, method=zipfile.ZIP_DEFLATED, claimed=None):
    np.save(member := io.BytesIO(), SMALL[:1, :1])
    with zipfile.ZipFile(path, "w", method) as file:
        file.writestr("cube.npy", member.getvalue())
        file.filelist[0].file_size = claimed or file.filelist[0].file_size
    return path


def tiff(path, *tags, pages=1):
    """Each page has these tags, and one block of eight bytes."""
    tags = dict([(258, 8), (259, 8), (262, 1), *tags])
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, tags[tag]) for tag in sorted(tags))
    ends = [16 + (6 + len(entries)) * page for page in range(1, pages)] + [0]
    directories = (struct.pack("<H", len(tags)) + entries + struct.pack("<I", at) for at in ends)
    path.write_bytes(b"II*\0\x10\0\0\0" + bytes(8) + b"".join(directories))
    return path


def strip(height, width):
    return (256, width), (257, height), (273, 8), (279, 8)


def enmap(path, text):
    (xml := path.with_name(f"ENMAP-{path.name}-METADATA.XML")).write_text(text)
    return xml


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
TILE = (256, 9), (257, 9), (322, 46_336), (323, 46_336), (324, 8), (325, 8)
CASES = {
    "long header": ("16 MB", lambda p: sparse(p.with_suffix(".hdr"), b"ENVI\n", 17 * 10**6)),
    "bands": ("8,192 bands", lambda p: write_envi(p, extra="bands = 8193")),
    "pixels": ("limits of", lambda p: write_envi(p, extra="lines = 2e9")),
    "braces": ("never closes", lambda p: write_envi(p, extra="a = " + "{" * 10**6)),
    "long XML": ("32 MB", lambda p: sparse(enmap(p, ""), b"<level_X>", 33 * 10**6)),
    "XML entities": (
        "damaged",
        lambda p: enmap(p, f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a>&e10;</a>'),
    ),
    "unwritten array": ("expands", hdf5(lambda f: f.create_dataset("r", (9000, 9000, 200), "f4"))),
    "vast chunk": (
        "expands",
        hdf5(
            lambda f: f.create_dataset(
                "r", (4, 5, 6), "u1", maxshape=[None] * 3, chunks=(1300,) * 3
            )
        ),
    ),
    "countless chunks": (
        "expands",
        hdf5(lambda f: f.create_dataset("r", (200, 200, 50), "u1", chunks=(1, 1, 1))),
    ),
    "vast lookup table": ("expands", vast_lookup),
    "deep groups": ("nested 32", hdf5(lambda f: f.create_group("a/" * 33))),
    "many links": ("20,000 variables", hdf5(many_links)),
    "broken heap": ("damaged", broken_heap),
    "MATLAB bomb": ("expands", matlab_bomb),
    "deep struct": ("nested 32", deep_struct),
    "many arrays": ("20,000 variables", lambda p: matlab(p, struct.pack("<II", 14, 0) * 20_001)),
    "archive bomb": ("expands", lambda p: archive(p, claimed=GIGABYTES << 30)),
    "bzip2": ("not compressed as NumPy", lambda p: archive(p, zipfile.ZIP_BZIP2)),
    "long .npy header": (
        "not a readable",
        lambda p: sparse(p, b"\x93NUMPY\2\0\0\0\0\x7f", 1 << 20),
    ),
    "TIFF bomb": ("expands", lambda p: tiff(p, *strip(45_000, 45_000))),
    "vast tile": ("expands", lambda p: tiff(p, *TILE)),
    "stack bomb": ("expands", lambda p: tiff(p, *strip(9000, 9000), pages=30)),
    "countless pages": ("500,000 tags", lambda p: tiff(p, *strip(1, 8), pages=50_001)),
}


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    paths = [write(folder / re.sub(r"\W", "_", case)) for case, (_, write) in CASES.items()]
    return dict(zip(CASES, outcomes(paths), strict=True))


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused(refusals, case):
    assert CASES[case][0] in refusals[case]


WRITERS = {
    "aviris.nc": write_aviris,
    "emit.nc": lambda path: write_emit(path, compression="gzip"),
    "prisma.he5": write_prisma,
    "plain.mat": lambda path: scipy.io.savemat(path, {"s": {"cube": SMALL}, "wl": WAVELENGTHS}),
    "packed.mat": lambda path: scipy.io.savemat(path, {"cube": SMALL}, do_compression=True),
    "a.npz": lambda path: np.savez(path, cube=SMALL, wl=WAVELENGTHS),
    "plain.tif": lambda path: write_tiff(path, SMALL, transform=TRANSFORM, blockysize=2),
    "packed.tif": lambda path: write_tiff(path, SMALL, compress="deflate", bigtiff="yes"),
}


def test_damage_anywhere_gives_a_result_or_one_line(tmp_path):
    random, paths = np.random.default_rng(0), []
    for name, write in WRITERS.items():
        write(tmp_path / name)
        whole = np.fromfile(tmp_path / name, np.uint8)
        for number in range(30):
            damaged = whole.copy()
            damaged[random.choice(np.flatnonzero(whole), 2)] = random.choice([0, 1, 77, 255], 2)
            damaged.tofile(path := tmp_path / f"{number}-{name}")
            paths.append(path)
    for path, outcome in zip(paths, outcomes(paths), strict=True):
        assert outcome.startswith("(") or (path.name in outcome and "\n" not in outcome)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_tiff_leads_to_no_other_file(tmp_path):
    """To open a pipe is to wait for ever."""
    for pipe in "other", "a.tif.ovr":
        os.mkfifo(tmp_path / pipe)
    tags = {"ns": "OVERVIEWS", "OVERVIEW_FILE": str(tmp_path / "other")}
    path = write_tiff(tmp_path / "a.tif", edit=lambda d: d.update_tags(**tags), compress="lzw")
    assert outcomes([path]) == [str(VALUES.shape)]
