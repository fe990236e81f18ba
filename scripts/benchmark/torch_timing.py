"""Times one workload under torch.compile, on a GPU, and prints {"seconds": ...}.

Usage: torch_timing.py WORKLOAD DTYPE SHAPE...   with a shape such as 8192,1024 for each input

As in `graphc profile --device cuda`, events time launches on rotating inputs that together are
larger than L2. The launches are replayed from a CUDA graph, so Python's overhead is left out.
"""

import json
import math
import statistics
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn import functional

ROTATED_BYTES = 512 << 20
REPLAYS = 20


def softmax(x: Any) -> Any:
    return x.softmax(-1)


def layer_norm(x: Any, scale: Any, bias: Any) -> Any:
    return functional.layer_norm(x, x.shape[-1:], scale, bias)


def add_rms_norm(x: Any, residual: Any, scale: Any) -> Any:
    h = x + residual
    return h, h * torch.rsqrt((h * h).mean(-1, keepdim=True) + 1e-6) * scale


def bn_relu_add(x: Any, residual: Any, mean: Any, variance: Any, scale: Any, bias: Any) -> Any:
    return functional.relu(functional.batch_norm(x, mean, variance, scale, bias) + residual)


# A workload's name starts with one of these.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "softmax": softmax,
    "short_rows": softmax,
    "long_rows": softmax,
    "layer_norm": layer_norm,
    "odd_rows": layer_norm,
    "bias_gelu": lambda x, bias: functional.gelu(x + bias, approximate="tanh"),
    "add_rms_norm": add_rms_norm,
    "bn_relu_add": bn_relu_add,
    "column_sum": lambda x: x.sum(0),
    "total_sum": lambda x: x.sum(),
    # Paddle's result is dense and row-major, and PyTorch's would otherwise be transposed.
    "transpose_add": lambda x, y: (x.t() + y).contiguous(),
}


def function_of(workload: str) -> Callable[..., Any] | None:
    return next((FUNCTIONS[start] for start in FUNCTIONS if workload.startswith(start)), None)


def draw_inputs(workload: str, dtype: str, shapes: Sequence[list[int]], device: str) -> list[Any]:
    # Batch norm's vectors are weights in the Paddle program, so they are not among its inputs.
    weights = [[shapes[0][1]]] * 4 if workload.startswith("bn_relu_add") else []
    return [
        torch.rand(shape, dtype=getattr(torch, dtype), device=device)
        for shape in [*shapes, *weights]
    ]


def seconds_per_call(function: Callable[..., Any], input_sets: list[list[Any]]) -> float:
    function(*input_sets[0])
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        # Holding the results gives each call output buffers of its own.
        results = [function(*inputs) for inputs in input_sets]

    milliseconds = []
    for _ in range(REPLAYS):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        milliseconds.append(float(start.elapsed_time(end)))
    return statistics.median(milliseconds) / 1000 / len(results)


def main() -> None:
    workload, dtype, *dims = sys.argv[1:]
    shapes = [[int(dim) for dim in shape.split(",")] for shape in dims]
    function = function_of(workload)
    if function is None:
        print(json.dumps({"seconds": None}))
        return
    input_bytes = sum(map(math.prod, shapes)) * getattr(torch, dtype).itemsize
    copies = max(4, math.ceil(ROTATED_BYTES / input_bytes))
    input_sets = [draw_inputs(workload, dtype, shapes, "cuda") for _ in range(copies)]
    with torch.no_grad():
        compiled = torch.compile(function, dynamic=workload.endswith("_dynamic"))
        print(json.dumps({"seconds": seconds_per_call(compiled, input_sets)}))


if __name__ == "__main__":
    main()
