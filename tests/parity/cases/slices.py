"""Slices, writes to slices, and padding."""

import paddle
from paddle import _C_ops
from paddle.nn import functional
from paddle.static import setitem

from harness import PIR_ONLY, case, dyn, given, tensor

WIDTHS = ("float32", "int64", "float16")
BOUNDS = (-(2**31), -7, -2, 0, 3, 9, 10**7, 2**31 - 1)


def every_slice(step):
    """Joins the slices between every two bounds, with a marker after each."""

    def slices(x):
        parts = []
        for start in BOUNDS:
            for end in BOUNDS:
                parts += [paddle.strided_slice(x, [0], [start], [end], [step]), x[:1] + 100]
        return paddle.concat(parts)

    return slices


def slices_by_shape(x, y):
    length = paddle.shape(y)[0]
    return x[:length], x[length - 1], x[-length:], x[:, length // 2 : length]


def slices_by_tensor(x, start, end):
    return x[start:end], x[end:start], x[start], paddle.strided_slice(x, [0], [end], [start], [-2])


def padded(x, amounts, data_format):
    modes = ("constant", "reflect", "replicate", "circular")
    return [functional.pad(x, amounts, mode, 1.5, data_format) for mode in modes]


CASES = [
    case(
        "slice",
        lambda x: [x[1:], x[:-1, 2], x[-1, :, -3:], x[..., 1:3], x[0, 0, 0], x[:, 3:1]],
        tensor(dyn(3), 4, dyn(5)),
        dtypes=(*WIDTHS, "bool"),
    ),
    case("slice", slices_by_shape, tensor(6, dyn(5)), tensor(dyn(4))),
    case("slice", slices_by_shape, tensor(dyn(4), 3), tensor(dyn(4)), formats=PIR_ONLY),
    case("slice", slices_by_tensor, tensor(dyn(7), 2), given(1, "int32"), given(-1, "int32")),
    case("slice", slices_by_tensor, tensor(7, 2), given(-5, "int32"), given(20, "int32")),
    case(
        "strided_slice",
        lambda x: [x[::2], x[::-1, 1::3], x[-2:0:-2, ::-3], x[1, ::2]],
        tensor(dyn(7), 8),
        dtypes=WIDTHS,
    ),
    *[
        case("strided_slice", every_slice(step), tensor(length), formats=PIR_ONLY)
        for step in (2, -2)
        for length in (5, dyn(5))
    ],
    case(
        "crop",
        lambda x: [paddle.crop(x, [2, -1], [1, 2]), paddle.crop(x, [1, 3])],
        tensor(4, 5),
    ),
    case(
        "set_value_",
        lambda x: [
            setitem(x * 1, (slice(1, None), slice(None, None, 2)), 7),
            setitem(x * 2, -1, 3),
            setitem(x * 3, (slice(None, None, -2), 1), -4),
        ],
        tensor(dyn(4), 5),
        dtypes=("float32", "int64"),
    ),
    case(
        "set_value",
        lambda x: _C_ops.set_value(x, [1], [3], [1], [0], [], [], [2, 1], [2**53 + 1, -5]),
        tensor(4, 3, dtype="int64"),
        formats=PIR_ONLY,
    ),
    case(
        "set_value_with_tensor",
        lambda x, row, column: [
            _C_ops.set_value_with_tensor(x, row, [1], [3], [1], [0], [], []),
            _C_ops.set_value_with_tensor(x, row, [-1], [-99], [-1], [1], [], []),
            _C_ops.set_value_with_tensor(x, column, [2], [3], [1], [1], [1], []),
            _C_ops.set_value_with_tensor(x, row, [2], [2], [1], [0], [], []),
        ],
        tensor(dyn(4), 5),
        tensor(1, 1, 5),
        tensor(dyn(4)),
        dtypes=WIDTHS,
        formats=PIR_ONLY,
    ),
    case(
        "set_value_with_tensor_",
        lambda x, value, index: [
            setitem(x * 1, (slice(None), index), value),
            setitem(x * 2, (slice(None), None, 1), value.unsqueeze(1)),
        ],
        tensor(dyn(2), 5, 3),
        tensor(dyn(2), 3),
        given(3, "int64"),
    ),
    case(
        "pad",
        lambda x: functional.pad(x, [0, 2, 1, 0, 3, 1], value=2.0),
        tensor(dyn(2), 3, dyn(4)),
        dtypes=WIDTHS,
    ),
    case(
        "pad3d",
        lambda x: padded(x, [1, 3, 2, 0], "NCHW"),
        tensor(2, 3, dyn(4), dyn(5)),
        dtypes=WIDTHS,
    ),
    case("pad3d", lambda x: padded(x, [1, 2, 0, 1, 2, 1], "NDHWC"), tensor(2, 3, 4, 5, 2)),
    case("pad3d", lambda x: padded(x, [-1, 2, 1, -2], "NCHW"), tensor(1, 2, 5, dyn(5))),
    case(
        "pad3d",
        lambda x, amounts: padded(x, amounts, "NCDHW"),
        tensor(1, 2, 3, 4, 5),
        given([2, 1, 0, 3, 1, 0], "int32"),
    ),
]
