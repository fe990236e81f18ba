"""One small program to compare, and the ops that it stands for."""

from collections.abc import Callable
from dataclasses import dataclass

import paddle

from paddle_models.saving import Format, as_list

from .dtypes import FLOATS, dtype_name
from .operands import Operand
from .single_op import SingleOp


@dataclass(frozen=True)
class Case:
    # These must be in the saved program: by their PIR names, unless the case is legacy only.
    ops: tuple[str, ...]
    function: Callable
    operands: tuple[Operand, ...]
    # The case runs once for each, and operands with no dtype of their own take it.
    dtypes: tuple[str, ...] = ("float32",)
    # The second format is tried with the first dtype only.
    formats: tuple[Format, ...] = (Format.PIR, Format.LEGACY)
    # Raises the rtol and atol of floating-point results.
    tolerance: float = 0.0
    # Runs that many times, carrying the state that the program updates.
    steps: int | None = None
    # check(inputs, expected, actual), on lists of arrays, replaces the comparison of values.
    check: Callable | None = None
    # What Paddle runs in place of `function`, for half-precision ops that have only GPU kernels.
    on_cpu: Callable | None = None
    # Saves this one op instead, with `function` as its definition.
    saved_as: SingleOp | None = None

    def variants(self):
        yield from ((dtype, self.formats[0]) for dtype in self.dtypes)
        yield from ((self.dtypes[0], other) for other in self.formats[1:])


def case(ops, function, *operands, **options):
    """`ops` is one op name, or several separated by spaces; `options` are fields of Case."""
    return Case(tuple(ops.split()), function, operands, **options)


def uneven_like(value):
    """A cotangent that varies with the result, so that a misplaced gradient shows."""
    cotangent = paddle.sin(value) + 1.25
    cotangent.stop_gradient = True
    return cotangent


def gradient_case(ops, function, *operands, **options):
    """Compares the gradients of `function`'s float results with respect to its float operands."""

    def with_gradients(*values):
        sources = [
            value
            for value, operand in zip(values, operands, strict=True)
            if operand.differentiable and dtype_name(value) in FLOATS
        ]
        for source in sources:
            source.stop_gradient = False
        results = [value for value in as_list(function(*values)) if dtype_name(value) in FLOATS]
        cotangents = [uneven_like(result) for result in results]
        return results + paddle.static.gradients(results, sources, cotangents)

    return case(ops, with_gradients, *operands, **options)
