"""Every kernel against the naive loops. Each compiled variant costs seconds, so the dtypes take
turns at the semirings."""

import functools
import itertools
from unittest import mock

import numpy as np
import pytest

from dendril.kernels.loading import lazy_kernel
from dendril.kernels.products import matmul, product
from dendril.kernels.semirings import MAX_MINUS, MAX_PLUS, MIN_MINUS, MIN_PLUS
from dendril.kernels.threads import thread_limit
from tests import naive
from tests.kernels.support import LAYOUTS, ROUTES, forced, run_python, split_among

ORACLES = {
    MAX_PLUS: naive.max_product,
    MIN_PLUS: naive.min_product,
    MAX_MINUS: lambda A, B: naive.max_memory(B, A.T),
    MIN_MINUS: lambda A, B: naive.min_memory(B, A.T),
}
SEMIRINGS = {
    "float32": MAX_PLUS,
    "float64": MIN_MINUS,
    "int64": MAX_PLUS,
    "int32": MIN_PLUS,
    "int16": MAX_MINUS,
    "uint8": MIN_PLUS,
}
VARIANTS = [(dtype, True) for dtype in SEMIRINGS] + [("float32", False), ("int16", False)]
# (batch, rows, depth, columns), chosen to end just past each kernel's vectors, tiles and blocks.
SHAPES = {
    "tiled": [(1, 1, 1, 1), (1, 13, 7, 2), (3, 5, 9, 7), (1, 13, 255, 35), (1, 5, 6, 1100)],
    "deep": [(1, 6, 256, 5), (2, 7, 545, 19), (1, 5, 270, 261), (1, 5, 4200, 6)],
    "along": [(1, 1, 64, 1), (2, 9, 131, 3), (1, 2, 67, 11), (1, 2, 1500, 2)],
    "across": [(1, 1, 1, 256), (2, 3, 19, 301), (1, 6, 2, 1200), (1, 1, 9, 16390)],
}
PRUNED = "dendril.kernels.compiled.pruned"
TALL = (1, 301, 5, 2)  # `across` takes it when A lies by columns


@functools.cache
def case(dtype, shape):
    """Operands with many ties, whose terms fit the dtype, and their product."""
    batch, rows, depth, columns = shape
    rng = np.random.default_rng(shape)
    A, B = rng.integers(0, 40, (batch, rows, depth)), rng.integers(0, 40, (batch, depth, columns))
    if dtype == "uint8":
        A = A + 110  # on both sides of the sign bit
    else:
        scale = 0.25 if "float" in dtype else np.iinfo(dtype).max // 50
        A, B = (A - 20) * scale, (B - 20) * scale
    A, B = A.astype(dtype), B.astype(dtype)
    if "float" in dtype and depth > 1:
        A[:, 0], A[:, -1, depth // 2], B[:, 0, -1] = -np.inf, np.inf, np.inf
        B[:, :, 0], B[:, -1, columns // 2] = -np.inf, -np.inf
    values, winners = zip(*map(ORACLES[SEMIRINGS[dtype]], A, B), strict=True)
    return A, B, list(values), list(winners)


def assert_right(dtype, indexed, shape, left="rows", right="rows"):
    A, B, values, winners = case(dtype, shape)
    result = product(SEMIRINGS[dtype], LAYOUTS[left](A), LAYOUTS[right](B), A.dtype, indexed)
    assert result.values.dtype == dtype
    assert result.values.tolist() == values, (shape, left, right)
    if indexed:
        assert result.winners.tolist() == winners, (shape, left, right)
    else:
        assert result.winners is None


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("kernel", SHAPES)
@pytest.mark.parametrize(("dtype", "indexed"), VARIANTS)
def test_each_kernel_matches_the_naive_loops(dtype, indexed, kernel, route):
    with forced(route) as asked:
        for shape in SHAPES[kernel]:
            by_columns = kernel == "along" and shape[3] > shape[1]
            assert_right(dtype, indexed, shape, right="columns" if by_columns else "rows")
    assert asked == {"tiled" if kernel == "deep" and not indexed else kernel}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("dtype", "indexed"), VARIANTS)
def test_layout_changes_nothing(dtype, indexed, route):
    shapes = [TALL, (1, 3, 300, 1), (1, 9, 600, 1), *(shapes[1] for shapes in SHAPES.values())]
    with forced(route):
        for shape, left, right in itertools.product(shapes, LAYOUTS, LAYOUTS):
            assert_right(dtype, indexed, shape, left, right)


@pytest.mark.parametrize("threads", [2, 7])
@pytest.mark.parametrize(("dtype", "indexed"), VARIANTS)
def test_thread_count_changes_nothing(dtype, indexed, threads):
    shapes = [TALL, (30, 5, 6, 7), *itertools.chain(*SHAPES.values())]
    with forced("compiled"), split_among(threads):
        for shape, layout in itertools.product(shapes, ["rows", "columns"]):
            assert_right(dtype, indexed, shape, layout, layout)


@pytest.mark.parametrize("shape", [(1, 256, 256, 256), (1, 70, 900, 300), (1, 5, 200_000, 6)])
def test_a_product_that_is_just_worth_sharing(shape):
    A, B = pruning_operands("ties", shape, "float32")
    results = []
    for threads in 1, 2:
        with thread_limit(threads):
            results.append(product(MAX_PLUS, A, B, A.dtype, indexed=True)[:2])
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("depth", [200, 256, 545])
def test_every_k_can_win(depth):
    A, B = np.eye(depth, dtype="float32")[None], np.zeros((1, depth, 5), "float32")
    with forced("compiled"):
        winners = product(MAX_PLUS, A, B, A.dtype, indexed=True).winners
    assert winners[0].tolist() == [[k] * 5 for k in range(depth)]


def pruning_operands(kind, shape, dtype):
    batch, rows, depth, columns = shape
    rng = np.random.default_rng(shape)
    A, B = rng.normal(size=(batch, rows, depth)), rng.normal(size=(batch, depth, columns))
    if kind == "ties":
        A, B = np.round(3 * A), np.round(B)
    elif kind == "rounded away":  # sums that differ only before they are rounded
        A, B = 3 * A * np.finfo(dtype).eps, 1 + np.round(B) * np.finfo(dtype).eps
    elif kind == "infinite":
        A = 3 * A
        A[:, 9], A[:, 10], A[:, 11, 5], A[:, 12, -1] = -np.inf, np.inf, np.inf, -np.inf
        B[:, 5], B[:, -1, -3], B[:, :, -1], B[:, :, -2] = -np.inf, np.inf, -np.inf, np.inf
    elif kind == "columns apart":
        B += 100 * rng.normal(size=columns)
    elif kind == "far apart":  # so far that the sums lose most of their digits
        B += rng.normal(size=columns) / (50 * np.finfo(dtype).eps)
    elif kind == "led by B":
        A /= 20
    elif kind == "hopeless":  # where A is large, B is small
        trend = 100 * rng.normal(size=depth)
        A, B = A / 20 + trend, B - trend[:, None]
    elif kind == "hopeless later":
        A, B[..., -1] = 3 * A, -100 * rng.random(depth)
        B[..., -2] *= 100
    return A.astype(dtype), B.astype(dtype)


@pytest.mark.parametrize(("dtype", "semiring"), [("float32", MAX_PLUS), ("float64", MIN_PLUS)])
@pytest.mark.parametrize(
    "kind",
    ["ties", "rounded away", "infinite", "far apart", "led by B", "hopeless", "hopeless later"],
)
def test_passing_over_terms_changes_nothing(kind, dtype, semiring):
    for shape in (2, 16, 64, 64), (1, 17, 301, 131), (1, 135, 133, 65):
        A, B = pruning_operands(kind, shape, dtype)
        with forced("numpy"):  # which the tests above hold to the naive loops
            expected = product(semiring, A, B, A.dtype, indexed=True)
        for threads, layout in itertools.product([1, 3], LAYOUTS.values()):
            with forced("compiled") as asked, split_among(threads):
                found = product(semiring, A, layout(B), A.dtype, indexed=True)
            assert asked == {"pruned"}
            np.testing.assert_array_equal(found.values, expected.values, strict=True)
            np.testing.assert_array_equal(found.winners, expected.winners, strict=True)


@pytest.mark.parametrize("kind", ["ties", "led by B", "columns apart", "hopeless"])
def test_the_full_search_takes_over_only_where_little_can_be_passed_over(kind):
    A, B = pruning_operands(kind, (1, 32, 300, 64), "float32")
    with forced("compiled"), mock.patch(f"{PRUNED}.lazy_kernel", wraps=lazy_kernel) as asks:
        product(MAX_PLUS, A, B, A.dtype, indexed=True)
    assert asks.called == (kind == "hopeless")


def test_nan_is_suspect_wherever_it_lies_among_terms_that_are_passed_over():
    operands = pruning_operands("ties", (1, 17, 133, 67), "float32")
    with forced("compiled"):
        assert not product(MAX_PLUS, *operands, np.dtype("float32"), indexed=True).suspect
        for side, row, column in itertools.product([0, 1], [0, 9, -1], [0, 40, -1]):
            spoilt = [each.copy() for each in operands]
            spoilt[side][0, row, column] = np.nan
            assert product(MAX_PLUS, *spoilt, np.dtype("float32"), indexed=True).suspect


@pytest.mark.parametrize("route", ROUTES)
def test_sums_are_rounded_once_before_they_are_compared(route):
    rng = np.random.default_rng(0)
    with forced(route):
        for _, rows, depth, columns in (shapes[1] for shapes in SHAPES.values()):
            A, B = rng.normal(size=(rows, depth)), rng.normal(size=(depth, columns))
            values, winners, _ = product(MIN_MINUS, A[None], B[None], A.dtype, indexed=True)
            assert (values[0].tolist(), winners[0].tolist()) == ORACLES[MIN_MINUS](A, B)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("shape", [(1, 1, 1), (23, 300, 3), (2, 700, 19), (300, 5, 140)])
def test_matmul_sums_in_order(shape, route):
    rng = np.random.default_rng(0)
    A, B = rng.standard_normal(shape[:2], "float32"), rng.normal(size=shape[1:])
    expected = naive.matmul(A, B)
    for threads, layout in itertools.product([1, 3], LAYOUTS.values()):
        with forced(route), split_among(threads):
            np.testing.assert_array_equal(matmul(layout(A), layout(B)), expected, strict=True)


def test_a_cpu_with_only_baseline_vectors_gives_the_same_results():
    code = """
        from dendril.kernels.compiled.target import target
        from tests.kernels.test_products import *
        with forced("compiled"):
            for shapes in SHAPES.values():
                assert_right("float32", True, shapes[1])
        test_passing_over_terms_changes_nothing("infinite", "float32", MAX_PLUS)
        print(target().vector_bytes)
    """
    assert run_python(code, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="") == "16"
