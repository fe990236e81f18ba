"""Convolutions and recurrent networks."""

from functools import partial
from unittest import mock

import numpy as np
import paddle
from paddle import _C_ops
from paddle.nn import functional
from paddle.nn.layer.layers import LayerObjectHelper
from paddle.vision.ops import deform_conv2d

from harness import FLOATS, PIR_ONLY, case, dyn, given, tensor

WINDOWS = (
    {},
    {"stride": 2, "padding": 1},
    {"stride": [1, 3], "padding": [0, 2, 3, 1], "dilation": [2, 1]},
    {"stride": 2, "padding": "SAME"},
    {"padding": "VALID", "dilation": 2},
)


def over_windows(convolve, **options):
    return lambda x, weight: [convolve(x, weight, **window, **options) for window in WINDOWS]


def with_output_sizes(x, weight):
    return [
        functional.conv2d_transpose(x, weight, stride=3, output_padding=[2, 1]),
        functional.conv2d_transpose(x, weight, stride=2, padding=1, output_size=[8, 9]),
    ]


def with_whole_strides(x, weight, **options):
    """Each stride divides the filter's size, and all but one padding falls between strides."""
    windows = ((2, 2), (2, 1), (3, [3, 0]), ([2, 3], [1, 2, 2, 1]), ([3, 2], [1, 2, 4, 0]))
    return [
        functional.conv2d_transpose(x, weight, stride=stride, padding=padding, **options)
        for stride, padding in windows
    ]


def with_one_infinity(*shape, dynamic=()):
    values = np.random.default_rng(0).uniform(-1, 1, shape)
    values[tuple(size // 2 for size in shape)] = np.inf
    return given(values, dynamic=dynamic)


def with_channels_from_data(x, shape, weight):
    return _C_ops.conv2d(x.reshape(shape), weight, [1, 1], [0, 0], "EXPLICIT", [1, 1], 2, "NCHW")


def deformed(x, offset, weight, mask):
    options = {"stride": [1, 2], "padding": 1, "deformable_groups": 2, "groups": 2}
    return deform_conv2d(x, offset, weight, mask=mask, **options)


def recurrent(layer, **options):
    def run(x, *lengths):
        # The layer would lay its weights out in one more parameter, whose seeded values then
        # overwrite theirs.
        with mock.patch.object(LayerObjectHelper, "append_op"):
            network = layer(4, 5, **options)
        return network(x, None, *lengths)

    return run


SEQUENCES = tensor(dyn(3), dyn(6), 4)
LENGTHS = given([6, 2, 4], "int32", dynamic=[0])

CASES = [
    case(
        "conv2d",
        over_windows(functional.conv2d),
        tensor(dyn(2), 3, dyn(7), dyn(8)),
        tensor(4, 3, 3, 2),
        dtypes=FLOATS,
    ),
    case(
        "conv2d",
        over_windows(functional.conv2d, groups=2, data_format="NHWC"),
        tensor(2, 7, 8, 4),
        tensor(6, 2, 3, 3),
    ),
    case("conv2d", functional.conv1d, tensor(2, 3, dyn(7)), tensor(4, 3, 3)),
    case(
        "conv2d",
        with_channels_from_data,
        tensor(160),
        given([2, 4, 5, 4], "int64"),
        tensor(4, 2, 3, 2),
        formats=PIR_ONLY,
    ),
    # Large enough to be unfolded in several pieces.
    case(
        "conv2d",
        lambda x, weight: functional.conv2d(x, weight, padding=1),
        tensor(1, 20, 128, 128),
        tensor(2, 20, 3, 3, low=-0.2, high=0.2),
    ),
    case(
        "depthwise_conv2d",
        over_windows(functional.conv2d, groups=3),
        tensor(2, 3, dyn(7), 8),
        tensor(6, 1, 3, 3),
    ),
    case(
        "conv3d",
        lambda x, weight: functional.conv3d(x, weight, stride=[2, 1, 2], padding=[1, 0, 2]),
        tensor(2, 2, dyn(4), 5, 6),
        tensor(3, 2, 3, 2, 3),
    ),
    case(
        "conv2d_transpose",
        over_windows(functional.conv2d_transpose),
        tensor(dyn(2), 3, dyn(4), dyn(5)),
        tensor(3, 2, 3, 4),
        dtypes=FLOATS,
    ),
    case(
        "conv2d_transpose",
        over_windows(functional.conv2d_transpose, groups=2, data_format="NHWC"),
        tensor(2, 4, 5, 4),
        tensor(4, 3, 3, 3),
    ),
    case("conv2d_transpose", with_output_sizes, tensor(2, 3, 4, 5), tensor(3, 2, 3, 3)),
    # The infinity must reach only the results that the filter spreads it to.
    case(
        "conv2d_transpose",
        with_whole_strides,
        with_one_infinity(2, 3, 5, 6, dynamic=(2,)),
        tensor(3, 2, 6, 6),
    ),
    case("conv2d_transpose", with_whole_strides, with_one_infinity(2, 3, 5, 6), tensor(3, 5, 6, 6)),
    case(
        "conv2d_transpose",
        partial(with_whole_strides, groups=2, data_format="NHWC"),
        with_one_infinity(2, 5, 6, 4),
        tensor(4, 3, 6, 6),
    ),
    case(
        "depthwise_conv2d_transpose",
        lambda x, weight: _C_ops.depthwise_conv2d_transpose(
            x, weight, [2, 2], [1, 1], [], [], "EXPLICIT", 3, [1, 1], "NCHW"
        ),
        tensor(2, 3, 4, dyn(5)),
        tensor(3, 1, 4, 4),
        formats=PIR_ONLY,
    ),
    case(
        "conv3d_transpose",
        lambda x, weight: functional.conv3d_transpose(x, weight, stride=2, padding=[1, 0, 1]),
        tensor(2, 2, 3, 2, 4),
        tensor(2, 3, 3, 2, 3),
    ),
    case(
        "conv3d_transpose",
        lambda x, weight: functional.conv3d_transpose(x, weight, stride=2, padding=1),
        tensor(2, 2, 3, dyn(2), 4),
        tensor(2, 5, 4, 4, 2),
    ),
    case(
        "deformable_conv",
        deformed,
        tensor(2, 4, 5, 6),
        tensor(2, 36, 5, 3),
        tensor(6, 2, 3, 3),
        tensor(2, 18, 5, 3),
    ),
    case(
        "deformable_conv", deform_conv2d, tensor(1, 2, 4, 5), tensor(1, 8, 3, 4), tensor(3, 2, 2, 2)
    ),
    case("rnn", recurrent(paddle.nn.LSTM, num_layers=2, direction="bidirect"), SEQUENCES),
    case("rnn", recurrent(paddle.nn.LSTM, direction="bidirect"), SEQUENCES, LENGTHS),
    case("rnn", recurrent(paddle.nn.GRU, num_layers=2, direction="bidirect"), SEQUENCES, LENGTHS),
    case("rnn coalesce_tensor", recurrent(paddle.nn.SimpleRNN), SEQUENCES),
    case("rnn", recurrent(paddle.nn.SimpleRNN, activation="relu", time_major=True), SEQUENCES),
    # Filters with more taps than a kernel spells out.
    case(
        "depthwise_conv2d",
        lambda x, weight: functional.conv2d(x, weight, padding=[4, 6], groups=4),
        tensor(dyn(2), 4, 9, 12),
        tensor(4, 1, 9, 13),
    ),
]
