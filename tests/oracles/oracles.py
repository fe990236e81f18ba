"""Tensor-core kernels that other people's tools wrote, each with the answer that it must give."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from peers import triton_kernels
from peers.cutlass_build import CutlassConfig, compile_cute, compile_cutlass
from peers.emulation import Output, PeerKernel, emulate
from peers.triton_build import compile_triton


def encode(values, dtype):
    if dtype != "bf16":
        return values.astype({"fp16": np.float16, "fp32": np.float32}[dtype], order="C")
    bits = values.astype(np.float32, order="C").view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def decode(stored):
    if stored.dtype == np.uint16:
        stored = (stored.astype(np.uint32) << 16).view(np.float32)
    return stored.astype(np.float64)


@dataclass(frozen=True)
class Oracle:
    kernel: PeerKernel
    grid: tuple
    inputs: list
    expected: np.ndarray
    sizes: tuple = ()
    tolerance: float = 0

    def is_right(self, kernel):
        result = np.empty_like(self.expected)
        emulate(kernel, self.grid, [*self.inputs, Output(result), *self.sizes])
        return bool(np.all(np.abs(decode(result) - decode(self.expected)) <= self.tolerance))


def factors(sizes, dtype, a_transposed, b_transposed, a_steps=8):
    """Multiples of 1/8, or finer in A, so that every sum is exact and so is the comparison."""
    m, k, n = sizes
    random = np.random.default_rng(0)
    a = random.integers(-a_steps, a_steps + 1, (m, k)) / a_steps
    b = random.integers(-8, 9, (k, n)) / 8
    stored = [encode(a.T if a_transposed else a, dtype), encode(b.T if b_transposed else b, dtype)]
    return stored, a @ b


def triton_product(
    dtype, sizes, tile=(64, 64, 32), warps=4, transposed=(False, False), precision="tf32"
):
    names = ("M", "K", "N", "TILE_M", "TILE_N", "TILE_K", "A_TRANSPOSED", "B_TRANSPOSED")
    constants = dict(zip(names, (*sizes, *tile, *transposed), strict=True))
    kernel = compile_triton(
        triton_kernels.product, [dtype] * 3, warps, 3, **constants, PRECISION=precision
    )
    # Three TF32 products, of a rounded factor and its remainder, keep the bits that one drops.
    inputs, expected = factors(sizes, dtype, *transposed, 2**14 if precision == "tf32x3" else 8)
    grid = (-(-sizes[0] // tile[0]), -(-sizes[2] // tile[1]))
    return Oracle(kernel, grid, inputs, encode(expected, dtype))


def triton_attention(causal):
    heads, tokens, width = 2, 192, 64
    constants = {"TOKENS": tokens, "WIDTH": width, "QUERIES": 64, "KEYS": 32, "CAUSAL": causal}
    kernel = compile_triton(triton_kernels.attention, ["fp16"] * 4, 4, 2, **constants)
    inputs = encode(np.random.default_rng(0).normal(size=(3, heads, tokens, width)), "fp16")
    q, k, v = decode(inputs)
    weights = np.exp(q @ k.swapaxes(1, 2) / width**0.5)
    weights = np.tril(weights) if causal else weights
    expected = encode(weights @ v / weights.sum(2, keepdims=True), "fp16")
    return Oracle(kernel, (tokens // 64, heads), list(inputs), expected, tolerance=2e-3)


def triton_half_arithmetic():
    count = 128
    kernel = compile_triton(triton_kernels.arithmetic, ["fp16"] * 3, 4, 1, COUNT=count)
    random = np.random.default_rng(0)
    a, b = encode(random.normal(size=(2, count)) * 2.0 ** random.integers(-16, 6, count), "fp16")
    return Oracle(kernel, (1,), [a, b], np.stack([a + b, a - b, a * b]))


def cutlass_product(*fields, **named):
    config = CutlassConfig(*fields, **named)
    # Whole tiles, because CUTLASS's epilogue reads shared memory that a ragged edge never wrote.
    sizes = (2 * config.block_tile[0], 168, 2 * config.block_tile[1])
    inputs, expected = factors(sizes, config.dtype, config.a_transposed, config.b_transposed)
    return Oracle(compile_cutlass(config), (2, 2), inputs, encode(expected, "fp32"), sizes)


def cute_product(b_transposed):
    inputs, expected = factors((16, 8, 8), "fp16", False, b_transposed)
    return Oracle(compile_cute(b_transposed), (1,), inputs, encode(expected, "fp32"))


RAGGED = (80, 176, 112)
BUILDERS: dict[str, Callable[[], Oracle]] = {
    "triton_f16": partial(triton_product, "fp16", RAGGED),
    "triton_bf16_transposed": partial(triton_product, "bf16", RAGGED, transposed=(True, True)),
    "triton_f16_8_bytes": partial(triton_product, "fp16", (70, 132, 68)),
    "triton_f16_4_bytes": partial(triton_product, "fp16", (70, 130, 66)),
    "triton_f16_narrow": partial(triton_product, "fp16", (16, 64, 32), (16, 16, 16), 2),
    "triton_f16_narrow_transposed": partial(
        triton_product, "fp16", (16, 64, 32), (16, 16, 16), 2, (False, True)
    ),
    "triton_tf32": partial(triton_product, "fp32", RAGGED),
    "triton_tf32x3": partial(triton_product, "fp32", (64, 64, 64), precision="tf32x3"),
    "triton_attention": partial(triton_attention, False),
    "triton_causal_attention": partial(triton_attention, True),
    "triton_half_arithmetic": triton_half_arithmetic,
    "cutlass_sm80_f16": partial(cutlass_product, 80, "fp16", 16, 8),
    "cutlass_sm80_bf16_k8": partial(cutlass_product, 80, "bf16", 8, 4, b_transposed=True),
    "cutlass_sm80_tf32": partial(cutlass_product, 80, "fp32", 8, 1, b_transposed=True),
    "cutlass_sm75_f16": partial(cutlass_product, 75, "fp16", 8, 8),
    "cute_sm75": partial(cute_product, False),
    "cute_sm75_transposed": partial(cute_product, True),
}


@cache
def oracle(name):
    return BUILDERS[name]()
