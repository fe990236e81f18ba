"""Compares graphc with Paddle. A file in ../cases lists its cases in `CASES`:

    case("add", lambda x, y: x + y, tensor(dyn(3), 4), tensor(4), dtypes=FLOATS + INTEGERS)
    case("gather", paddle.gather, tensor(5, 4), integers(7, low=0, high=5))
    case("relu", functional.relu, given([-1.0, 0.0, float("nan")]))
    gradient_case("log_grad", paddle.log, tensor(3, 4, low=0.1, high=4))

Each case is built as a static graph, saved, and run by Paddle on the CPU and by `graphc run`.
"""

from paddle_models.legacy import legacy_op
from paddle_models.saving import Format

from .case import Case, case, gradient_case
from .dtypes import FLOATS, HALVES, INTEGERS
from .operands import booleans, dyn, given, integers, tensor
from .single_op import SingleOp

PIR_ONLY = (Format.PIR,)
LEGACY_ONLY = (Format.LEGACY,)

__all__ = [
    "FLOATS",
    "HALVES",
    "INTEGERS",
    "LEGACY_ONLY",
    "PIR_ONLY",
    "Case",
    "SingleOp",
    "booleans",
    "case",
    "dyn",
    "given",
    "gradient_case",
    "integers",
    "legacy_op",
    "tensor",
]
