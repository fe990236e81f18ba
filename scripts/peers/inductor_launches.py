"""Counts the kernels that Inductor writes for one workload, for sm_80, and prints them as JSON.

Usage: python -m peers.inductor_launches WORKLOAD DTYPE SHAPE...

Inductor would time each of a kernel's configs. Here the one with the lowest estimate is taken.
"""

import json
import os
import sys
from typing import Any

import torch

from .counting import Candidate, Counts, count_best
from .deviceless_inductor import prepare_compilation, pretend_card, returning
from .emulation import Argument, Noise
from .torch_workloads import function_of, input_shapes
from .triton_build import from_compiled


def as_argument(value: Any) -> Argument:
    if isinstance(value, int):
        return value
    return Noise(value.untyped_storage().nbytes(), str(value.dtype).removeprefix("torch."))


def as_candidate(autotuner: Any, result: Any, values: tuple[Any, ...]) -> Candidate:
    values, grid = autotuner._interpret_args_grid(values, result.config)
    types = result.compile_meta["signature"].values()
    passed = [value for value, kind in zip(values, types, strict=False) if kind != "constexpr"]
    kernel = from_compiled(result.kernel, len(passed))
    config = " ".join(f"{name}={value}" for name, value in result.config.kwargs.items())
    config += f", {result.config.num_warps} warps"
    return Candidate(config, kernel, grid, [*map(as_argument, passed)])


def count_launches(module: str, inputs: list[Any]) -> list[Counts]:
    """Runs Inductor's own wrapper on tensors that hold no data, and notes each launch."""
    from torch._inductor.codecache import PyCodeCache
    from torch._inductor.runtime.triton_heuristics import CachingAutotuner

    launches = []

    def note(autotuner: Any, *values: Any, **_: object) -> None:
        results = autotuner.compile_results
        launches.append(
            count_best([as_candidate(autotuner, each, values) for each in results], 256)
        )

    def allocate(shape: Any, strides: Any, dtype: Any) -> Any:
        return torch.empty_strided(shape, strides, dtype=dtype, device="meta")

    CachingAutotuner.run = note
    wrapper = PyCodeCache.load(module)
    vars(wrapper).update(empty_strided_cuda=allocate, get_raw_stream=returning(0))
    wrapper.call(inputs)
    return launches


def main() -> None:
    workload, dtype_name, *dims = sys.argv[1:]
    os.environ["TRITON_DISABLE_LINE_INFO"] = "1"
    pretend_card(80)
    function, shapes = function_of(workload), input_shapes(workload, dims)
    if function is None:
        sys.exit(f"no workload is named {workload}")
    dtype = getattr(torch, dtype_name)
    module = prepare_compilation(function, shapes, dtype)()
    inputs = [torch.empty(shape, dtype=dtype, device="meta") for shape in shapes]
    print(json.dumps(count_launches(module, inputs)))


if __name__ == "__main__":
    main()
