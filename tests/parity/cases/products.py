"""Matrix products and their kin."""

from functools import partial

import paddle
from paddle import _C_ops as ops

from harness import FLOATS, INTEGERS, PIR_ONLY, case, dyn, given, tensor

WIDE = ("float32", "float64")


def matmul(*transposes):
    return lambda x, y: paddle.matmul(x, y, *transposes)


def einsum(equation, *shapes):
    return case(
        "einsum",
        lambda *operands: ops.einsum(list(operands), equation)[0],
        *(tensor(*shape) for shape in shapes),
        formats=PIR_ONLY,
    )


CASES = [
    case("matmul", matmul(), tensor(dyn(3), 4), tensor(4, 5), dtypes=FLOATS + INTEGERS),
    case("matmul", matmul(True, False), tensor(2, 4, dyn(3)), tensor(4, 5)),
    case("matmul", matmul(False, True), tensor(3, 4), tensor(dyn(2), 5, 4)),
    case("matmul", matmul(True, True), tensor(2, 1, dyn(4), 3), tensor(3, 5, dyn(4))),
    case("matmul", matmul(), tensor(dyn(1), 3, 4), tensor(dyn(2), 4, 5)),
    case("matmul", matmul(), tensor(4), tensor(4), dtypes=("float32", "int64")),
    case("matmul", matmul(False, True), tensor(4), tensor(2, 5, 4), dtypes=("float32", "int64")),
    case("matmul", matmul(), tensor(2, 5, 4), tensor(4), dtypes=("float32", "int32")),
    case(
        "bmm",
        lambda x, y: paddle.bmm(x, y),
        tensor(dyn(2), 3, 4),
        tensor(dyn(2), 4, 5),
        dtypes=FLOATS,
    ),
    case("mv", paddle.mv, tensor(dyn(3), 4), tensor(4), dtypes=WIDE),
    case(
        "matmul_with_flatten",
        lambda x, y: ops.matmul_with_flatten(x, y, 2, 1),
        tensor(dyn(2), 3, 4, 2),
        tensor(8, 5),
        formats=PIR_ONLY,
    ),
    case(
        "fc",
        lambda x, w, bias: [ops.fc(x, w, bias, 1, "relu", False), ops.fc(x, w, None, 1, "", False)],
        tensor(dyn(3), 2, 4),
        tensor(8, 5),
        tensor(5),
        formats=PIR_ONLY,
    ),
    case(
        "linear_v2",
        lambda x, w, bias: [ops.linear_v2(x, w, bias, flip) for flip in (False, True)],
        tensor(dyn(3), 2, 4),
        tensor(4, 4),
        tensor(4),
        formats=PIR_ONLY,
    ),
    case(
        "addmm",
        lambda c, x, y: [paddle.addmm(c, x, y), paddle.addmm(c, x, y, 0.5, -2.0)],
        tensor(1, 5),
        tensor(3, 4),
        tensor(4, 5),
        dtypes=WIDE,
    ),
    case(
        "baddbmm",
        lambda c, x, y: paddle.baddbmm(c, x, y, 0.5, 2.0),
        tensor(2, 3, 5),
        tensor(2, 3, 4),
        tensor(2, 4, 5),
        formats=PIR_ONLY,
    ),
    case(
        "multi_dot",
        lambda x, y, z: paddle.linalg.multi_dot([x, y, z]),
        tensor(3, 4),
        tensor(4, 5),
        tensor(5),
        formats=PIR_ONLY,
    ),
    case(
        "bilinear",
        paddle.nn.functional.bilinear,
        tensor(dyn(3), 4),
        tensor(dyn(3), 5),
        tensor(2, 4, 5),
        tensor(1, 2),
        formats=PIR_ONLY,
    ),
    case(
        "dot",
        lambda x, y: paddle.dot(x, y),
        tensor(dyn(3), 7),
        tensor(dyn(3), 7),
        dtypes=FLOATS + INTEGERS,
    ),
    case("dot", lambda x, y: paddle.dot(x, y), tensor(7), tensor(7)),
    case(
        "cross",
        lambda x, y: [paddle.cross(x, y), paddle.cross(x, y, -1)],
        tensor(2, 3, 3),
        tensor(2, 3, 3),
        dtypes=("float32", "int64"),
        formats=PIR_ONLY,
    ),
    einsum("bhqd,bhkd->bhqk", (dyn(2), 3, 4, 5), (dyn(2), 3, 6, 5)),
    einsum("bchw,bnc->bnhw", (2, 3, dyn(4), dyn(5)), (2, 6, 3)),
    case(
        "einsum",
        partial(paddle.einsum, "...ij,...jk"),
        tensor(2, 5, 3, 4),
        tensor(2, 5, 4, 2),
        formats=PIR_ONLY,
    ),
    einsum("i,j->ji", (3,), (4,)),
    einsum("ijk,jl->i", (2, 3, 4), (3, 5)),
    einsum("ii->i", (3, 3)),
    einsum("ij->ji", (3, 4)),
    case("matmul", paddle.matmul, tensor(dyn(2), dyn(3), 1), tensor(1, dyn(4)), dtypes=FLOATS),
    case(
        "inverse",
        paddle.linalg.inv,
        given([[[0, 2, 1], [4, 1, 0], [1, 1, 3]], [[1, 0, 2], [0, 0, -1], [3, 5, 0]]], dynamic=[0]),
        dtypes=WIDE,
    ),
]
