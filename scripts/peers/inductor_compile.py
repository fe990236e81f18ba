"""Compiles one workload with Inductor for an H100, and prints its figures as JSON.

Usage: python -m peers.inductor_compile WORKLOAD   with TORCHINDUCTOR_CACHE_DIR naming its cache
"""

import json
import re
import sys
import time

import torch
from torch._dynamo.utils import counters

from .deviceless_inductor import prepare_compilation, pretend_card
from .programs import program
from .torch_workloads import TORCH


def main() -> None:
    pretend_card(90)
    compile_graph = prepare_compilation(*program(TORCH, sys.argv[1]), torch.float32)
    start = time.perf_counter()
    module = compile_graph()
    seconds = time.perf_counter() - start
    launched = re.findall(r"^ +(triton_\w+)\.run\(", module, re.MULTILINE)
    figures = {
        "seconds": seconds,
        "launches": len(launched),
        "library_calls": len(re.findall(r"^ +extern_kernels\.\w+\(", module, re.MULTILINE)),
        "unique_kernels": len(set(launched)),
        "was_cached": counters["inductor"]["fxgraph_cache_hit"] > 0,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
