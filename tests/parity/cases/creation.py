"""Ops that make a tensor from attributes and shapes."""

import numpy as np
import paddle
from paddle import _C_ops as ops

from harness import FLOATS, INTEGERS, PIR_ONLY, case, dyn, given, tensor

X = tensor(dyn(3), 4)
NUMBERS = ("float32", "float64", *INTEGERS)


def batch_of(x):
    return paddle.shape(x)[0]


def only_types(inputs, expected, actual):
    """An empty tensor may hold anything; the harness has compared its shape and dtype."""


CASES = [
    case(
        "full",
        lambda x: [x + paddle.full([3, 4], 7, x.dtype), paddle.full([], -2.75, x.dtype)],
        X,
        dtypes=NUMBERS,
    ),
    case(
        "full",
        lambda x: [
            paddle.full([2], True, "bool"),
            paddle.full([2], 2**53, "int64"),
            x + paddle.full([1], -float("inf")),
        ],
        X,
    ),
    case("full_with_tensor", lambda x: paddle.full([batch_of(x), 2], 1.5), X),
    case("full_with_tensor", paddle.full, given([2, 3], "int64"), tensor(1)),
    case("full_like", lambda x: paddle.full_like(x, 1), X, dtypes=(*FLOATS, *INTEGERS, "bool")),
    case("full_like", lambda x: [paddle.ones_like(x, "int32"), paddle.zeros_like(x)], X),
    case("fill", lambda x: ops.fill(x, 2.5), X, formats=PIR_ONLY),
    case(
        "full_batch_size_like",
        lambda x: ops.full_batch_size_like(x, [2, -1], x.dtype, 4.0, 0, 1, paddle.CPUPlace()),
        X,
        formats=PIR_ONLY,
    ),
    case(
        "empty empty_like",
        lambda x: [
            ops.empty(paddle.shape(x), paddle.int32, paddle.CPUPlace()),
            ops.empty_like(x, x.dtype, paddle.CPUPlace()),
        ],
        X,
        formats=PIR_ONLY,
        check=only_types,
    ),
    case("full_int_array", lambda x: x.reshape([2, 6]), X),
    case(
        "assign_value_",
        lambda x: [
            x + paddle.assign(np.array([0.1, -2, 3, 4], "float32")),
            paddle.assign(np.array([[2**40, -1]], "int64")),
            paddle.assign(np.array([True, False])),
        ],
        X,
    ),
    case(
        "arange",
        lambda x: [
            paddle.arange(2, 11, 3, x.dtype),
            paddle.arange(5, -4, -2, x.dtype),
            paddle.arange(batch_of(x), dtype=x.dtype),
            paddle.arange(1, 2 * batch_of(x) + 2, 2, dtype=x.dtype),
        ],
        X,
        dtypes=NUMBERS,
    ),
    case(
        "arange",
        lambda x: [
            paddle.arange(*bounds, dtype=x.dtype)
            for bounds in ((0, 1, 0.1), (0.5, 4.0, 1.0), (1, 1.3, 0.1), (0, 0.9, 0.3), (3, 3, 1))
        ],
        X,
        dtypes=("float32", "float64"),
    ),
    case(
        "arange",
        lambda x: paddle.arange(0.5, 7.25, 1.5, x.dtype),
        X,
        dtypes=INTEGERS,
        formats=PIR_ONLY,
    ),
    case("arange", paddle.arange, given([7]), given([-2]), given([-2]), dtypes=NUMBERS),
    case(
        "linspace",
        lambda x: [paddle.linspace(-3, 10, count, x.dtype) for count in (1, 2, 7, 14)],
        X,
        dtypes=NUMBERS,
    ),
    case("linspace", paddle.linspace, tensor(1), tensor(1), given([6], "int32")),
    case("logspace", lambda x: paddle.logspace(-1, 3, 6, 2.0), X, formats=PIR_ONLY),
    case(
        "eye",
        lambda x: [paddle.eye(3, dtype=x.dtype), paddle.eye(2, 5, x.dtype)],
        X,
        dtypes=NUMBERS,
    ),
    case("eye", lambda x: paddle.eye(batch_of(x)), X, formats=PIR_ONLY),
    case("shape64 numel", lambda x: [paddle.shape(x), paddle.numel(x)], X),
    case("shape", ops.shape, X, formats=PIR_ONLY),
    case(
        "is_empty",
        lambda x, y: [paddle.is_empty(x), paddle.is_empty(y)],
        X,
        tensor(dyn(0), 2),
        formats=PIR_ONLY,
    ),
    case(
        "tril_indices triu_indices",
        lambda x: [
            indices(rows, columns, offset) + x
            for indices in (paddle.tril_indices, paddle.triu_indices)
            for rows, columns, offset in ((4, 4, 0), (3, 5, 1), (6, 3, -2), (1, 1, 0), (2, 3, -1))
        ],
        given([0], "int64"),
    ),
]
