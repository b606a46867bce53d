import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dendril.kernels import distances
from dendril.kernels.threads import thread_limit
from tests import naive
from tests.kernels.support import ROUTES, forced


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("a", "b"), [("u1", "u1"), ("f4", "f4"), ("f8", "f8")])
def test_every_length_and_edge(route, a, b, monkeypatch):
    monkeypatch.setattr(distances, "_THREAD_BYTES", 1)
    rng = np.random.default_rng(0)
    for length in (*range(1, 36), 63, 64, 65, 128, 200):
        rows, columns = rng.integers(1, 9, 2)
        A, B = rng.integers(256, size=(rows, length)), rng.integers(256, size=(columns, length))
        with forced(route), thread_limit(3):
            found = distances.city_block(A.astype(a), B.astype(b))
        np.testing.assert_array_equal(found, cdist(A, B, "cityblock"))


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("length", [3, 13])
def test_missing_entries(route, length):
    rng = np.random.default_rng(0)
    A, B = rng.integers(-99, 300, (5, length)).astype(float), rng.integers(256, size=(9, length))
    A[rng.random(A.shape) < 0.3] = np.nan
    with forced(route):
        found = distances.city_block(A, B.astype(np.uint8), skips_nan=True)
    assert found.tolist() == [[naive.city_block(x, y) for y in B] for x in A]


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
@pytest.mark.parametrize("columns", [128, 301])
def test_short_rows_in_many_strips(dtype, columns):
    A, B = np.split(np.random.default_rng(0).integers(256, size=(columns + 5, 11)), [5])
    with forced("compiled"):
        found = distances.city_block(A.astype(dtype), B.astype(dtype))
    np.testing.assert_array_equal(found, cdist(A, B, "cityblock"))
