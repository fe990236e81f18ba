"""A failed assertion stops the run, although no output depends on it."""

import paddle
import pytest
from paddle.static.nn import cond
from paddle.static.nn.control_flow import Assert

from harness import given
from harness.compare import assert_same_values
from harness.recording import draw, record
from harness.release import available
from paddle_models.saving import Format


def at_top_level(x):
    Assert((x < 5).all())
    return x + 1


def in_one_arm(x):
    def refuse():
        Assert(paddle.full([1], False, "bool"))
        return x * 2

    return cond((x < 5).all(), lambda: x + 1, refuse)


@pytest.mark.parametrize("function", [at_top_level, in_one_arm])
@pytest.mark.parametrize(("dtype", "program_format"), available(("float32", f) for f in Format))
def test_assertion(function, dtype, program_format, graphc, tmp_path):
    (run,) = record(function, [[given([1.0, 2.0])]], dtype, program_format, tmp_path).runs
    assert_same_values(graphc.run(tmp_path, run.inputs, tmp_path), run.expected)
    with pytest.raises(AssertionError, match=r"(?s)exit 2.*assert.*condition is false"):
        graphc.run(tmp_path, draw([given([1.0, 7.0])], dtype, 0), tmp_path)
