"""`python -m benchmarks [PART ...]` prints each target with its measured figure."""

import argparse
import importlib
import subprocess
import sys

from benchmarks.harness import DATA
from dendril.kernels.threads import thread_count

PARTS = (
    "products",
    "solver",
    "endmembers",
    "accuracy",
    "count",
    "command",
    "reading",
    "files",
    "memories",
    "classifiers",
    "hyperboxes",
    "hadamard",
    "layers",
    "startup",
    "forms",
)
NAMED_ONLY = ("fuzzing",)  # it takes 20 minutes
WITHOUT_DATA = "products", "reading", "files", "forms", "fuzzing"

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS + NAMED_ONLY))
parts = parser.parse_args().parts or PARTS
if unknown := set(parts) - {*PARTS, *NAMED_ONLY}:
    parser.error(f"there is no part {unknown.pop()!r}; choose from {', '.join(PARTS)}")

if len(parts) > 1:  # in one process, a peer's idle threads would slow the later parts
    statuses = [subprocess.call([sys.executable, "-m", "benchmarks", part]) for part in parts]
    sys.exit(any(statuses))

(part,), missed = parts, 0
print(f"\n{part}, on {thread_count()} threads", flush=True)
if part not in WITHOUT_DATA and not DATA.exists():
    print(f"  skipped: there is no {DATA}; set DENDRIL_DATA to the shared data")
    sys.exit()
for figure in importlib.import_module(f"benchmarks.{part}").figures():
    print(f"  {figure}", flush=True)
    missed += figure.is_missed
print(f"Targets missed: {missed}")
