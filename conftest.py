"""Skips the folders that need PyTorch or Triton, with their doctests, where that is absent."""

from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

import pytest

_NEEDS = {
    "nn": ("torch", "dendril.nn needs PyTorch, which `make torch` installs"),
    "gpu": ("triton", "the GPU kernels need Triton, which PyTorch's CUDA build brings"),
}


class _Skipped(pytest.Directory):
    def collect(self) -> NoReturn:
        pytest.skip(_NEEDS[self.path.name][1])


@pytest.hookimpl(tryfirst=True)
def pytest_collect_directory(path: Path, parent: pytest.Collector) -> pytest.Directory | None:
    if path.name in _NEEDS and find_spec(_NEEDS[path.name][0]) is None:
        return _Skipped.from_parent(parent, path=path)
    return None
