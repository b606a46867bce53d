"""Compiles a kernel, through a disk cache that cannot go stale."""

import functools
import hashlib
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numpy.ma  # noqa: F401 (or a kernel's first call would, and a fork meanwhile would hang)
from numba import config, from_dtype, njit, types
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from dendril._typing import DType
from dendril.errors import DendrilError
from dendril.kernels.loading import Kernel


class _QuickCache(FunctionCache):
    """Numba's own first imports all that it can compile, which a finished kernel does not need."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


@functools.cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def array_type(dtype: DType, dimensions: int, layout: str = "A", writes: bool = False) -> Any:
    return types.Array(from_dtype(dtype), dimensions, layout, readonly=not writes)


def compile_kernel(function: Kernel, variant: tuple[object, ...], *arguments: Any) -> Kernel:
    """Compile `function` for one signature. It may capture only strings and numbers.

    Numba watches only the function's own file, so the name carries a digest of all the others.
    """
    if config.DISABLE_JIT:
        raise DendrilError("dendril's kernels run only when compiled; unset NUMBA_DISABLE_JIT")
    function.__qualname__ = "_".join(map(str, (function.__name__, *variant, _source_digest())))
    jit = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    kernel = jit(function)
    with suppress(RuntimeError):  # no cache folder is writable
        kernel._cache = _QuickCache(function)
    try:
        kernel.compile(arguments)
    except (OSError, EOFError, UnpicklingError):  # a full disk, or a cache file cut short
        if not kernel.signatures:
            with suppress(OSError):
                kernel.recompile()  # with nothing compiled, this only empties the cache's index
            kernel = jit(function)
            kernel.compile(arguments)
    kernel.disable_compile()
    return kernel
