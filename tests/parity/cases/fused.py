"""Ops that Paddle fused by hand. Most have only a GPU kernel, so Paddle runs their definition."""

from functools import partial

import paddle
from paddle import _C_ops as ops
from paddle.nn import functional

from harness import HALVES, PIR_ONLY, SingleOp, case, dyn, integers, tensor

X = tensor(dyn(2), 3, 8)
ROW = tensor(8)


def defined_as(definition, op, *operands, dtypes=("float32", *HALVES)):
    return case(op.name, definition, *operands, formats=PIR_ONLY, dtypes=dtypes, saved_as=op)


def rms_norm(x, scale):
    return x * paddle.rsqrt((x * x).mean(-1, keepdim=True) + 1e-3) * scale


def gated(activation):
    def apply(x):
        gate, value = x.chunk(2, -1)
        return activation(gate) * value

    return apply


def bias_activation(method, activation):
    op = SingleOp("fused_bias_act", (0, 1, None, None, None), {"act_method": method})
    return defined_as(lambda x, bias: activation(x + bias), op, tensor(dyn(3), 8), ROW)


def rotary_embedding(adjacent, q, k, sin, cos, ids=None):
    def rotated(x):
        if adjacent:
            return paddle.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(-2)
        return paddle.concat([-x[..., 4:], x[..., :4]], -1)

    def at_positions(table):
        rows = table.reshape([-1, 8])
        return (rows[None, :3] if ids is None else functional.embedding(ids, rows)).unsqueeze(2)

    return [x * at_positions(cos) + rotated(x) * at_positions(sin) for x in (q, k)]


def rotary(adjacent, table, *ids):
    slots = (0, 1, None, 2, 3, 4 if ids else None)
    op = SingleOp("fused_rotary_position_embedding", slots, {"use_neox_rotary_style": adjacent})
    q, k = tensor(dyn(2), 3, 4, 8), tensor(dyn(2), 3, 2, 8)
    return defined_as(partial(rotary_embedding, adjacent), op, q, k, table, table, *ids)


def residual_norm(name, function, *attributes):
    def normalize(*operands):
        return function(*operands, 1e-3, *attributes, 2, -1.0, 0, 0.0, 0.0)[:2]

    return case(name, normalize, X, ROW, X, ROW, ROW, formats=PIR_ONLY)


CASES = [
    case(
        "fused_softmax_mask",
        ops.fused_softmax_mask,
        tensor(2, 3, 4, 32),
        tensor(2, 1, 4, 32),
        formats=PIR_ONLY,
    ),
    residual_norm("fused_rms_norm_quant", ops.fused_rms_norm_quant),
    residual_norm("fused_bias_residual_layernorm", ops.fused_bias_residual_layernorm, 0.5),
    defined_as(
        lambda x: functional.softmax(x + paddle.triu(paddle.full([5, 5], -1e4, x.dtype), 1)),
        SingleOp("fused_softmax_mask_upper_triangle", (0,)),
        tensor(dyn(2), 2, 5, 5),
    ),
    defined_as(
        rms_norm, SingleOp("rms_norm", (0, 1), {"normalized_shape": [8], "epsilon": 1e-3}), X, ROW
    ),
    defined_as(rms_norm, SingleOp("fused_rms_norm_ext", (0, 1), {"epsilon": 1e-3}), X, ROW),
    bias_activation("gelu", lambda x: functional.gelu(x)),
    bias_activation("swiglu", gated(functional.silu)),
    bias_activation("geglu", gated(lambda x: functional.gelu(x))),
    defined_as(
        lambda x, y: x * 0.75 + y,
        SingleOp("fused_dropout_add", (0, 1, None), {"p": 0.25, "is_test": True}),
        X,
        X,
    ),
    rotary(True, tensor(1, 3, 1, 8)),
    rotary(False, tensor(3, 8)),
    rotary(False, tensor(1, 6, 1, 8), integers(dyn(2), 3, low=0, high=6)),
    defined_as(
        lambda x, y, bias: functional.relu(x @ y.T + bias),
        SingleOp("fused_gemm_epilogue", (0, 1, 2), {"trans_y": True, "activation": "relu"}),
        X,
        tensor(5, 8),
        tensor(5),
    ),
    defined_as(
        lambda *operands: functional.batch_norm(*operands, training=True, data_format="NCL"),
        SingleOp("sync_batch_norm_", (0, 1, 2, 3, 4)),
        *(X, tensor(3), tensor(3, low=1), tensor(3), tensor(3)),
        dtypes=("float32",),
    ),
]
