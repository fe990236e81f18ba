"""What changes when the suite runs under an older Paddle than the one it was written for."""

from contextlib import contextmanager

import paddle
import paddle.incubate.nn.functional
import pytest

from paddle_models.saving import HAS_PIR, RELEASE, Format

IS_OLDER = RELEASE < (3, 3)


# Faults of Paddle's CPU kernels, which graphc does not copy: the start of a test's name, the first
# release without the fault, and the fault. docs/releases.md lists them too.
FAULTS = [
    ("creation-empty-", (3, 0), "it crashes"),
    ("indexing-put_along_axis-", (3, 0), "it writes out of bounds for a negative index"),
    ("indexing-take_along_axis-1-", (3, 0), "it reads out of bounds for a negative index"),
    ("movement_gradients-gather_grad-1-", (3, 1), "past axis 0 it reads only the first block"),
    ("resampling-grid_sample-2-", (3, 1), "in three dims it leaves most nearest samples 0"),
]


def marks_for(name):
    return [
        pytest.mark.skip(reason=f"a fault of Paddle {paddle.__version__}: {fault}")
        for start, mended_in, fault in FAULTS
        if name.startswith(start) and mended_in > RELEASE
    ]


def available(variants):
    """Paddle 2 has one format, and builds in it most of what Paddle 3 builds only as PIR."""
    if HAS_PIR:
        return list(variants)
    return list(dict.fromkeys((dtype, Format.LEGACY) for dtype, _ in variants))


@contextmanager
def skipped_if_refused():
    """An older release may lack a function, an argument or a kernel. Then it has no answer."""
    try:
        yield
    except Exception as error:
        if not IS_OLDER:
            raise
        pytest.skip(f"Paddle {paddle.__version__} cannot: {error!r:.90}")


@contextmanager
def missing_functions_fail_when_called():
    """Lets a file of cases be imported although it names functions that came later."""

    def stand_in(name):
        if name.startswith("_"):
            raise AttributeError(name)

        def missing(*_, **__):
            raise NotImplementedError(name)

        return missing

    modules = (
        paddle,
        paddle._C_ops,
        paddle.nn,
        paddle.nn.functional,
        paddle.incubate.nn.functional,
    )
    with pytest.MonkeyPatch.context() as patch:
        for module in modules if IS_OLDER else ():
            patch.setattr(module, "__getattr__", stand_in, raising=False)
        yield
