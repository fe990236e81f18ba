"""Runs one op of a saved program in Paddle's eager mode.

A saved op has operands and named attributes, and its eager function takes one list of positional
arguments. The C++ declarations that Paddle ships give their order.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from graphc._errors import Error

# A comma inside brackets or quotes does not end a parameter.
PARAMETER = re.compile(r'(?:"[^"]*"|\{[^}]*\}|\([^)]*\)|[^,])+')


class Parameter(NamedTuple):
    name: str
    type: str
    has_default: bool


@cache
def declarations() -> dict[str, str]:
    import paddle

    folder = Path(paddle.sysconfig.get_include()) / "paddle/phi/api/include"
    headers = [folder / "api.h", folder / "fused_api.h"]
    text = "\n".join(header.read_text() for header in headers if header.exists())
    # The return type may hold brackets, but never a parenthesis.
    return dict(re.findall(r"^PADDLE_API [^(\n]* (\w+)\((.*)\);$", text, re.MULTILINE))


def parameters_of(name: str) -> list[Parameter]:
    # Newer releases end with a place for the results, which is no part of the op.
    text = re.sub(r", paddle::optional<[^=]*> predefined_out = .*", "", declarations()[name])
    parameters = []
    for parameter in PARAMETER.findall(text):
        declaration, equals, _ = parameter.partition("=")
        kind, _, label = declaration.strip().rpartition(" ")
        parameters.append(Parameter(label, kind, bool(equals)))
    return parameters


def to_paddle(operand: Any) -> Any:
    import paddle

    if isinstance(operand, list):
        return [to_paddle(tensor) for tensor in operand]
    return None if operand is None else paddle.to_tensor(operand, place=paddle.CPUPlace())


def from_paddle(result: Any) -> Any:
    if isinstance(result, tuple | list):
        return [from_paddle(tensor) for tensor in result]
    return result.numpy() if result is not None and result._is_initialized() else None


def dtype_named(name: object) -> Any:
    import paddle

    # "As the operand's" is saved as "Undefined(ALL_DTYPE)".
    dtype = getattr(paddle.base.core.DataType, str(name).partition("(")[0].upper(), None)
    if dtype is None:
        raise Error(f"Paddle does not know its dtype {name!r}")
    return dtype


def operand_as_attribute(operand: Any, parameter: Parameter) -> Any:
    """A saved program passes axes, shapes and factors as small tensors."""
    if isinstance(operand, list):
        return [tensor.item() for tensor in operand]
    is_list = "IntArray" in parameter.type or "vector" in parameter.type
    return operand.reshape(-1).tolist() if is_list else operand.item()


def arguments_for(
    name: str, operands: Sequence[Any], attributes: Mapping[str, Any], *, allow_defaults: bool
) -> list[Any]:
    import paddle

    remaining = list(operands)
    arguments: list[Any] = []
    parameters = parameters_of(name)
    for position, parameter in enumerate(parameters):
        if "Tensor" in parameter.type and remaining:
            arguments.append(to_paddle(remaining.pop(0)))
        elif "Place" in parameter.type:
            arguments.append(paddle.CPUPlace())
        elif "DataType" in parameter.type and parameter.name in attributes:
            arguments.append(dtype_named(attributes[parameter.name]))
        elif "Tensor" not in parameter.type and parameter.name in attributes:
            arguments.append(attributes[parameter.name])
        elif remaining:
            arguments.append(operand_as_attribute(remaining.pop(0), parameter))
        elif allow_defaults and all(is_newer(later, attributes) for later in parameters[position:]):
            break
        else:
            raise Error(f"Paddle needs its '{parameter.name}', which the program does not give")
    if remaining:
        raise Error(f"the program gives it more operands than Paddle {paddle.__version__} takes")
    return arguments


def is_newer(parameter: Parameter, attributes: Mapping[str, Any]) -> bool:
    """Whether the program was saved before Paddle had it. A Scalar may instead be complex."""
    absent = parameter.name not in attributes
    return absent and parameter.has_default and "Scalar" not in parameter.type


def run_in_paddle(
    name: str, operands: Sequence[Any], attributes: Mapping[str, Any], *, allow_defaults: bool
) -> Any:
    import paddle

    advice = f'supply it as ops={{"{name}": function}}'
    if name.endswith("_"):
        raise Error(f"it writes over an operand, which graphc would not see; {advice}")
    if name not in declarations() or not hasattr(paddle._C_ops, name):
        raise Error(f"neither graphc nor Paddle {paddle.__version__} has it; {advice}")
    with (
        paddle.base.dygraph.guard(paddle.CPUPlace()),
        paddle.no_grad(),
        paddle.amp.auto_cast(False),
    ):
        arguments = arguments_for(name, operands, attributes, allow_defaults=allow_defaults)
        return from_paddle(getattr(paddle._C_ops, name)(*arguments))
