"""Medians, counts and the ops that combine rows by an index."""

import paddle
from paddle import _C_ops as ops

from harness import PIR_ONLY, case, dyn, given, integers, tensor

NAN = float("nan")
WITH_NAN = given([[3, 1, 2, 6, 5, 9], [1, NAN, 0, NAN, 4, 7], [8, 2, NAN, 1, 0, 3]])
METHODS = ("sum", "mean", "max", "min")


def medians(function):
    return lambda x: [
        function(x),
        function(x, 1),
        function(x, 0, keepdim=True),
        function(x, -1, mode="min"),
    ]


def sent(x, sources, targets):
    return [
        paddle.geometric.send_u_recv(x, sources, targets, method, size)
        for method in METHODS
        for size in (None, 7)
    ]


def sent_with_edges(x, edges, sources, targets):
    return [
        paddle.geometric.send_ue_recv(x, edges, sources, targets, message, method, size)
        for message, size in (("add", None), ("mul", 7))
        for method in METHODS
    ]


def on_edges(x, y, sources, targets):
    return [paddle.geometric.send_uv(x, y, sources, targets, op) for op in ("add", "mul")]


EDGES = (integers(dyn(9), low=0, high=5), integers(dyn(9), low=0, high=4))

CASES = [
    case("median", medians(paddle.median), tensor(dyn(3), dyn(6)), formats=PIR_ONLY),
    case("median", medians(paddle.median), WITH_NAN, formats=PIR_ONLY),
    case("median", lambda x: paddle.median(x, 0), integers(4, 3), formats=PIR_ONLY),
    case("nanmedian", medians(paddle.nanmedian), WITH_NAN, formats=PIR_ONLY),
    case("nanmedian", lambda x: paddle.nanmedian(x, [0, 2], True), tensor(2, 3, dyn(4))),
    case("nanmedian", lambda x: paddle.nanmedian(x, 0), given([NAN, NAN])),
    case(
        "mode", lambda x: [paddle.mode(x), paddle.mode(x, 0, True)], integers(4, 9, low=0, high=4)
    ),
    case(
        "bincount",
        lambda x, w: [paddle.bincount(x), paddle.bincount(x, w), paddle.bincount(x, minlength=12)],
        integers(dyn(20), low=0, high=8),
        tensor(dyn(20)),
        dtypes=("float32", "float64", "int64"),
    ),
    case(
        "send_u_recv",
        sent,
        tensor(dyn(5), 2, 3),
        *EDGES,
        dtypes=("float32", "int64"),
    ),
    case(
        "send_ue_recv",
        sent_with_edges,
        tensor(dyn(5), 2, 3),
        tensor(dyn(9), 2, 1),
        *EDGES,
        formats=PIR_ONLY,
    ),
    case("send_uv", on_edges, tensor(dyn(5), 2, 3), tensor(dyn(5), 3), *EDGES, formats=PIR_ONLY),
    case(
        "segment_pool",
        lambda x, ids: [getattr(paddle.geometric, f"segment_{name}")(x, ids) for name in METHODS],
        tensor(dyn(6), 3),
        given([0, 0, 1, 3, 3, 3], "int32", dynamic=(0,)),
    ),
    case(
        "logcumsumexp",
        lambda x: [paddle.logcumsumexp(x * 400, 1), paddle.logcumsumexp(x)],
        tensor(dyn(3), 5, 2),
        dtypes=("float32", "float64"),
    ),
    case(
        "logcumsumexp",
        lambda x: ops.logcumsumexp(x, 0, False, True, True),
        tensor(5, 2),
        formats=PIR_ONLY,
    ),
    case(
        "logcumsumexp",
        lambda x: ops.logcumsumexp(x, 0, False, True, False),
        tensor(1),
        formats=PIR_ONLY,
    ),
]
