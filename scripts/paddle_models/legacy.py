"""Lets Paddle 3.3 build legacy programs again.

Paddle 3.3 moved about sixty functions (matmul, gelu, sum, ...) into C++, where they only take PIR
values. `restore_moved_functions` makes each append its legacy op while a legacy program is being
built. The op is still Paddle's: Paddle checks its attributes, infers its shapes and runs it.
"""

import functools
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import paddle
from paddle.base.framework import Variable, convert_np_dtype_to_dtype_
from paddle.base.layer_helper import LayerHelper


def legacy_op(
    op_type: str,
    inputs: Mapping[str, Any],
    outputs: Sequence[str] = ("Out",),
    result_dtype: Any = None,
    **attributes: Any,
) -> Any:
    """Appends one op to the legacy program being built, and returns its result or results."""
    helper = LayerHelper(op_type)
    dtype = result_dtype or paddle.utils.flatten(list(inputs.values()))[0].dtype
    results = {slot: helper.create_variable_for_type_inference(dtype) for slot in outputs}
    helper.append_op(type=op_type, inputs=dict(inputs), outputs=results, attrs=attributes)
    return list(results.values()) if len(results) > 1 else results[outputs[0]]


def listed(axis: Any) -> list[int]:
    if axis is None:
        return []
    return [axis] if isinstance(axis, int) else list(axis)


def unary(op_type: str, result_dtype: str | None = None) -> Callable[..., Any]:
    return lambda x, name=None: legacy_op(op_type, {"X": x}, result_dtype=result_dtype)


def binary(op_type: str, result_dtype: str | None = None) -> Callable[..., Any]:
    return lambda x, y, name=None: legacy_op(op_type, {"X": x, "Y": y}, result_dtype=result_dtype)


def reduction(op_type: str, axis_attribute: str = "dim", keep: str = "keep_dim") -> Any:
    def reduce(x: Any, axis: Any = None, keepdim: bool = False, name: Any = None) -> Any:
        axes = listed(axis)
        attributes: dict[str, Any] = {axis_attribute: axes or [0], keep: keepdim}
        return legacy_op(op_type, {"X": x}, reduce_all=not axes, **attributes)

    return reduce


def total(x: Any, axis: Any = None, dtype: Any = None, keepdim: bool = False, **_: Any) -> Any:
    if dtype is None and x.dtype in (paddle.bool, paddle.int32):
        dtype = "int64"
    return reduction("reduce_sum")(x.astype(dtype) if dtype else x, axis, keepdim)


def arg_extreme(op_type: str) -> Callable[..., Any]:
    def find(
        x: Any, axis: Any = None, keepdim: bool = False, dtype: str = "int64", **_: Any
    ) -> Any:
        attributes: dict[str, Any] = {
            "axis": axis or 0,
            "keepdims": keepdim,
            "flatten": axis is None,
        }
        code = convert_np_dtype_to_dtype_(dtype)
        return legacy_op(op_type, {"X": x}, result_dtype=dtype, dtype=code, **attributes)

    return find


def triangle(lower: bool) -> Callable[..., Any]:
    return lambda x, diagonal=0, name=None: legacy_op(
        "tril_triu", {"X": x}, diagonal=diagonal, lower=lower
    )


def grid_sample(
    x: Any,
    grid: Any,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = True,
    **_: Any,
) -> Any:
    attributes: dict[str, Any] = {"padding_mode": padding_mode, "align_corners": align_corners}
    return legacy_op("grid_sampler", {"X": x, "Grid": grid}, ["Output"], mode=mode, **attributes)


SAME_NAME_UNARY = (
    *("abs", "acos", "acosh", "asin", "atanh", "ceil", "cos", "cosh", "exp", "expm1", "floor"),
    *("log", "log10", "log1p", "log2", "rsqrt", "sigmoid", "sign", "sin", "sinh", "sqrt", "tanh"),
)

MOVED: dict[str, Callable[..., Any]] = {
    **{name: unary(name) for name in SAME_NAME_UNARY},
    **{name: unary(f"{name}_v2", "bool") for name in ("isfinite", "isinf", "isnan")},
    **{name: binary(name) for name in ("bmm", "dot")},
    **{name: binary(name, "bool") for name in ("logical_and", "logical_or", "logical_xor")},
    **{name: reduction(f"reduce_{name}") for name in ("all", "amax", "amin", "any")},
    "argmax": arg_extreme("arg_max"),
    "argmin": arg_extreme("arg_min"),
    "diagonal": lambda x, offset=0, axis1=0, axis2=1, name=None: legacy_op(
        "diagonal", {"Input": x}, offset=offset, axis1=axis1, axis2=axis2
    ),
    "expand_as": lambda x, y, name=None: legacy_op(
        "expand_as_v2", {"X": x, "Y": y}, target_shape=y.shape
    ),
    "gelu": lambda x, approximate=False, name=None: legacy_op(
        "gelu", {"X": x}, approximate=approximate in (True, "tanh")
    ),
    "greater_than": binary("greater_than", "bool"),
    "grid_sample": grid_sample,
    "logical_not": unary("logical_not", "bool"),
    "logsumexp": reduction("logsumexp", "axis", "keepdim"),
    "matmul": lambda x, y, transpose_x=False, transpose_y=False, name=None: legacy_op(
        "matmul_v2", {"X": x, "Y": y}, trans_x=transpose_x, trans_y=transpose_y
    ),
    "maximum": binary("elementwise_max"),
    "minimum": binary("elementwise_min"),
    "multiply": binary("elementwise_mul"),
    "roll": lambda x, shifts, axis=None, name=None: legacy_op(
        "roll", {"X": x}, shifts=listed(shifts), axis=listed(axis)
    ),
    "round": lambda x, decimals=0, name=None: legacy_op("round", {"X": x}, decimals=decimals),
    "softplus": lambda x, beta=1, threshold=20, name=None: legacy_op(
        "softplus", {"X": x}, beta=float(beta), threshold=float(threshold)
    ),
    "sum": total,
    "tril": triangle(lower=True),
    "triu": triangle(lower=False),
}


def either_format(original: Any, legacy: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        chosen = original if paddle.framework.in_dynamic_or_pir_mode() else legacy
        return chosen(*arguments, **keywords)

    paddle.jit.not_to_static(call)
    return call


@functools.cache
def restore_moved_functions() -> None:
    """Rebinds each moved function in every Paddle module that imported it by name."""
    modules = [module for name, module in sys.modules.items() if name.split(".")[0] == "paddle"]
    for name, legacy in MOVED.items():
        original = getattr(paddle._C_ops, name, None)
        if original is None:
            continue
        replacement = either_format(original, legacy)
        for module in modules:
            if vars(module).get(name) is original:
                setattr(module, name, replacement)
        setattr(Variable, name, replacement)
