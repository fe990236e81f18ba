"""Ops that read or write where a tensor of indices says."""

import paddle
from paddle import _C_ops
from paddle.nn import functional

from harness import PIR_ONLY, booleans, case, dyn, given, integers, tensor

WIDTHS = ("float32", "int64", "float16")
EXACT = ("float32", "int64")


def puts(x, indices, values):
    return [
        paddle.put_along_axis(x, indices, values, 1, reduce, include_self)
        for reduce in ("add", "mul", "mean", "amax", "amin")
        for include_self in (True, False)
    ]


def unpooled(x):
    pooled, indices = functional.max_pool2d(x, 2, return_mask=True)
    return functional.max_unpool2d(pooled, indices, 2, output_size=[5, 6])


CASES = [
    case(
        "gather",
        lambda x, i: [paddle.gather(x, i), paddle.gather(x, i, 1), paddle.gather(x, i[:, None], 2)],
        tensor(dyn(4), 5, dyn(6)),
        integers(dyn(7), low=-4, high=4),
        dtypes=WIDTHS,
    ),
    case(
        "gather",
        lambda x, i: [paddle.gather(x, i, 1), paddle.gather(x, paddle.full([1], 2, "int64"))],
        tensor(4, 5),
        given(3, "int32"),
    ),
    case("gather", paddle.gather, tensor(4, 5), integers(dyn(0)), formats=PIR_ONLY),
    case(
        "gather_nd",
        lambda x, i: [paddle.gather_nd(x, i[..., :depth]) for depth in (1, 2, 3)],
        tensor(dyn(3), 4, 5),
        integers(2, dyn(6), 3, low=-3, high=3),
        dtypes=WIDTHS,
    ),
    case(
        "index_select",
        lambda x, i: [paddle.index_select(x, i, axis) for axis in (0, -1)],
        tensor(dyn(4), 5),
        integers(6, low=-4, high=4, dtype="int32"),
        dtypes=WIDTHS,
    ),
    case(
        "index_sample", paddle.index_sample, tensor(dyn(3), 5), integers(dyn(3), 4, low=0, high=5)
    ),
    case(
        "take_along_axis",
        lambda x, i: [paddle.take_along_axis(x, i, axis, broadcast=False) for axis in (1, -1)],
        tensor(3, 4, 5),
        integers(2, 4, 3, low=-4, high=4),
        dtypes=WIDTHS,
        formats=PIR_ONLY,
    ),
    case(
        "take_along_axis",
        lambda x, i: paddle.take_along_axis(x, i, 0),
        tensor(3, 4),
        integers(5, 1, low=0, high=3),
    ),
    case(
        "embedding",
        lambda ids, table: [functional.embedding(ids, table, padding) for padding in (None, 2, -1)],
        integers(dyn(3), dyn(7), low=0, high=5),
        tensor(5, 8),
        dtypes=("float32", "float16"),
    ),
    case("one_hot", lambda x: functional.one_hot(x, 5), integers(dyn(4), 1, low=0, high=5)),
    case(
        "multiplex",
        lambda x, y, z, i: paddle.multiplex([x, y, z], i),
        *[tensor(6, 3)] * 3,
        integers(6, 1, low=0, high=3, dtype="int32"),
    ),
    case(
        "scatter",
        lambda x, i, updates: [paddle.scatter(x, i, updates, over) for over in (True, False)],
        tensor(dyn(5), 3),
        given([1, -1, 1, 0], "int64"),
        tensor(4, 3),
        dtypes=EXACT,
    ),
    case(
        "scatter_nd_add",
        paddle.scatter_nd_add,
        tensor(3, 4, 2),
        integers(2, 5, 2, low=-3, high=3),
        tensor(2, 5, 2),
        dtypes=EXACT,
    ),
    case(
        "index_add",
        lambda x, i, updates: paddle.index_add(x, i, 1, updates),
        tensor(2, 4, 3),
        given([3, 0, 3], "int32"),
        tensor(2, 3, 3),
        dtypes=EXACT,
    ),
    case(
        "put_along_axis",
        puts,
        tensor(3, 5),
        integers(3, 4, low=-5, high=5),
        tensor(3, 4),
        dtypes=EXACT,
        formats=PIR_ONLY,
    ),
    case(
        "put_along_axis",
        lambda x, i, values: paddle.put_along_axis(x, i, values, 0, broadcast=False),
        tensor(4, 5),
        given([[0, 3, 1], [2, 1, -1]], "int64"),
        tensor(3, 4),
        formats=PIR_ONLY,
    ),
    case(
        "index_put",
        lambda x, i, j, mask, value: [
            paddle.index_put(x, (i, j), value),
            paddle.index_put(x, (i * 0, j), value, accumulate=True),
            paddle.index_put(x, (mask,), value),
        ],
        tensor(3, 4, 2),
        given([[0], [-1]], "int64"),
        given([1, 3, 0], "int64"),
        booleans(3, 4),
        tensor(2),
        dtypes=EXACT,
        formats=PIR_ONLY,
    ),
    case("unpool", unpooled, tensor(2, 3, 5, 6)),
    case(
        "repeat_interleave_with_tensor_index",
        lambda x, counts: _C_ops.repeat_interleave_with_tensor_index(x, counts, 1, -1),
        tensor(2, 3),
        given([2, 0, 3], "int64"),
        formats=PIR_ONLY,
    ),
]
