"""A matrix product, attention and arithmetic in Triton, after the structure of its tutorials.

Sizes are constants, as they are in graphc's kernels for a static shape. Triton reads the
annotations itself, so run-time parameters have none.
"""
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-decorators

import triton
import triton.language as tl


@triton.jit
def product(
    a,
    b,
    c,
    M: tl.constexpr,
    K: tl.constexpr,
    N: tl.constexpr,
    TILE_M: tl.constexpr,
    TILE_N: tl.constexpr,
    TILE_K: tl.constexpr,
    A_TRANSPOSED: tl.constexpr,
    B_TRANSPOSED: tl.constexpr,
    PRECISION: tl.constexpr,
):
    m = tl.program_id(0) * TILE_M + tl.arange(0, TILE_M)[:, None]
    n = tl.program_id(1) * TILE_N + tl.arange(0, TILE_N)[None, :]
    k = tl.arange(0, TILE_K)
    a += k[None, :] * M + m if A_TRANSPOSED else m * K + k[None, :]
    b += n * K + k[:, None] if B_TRANSPOSED else k[:, None] * N + n
    # A mask that is always true is folded away.
    has_row = (m < M) | (M % TILE_M == 0)
    has_column = (n < N) | (N % TILE_N == 0)
    sums = tl.zeros((TILE_M, TILE_N), tl.float32)
    for done in range(0, K, TILE_K):
        is_left = (k < K - done) | (K % TILE_K == 0)
        a_tile = tl.load(a, has_row & is_left[None, :], 0.0)
        b_tile = tl.load(b, has_column & is_left[:, None], 0.0)
        sums = tl.dot(a_tile, b_tile, sums, input_precision=PRECISION)
        a += TILE_K * M if A_TRANSPOSED else TILE_K
        b += TILE_K if B_TRANSPOSED else TILE_K * N
    tl.store(c + m * N + n, sums.to(c.dtype.element_ty), has_row & has_column)


@triton.jit
def arithmetic(a, b, c, COUNT: tl.constexpr):
    """One element for each thread, so that none are paired."""
    at = tl.arange(0, COUNT)
    x, y = tl.load(a + at), tl.load(b + at)
    tl.store(c + at, x + y)
    tl.store(c + COUNT + at, x - y)
    tl.store(c + 2 * COUNT + at, x * y)


@triton.jit
def attend_to_keys(
    state, query, keys, values, tokens, first, end, KEYS: tl.constexpr, MASKED: tl.constexpr
):
    """Advances an online softmax over the keys from `first` to `end`."""
    top, mass, mixed = state
    width: tl.constexpr = query.shape[1]
    to_base_2: tl.constexpr = 1.4426950408889634 * width**-0.5
    tile = tl.arange(0, KEYS)[:, None] * width + tl.arange(0, width)[None, :]
    for key in range(first, end, KEYS):
        logits = tl.dot(query, tl.load(keys + key * width + tile).T)
        if MASKED:
            is_visible = key + tl.arange(0, KEYS)[None, :] <= tokens[:, None]
            logits = tl.where(is_visible, logits, -1e30)
        new_top = tl.maximum(top, tl.max(logits, 1) * to_base_2)
        decay = tl.exp2(top - new_top)
        weights = tl.exp2(logits * to_base_2 - new_top[:, None])
        mass = mass * decay + tl.sum(weights, 1)
        value_tile = tl.load(values + key * width + tile)
        mixed = tl.dot(weights.to(query.dtype), value_tile, mixed * decay[:, None])
        top = new_top
    return top, mass, mixed


@triton.jit
def attention(
    q,
    k,
    v,
    out,
    TOKENS: tl.constexpr,
    WIDTH: tl.constexpr,
    QUERIES: tl.constexpr,
    KEYS: tl.constexpr,
    CAUSAL: tl.constexpr,
):
    head = tl.program_id(1) * TOKENS * WIDTH
    first = tl.program_id(0) * QUERIES
    tokens = first + tl.arange(0, QUERIES)
    tile = head + tokens[:, None] * WIDTH + tl.arange(0, WIDTH)[None, :]
    query = tl.load(q + tile)
    state = (
        tl.full((QUERIES,), -1e30, tl.float32),
        tl.zeros((QUERIES,), tl.float32),
        tl.zeros((QUERIES, WIDTH), tl.float32),
    )
    k += head
    v += head
    if CAUSAL:
        state = attend_to_keys(state, query, k, v, tokens, 0, first, KEYS, False)
        state = attend_to_keys(state, query, k, v, tokens, first, first + QUERIES, KEYS, True)
    else:
        state = attend_to_keys(state, query, k, v, tokens, 0, TOKENS, KEYS, False)
    tl.store(out + tile, (state[2] / state[1][:, None]).to(query.dtype))
