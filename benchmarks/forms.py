"""Public operations on one row, a usual batch and ten times that, in awkward forms.

Each stands beside its plain formula in NumPy or SciPy, which does no checking.
"""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import forms_hadamard, forms_lattice
from benchmarks.harness import Call, Figure, best_seconds, peak_bytes
from dendril._typing import Array

_ROWS = 3000
_WARMING = 1.0  # seconds


def figures() -> Iterator[Figure]:
    rng = np.random.default_rng(7)
    operations = forms_lattice.operations(rng) | forms_hadamard.operations(rng)
    for name, (ours, plain, make_rows) in operations.items():
        yield from _figures(name, ours, plain, make_rows(10 * _ROWS))


def _figures(name: str, ours: Call, plain: Call, many: Array) -> Iterator[Figure]:
    ratios, warm = {}, time.perf_counter() + _WARMING
    while time.perf_counter() < warm:  # light work loads its kernel only after many calls
        ours(many)
    for form, X in _forms(many):
        ours(X)  # loads the kernels
        few = X[:_ROWS] if form != "Fortran" else np.asfortranarray(X[:_ROWS])
        seconds, peer = best_seconds(partial(ours, few), partial(plain, np.asarray(few)), rounds=7)
        ratios[form] = peer / seconds
    worst = min(ratios, key=ratios.__getitem__)
    detail = f"at worst {ratios[worst]:.2f}×, on {worst}"
    yield Figure(f"{name}, against its formula", ratios["rows"], "×", ">=", 2, detail)
    seconds, peer = best_seconds(partial(ours, many[:1]), partial(plain, many[:1]), repeats=300)
    yield Figure(f"{name}, one row, over that", 1e6 * (seconds - peer), " µs", "<=", 10)
    calls = partial(ours, many[:_ROWS]), partial(ours, many)
    (few, lots), (small, large) = best_seconds(*calls), map(peak_bytes, calls)
    detail = f"memory {large / small:.1f}×"
    yield Figure(f"{name}, ten times the rows", lots / few, "×", "<=", 12, detail)


def _forms(X: Array) -> Iterator[tuple[str, Any]]:
    yield "rows", X
    yield "Fortran", np.asfortranarray(X)
    yield "strided", X.repeat(2, axis=-1)[..., ::2]
    if X.dtype.kind == "f":
        yield "float32", X.astype(np.float32)
        if not np.isnan(X).any():
            yield "integers", X.astype(np.int64)
    if X.ndim == 2:
        yield "DataFrame", pd.DataFrame(X)
