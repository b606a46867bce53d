"""Tables, libraries, images and model files, and the commands over them, beside the usual tools."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from PIL import Image
from spectral import envi

import dendril
from benchmarks.harness import Figure, best_seconds
from dendril.io.images import read_images
from dendril.io.tables import read_table, write_table

Race: TypeAlias = tuple[str, Callable[[], object], Callable[[], object]]

_ROWS = 20, 10_000, 100_000
# Each reads a table with pandas, and then does the command's job with scikit-learn.
_PEER = """
import pickle, sys, pandas as pd
job, table, model = sys.argv[1:]
X = pd.read_csv(table)
y = X.pop("kind")
if job == "train":
    from sklearn.ensemble import HistGradientBoostingClassifier as Model
    from sklearn.model_selection import KFold, cross_val_score
    folds = list(KFold(5, shuffle=True).split(X))[: max(1, 100_000 // len(X))]
    cross_val_score(Model(), X, y, cv=folds)
if job == "store":
    from sklearn.neighbors import KNeighborsClassifier
    Model = lambda: KNeighborsClassifier(1)
if job in ("train", "store"):
    pickle.dump(fitted := Model().fit(X, y), open(model, "wb"))
else:
    fitted = pickle.load(open(model, "rb"))
if job == "store":
    fitted.kneighbors()  # as the certified radii need
if job == "predict":
    X.assign(y=fitted.predict(X), p=fitted.predict_proba(X).max(1)).to_csv(sys.stdout)
if job == "recall":
    pd.DataFrame(fitted.kneighbors(X, 2)[1]).to_csv(sys.stdout)
"""


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        for races in _tables, _libraries, _images, _models, _commands:
            for work, *calls in races(Path(folder)):
                ours, theirs = best_seconds(*calls, rounds=2 if races is _commands else 5)
                detail = f"{ours * 1e3:,.1f} ms against {theirs * 1e3:,.1f} ms"
                yield Figure(work, theirs / ours, "×", ">=", 2, detail)


def _table(path: Path, rows: int) -> pd.DataFrame:
    X = np.random.default_rng(0).normal(size=(rows, 20)).round(4)
    frame = pd.DataFrame(X).add_prefix("x").assign(kind=np.where(X[:, 0] > X[:, 1], "a", "b"))
    frame.to_csv(path, index=False)
    return frame


def _tables(at: Path) -> Iterator[Race]:
    for rows in _ROWS:
        frame = _table(path := at / "table.csv", rows)
        work = f"a table of {rows:,} × 21, beside pandas"
        yield f"Read {work}", partial(read_table, path), partial(pd.read_csv, path)
        write = partial(write_table, path, list(frame), frame.to_numpy().tolist())
        yield f"Write {work}", write, partial(frame.to_csv, path, index=False)


def _libraries(at: Path) -> Iterator[Race]:
    for count in 5, 500, 5000:
        spectra = np.random.default_rng(0).random((count, 2151))
        envi.SpectralLibrary(spectra, {"wavelength": range(350, 2501)}).save(str(at / "library"))
        reads = (partial(read, at / "library.hdr") for read in (dendril.read_library, envi.open))
        yield f"Read {count:,} ENVI spectra, beside Spectral Python", *reads


def _images(at: Path) -> Iterator[Race]:
    for count, side in (10, 28), (400, 100), (40, 1000):
        files = [at / f"{number}.jpg" for number in range(count)]
        for file in files:
            Image.effect_noise((side, side), 30).convert("RGB").save(file)
        yield (
            f"Read {count} JPEG images of {side} × {side}, beside Pillow",
            partial(read_images, files),
            lambda files=files: np.stack([Image.open(file) for file in files]),
        )


def _models(at: Path) -> Iterator[Race]:
    ours, theirs = at / "model.npz", at / "model.pickle"
    for rows in _ROWS:
        memory = dendril.DendriticMemory().fit(np.random.default_rng(0).random((rows, 100)))
        work = f"a memory of {rows:,} × 100, beside pickle"
        dump = lambda memory=memory: theirs.write_bytes(pickle.dumps(memory))  # noqa: E731
        yield f"Save {work}", partial(dendril.save, memory, ours), dump
        yield f"Load {work}", partial(dendril.load, ours), lambda: pickle.loads(theirs.read_bytes())


def _commands(at: Path) -> Iterator[Race]:
    def python(*words: str) -> None:
        subprocess.run([sys.executable, *words], cwd=at, capture_output=True, check=True)

    making, using = ("t.csv", "--target", "kind", "-o", "m.npz", "--overwrite"), ("m.npz", "t.csv")
    jobs = {"train": making, "predict": using, "store": making, "recall": using}
    for rows in _ROWS:
        _table(at / "t.csv", rows)
        for job, words in jobs.items():
            yield (
                f"dendril {job}, {rows:,} rows, beside scikit-learn",
                partial(python, "-m", "dendril", job, *words),
                partial(python, "-c", _PEER, job, "t.csv", "m.pickle"),
            )
