"""The comparison with Paddle must be able to fail, however small the right values are."""

import numpy as np
import pytest

from harness.compare import assert_same_values
from harness.dtypes import HALVES, to_storage


@pytest.mark.parametrize("dtype", HALVES)
def test_softmax_of_zeros_fails(dtype):
    weights = np.exp(np.linspace(-1, 1, 4096, dtype=np.float32))
    softmax = weights / weights.sum()
    assert_same_values([to_storage(softmax, dtype)], [softmax])
    with pytest.raises(AssertionError):
        assert_same_values([to_storage(np.zeros_like(softmax), dtype)], [softmax])
