"""`if`, `while` and writes in place."""

import paddle
from paddle.static.nn import cond, while_loop

from harness import PIR_ONLY, case, dyn, given, tensor

X = tensor(dyn(3), 4)
FLAGS = (given(True, "bool"), given(False, "bool"))


def counter():
    return paddle.zeros([], "int64")


def arms_of_other_shapes(x, flag):
    return paddle.exp(cond(flag, lambda: paddle.concat([x, x]), lambda: x[:1] * 2))


def write_in_one_arm(x, flag):
    buffer = x * 2

    def overwrite():
        paddle.assign(buffer + 1, buffer)
        return x

    before = paddle.tanh(buffer)
    return cond(flag, overwrite, lambda: -x), before, buffer * 3


def growing_loop(x, count):
    def body(index, rows, total):
        return [index + 1, paddle.concat([rows, rows[-1:] * 2]), total + rows.sum(0)]

    return while_loop(lambda index, *_: index < count, body, [counter(), x, paddle.zeros([4])])


def nested_loops_that_write_outside(x):
    total = x * 0

    def inner(index):
        paddle.assign(total * 0.5 + x * index.astype("float32"), total)
        return [index + 1]

    def outer(index):
        return while_loop(lambda other: other <= index, inner, [counter()])

    # Paddle orders a read after the loops only if it depends on their result.
    return total + while_loop(lambda index: index < 3, outer, [counter()])[0].astype("float32")


def printed_and_asserted(x):
    paddle.static.nn.control_flow.Assert((x.abs() < 5).all())
    return paddle.static.Print(x * 2, summarize=1) + 1


CASES = [
    case("print assert", printed_and_asserted, X),
    case(
        "pylayer",
        lambda x: paddle.static.nn.static_pylayer(lambda y: paddle.tanh(y), [x * 2]) + 1,
        X,
    ),
    *(case("if", arms_of_other_shapes, X, flag, formats=PIR_ONLY) for flag in FLAGS),
    *(case("assign_out_ if", write_in_one_arm, X, flag, formats=PIR_ONLY) for flag in FLAGS),
    case("if", lambda x: arms_of_other_shapes(x, paddle.shape(x)[1] == 4), X, formats=PIR_ONLY),
    *(case("while", growing_loop, X, given(count, "int64"), formats=PIR_ONLY) for count in (0, 3)),
    case("while", nested_loops_that_write_outside, X, formats=PIR_ONLY),
]
