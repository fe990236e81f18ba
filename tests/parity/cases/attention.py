"""Fused attention. Paddle has only GPU kernels for it, so it runs the plain formula instead."""

import paddle
from paddle.nn import functional

from harness import HALVES, LEGACY_ONLY, case, dyn, tensor


def formula(causal):
    def attend(query, key, value, mask=None):
        sharing = query.shape[2] // key.shape[2]
        key, value = (paddle.repeat_interleave(x, sharing, 2) for x in (key, value))
        query, key, value = (x.transpose([0, 2, 1, 3]) for x in (query, key, value))
        scores = paddle.matmul(query, key, transpose_y=True) * query.shape[3] ** -0.5
        if mask is not None:
            scores += mask
        if causal:
            scores += paddle.triu(paddle.full_like(scores, -1e30), 1)
        return paddle.matmul(functional.softmax(scores), value).transpose([0, 2, 1, 3])

    return attend


def flash(causal):
    """Paddle checks for a kernel when it builds an op, so this renames a stand-in afterwards."""

    def attend(query, *others):
        result = paddle.assign(query)
        op = result.op.desc
        op.set_type("flash_attn")
        op.remove_input("X")
        op.remove_output("Out")
        for slot, value in zip(("q", "k", "v", "attn_mask"), (query, *others), strict=False):
            op.set_input(slot, [value.name])
        op.set_output("out", [result.name])
        op._set_attr("causal", causal)
        return result

    return attend


def attention_case(*operands, causal=False):
    options = {"on_cpu": formula(causal), "dtypes": HALVES, "formats": LEGACY_ONLY}
    return case("flash_attn", flash(causal), *operands, **options)


QUERIES = tensor(dyn(2), dyn(5), 4, 8)
KEYS = tensor(dyn(2), dyn(7), 4, 8)
SHARED_KEYS = tensor(dyn(2), dyn(5), 2, 8)

CASES = [
    attention_case(QUERIES, SHARED_KEYS, SHARED_KEYS, causal=True),
    attention_case(QUERIES, KEYS, KEYS, tensor(2, 1, 5, 7)),
]
