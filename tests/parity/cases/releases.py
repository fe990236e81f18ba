"""What has changed between Paddle's releases. keep_fixtures.py records these under older ones."""

import numpy as np
import paddle
from paddle.nn import functional
from paddle.static import setitem

from harness import PIR_ONLY, case, dyn, given, gradient_case, tensor

NAN = float("nan")
LINE = tensor(dyn(6))
BOUNDS = ((-1, -1), (4, -1), (4, -7), (-9, -1), (9, 2))
HALFWAY = [[[[-1.0, -1.0], [-0.75, -0.25], [-0.25, 0.25], [0.25, 0.75], [-1.25, 1.25]]]]


def reversed_slices(x, end):
    slices = [paddle.strided_slice(x, [0], [start], [stop], [-1]) for start, stop in BOUNDS]
    by_tensor = paddle.strided_slice(x, [0], [4], [end], [-2])
    return x[::-1], slices, by_tensor, setitem(x * 2, slice(None, None, -2), 7.0)


def weighted_loss(x, label):
    weight = paddle.full([4], 2.0)
    return functional.binary_cross_entropy_with_logits(x, label, pos_weight=weight)


def rms_norm(x, weight):
    norm = paddle.incubate.nn.functional.fused_rms_norm
    return norm(x, weight, None, 1e-6, 1)[0]


def lone_sample(x):
    return paddle.nn.BatchNorm1D(3)(x)


# Each has the releases under which it is kept: those that differ from the next one.
KEPT = {
    "reversed_slice": (case("strided_slice", reversed_slices, LINE, given([-1], "int32")), "2.6"),
    "positive_weight": (
        gradient_case(
            "sigmoid_cross_entropy_with_logits_grad",
            weighted_loss,
            tensor(2, 4),
            tensor(2, 4, low=0, high=1, differentiable=False),
        ),
        "2.6",
    ),
    "round": (case("round", paddle.round, given([-2.5, -0.5, 0.5, 1.5, 2.5])), "2.6 3.0"),
    "equal": (
        case(
            "equal not_equal",
            lambda x: [paddle.equal(x, x * 0), paddle.not_equal(x, x * 0)],
            given([1e-7, 1e-9, 1e-16]),
        ),
        "3.0",
    ),
    "maximum_of_nan": (
        case(
            "maximum minimum",
            lambda x, y: [paddle.maximum(x, y), paddle.minimum(x, y)],
            given([NAN, 1.0]),
            given([1.0, NAN]),
        ),
        "3.0",
    ),
    "gradients_at_ties": (
        gradient_case(
            "maximum_grad minimum_grad max_grad clip_grad elementwise_pow_grad logit_grad",
            lambda x, y: [
                paddle.maximum(x, y),
                paddle.minimum(x, y) * 3,
                x.max(),
                x.clip(0, 2),
                paddle.pow(x[:3], y[:3]),
                paddle.logit(x[3:] * 0.25),
            ],
            given([0.0, 2.0, 2.0, 1.0]),
            given([0.0, 1.0, 2.0, 1.0]),
        ),
        "3.0",
    ),
    "instance_norm_gradient": (
        gradient_case(
            "instance_norm_grad",
            lambda x, w, b: functional.instance_norm(x, weight=w, bias=b),
            tensor(1, 2, 4),
            tensor(2),
            tensor(2),
        ),
        "3.0",
    ),
    "nearest_sample": (
        case(
            "grid_sample",
            lambda x, grid: functional.grid_sample(x, grid, "nearest"),
            tensor(1, 1, 5, 5),
            given(HALFWAY),
        ),
        "3.0",
    ),
    "resize": (
        case(
            "linear_interp",
            lambda x: [
                functional.interpolate(x, size, scale, "linear", data_format="NCW")
                for size, scale in (([1], None), (None, 0.7))
            ],
            tensor(1, 1, dyn(10)),
        ),
        "2.6 3.2",
    ),
    "rms_norm": (
        case("fused_rms_norm_quant", rms_norm, tensor(2, 4), tensor(4), formats=PIR_ONLY),
        "3.2",
    ),
}

SIGNED = given([-np.inf, -2.0, -0.0, 0.0, 2.0, np.inf])


def reciprocals(x):
    """A reciprocal shows the sign of a zero."""
    results = [0 - x, -x, x + 0, x * 1, x / 1, x * -2, x // 2, paddle.scale(x, -1.0, 0.0, False)]
    return [1 / result for result in (*results, paddle.pow(x, 0.5), paddle.pow(x, -0.5))]


CASES = [
    *(kept for kept, _ in KEPT.values()),
    case("scale pow", reciprocals, SIGNED, formats=PIR_ONLY),
    case(
        "isclose",
        lambda x: paddle.isclose(x, x * 0, 0.0, 0.0),
        given([1e-16, 1e-14]),
        formats=PIR_ONLY,
    ),
    *(gradient_case("batch_norm_grad", lone_sample, tensor(rows, 3)) for rows in (1, dyn(1))),
]
