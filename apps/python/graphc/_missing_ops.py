"""Runs the ops that graphc lacks, through the user's functions or through Paddle."""

import json
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from numpy.typing import NDArray

from graphc._errors import Error, notify
from graphc._paddle_ops import run_in_paddle
from graphc._tensors import plain_array

OpFunction = Callable[..., Any]
CUSTOM_PREFIX = "custom_op."


def decode_attributes(text: str) -> dict[str, Any]:
    """From a bundle's form, in which each value names its type."""
    attributes: dict[str, Any] = {}
    for name, typed in json.loads(text).items():
        ((kind, value),) = typed.items()
        if kind == "float":
            value = float(value)
        elif kind == "floats":
            value = [float(item) for item in value]
        attributes[name] = value
    return attributes


def group_operands(tensors: Sequence[NDArray[Any]], layout: Sequence[str]) -> list[Any]:
    """Each is an array, a list of arrays, or None where the program gives none."""
    remaining = iter(tensors)
    operands: list[Any] = []
    for kind, *details in map(str.split, layout):
        if kind == "list":
            operands.append([next(remaining) for _ in range(int(details[0]))])
        else:
            operands.append(next(remaining) if kind == "tensor" else None)
    return operands


def flatten_results(returned: Any, layout: Sequence[str]) -> list[NDArray[Any] | None]:
    """None stands for a result that the program never reads."""
    is_one_list = len(layout) == 1 and layout[0].startswith("list")
    is_several = isinstance(returned, tuple | list) and not is_one_list
    results = list(returned) if is_several else [returned]
    if len(results) > len(layout):
        raise ValueError(f"it returned {len(results)} results, and the op has {len(layout)}")
    results += [None] * (len(layout) - len(results))

    flat: list[NDArray[Any] | None] = []
    for index, (result, description) in enumerate(zip(results, layout, strict=True)):
        kind, *details = description.split()
        if kind == "absent":
            continue
        if "unused" in details:
            # Paddle leaves some of these out, and declares others with the wrong dtype.
            flat += [None] * (int(details[0]) if kind == "list" else 1)
        elif result is None:
            raise ValueError(f"it did not return result {index}, which the program reads")
        else:
            flat += map(plain_array, result if kind == "list" else [result])
    return flat


class MissingOps:
    def __init__(self, missing: Collection[str], functions: Mapping[str, OpFunction]) -> None:
        """`missing` names the program's ops that graphc cannot run."""
        self.functions: dict[str, OpFunction] = {}
        for name, function in functions.items():
            if not callable(function):
                raise Error(f"ops['{name}'] must be a function, not {type(function).__name__}")
            full_name = CUSTOM_PREFIX + name if CUSTOM_PREFIX + name in missing else name
            if full_name in missing:
                self.functions[full_name] = function
            else:
                notify(
                    f"ops['{name}'] is not used: this program lacks {sorted(missing) or 'no op'}"
                )
        self._has_paddle = find_spec("paddle") is not None if missing else False
        self._failure = threading.local()

        if others := ", ".join(sorted(set(missing) - set(self.functions))):
            notify(
                f"graphc lacks these ops, so Paddle runs them on the CPU: {others}"
                if self._has_paddle
                else f"this model cannot run until Paddle is installed or ops= supplies: {others}"
            )

    def run(
        self, name: str, attributes: str, tensors: list[NDArray[Any]], result_count: int
    ) -> list[NDArray[Any] | None] | str:
        """The runtime calls this. No exception can pass through it, so a failure is a message."""
        try:
            # The runtime's memory is valid only during this call.
            copies = [tensor.copy() for tensor in tensors]
            return self._run(name, decode_attributes(attributes), copies, result_count)
        except BaseException as error:
            self._failure.cause = error
            return str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"

    @contextmanager
    def chaining_failures(self) -> Iterator[None]:
        """Around a run: gives its Error the op's own exception as the cause."""
        try:
            yield
        except Error as error:
            cause = vars(self._failure).pop("cause", None)
            if cause is not None and not isinstance(cause, Exception):
                raise cause from None
            raise error from cause

    def _run(
        self, name: str, attributes: dict[str, Any], tensors: list[NDArray[Any]], result_count: int
    ) -> list[NDArray[Any] | None]:
        # Bundles of the first release, and legacy ops, have no layouts.
        layout = attributes.pop("graphc.operands", None)
        result_layout = attributes.pop("graphc.results", ["tensor"] * result_count)
        operands = tensors if layout is None else group_operands(tensors, layout)
        if name in self.functions:
            return flatten_results(self.functions[name](*operands, **attributes), result_layout)
        advice = f'supply it as ops={{"{name}": function}}'
        if not self._has_paddle:
            raise Error(f"graphc lacks it; install Paddle, or {advice}")
        if layout is None and (len(tensors) > 1 or result_count > 1):
            raise Error(
                "graphc lacks it, and cannot tell which of Paddle's operands and results are "
                f"which; export the model with Paddle 3 and compile it again, or {advice}"
            )
        returned = run_in_paddle(name, operands, attributes, allow_defaults=layout is not None)
        return flatten_results(returned, result_layout)
