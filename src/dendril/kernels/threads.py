"""One thread pool for the whole package.

Kernels release the GIL and start no threads of their own. Numba's `parallel=True` is no
substitute: with OpenMP it kills forked children, and without it aborts under callers' threads.
"""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from dendril.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_LIMIT_VARIABLES = ("DENDRIL_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS")
_MOST_THREADS = 256
_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


class _Shared:
    """The state that a forked child must not inherit, since its threads are gone."""

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="dendril")
        self.blas_lock = threading.Lock()
        self.blas_users = 0
        self.blas_limiter: Any = None


_shared = _Shared()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=functools.partial(_Shared.__init__, _shared))


def thread_count() -> int:
    """The number of threads that a call made here and now may use."""
    if limit := _limit.get():
        return limit
    for name in _LIMIT_VARIABLES:
        value = os.environ.get(name, "")
        if value.isdecimal() and int(value) > 0:
            return min(int(value), _MOST_THREADS)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def thread_limit(count: int) -> Iterator[None]:
    """Use at most `count` threads for the calls that this thread makes inside the block.

    >>> with thread_limit(1):
    ...     thread_count()
    1
    """
    if count < 1:
        raise InputError(f"the thread limit must be at least 1, not {count}")
    token = _limit.set(min(int(count), _MOST_THREADS))
    try:
        yield
    finally:
        _limit.reset(token)


def call_on_threads(count: int, function: Callable[..., Result], *arguments: Any) -> Result:
    """A call under `thread_limit(count)`, for callers to whom a few microseconds matter."""
    token = _limit.set(count if count < _MOST_THREADS else _MOST_THREADS)
    try:
        return function(*arguments)
    finally:
        _limit.reset(token)


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`[function(item) for item in items]`, shared between the caller and the pool."""
    items = list(items)
    if len(items) < 2 or (threads := min(len(items), thread_count())) < 2:
        return [function(item) for item in items]
    waiting = deque(enumerate(items))
    results: list[Any] = [None] * len(waiting)

    def work() -> None:
        try:
            with thread_limit(1):
                while True:
                    try:
                        position, item = waiting.popleft()
                    except IndexError:
                        return
                    results[position] = function(item)
        finally:
            waiting.clear()  # after an error or Ctrl-C, the others stop too

    helpers = []
    with suppress(RuntimeError):  # the pool closes when the main thread ends; others may go on
        for _ in range(threads - 1):
            helpers.append(_shared.pool.submit(copy_context().run, work))  # with its np.errstate
    try:
        work()
    finally:
        errors = [helper.exception() for helper in helpers if not helper.cancel()]
    for error in filter(None, errors):
        raise error
    return results


def spans(length: int, step: int) -> list[slice]:
    """Even slices of at most `step` that cover `range(length)`."""
    if 0 < length <= step:
        return [slice(0, length)]
    count = -(-length // step)
    return [slice(length * n // count, length * (n + 1) // count) for n in range(count)]


def shares(length: int, most: int) -> list[slice]:
    """A span for each thread, where the work is worth at most that many."""
    if most < 2:  # asking for the thread count outlasts a small call
        return [slice(0, length)] if length else []
    return spans(length, -(-length // min(most, thread_count())) or 1)


@functools.cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold NumPy's BLAS to one thread: its own would pass our limit and change the last bits."""
    with _shared.blas_lock:
        if not _shared.blas_users:
            _shared.blas_limiter = _blas().limit(limits=1, user_api="blas")
        _shared.blas_users += 1
    try:
        yield
    finally:
        with _shared.blas_lock:
            _shared.blas_users -= 1
            if not _shared.blas_users:
                _shared.blas_limiter.restore_original_limits()
