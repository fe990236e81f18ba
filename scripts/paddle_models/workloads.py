"""The benchmark workloads. They are saved without weights, which compiling does not need."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import paddle
from paddle import Tensor
from paddle.nn import functional

from . import networks
from .half import export_in_dtype
from .saving import Format, as_list, declare, save_program, static_graph
from .seeded import Input


@dataclass(frozen=True)
class Workload:
    function: Callable[..., Any]
    inputs: tuple[Input, ...]

    def in_dtype(self, dtype: str) -> "Workload":
        return replace(self, inputs=tuple(replace(spec, dtype=dtype) for spec in self.inputs))

    def with_dynamic_dims(self) -> "Workload":
        def dynamic(spec: Input) -> Input:
            return replace(spec, dynamic=tuple(range(len(spec.shape))))

        return replace(self, inputs=tuple(map(dynamic, self.inputs)))

    def shape_flags(self) -> list[str]:
        """The flags that give `graphc run` and `graphc profile` the sizes of dynamic inputs."""
        dynamic = (spec for spec in self.inputs if spec.dynamic)
        return [f"--shape={spec.name}={','.join(map(str, spec.shape))}" for spec in dynamic]


def workload(function: Callable[..., Any], **shapes: tuple[int, ...]) -> Workload:
    return Workload(function, tuple(Input(name, shape) for name, shape in shapes.items()))


def softmax(rows: int, columns: int) -> Workload:
    return workload(functional.softmax, x=(rows, columns))


def layer_norm(rows: int, columns: int) -> Workload:
    def function(x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], scale, bias)

    return workload(function, x=(rows, columns), scale=(columns,), bias=(columns,))


def bias_gelu(x: Tensor, bias: Tensor) -> Tensor:
    return functional.gelu(x + bias, approximate=True)


def add_rms_norm(x: Tensor, residual: Tensor, scale: Tensor) -> tuple[Tensor, Tensor]:
    h = x + residual
    return h, h * paddle.rsqrt(paddle.mean(h * h, axis=-1, keepdim=True) + 1e-6) * scale


def bn_relu_add(*shape: int) -> Workload:
    def function(x: Tensor, residual: Tensor) -> Tensor:
        norm = paddle.nn.BatchNorm2D(shape[1])
        norm.eval()
        return functional.relu(norm(x) + residual)

    return workload(function, x=shape, residual=shape)


def llama(layers: int) -> Workload:
    config = networks.LlamaConfig(layers=layers, hidden=1024, heads=16, feed_forward=2816)
    tokens = 128
    return workload(
        lambda *inputs: networks.Decoder(config)(*inputs),
        x=(1, tokens, config.hidden),
        cos=(tokens, config.head_size),
        sin=(tokens, config.head_size),
        mask=(tokens, tokens),
    )


def product(m: int, k: int, n: int) -> Workload:
    return workload(paddle.matmul, a=(m, k), b=(k, n)).in_dtype("float16")


def attention(*shape: int, causal: bool = False) -> Workload:
    """The shape is (batch, heads, tokens, width)."""

    def function(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        scores = paddle.matmul(q, k, transpose_y=True) * shape[3] ** -0.5
        if causal:
            scores += paddle.triu(paddle.full([shape[2]] * 2, float("-inf"), q.dtype), diagonal=1)
        return paddle.matmul(functional.softmax(scores), v)

    return workload(function, q=shape, k=shape, v=shape).in_dtype("float16")


FLOAT32 = {
    "softmax": softmax(4096, 4096),
    "layer_norm": layer_norm(8192, 1024),
    "bias_gelu": workload(bias_gelu, x=(8192, 4096), bias=(4096,)),
    "add_rms_norm": workload(add_rms_norm, x=(8192, 1024), residual=(8192, 1024), scale=(1024,)),
    "llama4": llama(4),
    "llama32": llama(32),
    "bn_relu_add_56": bn_relu_add(64, 256, 56, 56),
    "bn_relu_add_7": bn_relu_add(64, 2048, 7, 7),
    "column_sum": workload(lambda x: x.sum(axis=0), x=(16384, 1024)),
    "total_sum": workload(paddle.sum, x=(8192, 4096)),
    "transpose_add": workload(lambda x, y: x.transpose([1, 0]) + y, x=(4096, 4096), y=(4096, 4096)),
    "short_rows": softmax(262144, 32),
    "long_rows": softmax(256, 131072),
    "odd_rows": layer_norm(8191, 1023),
}


def half_and_dynamic_forms() -> Iterator[tuple[str, Workload]]:
    for name in ("softmax", "layer_norm", "bias_gelu"):
        yield f"{name}_float16", FLOAT32[name].in_dtype("float16")
        yield f"{name}_bfloat16", FLOAT32[name].in_dtype("bfloat16")
        yield f"{name}_dynamic", FLOAT32[name].with_dynamic_dims()


PRODUCT_SIZES = [
    (4096, 4096, 4096),
    (128, 1024, 2816),
    (1, 4096, 11008),
    (64, 16384, 512),
    (50176, 64, 64),
]
ON_TENSOR_CORES = {
    **{f"product_{m}x{k}x{n}": product(m, k, n) for m, k, n in PRODUCT_SIZES},
    "attention": attention(8, 12, 512, 64),
    "causal_attention": attention(1, 32, 2048, 128, causal=True),
}

WORKLOADS = FLOAT32 | dict(half_and_dynamic_forms()) | ON_TENSOR_CORES


def find_workload(name: str) -> Workload | None:
    """One of `WORKLOADS`, or llamaN for any number of layers."""
    layers = re.fullmatch(r"llama(\d+)", name)
    return llama(int(layers[1])) if layers else WORKLOADS.get(name)


def export_workload(chosen: Workload, folder: Path) -> None:
    def export(dtype: str) -> None:
        with static_graph() as program:
            feeds = declare(chosen.in_dtype(dtype).inputs)
            save_program(program, feeds, as_list(chosen.function(*feeds)), folder)

    export_in_dtype(export, chosen.inputs[0].dtype, Format.PIR.program_file(folder))
