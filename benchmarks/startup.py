"""Cold starts: importing, the help, and each command on a small input."""

import compileall
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import dendril
from benchmarks.harness import DATA, Figure, best_seconds

_HEAVY = {"numba", "sklearn", "rasterio", "matplotlib", "pandas"}
_LOADED = (
    "import sys, dendril.cli; dendril.cli.main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
)
_IMPORT = """import contextlib, importlib
for name in {}:
    with contextlib.suppress(ImportError):  # some are made by others, and have no file
        importlib.import_module(name)"""


def _python(*arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    command, environment = [sys.executable, *arguments], os.environ | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def figures() -> Iterator[Figure]:
    compileall.compile_dir(Path(dendril.__file__).parent, quiet=1)  # as installing a wheel does
    heavy = _HEAVY.intersection(_python("-c", _LOADED, "--help").stderr.split())
    yield Figure("Heavy libraries that --help loads", len(heavy), "", "<=", 0, ", ".join(heavy))
    starts = ("-c", "import numpy"), ("-c", "import dendril"), ("-m", "dendril", "--help")
    numpy, *ours = best_seconds(*(partial(_python, *each) for each in starts), rounds=10)
    for work, seconds in zip(("import dendril", "dendril --help"), ours, strict=True):
        yield Figure(
            f"{work}, over importing NumPy", seconds / numpy, "×", "<=", 2, f"{seconds:.2f} s"
        )

    with tempfile.TemporaryDirectory() as folder:
        for work, words in _commands(Path(folder)).items():
            cache = tempfile.mkdtemp(dir=folder)
            run = partial(_python, "-m", "dendril", *words, NUMBA_CACHE_DIR=cache)
            (first,) = best_seconds(run, rounds=1)
            loaded = _python("-c", _LOADED, *words, NUMBA_CACHE_DIR=cache).stderr.split()
            script = _IMPORT.format([name for name in loaded if not name.startswith("dendril")])
            later, imports = best_seconds(run, partial(_python, "-c", script), rounds=15)
            detail = f"{later:.2f} s against {imports:.2f} s; {first:.1f} s on its first run"
            target = ("<=", 1.5) if words[0] == "unmix" else ("", 0)
            yield Figure(f"dendril {work}, over its imports", later / imports, "×", *target, detail)


def _commands(folder: Path) -> dict[str, list[str]]:
    wines, table = np.load(DATA / "tables/wine.npz"), folder / "wines.csv"
    pd.DataFrame(wines["X"]).add_prefix("x").assign(kind=wines["y"]).to_csv(table, index=False)
    model, memory = folder / "model.npz", folder / "memory.npz"
    writing = {
        "unmix on Jasper": ["unmix", DATA / "files/mat/jasperRidge2_R198.mat", "-o", folder / "a"],
        "demo": ["demo", "-o", folder / "b"],
        "train on wines": ["train", table, "--target", "kind", "-o", model],
        "predict": ["predict", model, table],
        "store": ["store", table, "-o", memory],
        "recall": ["recall", memory, table],
        "hadamard show": ["hadamard", "show", "11"],
    }
    return {work: [*map(str, words), "--overwrite"] for work, words in writing.items()}
