"""Timing, and the table of targets that every part prints."""

import operator
import os
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

Call: TypeAlias = Callable[[Any], Any]
Operations: TypeAlias = dict[str, tuple[Call, Call, Call]]  # ours, the formula, a maker of n rows

DATA = Path(os.environ.get("DENDRIL_DATA", Path(__file__).parents[2] / "shared/data"))
_HOLDS = {">=": operator.ge, "<=": operator.le, "<": operator.lt}


class Figure(NamedTuple):
    """One measurement. With no relation it is reported, but is not a target."""

    work: str
    measured: float
    unit: str = ""
    relation: str = ""
    target: float = 0.0
    detail: str = ""

    @property
    def is_missed(self) -> bool:
        return bool(self.relation) and not _HOLDS[self.relation](self.measured, self.target)

    def __str__(self) -> str:
        target = f"{self.relation} {self.target:.3g}{self.unit}" if self.relation else ""
        verdict = "MISSED" if self.is_missed else "met" if self.relation else ""
        measured = f"{self.measured:.3g}{self.unit}"
        return f"{self.work:58} {measured:>10}  {target:12} {verdict:6} {self.detail}".rstrip()


def best_seconds(*calls: Callable[[], object], rounds: int = 5, repeats: int = 1) -> list[float]:
    """The best time of each call, taken in turns so that all meet the same machine."""
    best = [float("inf")] * len(calls)
    for _ in range(rounds):
        for place, call in enumerate(calls):
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            best[place] = min(best[place], (time.perf_counter() - start) / repeats)
    return best


def peak_bytes(call: Callable[[], object]) -> int:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
