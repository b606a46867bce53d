import numpy as np
import pytest

from dendril._validation import is_finite


@pytest.mark.parametrize("size", [3, 100_000])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_values_whose_sum_overflows_are_finite(size, dtype):
    values = np.full(size, np.finfo(dtype).max, dtype)
    assert is_finite(values)
    for faults in ([np.nan], [np.inf], [np.inf, -np.inf]):
        values[-len(faults) :] = faults
        assert not is_finite(values)
