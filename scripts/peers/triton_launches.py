"""Triton's best float16 product and attention for an A100, by graphc's estimate."""

import math
from collections.abc import Iterator
from itertools import islice, product

from . import triton_kernels
from .counting import Candidate, Counts, count_best
from .emulation import Noise
from .triton_build import compile_triton

MULTIPROCESSORS = 108
SHARED_BYTES = 48 * 1024  # What graphc's default kernels may use.
CONFIGS = 8
LEAST_CONFIGS = 6


def choose(candidates: Iterator[Candidate], blocks: int) -> Counts:
    tried = list(islice(candidates, CONFIGS))
    if len(tried) < LEAST_CONFIGS:
        raise ValueError(f"only {len(tried)} of Triton's configs fill the card and fit")
    return count_best(tried, blocks)


def halves(*shape: int) -> Noise:
    return Noise(2 * math.prod(shape), "float16")


def product_candidates(m: int, k: int, n: int) -> Iterator[Candidate]:
    """The tiles that reuse most come first, each at the two greatest depths that fit."""
    tiles = sorted(product((256, 128, 64, 32, 16), repeat=2), key=lambda t: sum(t) / math.prod(t))
    for rows, columns in tiles:
        grid = (-(-m // rows), -(-n // columns))
        is_wasteful = rows > max(m, 16) or columns > max(n, 16) or rows * columns > 128 * 256
        if is_wasteful or math.prod(grid) < MULTIPROCESSORS:
            continue
        # With S stages Triton keeps S - 1 tiles in shared memory.
        pipelines = [
            (depth, stages)
            for depth, stages in ((256, 3), (128, 4), (128, 3), (64, 4), (64, 3), (32, 4), (32, 3))
            if depth <= k and 2 * (rows + columns) * depth * (stages - 1) <= SHARED_BYTES
        ]
        area = rows * columns
        warp_counts = (8,) if area > 128 * 128 else (4,) if area > 32 * 32 else (1, 2, 4)
        for (depth, stages), warps in product(pipelines[:2], warp_counts):
            kernel = compile_triton(
                triton_kernels.product, ["fp16"] * 3, warps, stages,
                M=m, K=k, N=n, TILE_M=rows, TILE_N=columns, TILE_K=depth,
                A_TRANSPOSED=False, B_TRANSPOSED=False, PRECISION="tf32",
            )  # fmt: skip
            if kernel.shared_bytes <= SHARED_BYTES:
                config = f"{rows}x{columns}x{depth}, {warps} warps, {stages} stages"
                yield Candidate(config, kernel, grid, [halves(m, k), halves(k, n), halves(m, n)])


def attention_candidates(heads: int, tokens: int, width: int, causal: bool) -> Iterator[Candidate]:
    shapes = product(((128, 4), (128, 8), (64, 4)), (64, 32, 16), (3, 2))
    for (queries, warps), keys, stages in sorted(shapes, key=lambda s: -s[0][0] * s[1]):
        if 4 * width * keys * (stages - 1) > SHARED_BYTES:
            continue
        kernel = compile_triton(
            triton_kernels.attention, ["fp16"] * 4, warps, stages,
            TOKENS=tokens, WIDTH=width, QUERIES=queries, KEYS=keys, CAUSAL=causal,
        )  # fmt: skip
        grid = (tokens // queries, heads)
        if kernel.shared_bytes <= SHARED_BYTES and math.prod(grid) >= MULTIPROCESSORS:
            config = f"{queries} queries, {keys} keys, {warps} warps, {stages} stages"
            yield Candidate(config, kernel, grid, [halves(heads, tokens, width)] * 4)


def count_workload(name: str, shapes: list[list[int]]) -> Counts:
    if name.startswith("product"):
        (m, k), (_, n) = shapes
        return choose(product_candidates(m, k, n), blocks=16)
    batch, heads, tokens, width = shapes[0]
    causal = "causal" in name
    # The blocks of causal attention differ in their work, so all of them are run.
    blocks = batch * heads * tokens if causal else 16
    return choose(attention_candidates(batch * heads, tokens, width, causal), blocks)
