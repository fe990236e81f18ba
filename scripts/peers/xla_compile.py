"""Compiles one workload with XLA for an H100 that is not there, and prints its figures as JSON.

Usage: python -m peers.xla_compile WORKLOAD   with XLA_FLAGS as benchmark/peer_runs.py sets them
"""

import json
import math
import re
import sys
import time
from collections.abc import Iterator
from typing import Any

import jax
from jax.experimental import topologies

from .programs import Library, program

# XLA's GpuTargetConfigProto, in text form.
H100 = """
platform_name: "CUDA"
device_description_str: "NVIDIA H100 80GB HBM3"
runtime_version { major: 12 minor: 9 }
dnn_version_info { major: 9 minor: 10 }
gpu_device_info {
  cuda_compute_capability { major: 9 feature_extension: ACCELERATED_FEATURES }
  core_count: 132  fpus_per_core: 128  clock_rate_ghz: 1.98
  device_memory_size: 84942979072  memory_bandwidth: 3352320000000  l2_cache_size: 52428800
  threads_per_warp: 32  threads_per_block_limit: 1024  threads_per_core_limit: 2048
  registers_per_block_limit: 65536  registers_per_core_limit: 65536
  shared_memory_per_block: 49152  shared_memory_per_block_optin: 232448
  shared_memory_per_core: 233472
  block_dim_limit_x: 2147483647  block_dim_limit_y: 65535  block_dim_limit_z: 65535
}
"""


def layer_norm(x: Any, scale: Any, bias: Any) -> Any:
    centred = x - x.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt((centred**2).mean(-1, keepdims=True) + 1e-5) * scale + bias


JAX = Library(
    rsqrt=jax.lax.rsqrt,
    softmax=jax.nn.softmax,
    concatenate=lambda parts: jax.numpy.concatenate(parts, axis=-1),
    silu=jax.nn.silu,
    tanh_gelu=jax.nn.gelu,
    layer_norm=layer_norm,
)


def launch_bytes(hlo: str, *opcodes: str) -> Iterator[int]:
    """For each launch of these kinds, the size of its operands and results."""
    sizes: dict[str, int] = {}
    for line in hlo.partition("\nENTRY")[2].splitlines():
        if found := re.search(r"(%\S+) = (.*?) ([a-z-]+)\(([^)]*)\)", line):
            name, result, opcode, operands = found.groups()
            # cuBLAS's workspace is a result too.
            result = re.sub(r"s8\[\d+\]", "", result) if opcode == "custom-call" else result
            sizes[name] = sum(
                int(bits or 8) // 8 * math.prod(map(int, re.findall(r"\d+", dims)))
                for bits, dims in re.findall(r"(?:pred|[fsu](\d+))\[([\d,]*)\]", result)
            )
            if opcode in opcodes:
                yield sum(sizes[value] for value in {name, *re.findall(r"%[\w.-]+", operands)})


def main() -> None:
    function, shapes = program(JAX, sys.argv[1])
    topology = topologies.get_topology_desc("h100", "cuda", target_config=H100, topology="1x1x1")
    card = jax.sharding.SingleDeviceSharding(topology.devices[0])
    inputs = [jax.ShapeDtypeStruct(shape, "float32", sharding=card) for shape in shapes]
    lowered = jax.jit(function).lower(*inputs)
    start = time.perf_counter()
    compiled = lowered.compile()
    seconds = time.perf_counter() - start
    hlo = compiled.as_text()
    figures = {
        "seconds": seconds,
        "bytes": sum(launch_bytes(hlo, "fusion", "copy")),
        "library_bytes": list(launch_bytes(hlo, "custom-call")),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
