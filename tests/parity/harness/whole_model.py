"""The check that every whole model gets."""

from .compare import assert_same_types, assert_same_values
from .dtypes import stored_dtype
from .graphc import unfused_ops

MODEL_TOLERANCE = 1e-4


def assert_model_matches(
    graphc, model, runs, folder, *flags, tolerance=MODEL_TOLERANCE, dtypes=None
):
    """Compiles once; every run must then match Paddle without compiling anything."""
    if graphc.compiles_kernels:
        assert not unfused_ops(graphc.compile(model))
        flags = (*flags, "--require-cached")
    for index, run in enumerate(runs):
        actual = graphc.run(model, run.inputs, folder / f"run{index}", *flags)
        assert_same_types(actual, run.expected, dtypes or list(map(stored_dtype, run.expected)))
        assert_same_values(actual, run.expected, tolerance)
