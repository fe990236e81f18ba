"""Elementwise ops of one tensor."""

import paddle
from paddle import _C_ops as ops

from harness import FLOATS, INTEGERS, PIR_ONLY, booleans, case, dyn, given, tensor

INF = float("inf")
NAN = float("nan")
SMALL_INTEGERS = ("int8", "uint8", "int16")
ANY = tensor(dyn(3), 7)
POSITIVE = tensor(dyn(3), 7, low=0.1, high=6)
UNIT = tensor(dyn(3), 7, low=-0.95, high=0.95)
SPECIAL = given([-INF, -1.5, -0.0, 0.0, 2.5, INF, NAN])
TIES = given([-2.5, -1.5, -0.5, 0.25, 0.5, 0.75, 1.5, 2.5, 1000.0])
WIDE = ("float32", "float64")

DOMAINS = {
    ANY: "exp expm1 sin cos atan sinh cosh tanh asinh erf",
    POSITIVE: "sqrt rsqrt log log1p log2 log10 reciprocal lgamma",
    UNIT: "tan asin acos atanh",
    tensor(3, 7, low=1, high=9): "acosh",
    TIES: "floor ceil trunc round",
    SPECIAL: "isnan isinf isfinite",
}


def function(name):
    return lambda x: getattr(paddle, name)(x)


CASES = [
    *(
        case(name, function(name), operand, dtypes=FLOATS)
        for operand, names in DOMAINS.items()
        for name in names.split()
    ),
    *(
        case(name, function(name), ANY, dtypes=FLOATS + INTEGERS)
        for name in ("abs", "square", "sign")
    ),
    case(
        "exp log sqrt tanh abs",
        lambda x: [f(x) for f in (paddle.exp, paddle.log, paddle.sqrt, paddle.tanh, paddle.abs)],
        SPECIAL,
    ),
    case(
        "exp log floor isnan isfinite",
        lambda x: [f(x) for f in (ops.exp, ops.log, ops.floor, ops.isnan, ops.isfinite)],
        tensor(9, low=1, high=9),
        dtypes=INTEGERS,
        formats=PIR_ONLY,
    ),
    case("rint", ops.rint, TIES, dtypes=WIDE, formats=PIR_ONLY),
    case("round", lambda x: [paddle.round(x, 1), paddle.round(x * 50, -1)], ANY, dtypes=WIDE),
    case("angle", paddle.angle, ANY, dtypes=WIDE, formats=PIR_ONLY),
    case("gammaln", paddle.gammaln, POSITIVE, dtypes=WIDE, formats=PIR_ONLY),
    case(
        "digamma",
        paddle.digamma,
        given([-7.25, -0.5, 0.01, 0.5, 1.0, 9.5, 1e4]),
        dtypes=WIDE,
        formats=PIR_ONLY,
    ),
    case(
        "erfinv",
        paddle.erfinv,
        given([-1.0, -0.999, -0.5, -1e-4, 0.0, 0.3, 0.9, 0.99999, 1.0]),
        dtypes=WIDE,
        formats=PIR_ONLY,
    ),
    case(
        "i0 i0e i1 i1e",
        lambda x: [paddle.i0(x), paddle.i0e(x), paddle.i1(x), paddle.i1e(x)],
        given([-30.0, -7.5, -0.5, 0.0, 1.0, 8.0, 19.9, 20.0, 60.0]),
        dtypes=WIDE,
        formats=PIR_ONLY,
    ),
    case(
        "bitwise_not",
        lambda x: paddle.bitwise_not(x),
        ANY,
        dtypes=(*INTEGERS, *SMALL_INTEGERS, "bool"),
        formats=PIR_ONLY,
    ),
    case("logical_not", lambda x: paddle.logical_not(x), booleans(3, 5)),
    case("logical_not", ops.logical_not, SPECIAL, formats=PIR_ONLY),
    case(
        "scale",
        lambda x: [
            paddle.scale(x, 3, 2),
            paddle.scale(x, 3, 2, bias_after_scale=False),
            paddle.scale(x, -2),
            paddle.scale(x, 1, 5),
            paddle.scale(x),
        ],
        ANY,
        dtypes=FLOATS + INTEGERS + ("int8", "int16"),
    ),
    case("scale", lambda x: paddle.scale(x, 2.5, 1.5), ANY, dtypes=("float32", *INTEGERS)),
    case("scale", lambda x, factor: paddle.scale(x, factor, 0.5), ANY, tensor(1)),
    case(
        "pow",
        lambda x: [paddle.pow(x, y) for y in (0, 1, 2, 3, 0.5, -0.5, -1, -2, 1.7)],
        tensor(3, 7, low=0.3, high=3),
        dtypes=FLOATS,
    ),
    case("pow", lambda x: [paddle.pow(x, y) for y in (0, 2, 5)], ANY, dtypes=INTEGERS),
    case(
        "clip",
        lambda x: [paddle.clip(x, -1, 1), paddle.clip(x, min=0), paddle.clip(x, max=1)],
        ANY,
        dtypes=("float32", "float64", "float16", *INTEGERS),
    ),
    case("clip", paddle.clip, SPECIAL, given([-1.0]), given([2.0])),
    case(
        "cast",
        lambda x: [
            x.astype(dtype)
            for dtype in ("bool", "int8", "int16", *INTEGERS, "float16", "float32", "float64")
        ],
        tensor(40, low=-100, high=100),
        dtypes=(*WIDE, *INTEGERS, "int8", "bool"),
    ),
    case("cast", lambda x: x.astype("bfloat16").astype("float32"), given([1.0, 1.5, 256.0])),
    case("cast", lambda x: x.astype("uint8"), given([-1, 0, 255, 256, 300], "int32")),
    case("assign", paddle.assign, ANY, dtypes=(*FLOATS, "int64", "bool")),
    case(
        "share_data conj memcpy",
        lambda x: [ops.share_data(x), ops.conj(x), ops.memcpy(x, 0)],
        ANY,
        formats=PIR_ONLY,
    ),
    case(
        "increment_",
        lambda x: paddle.increment(x * 2, 3.0),
        tensor(1),
        dtypes=(*WIDE, *INTEGERS),
    ),
    case(
        "shard_index",
        lambda x: paddle.shard_index(x, 20, 3, 1),
        tensor(12, 1, low=0, high=20),
        dtypes=INTEGERS,
        formats=PIR_ONLY,
    ),
]
