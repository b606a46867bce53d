"""Each parser as a function of bytes, for the fuzzer and for the tests of what it found."""

from contextlib import suppress
from pathlib import Path

import numpy as np

import dendril
from dendril.errors import DendrilError
from dendril.io import patterns, records
from dendril.io.bands import Bands
from dendril.io.resampling import resampled
from dendril.io.tables import read_table, write_table
from tests.io.model_mutations import SAVED, mutated, use
from tests.io.saved_models import folder

_HEADER = b"""ENVI
; a comment
samples = 3
lines = 2
bands = 4
header offset = 0
data type = 2
interleave = bil
byte order = 0
wavelength units = Nanometers
wavelength = {450, 550,
 650, 900}
fwhm = {10, 10, 10, 10}
bbl = {1, 1, 0, 1}
band names = {a, b, c, d}
data ignore value = -9999
reflectance scale factor = 10000
data gain values = {1, 2, 1, 1}
data offset values = {0, 0, 0, 5}
map info = {UTM, 1, 1, 500000, 4000000, 30, 30, 33, North, WGS-84, units=Meters, rotation=12}
"""
_LIBRARY_HEADER = b"""ENVI
file type = ENVI Spectral Library
samples = 4
lines = 2
bands = 1
data type = 4
wavelength units = Micrometers
wavelength = {0.45, 0.55, 0.65, 0.9}
spectra names = {sand, grass}
"""
_TABLES = [
    b"id,width,kind\n1,2.5,a\n2,,b\n3,1e3,a\n",
    b'Title\r\n\r\nname;"x";kind\r\na;1.234,5;"b;c"\r\nb;NA;d\r\n',
    b"wavelength (nm)\tsand\tgrass\n450\t0.1\t0.05\n550\t0.2\t0.1\n650\t0.3\t0.04\n",
    b"name,class,0.45,0.55,0.65\nsand,soil,0.1,0.2,0.3\ngrass,veg,0.05,0.1,0.04\n",
    b"ENVI ASCII Plot File\nColumn 1: Wavelength\nColumn 2: sand~~1\n 450.0  0.1\n 550.0  0.2\n",
]
_SENSOR = Bands.of(3, "scene", wavelengths=[450, 500, 650], fwhm=[10, 200, 10])
_CELLS = (
    *("", "0", "1", "2", "450", "550", "650", "0.5", "-0.25", "0,5", "1,234", "1.234,5", "−1"),
    *("1e308", "-1e308", "1e-320", "inf", "NA", "12%", "#DIV/0!", "1_2", "true", "13/01/2024"),
    *("01/02/2024", "2024-01-13", "0001-01-01T00:00+01:00", "a", "A", "b", "é", "'=a", "a;=b"),
    *('"a\nb"', '"', "kind", "id", "name", "Total", "wavelength", "band", "fwhm", "bbl", "B2"),
    *("450 nm", "µm", "a.png", "b.png"),
)


def envi(data: bytes, at: Path) -> None:
    (at / "a.img").write_bytes(bytes(range(251)))
    (at / "a.hdr").write_bytes(data)
    dendril.open_cube(at / "a.hdr").read()


def library(data: bytes, at: Path) -> None:
    path = at / ("a.hdr" if data.startswith(b"ENVI\n") else "b.txt")
    (at / "a.sli").write_bytes(np.linspace(0, 1, 61, dtype="f4").tobytes())
    path.write_bytes(_as_table(data))
    found = dendril.read_library(path)
    assert found.spectra.shape == (len(found.names), len(found.bands))
    for bands in _SENSOR, found.bands:
        assert resampled(found, bands).shape == (len(found.names), len(bands))


def table(data: bytes, at: Path) -> None:
    (path := at / "a.csv").write_bytes(_as_table(data))
    whole = read_table(path, has_header=False)
    write_table(at / "b.csv", whole.cells[0], whole.cells[1:])
    keys = patterns.Patterns(np.eye(2), ["a.png", "b.png"], [], [])
    for use_it in (
        lambda: patterns.table_patterns(path, ["kind"][: len(data) % 2], ()),
        lambda: patterns.table_probes(path, ["a", "b"], 2, np.array([True, False, True])),
        lambda: patterns.paired_outputs(keys, path, None),
        lambda: records.training_data(path, ("kind", "1")[len(data) % 2], ()),
        lambda: _to_classify(path, has_header=len(data) % 3 > 0),
    ):
        with suppress(DendrilError):
            use_it()


def model(data: bytes, at: Path) -> None:
    """A whole file, or else changes to a saved model."""
    (at / "a.npz").write_bytes(data if data[:2] in (b"", b"PK") else mutated(data))
    use(at / "a.npz")


def _as_table(data: bytes) -> bytes:
    """After a NUL, one byte picks a separator and a width, and each of the others a cell."""
    if len(data) < 2 or data[0]:
        return data
    separator, width = ",;\t "[data[1] % 4], data[1] // 4 % 6 + 1
    cells = [_CELLS[byte % len(_CELLS)] for byte in data[2:]]
    rows = (cells[start : start + width] for start in range(0, len(cells) - width + 1, width))
    return "\n".join(map(separator.join, rows)).encode()


def _to_classify(path: Path, has_header: bool) -> None:
    names, categories = ["a", "kind"] if has_header else ["1", "3"], [None, ["a", "NA"]]
    records.features_of(*records.rows_to_classify(path, names, categories, has_header), categories)


PARSERS = {"envi": envi, "library": library, "table": table, "model": model}
SEEDS = {
    "envi": [_HEADER],
    "library": [_LIBRARY_HEADER, *_TABLES[2:], bytes([0, 4, 38, 26, 4, 7, 5, 8, 6, 1])],
    "table": [*_TABLES, bytes([0, 4, 26, 34, 7, 26, 8, 28, 1, 26])],
    "model": [
        (folder(1) / "unmixer.npz").read_bytes(),
        *(bytes([place, 7, 0, 1, 0]) for place in range(len(SAVED))),
    ],
}
