"""Who runs a pass: each block is read and worked on in one place, and only its result travels."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np

from dendril._typing import Array
from dendril.io.cube import Window
from dendril.kernels.threads import parallel_map, spans, thread_count, thread_limit

Result = TypeVar("Result")
Progress: TypeAlias = Callable[[str, int, int], None]
"""Is told the stage, and how many of its blocks are done out of how many."""

_BLOCKS_PER_THREAD = 16  # in a batch, whose results are held together
_MOST_READERS = 4  # beside the threads that compute; each holds a block


class Block(NamedTuple):
    """A window, and which of its pixels count: a bit for each, or None for all."""

    window: Window
    bits: Array | None = None

    @classmethod
    def of(cls, window: Window, counts: Array) -> "Block":
        return cls(window, None if counts.all() else np.packbits(counts))

    @property
    def counts(self) -> Array:
        height, width = self.window.shape
        if self.bits is None:
            return np.ones((height, width), bool)
        return np.unpackbits(self.bits, count=height * width).view(bool).reshape(height, width)

    @property
    def is_empty(self) -> bool:
        return self.bits is not None and not self.bits.any()


class Workers(Protocol):
    def map(
        self, work: Callable[[Array, Block], Result], blocks: Sequence[Block]
    ) -> Iterator[Result]:
        """`work` on each block's stored values, in order, with few results held at once."""


class Threads:
    """More threads than may compute at once, so that the others read their blocks meanwhile."""

    def __init__(self, read: Callable[[Window], Array]) -> None:
        self._read = read

    def map(
        self, work: Callable[[Array, Block], Result], blocks: Sequence[Block]
    ) -> Iterator[Result]:
        count = thread_count()
        turns = threading.Semaphore(count)

        def read_and_work(block: Block) -> Result:
            stored = self._read(block.window)
            with turns, thread_limit(count if len(blocks) == 1 else 1):
                return work(stored, block)

        for batch in spans(len(blocks), _BLOCKS_PER_THREAD * count):
            with thread_limit(count + min(count, _MOST_READERS)):
                results = parallel_map(read_and_work, blocks[batch])
            yield from results
            del results  # or two batches would be held


class Passes(NamedTuple):
    """Workers, and whom they report to."""

    workers: Workers
    progress: Progress | None = None

    def run(
        self, stage: str, work: Callable[[Array, Block], Result], blocks: Sequence[Block]
    ) -> Iterator[Result]:
        """A result for each block that is not empty."""
        blocks = [block for block in blocks if not block.is_empty]
        report = self.progress or (lambda *_: None)
        report(stage, 0, len(blocks))
        for done, result in enumerate(self.workers.map(work, blocks), 1):
            yield result
            report(stage, done, len(blocks))
