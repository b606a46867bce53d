"""When Numba loads, and what becomes of its cache. Each case runs in a fresh Python."""

import shutil
from pathlib import Path

import pytest

import dendril
from tests.kernels.support import run_python

DOT = """
    import numpy as np
    from dendril.algebra import max_product
    print(max_product(np.full(1 << 20, 5.0), np.full(1 << 20, 3.0)))
"""


@pytest.fixture
def package(tmp_path):
    """A copy of the package, with nothing compiled."""
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(dendril.__file__).parent, tmp_path / "dendril", ignore=ignored)


def run_copy(package, **environment):
    settings = {"NUMBA_DEBUG_CACHE": 1, "NUMBA_CACHE_DIR": "", "PYTHONPATH": package.parent}
    *log, result = run_python(DOT, **settings, **environment).splitlines()
    return float(result), {verb for verb in ("saved", "loaded") if f"data {verb}" in "".join(log)}


def test_small_inputs_never_load_numba():
    code = """
        import sys
        import numpy as np
        from dendril.algebra import max_product, min_memory
        from dendril.kernels.least_squares import solve_nonnegative

        A = np.eye(50)
        max_product(A, A), min_memory(A, return_indices=True)
        solve_nonnegative(np.eye(4), A[:, :4])
        print("numba" in sys.modules)
    """
    assert run_python(code) == "False"


def test_many_small_calls_add_up_to_loading_it():
    code = """
        import sys
        import numpy as np
        from dendril.algebra import max_product

        A = np.eye(8, dtype="float32")
        for _ in range(20_000):
            max_product(A, A)
        print("numba" in sys.modules)
    """
    assert run_python(code) == "True"


def test_the_cache_is_used_until_a_source_in_another_file_changes(package):
    assert run_copy(package) == (8, {"saved"})
    assert run_copy(package) == (8, {"loaded"})
    source = package / "kernels/compiled/vectors.py"
    source.write_bytes(source.read_bytes().replace(b"builder.fadd(", b"builder.fmul("))
    assert run_copy(package) == (15, {"saved"})


def test_a_damaged_cache_is_rebuilt(package):
    run_copy(package)
    (index,) = package.rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:40])
    assert run_copy(package) == (8, set())
    assert run_copy(package) == (8, {"saved"})


def test_kernels_run_where_no_cache_folder_is_writable(package):
    blocked = package / "kernels/compiled/__pycache__"
    blocked.touch()  # a file in a folder's place stops even the superuser
    assert run_copy(package, HOME=blocked, XDG_CACHE_HOME=blocked) == (8, set())


def test_a_disabled_compiler_is_named():
    with pytest.raises(AssertionError, match=r"DendrilError: .* unset NUMBA_DISABLE_JIT"):
        run_python(DOT, NUMBA_DISABLE_JIT=1)
