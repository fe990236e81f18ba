"""The workloads on which compile times are compared, written once for JAX and PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

TOKENS, HIDDEN, HEADS, FEED_FORWARD = 128, 1024, 16, 2816
HEAD = HIDDEN // HEADS
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Library:
    """The functions that the two spell differently. Each works along the last axis."""

    rsqrt: Callable[..., Any]
    softmax: Callable[..., Any]
    concatenate: Callable[..., Any]
    silu: Callable[..., Any]
    tanh_gelu: Callable[..., Any]
    layer_norm: Callable[..., Any]

    def rms_norm(self, x: Any, scale: Any) -> Any:
        return x * self.rsqrt((x * x).mean(axis=-1, keepdims=True) + 1e-6) * scale

    def add_rms_norm(self, x: Any, residual: Any, scale: Any) -> Any:
        total = x + residual
        return total, self.rms_norm(total, scale)


ATTENTION_WEIGHTS: list[Shape] = [(HIDDEN,), *[(HIDDEN, HIDDEN)] * 4]
FEED_FORWARD_WEIGHTS: list[Shape] = [
    (HIDDEN,),
    (HIDDEN, FEED_FORWARD),
    (HIDDEN, FEED_FORWARD),
    (FEED_FORWARD, HIDDEN),
]


def decoder(library: Library, layers: int) -> Callable[..., Any]:
    def forward(*inputs: Any) -> Any:
        x, cos, sin, mask = inputs[:4]
        weights = iter(inputs[4:])

        def project(normed: Any) -> Any:
            return (normed @ next(weights)).reshape(1, TOKENS, HEADS, HEAD).swapaxes(1, 2)

        def rotate(heads: Any) -> Any:
            low, high = heads[..., : HEAD // 2], heads[..., HEAD // 2 :]
            return heads * cos + library.concatenate([-high, low]) * sin

        for _ in range(layers):
            normed = library.rms_norm(x, next(weights))
            queries, keys = rotate(project(normed)), rotate(project(normed))
            attention = library.softmax(queries @ keys.swapaxes(2, 3) * HEAD**-0.5 + mask)
            mixed = (attention @ project(normed)).swapaxes(1, 2).reshape(1, TOKENS, HIDDEN)
            x = x + mixed @ next(weights)
            normed = library.rms_norm(x, next(weights))
            x = x + (library.silu(normed @ next(weights)) * (normed @ next(weights))) @ next(
                weights
            )
        return library.rms_norm(x, next(weights))

    return forward


def program(library: Library, name: str) -> tuple[Callable[..., Any], list[Shape]]:
    """A function and the shapes of its float32 inputs, as in paddle_models/workloads.py."""
    if name == "softmax":
        return library.softmax, [(4096, 4096)]
    if name == "layer_norm":
        return library.layer_norm, [(8192, 1024), (1024,), (1024,)]
    if name == "bias_gelu":
        return lambda x, bias: library.tanh_gelu(x + bias), [(8192, 4096), (4096,)]
    if name == "add_rms_norm":
        return library.add_rms_norm, [(8192, 1024), (8192, 1024), (1024,)]
    layers = int(name.removeprefix("llama"))
    inputs: list[Shape] = [(1, TOKENS, HIDDEN), (TOKENS, HEAD), (TOKENS, HEAD), (TOKENS, TOKENS)]
    weights = (ATTENTION_WEIGHTS + FEED_FORWARD_WEIGHTS) * layers
    return decoder(library, layers), [*inputs, *weights, (HIDDEN,)]
