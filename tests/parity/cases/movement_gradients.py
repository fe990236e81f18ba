"""Gradients of data movement, indexing and dropout."""

import numpy as np
import paddle
from paddle.nn import functional as nn

from harness import FLOATS, PIR_ONLY, dyn, given, integers, tensor
from harness import gradient_case as case

BLOCK = tensor(dyn(2), 3, 4)
IMAGES = tensor(dyn(2), 4, 4, 6)
CHANNELS_LAST = tensor(2, 4, 6, 4)
REPEATED = given([2, 0, 2, 1, 2], "int64", dynamic=(0,))


def scaled_apart(parts):
    """Copies of one element would otherwise get equal cotangents."""
    return [part * (index + 1.0) for index, part in enumerate(parts)]


def padded(mode, layout="NCHW"):
    return lambda x: nn.pad(x, [2, 1, 0, 3], mode, data_format=layout)


def with_slice_set(x, value):
    return paddle.static.setitem(x * 1.5, (slice(None), slice(0, 3, 2)), value)


MOVEMENT = [
    case("reshape_grad", lambda x: x.reshape([-1, 6]), BLOCK, dtypes=FLOATS),
    case("flatten_grad", lambda x: x.flatten(0, 1), BLOCK),
    case("squeeze_grad unsqueeze_grad", lambda x: x.unsqueeze([0, 2]).squeeze(0), BLOCK),
    case("transpose_grad", lambda x: x.transpose([1, 2, 0]), BLOCK),
    case("concat_grad", lambda x, y: paddle.concat([x, y, x], 0), BLOCK, tensor(dyn(1), 3, 4)),
    case(
        "concat_grad", lambda *x: paddle.concat(x, -1), tensor(2, differentiable=False), tensor(3)
    ),
    case("split", lambda x: scaled_apart(paddle.split(x, [1, -1], 2)), BLOCK),
    case("stack_grad", lambda x, y: paddle.stack([x, y], -2), tensor(2, 3), tensor(2, 3)),
    case("unstack_grad", lambda x: scaled_apart(paddle.unstack(x, 1)), BLOCK),
    case("slice_grad", lambda x: (x[1:, :, -3:9], x[:, 1], x[-1, -1, -1]), BLOCK),
    case("strided_slice_grad", lambda x: (x[:, ::2, 1::2], x[::-1, :, 3:0:-2]), BLOCK),
    case("expand_grad", lambda x, y: x.expand([2, 3, -1]) * y, tensor(1, 4), tensor(2, 3, 4)),
    case(
        "expand_as_grad",
        lambda x, y: paddle.expand_as(x, y) * y,
        tensor(3, 1),
        tensor(2, 3, 4, differentiable=False),
    ),
    case("tile_grad", lambda x, y: x.tile([2, 1, 3]) * y, tensor(3, 2), tensor(2, 3, 6)),
    case("repeat_interleave_grad", lambda x, y: x.repeat_interleave(2, 1) * y, BLOCK, tensor(6, 4)),
    case(
        "meshgrid_grad", lambda x, y: paddle.multiply(*paddle.meshgrid(x, y)), tensor(2), tensor(3)
    ),
    case("roll_grad", lambda x: (x.roll([1, -5], [0, 2]), x.roll(7)), BLOCK),
    case("flip", lambda x: x.flip([0, 2]), BLOCK),
    case("tril_grad triu_grad", lambda x: (paddle.tril(x, -1), paddle.triu(x, 1)), BLOCK),
    case(
        "diagonal_grad",
        lambda x: (paddle.diagonal(x, 1, 1, 2), paddle.diagonal(x, -1, 2, 0)),
        BLOCK,
    ),
    case("trace_grad", lambda x: paddle.trace(x, 1, 1, 2), BLOCK),
    case("pad_grad", lambda x: nn.pad(x, [1, 0, 0, 2, 1, 1], value=2.0), BLOCK),
    *(case("pad3d_grad", padded(mode), IMAGES) for mode in ("reflect", "replicate", "circular")),
    case("pad3d_grad", padded("constant", "NHWC"), CHANNELS_LAST),
    case("pad3d_grad", padded("reflect", "NHWC"), CHANNELS_LAST),
    case("pixel_shuffle_grad", lambda x: nn.pixel_shuffle(x, 2), IMAGES),
    case("pixel_shuffle_grad", lambda x: nn.pixel_shuffle(x, 2, "NHWC"), tensor(2, 3, 2, 8)),
    case("pixel_unshuffle_grad", lambda x: nn.pixel_unshuffle(x, 2), IMAGES),
    case("pixel_unshuffle_grad", lambda x: nn.pixel_unshuffle(x, 2, "NHWC"), CHANNELS_LAST),
    case("channel_shuffle_grad", lambda x: nn.channel_shuffle(x, 2), tensor(2, 6, 2, 3)),
    case("channel_shuffle_grad", lambda x: nn.channel_shuffle(x, 2, "NHWC"), CHANNELS_LAST),
    case("set_value_grad", lambda x: with_slice_set(x, 2.0), BLOCK, formats=PIR_ONLY),
    case(
        "broadcast_tensors_grad",
        lambda *x: paddle.multiply(*paddle.broadcast_tensors(x)),
        *(tensor(3, 1), tensor(2, 1, 4)),
        formats=PIR_ONLY,
    ),
    case("set_value_with_tensor_grad", with_slice_set, BLOCK, tensor(2, 1), formats=PIR_ONLY),
]

ROWS = integers(2, 3, 2, low=0, high=4)

INDEXING = [
    case("embedding_grad", nn.embedding, ROWS, tensor(5, 3), dtypes=FLOATS),
    case("embedding_grad", lambda ids, w: nn.embedding(ids, w, 2), REPEATED, tensor(4, 3)),
    case("gather_grad", lambda x, index: paddle.gather(x, index, 1), BLOCK, REPEATED),
    case("gather_grad", paddle.gather, tensor(3, 2), given(1, "int32")),
    case("index_select_grad", lambda x, index: x.index_select(index, 2), BLOCK, REPEATED),
    case("gather_nd_grad", paddle.gather_nd, BLOCK, given([[1, 2], [0, -1], [1, 2]], "int64")),
    case(
        "take_along_axis_grad", lambda x, index: x.take_along_axis(index, 2), tensor(2, 3, 4), ROWS
    ),
    case("index_sample_grad", paddle.index_sample, tensor(3, 4), integers(3, 6, low=0, high=4)),
    case("topk_grad", lambda x: paddle.topk(x, 2, 1), BLOCK),
    case("kthvalue_grad", lambda x: paddle.kthvalue(x, 2, 1), BLOCK, formats=PIR_ONLY),
    case("cummax_grad cummin_grad", lambda x: (x.cummax(1), x.cummin(2)), BLOCK, formats=PIR_ONLY),
    case("masked_select_grad", lambda x: (x[x > 0], x[x > 9]), BLOCK, formats=PIR_ONLY),
    case("argsort_grad", lambda x: paddle.sort(x, 2), BLOCK),
    case("scatter_grad", paddle.scatter, tensor(4, 2), given([2, 0], "int64"), tensor(2, 2)),
    case(
        "scatter_nd_add_grad",
        paddle.scatter_nd_add,
        tensor(4, 2),
        given([[2], [0], [2]], "int64"),
        tensor(3, 2),
    ),
    case(
        "index_add_grad",
        lambda x, index, y: x.index_add(index, 1, y),
        tensor(2, 3),
        REPEATED,
        tensor(2, 5),
    ),
    case(
        "put_along_axis_grad",
        lambda x, index, y: scaled_apart(
            paddle.put_along_axis(x, index, y, 1, method, includes_self, broadcast=False)
            for method, includes_self in (("assign", True), ("add", True), ("add", False))
        ),
        tensor(3, 4),
        given([[1, 2, 1], [0, 3, 3]], "int64"),
        tensor(2, 3),
        formats=PIR_ONLY,
    ),
    case(
        "index_put_grad",
        lambda x, rows, columns, y: scaled_apart(
            paddle.index_put(x, (rows, columns), value, accumulates)
            for value in (y, y[0])
            for accumulates in (False, True)
        ),
        BLOCK,
        given([1, 0, 1], "int64", dynamic=(0,)),
        given([2, -1, 2], "int64", dynamic=(0,)),
        tensor(dyn(3), 4),
        formats=PIR_ONLY,
    ),
]


def dropout_check(kept_scale):
    """graphc draws another mask than Paddle, but must use one mask in both directions."""

    def check(inputs, expected, actual):
        out, gradient = actual
        assert 0.15 < np.mean(out == 0) < 0.35
        wanted = np.where(out == 0, 0, kept_scale * (np.sin(out) + 1.25))
        np.testing.assert_allclose(gradient, wanted, 1e-5, 1e-5)

    return check


def dropout(mode, **options):
    return lambda x: nn.dropout(x, 0.25, mode=mode, **options)


NONZERO = tensor(dyn(20), 50, low=0.5)

DROPOUT = [
    case("dropout_grad", dropout("upscale_in_train"), NONZERO, check=dropout_check(4 / 3)),
    case("dropout_grad", dropout("downscale_in_infer"), NONZERO, check=dropout_check(1)),
    case("dropout_grad", dropout("downscale_in_infer", training=False), BLOCK, formats=PIR_ONLY),
    case("dropout_grad", lambda x: nn.dropout(x, 1.0), BLOCK),
]

CASES = MOVEMENT + INDEXING + DROPOUT
