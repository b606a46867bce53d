"""Ten minutes of atheris on each parser. Anything but a result or our own error is a fault.

`python -m benchmarks.fuzzing PARSER FOLDER SECONDS` fuzzes one, and keeps each fault's input.
"""

import re
import subprocess
import sys
import tempfile
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path

import dendril
from benchmarks.harness import Figure

_NAMES, _SECONDS = ("envi", "library", "table", "model"), 600
_LIMITS = "-timeout=60", "-report_slow_units=60", "-rss_limit_mb=2048", "-max_len=4096"
_WORDS = (
    *("nan", "inf", "-1", "1e308", "1e-320", "99999999999999999999", "bsq", "bip", "fwhm", "band"),
    *("geo points", "rpc info", "coordinate system string", "projection info", "Column 3: "),
    *("Geographic Lat/Lon", "Wavenumber", "Unknown", "13/01/2024", "Total"),
)


def figures() -> Iterator[Figure]:
    from dendril.kernels.threads import parallel_map

    yield from parallel_map(_faults, _NAMES)


def _faults(name: str) -> Figure:
    folder = Path("build/fuzzing", name)
    for earlier in folder.glob("fault-*"):
        earlier.unlink()
    command = [sys.executable, "-m", "benchmarks.fuzzing", name, str(folder), str(_SECONDS)]
    log = subprocess.run(command, capture_output=True, text=True, errors="replace").stderr
    runs = re.search(r"Done (\d+) runs", log)
    faults = len([*folder.glob("fault-*")]) or int(not runs)
    detail = f"{int(runs[1]):,} inputs" if runs else f"stopped early; see {folder}"
    return Figure(f"Crashes, hangs and foreign exceptions: {name}", faults, "", "<=", 0, detail)


def _fuzz(name: str, folder: Path, seconds: str) -> None:
    import atheris

    # Numba cannot compile what atheris has rewritten.
    kernels = Path(dendril.__file__).with_name("kernels").glob("*.py")
    untouched = [f"dendril.kernels.{file.stem}" for file in kernels]
    with atheris.instrument_imports(include=["dendril"], exclude=untouched):
        from dendril.io import envi, model_values  # noqa: F401
        from dendril.kernels import loading
        from tests.io.parsers import PARSERS, SEEDS

        for public in {"load", "open_cube", "read_library", *model_values.MODELS} & {
            *dendril.__all__
        }:
            getattr(dendril, public)

    if name == "model":  # small work would go to NumPy, which checks its indices
        loading.SMALL_CALL = -1
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[name]):
        (corpus / f"seed-{number}").write_bytes(seed)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in _WORDS))
    scratch = Path(tempfile.mkdtemp(dir="/dev/shm" if Path("/dev/shm").is_dir() else None))
    warnings.simplefilter("ignore")

    def attempt(data: bytes) -> None:
        try:
            PARSERS[name](data, scratch)
        except dendril.DendrilError:
            pass
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frames[-1], *(each for each in frames if "/dendril/" in each.filename)][-1]
            place = f"{type(error).__name__}-{Path(ours.filename).stem}-{ours.lineno}"
            (folder / f"fault-{place}").write_bytes(data)

    options = (
        f"-max_total_time={seconds}",
        f"-dict={folder}/words",
        f"-artifact_prefix={folder}/fault-",
    )
    atheris.Setup([sys.argv[0], str(corpus), *options, *_LIMITS], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    _fuzz(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
