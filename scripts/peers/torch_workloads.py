"""The benchmark workloads in PyTorch."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch.nn import functional

from .programs import Library, program

TORCH = Library(
    rsqrt=torch.rsqrt,
    softmax=lambda x: x.softmax(-1),
    concatenate=lambda parts: torch.cat(parts, -1),
    silu=functional.silu,
    tanh_gelu=lambda x: functional.gelu(x, approximate="tanh"),
    layer_norm=lambda x, scale, bias: functional.layer_norm(x, scale.shape, scale, bias),
)


def bn_relu_add(x: Any, residual: Any, mean: Any, variance: Any, scale: Any, bias: Any) -> Any:
    return functional.relu(functional.batch_norm(x, mean, variance, scale, bias) + residual)


# A workload's name starts with one of these.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "softmax": TORCH.softmax,
    "short_rows": TORCH.softmax,
    "long_rows": TORCH.softmax,
    "layer_norm": TORCH.layer_norm,
    "odd_rows": TORCH.layer_norm,
    "bias_gelu": lambda x, bias: TORCH.tanh_gelu(x + bias),
    "add_rms_norm": TORCH.add_rms_norm,
    "bn_relu_add": bn_relu_add,
    "column_sum": lambda x: x.sum(0),
    "total_sum": lambda x: x.sum(),
    # Paddle's result is dense and row-major, and PyTorch's would otherwise be transposed.
    "transpose_add": lambda x, y: (x.t() + y).contiguous(),
    "product": torch.matmul,
    "attention": functional.scaled_dot_product_attention,
    "causal_attention": partial(functional.scaled_dot_product_attention, is_causal=True),
}


def function_of(workload: str) -> Callable[..., Any] | None:
    if workload.startswith("llama"):
        return program(TORCH, workload)[0]
    return next((FUNCTIONS[start] for start in FUNCTIONS if workload.startswith(start)), None)


def input_shapes(workload: str, dims: Sequence[str]) -> list[list[int]]:
    """`dims` has a text such as "8192,1024" for each input of the Paddle program."""
    if workload.startswith("llama"):
        return [list(shape) for shape in program(TORCH, workload)[1]]
    shapes = [[int(dim) for dim in shape.split(",")] for shape in dims]
    # Batch norm's vectors are weights there, so they are not among its inputs.
    return shapes + ([[shapes[0][1]]] * 4 if workload.startswith("bn_relu_add") else [])
