"""Lists of tensors, which Paddle calls tensor arrays."""

import paddle
from paddle.static.nn import cond, while_loop
from paddle.tensor import array_length, array_read, array_write, create_array
from paddle.tensor.manipulation import tensor_array_to_tensor

from harness import LEGACY_ONLY, PIR_ONLY, case, dyn, given, tensor

X = tensor(dyn(2), 3, 2)
COUNT = given([3], "int64")


def index(number):
    return paddle.full([1], number, "int64")


def filled(element, x, count):
    """The list of element(x, i) for each i below count."""
    items = create_array(x.dtype)

    def body(i, items):
        return [i + 1, array_write(element(x, i), array_length(items), items)]

    return while_loop(lambda i, _: i < count, body, [index(0), items])[1]


def shifted(x, i):
    return x + i.astype(x.dtype)


def joined(element, axes, stacks):
    def join(x, count):
        items = filled(element, x, count)
        return [tensor_array_to_tensor(items, axis, stacks)[0] for axis in axes]

    return join


def growing_along(axis):
    def element(x, i):
        repeats = [paddle.full([1], 1, "int32")] * 3
        repeats[axis] = i.astype("int32") + 1
        return paddle.tile(shifted(x, i), repeats)

    return element


def read_and_overwritten(x, count):
    items = filled(growing_along(1), x, count)
    before = array_read(items, index(1))
    array_write(x[:1] * 7, count - 2, items)
    return before, array_length(items), [array_read(items, index(i)) for i in range(3)]


def appended_in_one_arm(x, flag):
    items = array_write(x, index(0))

    def append():
        array_write(x * 2, index(1), items)
        return x

    # Paddle orders the concatenation after the branch only if it depends on its result.
    chosen = cond(flag, append, lambda: -x)
    array_write(chosen, array_length(items), items)
    return tensor_array_to_tensor(items, 0)


def popped_and_sliced(x, count):
    items = filled(shifted, x, count)
    rest = paddle._C_ops.slice_array(items, [1], [9])
    last = paddle._pir_ops.array_pop(items, -1)
    return last, array_length(items), tensor_array_to_tensor(rest, 0)[0], items[0]


CASES = [
    case("array_write_", joined(shifted, (0, 2), True), X, COUNT, dtypes=("float32", "int64")),
    case("array_to_tensor", joined(shifted, (0, 1, 2), False), X, COUNT),
    # In a PIR program, Paddle joins only elements of one shape.
    *(
        case(
            "tensor_array_to_tensor",
            joined(growing_along(axis), (axis,), False),
            X,
            COUNT,
            formats=LEGACY_ONLY,
        )
        for axis in range(3)
    ),
    case("array_read array_length", read_and_overwritten, X, COUNT),
    *(
        case("if", appended_in_one_arm, X, given(flag, "bool"), formats=PIR_ONLY)
        for flag in (True, False)
    ),
    case("array_pop slice_array", popped_and_sliced, X, COUNT, formats=PIR_ONLY),
]
