import numpy as np
import pytest

from dendril.kernels.loading import lazy_kernel
from dendril.kernels.matching import RIVALS


@pytest.mark.parametrize("dtype", ["int32", "float64"])
@pytest.mark.parametrize("count", [1, 33, 128, 129, 1000])
@pytest.mark.parametrize("outputs", [1, 3, 900])
def test_the_shortlists_are_those_of_a_stable_sort(dtype, count, outputs):
    rng = np.random.default_rng(0)
    rising = np.arange(count)
    rows = [rising, -rising, 0 * rising, rising % 64, *rng.integers([[3], [9999]], size=(2, count))]
    distances, groups = np.array(rows, dtype), rng.integers(outputs, size=count, dtype=np.int32)
    best, lists, counts = (
        distances.argmin(axis=1),
        np.empty((6, 2, RIVALS), int),
        np.empty((6, 2), int),
    )
    lazy_kernel("nearest", distances.dtype).load()(distances, best, groups, 2, lists, counts)
    for row, order in enumerate(distances.argsort(axis=1, kind="stable")):
        for side in 0, 1:
            expected = order[(groups[order] == groups[best[row]]) == side][:RIVALS]
            assert lists[row, side, : counts[row, side]].tolist() == expected.tolist()
