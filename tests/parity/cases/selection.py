"""Ops that order elements, or choose them by their values."""

import paddle

from harness import PIR_ONLY, booleans, case, dyn, given, integers, tensor

INF = float("inf")
NAN = float("nan")


def scaled_selection(x):
    """The length of the selection reaches a kernel."""
    chosen = paddle.masked_select(x, x > 0)
    return paddle.exp(chosen) * paddle.shape(chosen)[0].astype("float32")


CASES = [
    # Paddle declares float32 for the result of `unique`, and so for all that follows.
    case(
        "unique",
        lambda x: [
            paddle.unique(x).reshape([-1, 1]),
            paddle.unique(x).flatten(),
            paddle.unique(x).sum(),
        ],
        given([2**40 + 1, 3, 2**40 + 1], "int64"),
        formats=PIR_ONLY,
    ),
    case(
        "topk",
        lambda x: [paddle.topk(x, 3), paddle.topk(x, 2, 0, largest=False)],
        tensor(dyn(4), dyn(9)),
        dtypes=("float32", "float64"),
    ),
    case("topk", paddle.topk, tensor(2, 9), given([4], "int32")),
    case("topk", lambda x: paddle.topk(x, 2), given([1, NAN, 3, 2])),
    case("topk", lambda x: paddle.topk(x, 1), given([2**53, 2**53 + 1, 0], "int64")),
    case(
        "argsort",
        lambda x: [paddle.argsort(x), paddle.sort(x, 0, descending=True)],
        tensor(dyn(4), 7),
    ),
    case(
        "argsort",
        lambda x: [paddle.argsort(x, 1, down, stable=True) for down in (False, True)],
        integers(2, 20, 3, low=0, high=4),
        formats=PIR_ONLY,
    ),
    case(
        "kthvalue",
        lambda x: [paddle.kthvalue(x, 2), paddle.kthvalue(x, 3, 0, keepdim=True)],
        tensor(4, 7),
    ),
    case(
        "searchsorted",
        lambda rows, values: [
            paddle.searchsorted(rows, values),
            paddle.searchsorted(rows[0], values, out_int32=True, right=True),
        ],
        given([[1, 3, 3, 7], [0, 2, 4, 9]]),
        given([[3, 0, 8], [4, 9, 1]]),
        dtypes=("float32", "int64"),
    ),
    case(
        "searchsorted",
        lambda edges, values: [paddle.bucketize(values, edges, right=r) for r in (False, True)],
        given([-INF, -0.0, 1, 1, INF], dynamic=[0]),
        given([[-INF, 0, INF], [NAN, 1, -3]], dynamic=[0, 1]),
        dtypes=("float32", "float64"),
    ),
    case("nonzero", paddle.nonzero, booleans(dyn(3), 4, 2)),
    case("nonzero", paddle.nonzero, given([0.0, -0.0, 0.0])),
    case("masked_select", paddle.masked_select, tensor(3, 4), booleans(4), dtypes=("int64",)),
    case("masked_select", scaled_selection, tensor(dyn(5), 4)),
    case(
        "unique",
        lambda x: [paddle.unique(x, True, True, True), paddle.unique(x, dtype="int32")],
        integers(4, 5, low=-3, high=4),
    ),
    case(
        "unique",
        lambda x: paddle.unique(x, return_inverse=True, return_counts=True, axis=1),
        integers(2, 9, low=0, high=2),
    ),
    case(
        "unique_consecutive",
        lambda x: [
            paddle.unique_consecutive(x.flatten(), True, True),
            paddle.unique_consecutive(x, True, True, axis=0),
        ],
        integers(12, 2, low=0, high=2),
    ),
]
