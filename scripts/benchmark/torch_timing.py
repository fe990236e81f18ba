"""Times one workload on a GPU, under torch.compile and eagerly, and prints both as JSON.

Usage: python -m benchmark.torch_timing WORKLOAD DTYPE SHAPE...   with shapes such as 8192,1024

As in `graphc profile --device cuda`, events time launches on rotating inputs that together are
larger than L2. The launches are replayed from a CUDA graph, so Python's overhead is left out.
"""

import json
import math
import statistics
import sys
from collections.abc import Callable
from typing import Any

import torch

from peers.torch_workloads import function_of, input_shapes

ROTATED_BYTES = 512 << 20
REPLAYS = 20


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
    shapes = input_shapes(workload, dims)
    function = function_of(workload)
    if function is None:
        print(json.dumps({"seconds": None, "eager": None}))
        return
    input_bytes = sum(map(math.prod, shapes)) * getattr(torch, dtype).itemsize
    copies = max(4, math.ceil(ROTATED_BYTES / input_bytes))
    input_sets = [
        [torch.rand(shape, dtype=getattr(torch, dtype), device="cuda") for shape in shapes]
        for _ in range(copies)
    ]
    with torch.no_grad():
        compiled = torch.compile(function, dynamic=workload.endswith("_dynamic"))
        seconds = seconds_per_call(compiled, input_sets)
        print(json.dumps({"seconds": seconds, "eager": seconds_per_call(function, input_sets)}))


if __name__ == "__main__":
    main()
