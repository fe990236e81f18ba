"""Reductions and scans."""

import paddle
from paddle import _C_ops as ops

from harness import FLOATS, INTEGERS, PIR_ONLY, booleans, case, dyn, given, integers, tensor

INF = float("inf")
NAN = float("nan")
WIDE = ("float32", "float64")
X = tensor(dyn(3), 4, dyn(5))
TIES = given([[1, 5, 5, 0, 0], [2, 2, 2, 2, 2], [-1, 3, -1, 3, 0]], dynamic=(0,))
AXES = (
    {},
    {"axis": 1},
    {"axis": -1, "keepdim": True},
    {"axis": [0, 2]},
    {"axis": [-1, 1], "keepdim": True},
)
DIRECTIONS = ((False, False), (True, False), (False, True), (True, True))


def over_axes(name, operand=X, **options):
    return case(
        name, lambda x: [getattr(paddle, name)(x, **axes) for axes in AXES], operand, **options
    )


def extreme_indices(x):
    return [
        find(x, **options)
        for find in (paddle.argmax, paddle.argmin)
        for options in ({}, {"keepdim": True}, {"axis": 0, "dtype": "int32"}, {"axis": -1})
    ]


CASES = [
    over_axes("sum", dtypes=(*FLOATS, *INTEGERS, "bool")),
    case("sum", lambda x: [paddle.sum(x, 1, dtype) for dtype in ("float64", "int32")], X),
    over_axes("mean", dtypes=FLOATS),
    over_axes("prod", tensor(dyn(2), 3, 2, low=-3, high=3), dtypes=(*WIDE, *INTEGERS)),
    *(over_axes(name, dtypes=FLOATS + INTEGERS) for name in ("max", "min")),
    *(over_axes(name, dtypes=("float32", "int64"), formats=PIR_ONLY) for name in ("amax", "amin")),
    case("amax amin", lambda x: [paddle.amax(x, 1), paddle.amin(x, [0, 2])], X),
    *(over_axes(name, booleans(dyn(3), 2, 2)) for name in ("all", "any")),
    case(
        "all any",
        lambda x: [ops.all(x, [1], False), ops.any(x, [1], False)],
        TIES,
        formats=PIR_ONLY,
    ),
    over_axes("logsumexp", dtypes=FLOATS),
    case("logsumexp", lambda x: paddle.logsumexp(x, 1), given([[1e4, 1e4], [-INF, 2.0]])),
    case("mean_all", ops.mean_all, X, dtypes=WIDE, formats=PIR_ONLY),
    case(
        "nansum",
        lambda x: ops.nansum(x, [1], None, False),
        given([[1.0, NAN], [2.0, 3.0]]),
        formats=PIR_ONLY,
    ),
    case(
        "var std",
        lambda x: [
            function(x, axes, keepdim, correction != 0, correction)
            for function in (ops.var, ops.std)
            for axes, keepdim, correction in (([], False, 1), ([1], True, 0), ([0, 2], False, 2))
        ],
        X,
        dtypes=WIDE,
        formats=PIR_ONLY,
    ),
    case("variance", lambda x: ops.variance(x, [0, 2], True), X, formats=PIR_ONLY),
    case(
        "p_norm",
        lambda x: [
            paddle.linalg.vector_norm(x, p, axis, keepdim)
            for p in (0, 1, 2, 3, INF, -INF)
            for axis, keepdim in ((None, False), (None, True), (1, False), (-1, True))
        ],
        X,
        dtypes=WIDE,
        tolerance=1e-6,  # Even for float64, Paddle takes the root with 1 / p in float32.
    ),
    case("frobenius_norm", lambda x: paddle.linalg.norm(x, "fro", [0, 1]), X, dtypes=WIDE),
    case(
        "l1_norm squared_l2_norm",
        lambda x: [ops.l1_norm(x), ops.squared_l2_norm(x)],
        X,
        formats=PIR_ONLY,
    ),
    case("reduce_as", paddle.reduce_as, X, tensor(4, 1), dtypes=WIDE, formats=PIR_ONLY),
    case(
        "dist",
        lambda x, y: [paddle.dist(x, y, p) for p in (0, 1, 2, 2.5, INF)],
        X,
        tensor(4, 1),
        formats=PIR_ONLY,
    ),
    case(
        "accuracy",
        ops.accuracy,
        tensor(9, 2),
        integers(9, 2, low=0, high=4),
        integers(9, 1, low=0, high=4),
        formats=PIR_ONLY,
    ),
    case("argmax argmin", extreme_indices, TIES, dtypes=FLOATS + INTEGERS),
    case("argmax argmin", extreme_indices, given([[NAN, 1, 3], [1, NAN, 3], [NAN, NAN, NAN]])),
    case("argmax argmin", extreme_indices, tensor(dyn(3), 700)),
    case("argmax argmin", lambda x: [paddle.argmax(x), paddle.argmin(x, 0)], tensor()),
    case(
        "cumsum",
        lambda x: [paddle.cumsum(x), paddle.cumsum(x, 0), paddle.cumsum(x, -1)],
        X,
        dtypes=FLOATS + INTEGERS,
    ),
    case(
        "cumsum cumprod",
        lambda x: [[ops.cumsum(x, 1, False, *way), ops.cumprod(x, 2, *way)] for way in DIRECTIONS],
        X,
        dtypes=("float32", "int64"),
        formats=PIR_ONLY,
    ),
    case(
        "cummax cummin",
        lambda x: [paddle.cummax(x, 1), paddle.cummin(x, 0, "int32"), paddle.cummin(x)],
        TIES,
        dtypes=("float32", "int64"),
        formats=PIR_ONLY,
    ),
]
