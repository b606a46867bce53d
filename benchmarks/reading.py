"""`open_cube(path).read()` beside the best other way to the same scaled floats."""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import h5py
import numpy as np
import rasterio
import scipy.io
from spectral.io import envi

from benchmarks.harness import Figure, best_seconds
from dendril import open_cube
from dendril._typing import Array

_SHAPES = {"tiny": (10, 12, 50), "usual": (300, 250, 200), "large": (1000, 750, 200)}
_ROUNDS = {"tiny": 20, "usual": 5, "large": 2}
_FILL, _GAIN = -9999, np.float32(1e-4)

Peers: TypeAlias = dict[str, Callable[[], Array]]
"""Each returns the stored values as (y, x, band)."""


def figures() -> Iterator[Figure]:
    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    for size, shape in _SHAPES.items():
        counts = np.random.default_rng(0).integers(0, 10_000, shape, np.int16)
        counts[0, :5] = _FILL
        for name, write in _FORMATS.items():
            with tempfile.TemporaryDirectory() as folder:
                path, peers, is_packed = write(Path(folder), counts)
                yield _reading(name, size, path, peers, is_packed)
                if size == "large":
                    yield _info(name, path)


def _reading(name: str, size: str, path: Path, peers: Peers, is_packed: bool) -> Figure:
    def ours() -> Array:
        return open_cube(path).read()

    others = [partial(_floats, read, is_packed) for read in peers.values()]
    assert all(np.array_equal(ours(), other(), equal_nan=True) for other in others)
    seconds, *theirs = best_seconds(ours, *others, rounds=_ROUNDS[size])
    best, peer = min(zip(theirs, peers, strict=True))
    relation = ">=" if size == "usual" else ""
    detail = f"{seconds * 1e3:,.1f} ms; {peer} {best * 1e3:,.1f} ms"
    return Figure(f"Read {name}, {size}", best / seconds, "×", relation, 2, detail)


def _info(name: str, path: Path) -> Figure:
    command = [sys.executable, "-m", "dendril", "info", str(path)]
    (seconds,) = best_seconds(partial(subprocess.check_output, command), rounds=2)
    return Figure(f"dendril info on {name}, large", seconds, " s")


def _floats(read: Callable[[], Array], is_packed: bool) -> Array:
    stored = read()
    if not is_packed:
        return stored.astype(np.float32)
    values = stored * _GAIN
    values[stored == _FILL] = np.nan
    return values


def _envi(interleave: str, folder: Path, counts: Array) -> tuple[Path, Peers, bool]:
    header, data = folder / "a.hdr", folder / "a.img"
    metadata = {"reflectance scale factor": 10_000, "data ignore value": _FILL}
    metadata["wavelength"] = np.linspace(400, 2500, counts.shape[2]).tolist()
    envi.save_image(str(header), counts, interleave=interleave, metadata=metadata)
    peers = {
        "spectral": lambda: np.asarray(envi.open(str(header)).open_memmap()),
        "rasterio": partial(_rasterio, data),
    }
    return header, peers, True


def _tiff(folder: Path, counts: Array, **options: Any) -> tuple[Path, Peers, bool]:
    (height, width, bands), path = counts.shape, folder / "a.tif"
    with rasterio.open(
        path, "w", "GTiff", width, height, bands, dtype="int16", nodata=_FILL, **options
    ) as dataset:
        dataset.scales = [1e-4] * bands
        dataset.write(counts.transpose(2, 0, 1))
    return path, {"rasterio": partial(_rasterio, path)}, True


def _rasterio(path: Path) -> Array:
    with rasterio.open(path) as dataset:
        return dataset.read().transpose(1, 2, 0)


def _hdf5(folder: Path, counts: Array, **storage: Any) -> tuple[Path, Peers, bool]:
    def read() -> Array:
        with h5py.File(path) as file:
            return file["cube"][()]

    with h5py.File(path := folder / "a.h5", "w") as file:
        cube = file.create_dataset("cube", data=counts, **storage)
        cube.attrs.update(scale_factor=_GAIN, _FillValue=np.int16(_FILL))
    return path, {"h5py": read}, True


def _npy(folder: Path, counts: Array) -> tuple[Path, Peers, bool]:
    np.save(path := folder / "a.npy", counts)
    return path, {"NumPy": partial(np.load, path)}, False


def _npz(folder: Path, counts: Array) -> tuple[Path, Peers, bool]:
    np.savez(path := folder / "a.npz", cube=counts)
    return path, {"NumPy": lambda: np.load(path)["cube"]}, False


def _matlab(folder: Path, counts: Array) -> tuple[Path, Peers, bool]:
    scipy.io.savemat(path := folder / "a.mat", {"cube": counts})
    return path, {"SciPy": lambda: scipy.io.loadmat(path)["cube"]}, False


_FORMATS: dict[str, Callable[[Path, Array], tuple[Path, Peers, bool]]] = {
    "ENVI BIP": partial(_envi, "bip"),
    "ENVI BIL": partial(_envi, "bil"),
    "ENVI BSQ": partial(_envi, "bsq"),
    "GeoTIFF by pixel": _tiff,
    "GeoTIFF by band": partial(_tiff, interleave="band"),
    "GeoTIFF, deflated tiles": partial(_tiff, tiled=True, compress="deflate"),
    "HDF5": _hdf5,
    "HDF5, deflated": partial(_hdf5, compression="gzip", compression_opts=1, shuffle=True),
    ".npy": _npy,
    ".npz": _npz,
    "MATLAB 5": _matlab,
}
