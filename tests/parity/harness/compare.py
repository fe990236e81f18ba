"""Decides whether graphc's outputs are Paddle's."""

import numpy as np

from .dtypes import TOLERANCES, stored_dtype, to_storage, widened

# What float32 leaves of terms near 1 that should cancel. No absolute tolerance shrinks below it.
CANCELLATION = 1e-6


def assert_same_types(actual, expected, dtypes):
    assert [stored_dtype(value) for value in actual] == dtypes
    assert [value.shape for value in actual] == [value.shape for value in expected]


def magnitude(values):
    """The largest finite element, up to 1. An absolute tolerance shrinks with it."""
    return min(1.0, float(np.abs(values[np.isfinite(values)]).max(initial=0)))


def assert_same_values(actual, expected, tolerance=0.0):
    """Integers must be equal. Floats may differ by their type's tolerance, or a larger one."""
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        dtype = stored_dtype(ours)
        with np.errstate(over="ignore"):
            rounded = widened(to_storage(widened(theirs), dtype))
        if dtype in TOLERANCES:
            limit = max(tolerance, TOLERANCES[dtype])
            margin = max(limit * magnitude(rounded), min(limit, CANCELLATION))
            np.testing.assert_allclose(
                widened(ours), rounded, limit, margin, True, f"output {index}"
            )
        else:
            np.testing.assert_array_equal(ours, rounded, f"output {index}")


def assert_depends_on_inputs(outputs, other_outputs, tolerance):
    """A model that ignored its inputs would pass any comparison, so rule that out."""
    assert all(np.isfinite(widened(value)).all() for value in outputs)
    assert any(
        one.shape != other.shape or not np.allclose(one, other, 10 * tolerance, 10 * tolerance)
        for one, other in zip(outputs, other_outputs, strict=True)
    ), "the outputs barely depend on the inputs"
