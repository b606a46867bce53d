"""A folder imports only from the rows above its own, and heavy libraries load only on demand."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import dendril
from tests.kernels.support import run_python

ROWS = [
    ["errors", "_typing", "_text"],
    ["_validation", "_rows", "_state", "_estimators"],
    ["kernels"],
    ["algebra"],
    ["dendrites"],
    ["memories", "unmixing"],
    ["hadamard", "nn"],
    ["io"],
    ["scenes"],
    ["plots"],
    ["outputs"],
    ["cli"],
    ["__main__"],
]
ROW_OF = {name: number for number, row in enumerate(ROWS) for name in row}
ROOT = Path(dendril.__file__).parent
SOURCES = [path.relative_to(ROOT) for path in sorted(ROOT.rglob("*.py"))]
LAYERED = [source for source in SOURCES if source != Path("__init__.py")]
HEAVY = {"numba", "scipy", "sklearn", "matplotlib", "rasterio", "h5py", "pandas", "dask", "torch"}


def imports(source):
    """The dotted name of all that a file imports, even inside a function."""
    package = ".".join(["dendril", *source.parent.parts])
    for node in ast.walk(ast.parse((ROOT / source).read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def layer(source):
    return Path(source.parts[0]).stem


def test_every_folder_has_a_row():
    assert {layer(source) for source in LAYERED} <= ROW_OF.keys()


def test_a_folder_imports_only_from_rows_above_its_own():
    """A name from the package's front page counts as coming from the last row."""
    faults = [
        f"{source} imports {name}"
        for source in LAYERED
        for name in imports(source)
        if name.split(".")[0] == "dendril"
        if (used := f"{name}.".split(".")[1]) not in (layer(source), "__version__")
        if ROW_OF.get(used, len(ROWS)) >= ROW_OF[layer(source)]
    ]
    assert not faults


def test_only_the_compiled_kernels_import_numba():
    compiled = ("numba", "llvmlite", "dendril.kernels.compiled")
    folders = {
        source.parent for source in SOURCES for name in imports(source) if name.startswith(compiled)
    }
    assert folders == {Path("kernels/compiled")}


@pytest.mark.parametrize("module", ["dendril", "dendril.algebra", "dendril.dendrites"])
def test_importing_loads_nothing_heavy(module):
    loaded = run_python(f"import sys, {module}; print(*sys.modules)").split()
    assert not HEAVY.intersection(loaded)


def test_the_unmix_command_loads_no_hadamard_array_until_a_plot_asks():
    code = "import sys, dendril.cli.unmix; print('dendril.hadamard' in sys.modules)"
    assert run_python(f"{code}; dendril.plots.hadamard; {code}").split() == ["False", "True"]
