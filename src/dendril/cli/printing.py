"""Results go to stdout, and progress to stderr."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from dendril._text import plain

_QUIET_SECONDS = 5  # between lines in a log


def print_table(rows: Sequence[Sequence[str]]) -> None:
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def remark(text: str) -> None:
    print(plain(text), file=sys.stderr)


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal, and elsewhere a line now and then."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(stage: str, done: int, total: int) -> None:
            nonlocal last
            if time.monotonic() - last > _QUIET_SECONDS:
                print(f"{stage}: {done} of {total} blocks", file=sys.stderr)
                last = time.monotonic()

        yield log
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn

    columns = SpinnerColumn(), *Progress.get_default_columns()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Opening", total=None)

        def show(stage: str, done: int, total: int) -> None:
            if done:
                bar.update(task, completed=done)
            else:  # work follows the last block, so the bar never fills and the spinner spins on
                bar.reset(task, description=stage, total=total + 1)

        yield show
