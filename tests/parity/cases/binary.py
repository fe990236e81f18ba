"""Elementwise ops of two or more tensors."""

import paddle
from paddle import _C_ops as ops

from harness import FLOATS, INTEGERS, PIR_ONLY, booleans, case, dyn, given, integers, tensor

INF = float("inf")
NAN = float("nan")
WIDE = ("float32", "float64")
ALL_INTEGERS = (*INTEGERS, "int8", "uint8", "int16")
LEFT = tensor(dyn(3), 1, 5)
RIGHT = tensor(4, dyn(5))
DIVISORS = given([3, -2, 7, -5, 1])
SPECIAL = [-INF, -1.0, 0.0, 1e-20, 1.0, INF, NAN]
ROWS = given([[value] for value in SPECIAL])
COLUMNS = given(SPECIAL)
COMPARISONS = "equal not_equal less_than less_equal greater_than greater_equal"


def each_of(names):
    return lambda x, y: [getattr(paddle, name)(x, y) for name in names.split()]


def several(names, *operands, **options):
    return case(names, each_of(names), *operands, **options)


CASES = [
    several("add subtract multiply", LEFT, RIGHT, dtypes=FLOATS + INTEGERS),
    several("add multiply", booleans(9), booleans(9), formats=PIR_ONLY),
    several("add subtract", tensor(), tensor(4)),
    several("add subtract", tensor(dyn(1), 3), tensor(dyn(4), 3)),
    several("divide", LEFT, DIVISORS, dtypes=FLOATS),
    case("divide", ops.divide, LEFT, DIVISORS, dtypes=INTEGERS, formats=PIR_ONLY),
    several("floor_divide remainder", tensor(8, 5), DIVISORS, dtypes=INTEGERS),
    several("floor_divide remainder", tensor(8, 5, low=-20, high=20), DIVISORS, dtypes=WIDE),
    several("floor_divide remainder", given([1.0, -1.0, 6.0]), given([0.1, 0.1, -3.0])),
    case(
        "trunc_divide",
        ops.trunc_divide,
        tensor(8, 5, low=-20, high=20),
        DIVISORS,
        dtypes=(*WIDE, *INTEGERS),
        formats=PIR_ONLY,
    ),
    case("elementwise_pow", paddle.pow, tensor(3, 1, 5, low=0.2, high=3), RIGHT, dtypes=FLOATS),
    case("elementwise_pow", paddle.pow, tensor(4, 5), given([0, 1, 2, 3, 7]), dtypes=INTEGERS),
    case("elementwise_pow", lambda x: x ** paddle.full([2, 1, 1], 2.0), RIGHT),
    several("maximum minimum", LEFT, RIGHT, dtypes=FLOATS + INTEGERS),
    several("fmax fmin", LEFT, RIGHT, dtypes=(*WIDE, *INTEGERS)),
    several("maximum minimum fmax fmin", ROWS, COLUMNS),
    several("heaviside", given([[-1], [0], [2]]), tensor(5), dtypes=(*WIDE, *INTEGERS)),
    several("atan2", tensor(4, 5), RIGHT, dtypes=WIDE, formats=PIR_ONLY),
    # For integers, Paddle's CPU kernel computes in float32 and returns float64.
    several("atan2", tensor(4, 5), RIGHT, dtypes=INTEGERS, formats=PIR_ONLY, tolerance=1e-6),
    several("copysign", LEFT, RIGHT, dtypes=(*FLOATS, *INTEGERS), formats=PIR_ONLY),
    several(COMPARISONS, given([[-1], [0], [2]]), given([2, 0, 1]), dtypes=FLOATS + INTEGERS),
    several(COMPARISONS, booleans(9), booleans(9)),
    several(COMPARISONS, ROWS, COLUMNS, dtypes=WIDE),
    case(
        "isclose allclose",
        lambda x, y: [
            function(x, y, rtol, 1e-8, equal_nan)
            for function in (paddle.isclose, paddle.allclose)
            for rtol, equal_nan in ((1e-5, False), (0.5, True))
        ],
        given([1.0, 100.0, NAN, INF, 0.0]),
        given([1.25, 100.0001, NAN, INF, 1e-9]),
        dtypes=WIDE,
        formats=PIR_ONLY,
    ),
    case(
        "equal_all",
        lambda x, y, z: [paddle.equal_all(x, other) for other in (x + 0, y, z)],
        given([1, 2, 3], dynamic=(0,)),
        given([1, 2, 4]),
        given([1, 2], dynamic=(0,)),
        dtypes=("float32", "int64"),
        formats=PIR_ONLY,
    ),
    several("logical_and logical_or logical_xor", booleans(dyn(4), 1), booleans(6)),
    several(
        "logical_and logical_or logical_xor",
        given([[0], [2]]),
        given([0, -1]),
        dtypes=("float32", "int32"),
        formats=PIR_ONLY,
    ),
    several(
        "bitwise_and bitwise_or bitwise_xor",
        LEFT,
        RIGHT,
        dtypes=(*ALL_INTEGERS, "bool"),
        formats=PIR_ONLY,
    ),
    case(
        "bitwise_left_shift bitwise_right_shift",
        lambda x, y: [
            shift(x, y, is_arithmetic)
            for shift in (paddle.bitwise_left_shift, paddle.bitwise_right_shift)
            for is_arithmetic in (True, False)
        ],
        given([[-100], [-1], [0], [77]]),
        given([0, 1, 3, 7, 8, 15, 31, 63, 64, -1]),
        dtypes=ALL_INTEGERS,
        formats=PIR_ONLY,
    ),
    case(
        "add_n",
        lambda x, y: [paddle.add_n([x, y, x]), paddle.add_n([y])],
        tensor(dyn(3), 4),
        tensor(dyn(3), 4),
        dtypes=FLOATS + INTEGERS,
    ),
    case("where", paddle.where, booleans(4, 5), tensor(4, 5), RIGHT, dtypes=FLOATS + INTEGERS),
    case("where", paddle.where, booleans(4, 1), integers(5), integers(2, 1, 1)),
    case("lerp", paddle.lerp, LEFT, RIGHT, tensor(5), dtypes=FLOATS, formats=PIR_ONLY),
]
