"""Compiles Triton kernels for a named card, which needs neither a GPU nor PyTorch."""

import os
import re
from collections.abc import Sequence
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from .emulation import PeerKernel


def without_debug_sections(ptx: str) -> str:
    return re.sub(r"\.section\s+\.debug_\w+\s*\{.*?\}", "", ptx, flags=re.DOTALL)


def from_compiled(compiled: Any, parameters: int) -> PeerKernel:
    ptx = without_debug_sections(compiled.asm["ptx"])
    declared = len(re.findall(rf"\.param .* {compiled.name}_param_\d+", ptx))
    return PeerKernel(
        ptx=ptx,
        entry=compiled.name,
        threads=32 * compiled.metadata.num_warps,
        shared_bytes=compiled.metadata.shared,
        cubin=compiled.asm["cubin"],
        null_pointers=declared - parameters,
    )


def compile_triton(
    function: Any, dtypes: Sequence[str], warps: int, stages: int, **constants: object
) -> PeerKernel:
    """For sm_80. `dtypes` are those of the leading pointers, such as "fp16"."""
    os.environ.update(TRITON_DISABLE_LINE_INFO="1", TRITON_DEFAULT_FP_FUSION="1")
    types = [f"*{dtype}" for dtype in dtypes] + ["constexpr"] * len(constants)
    # Triton's launcher would find this out from the pointers themselves.
    alignment = {(index,): [["tt.divisibility", 16]] for index in range(len(dtypes))}
    signature = dict(zip(function.arg_names, types, strict=True))
    compiled = triton.compile(
        ASTSource(function, signature, constants, alignment),
        target=GPUTarget("cuda", 80, 32),
        options={"num_warps": warps, "num_stages": stages},
    )
    return from_compiled(compiled, len(dtypes))
