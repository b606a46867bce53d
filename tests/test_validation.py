import numpy as np
import pandas as pd
import pytest

from dendril._validation import is_finite, real_array
from dendril.errors import InputError


@pytest.mark.parametrize("size", [3, 100_000])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_values_whose_sum_overflows_are_finite(size, dtype):
    values = np.full(size, np.finfo(dtype).max, dtype)
    assert is_finite(values)
    for faults in ([np.nan], [np.inf], [np.inf, -np.inf]):
        values[-len(faults) :] = faults
        assert not is_finite(values)


def test_a_frame_may_mix_bools_and_nullable_numbers_but_not_text():
    frame = pd.DataFrame({"a": [True, False], "b": pd.array([3, None], "Int64")})
    np.testing.assert_array_equal(real_array(frame, "X"), [[1, 3], [0, np.nan]])
    with pytest.raises(InputError, match="real numbers"):
        real_array(frame.assign(c=["1", "2"]), "X")
