"""Ops that reshape, join, split, repeat or rearrange."""

import paddle
from paddle import _C_ops
from paddle.nn import functional

from harness import PIR_ONLY, booleans, case, dyn, given, integers, tensor

WIDTHS = ("float32", "int64", "float16")


def reshape_by_shape(x):
    batch, length = paddle.shape(x)[0], paddle.shape(x)[1]
    heads = x.reshape([batch, length, 2, -1])
    return heads, heads.reshape([batch * length, 6]), heads.reshape([-1, length * 3])


def reshape_by_gathered_shape(x):
    leading = paddle.gather(paddle.shape(x), paddle.to_tensor([1, -3]))
    return x.reshape(paddle.concat([leading, paddle.full([1], -1, leading.dtype)]))


def shuffles(data_format):
    return lambda x: [
        functional.pixel_shuffle(x, 2, data_format),
        functional.pixel_unshuffle(x, 2, data_format),
        functional.channel_shuffle(x, 2, data_format),
        functional.temporal_shift(x, 3, 0.25, data_format=data_format),
    ]


SHUFFLES = "pixel_shuffle pixel_unshuffle channel_shuffle temporal_shift"

CASES = [
    # What these do depends on a size that is unknown when the program is saved.
    *(
        case("squeeze", lambda x: [x.squeeze().sum(0), x.squeeze(1) * 2], tensor(dyn(a), dyn(b), 3))
        for a, b in ((1, 1), (1, 2), (2, 1), (2, 2))
    ),
    *(case("cross", paddle.cross, *[tensor(dyn(rows), 3)] * 2) for rows in (2, 3)),
    case(
        "reshape",
        lambda x: [x.reshape([0, -1]), x.reshape([-1, 0, 2, 3]), x.reshape([-1, 4])],
        tensor(dyn(2), dyn(4), 6),
        dtypes=WIDTHS,
    ),
    case("reshape", reshape_by_shape, tensor(dyn(2), dyn(5), 6)),
    case("reshape", reshape_by_gathered_shape, tensor(dyn(2), dyn(5), 6), formats=PIR_ONLY),
    case("reshape", paddle.reshape, tensor(2, dyn(4), 6), given([0, -1, 3], "int32")),
    case("reshape", paddle.reshape, tensor(2, 4, 6), given([4, 6, 2], "int64"), formats=PIR_ONLY),
    case(
        "reshape",
        lambda x: [x.reshape([3, 0]), x.reshape([0, -1]), x.reshape([-1, 5])],
        tensor(0, 3),
        formats=PIR_ONLY,
    ),
    case("reshape", lambda x: x.reshape([-1, 2, 3]), tensor(dyn(0), 6), formats=PIR_ONLY),
    case("reshape", lambda x: x.reshape([]).reshape([1, -1]), tensor(1)),
    case(
        "squeeze",
        lambda x: [x.squeeze(), x.squeeze([0, 1]), x.squeeze(-2)],
        tensor(1, 3, 1, dyn(4)),
    ),
    case("squeeze", lambda x: x.squeeze(0), tensor(dyn(1), 3)),
    case(
        "unsqueeze",
        lambda x: [x.unsqueeze([0, -1, 1]), x.unsqueeze([2, 0]), x.unsqueeze(-2)],
        tensor(dyn(3), 2),
    ),
    case(
        "flatten",
        lambda x, y: [paddle.flatten(x), paddle.flatten(x, 1, -2), paddle.flatten(y)],
        tensor(dyn(2), 3, dyn(4), 5),
        tensor(),
    ),
    case(
        "transpose",
        lambda x: [x.transpose([2, 0, 1]), x.transpose([0, -1, 1])],
        tensor(dyn(3), 5, dyn(4)),
        dtypes=(*WIDTHS, "bool"),
    ),
    case(
        "concat",
        lambda x, y: [paddle.concat([x, y, x], -1), paddle.concat([y, y]), paddle.concat([x])],
        tensor(dyn(3), dyn(2)),
        tensor(dyn(3), 5),
        dtypes=(*WIDTHS, "bool"),
    ),
    case("concat", lambda *parts: paddle.concat(parts), tensor(dyn(0), 3), tensor(2, 3)),
    case(
        "stack",
        lambda x, y: [paddle.stack([x, y], axis) for axis in (0, 1, -1)],
        tensor(dyn(3), 4),
        tensor(dyn(3), 4),
        dtypes=WIDTHS,
    ),
    case(
        "split",
        lambda x: [paddle.split(x, [2, -1, 1], -1), paddle.split(x, [1, 2])],
        tensor(3, dyn(7)),
        dtypes=WIDTHS,
    ),
    case(
        "split_with_num",
        lambda x: [paddle.split(x, 3, 1), paddle.chunk(x, 2)],
        tensor(dyn(4), 6),
        dtypes=WIDTHS,
    ),
    case(
        "unstack unbind",
        lambda x: [paddle.unstack(x, -1), paddle.unbind(x, 1)],
        tensor(dyn(4), 2, 3),
    ),
    case(
        "expand",
        lambda x, y: [x.expand([2, -1, 4]), x.expand([3, paddle.shape(y)[0]])],
        tensor(3, 1),
        tensor(dyn(5)),
        dtypes=(*WIDTHS, "bool"),
    ),
    case("expand", lambda x: x.expand([4, 3]), tensor(dyn(1), dyn(3))),
    case("expand", paddle.expand, tensor(3, 1), given([2, -1, 4], "int32"), formats=PIR_ONLY),
    case("expand_as", paddle.expand_as, tensor(1, 3), tensor(2, 4, 3)),
    case("expand_as", paddle.expand_as, tensor(1, 3), tensor(dyn(4), 3), formats=PIR_ONLY),
    case(
        "tile",
        lambda x: [paddle.tile(x, [2]), paddle.tile(x, [2, 3, 1])],
        tensor(dyn(2), 3),
        dtypes=WIDTHS,
    ),
    case("tile", paddle.tile, tensor(2, 3), given([3, 2], "int32")),
    case(
        "repeat_interleave",
        lambda x: [paddle.repeat_interleave(x, 3, axis) for axis in (0, 1)],
        tensor(dyn(2), 3),
        dtypes=WIDTHS,
    ),
    case(
        "broadcast_tensors",
        lambda *inputs: paddle.broadcast_tensors(list(inputs)),
        tensor(2, 1, 3),
        tensor(4, 1),
        tensor(3),
    ),
    case("meshgrid", paddle.meshgrid, tensor(dyn(2)), tensor(3), tensor(dyn(4)), dtypes=WIDTHS),
    case("kron", paddle.kron, tensor(2, 3), tensor(2, 4, 2), dtypes=WIDTHS),
    case(
        "flip",
        lambda x: [paddle.flip(x, [0, -1]), paddle.flip(x, [1])],
        tensor(dyn(3), 4, 5),
        dtypes=WIDTHS,
    ),
    case("reverse", lambda x: _C_ops.reverse(x, [1, 0]), tensor(dyn(3), 4), formats=PIR_ONLY),
    case(
        "roll",
        lambda x: [paddle.roll(x, [-2, 7], [0, -1]), paddle.roll(x, 4), paddle.roll(x, 5, 1)],
        tensor(dyn(3), 5),
        dtypes=WIDTHS,
    ),
    case(
        "roll",
        lambda x, shift: paddle.roll(x, shift, 0),
        tensor(dyn(5), 2),
        given([-7], "int64"),
        formats=PIR_ONLY,
    ),
    case(SHUFFLES, shuffles("NCHW"), tensor(dyn(6), 8, 4, 6)),
    case("pixel_shuffle", lambda x: functional.pixel_shuffle(x, 3), tensor(1, 18, dyn(2), dyn(3))),
    case(SHUFFLES, shuffles("NHWC"), tensor(6, 2, 4, 12)),
    case(
        "shuffle_channel",
        lambda x: _C_ops.shuffle_channel(x, 3),
        tensor(2, 6, 2, 3),
        formats=PIR_ONLY,
    ),
    case(
        "unfold",
        lambda x: [functional.unfold(x, 3), functional.unfold(x, [2, 3], 2, [1, 0, 2, 1], [2, 1])],
        tensor(dyn(2), 3, 6, 7),
    ),
    case(
        "fold",
        lambda x: functional.fold(x, [5, 6], [2, 3], [1, 2], [1, 1, 1, 1], [2, 1]),
        tensor(2, 12, 15),
    ),
    case(
        "tril triu",
        lambda x: [paddle.tril(x), paddle.tril(x, -2), paddle.triu(x, 1), paddle.triu(x, -9)],
        tensor(2, dyn(4), dyn(5)),
        dtypes=(*WIDTHS, "bool"),
    ),
    case(
        "diag",
        lambda v, m: [paddle.diag(v, -1, 7), paddle.diag(v, 2), paddle.diag(m, 1), paddle.diag(m)],
        tensor(3),
        tensor(3, 5),
        dtypes=WIDTHS,
    ),
    case(
        "diagonal trace",
        lambda x: [paddle.diagonal(x, -1, 2, 0), paddle.diagonal(x, 1), paddle.trace(x, 1, 1, 2)],
        tensor(3, 4, 5),
    ),
    case(
        "diag_embed",
        lambda x: [paddle.diag_embed(x), paddle.diag_embed(x, -1, 2, 0)],
        tensor(2, 3),
    ),
    case(
        "fill_diagonal",
        lambda x: [
            _C_ops.fill_diagonal(x, 9.0, offset, wrap)
            for offset in (0, 1, -1)
            for wrap in (False, True)
        ],
        tensor(9, 3),
        formats=PIR_ONLY,
    ),
    case(
        "masked_fill",
        lambda x, mask: paddle.masked_fill(x, mask, -3),
        tensor(dyn(3), 4),
        booleans(4),
        dtypes=WIDTHS,
        formats=PIR_ONLY,
    ),
    case(
        "sequence_mask",
        lambda x: [functional.sequence_mask(x, 7, "float32"), functional.sequence_mask(x)],
        integers(dyn(3), 2, low=0, high=6),
    ),
]
