"""Gradients of reductions, norms and losses."""

import numpy as np
import paddle
from paddle.nn import functional as nn

from harness import FLOATS, PIR_ONLY, SingleOp, dyn, given, integers, tensor
from harness import case as forward_case
from harness import gradient_case as case

BLOCK = tensor(dyn(2), 3, 4)
TIES = given([[1.0, 3.0, 3.0], [2.0, 2.0, 2.0], [0.0, -1.0, -1.0]])
ZEROS = given([[1.5, 0.5, 2.0, -1.0], [2.0, 0.0, 3.0, 0.5], [0.0, 2.0, 0.0, 4.0]])
IMAGES = tensor(dyn(3), 4, 3, 5)
CHANNELS_LAST = tensor(3, 3, 5, 4)
AFFINE = (tensor(4), tensor(4))


def several_axes(reduce):
    return lambda x: [reduce(x), reduce(x, -1), reduce(x, [0, 2], keepdim=True)]


def softmax_slope(inputs, expected, actual):
    """The noise is not Paddle's, but the gradient follows from the result."""
    y, gradient = actual
    dy = np.sin(y) + 1.25
    np.testing.assert_allclose(gradient, y * (dy - (dy * y).sum(-1, keepdims=True)), atol=1e-5)


REDUCTIONS = [
    case("sum_grad", several_axes(paddle.sum), BLOCK),
    case("sum_grad", lambda x: paddle.sum(x, 1), BLOCK, dtypes=FLOATS),
    case("sum_grad", paddle.sum, tensor()),
    case("mean_grad", several_axes(paddle.mean), BLOCK, dtypes=FLOATS),
    case("mean_all_grad", paddle._C_ops.mean_all, BLOCK, formats=PIR_ONLY),
    case("max_grad", several_axes(paddle.max), BLOCK),
    case("max_grad min_grad", lambda x: (paddle.max(x, 1), paddle.min(x, 1)), TIES),
    case("amax_grad amin_grad", lambda x: (paddle.amax(x, 1), paddle.amin(x, 1)), TIES),
    case("prod_grad", lambda x: paddle.prod(x, 1), BLOCK),
    case("logsumexp_grad", several_axes(paddle.logsumexp), BLOCK),
    case("cumsum_grad", lambda x: (paddle.cumsum(x, 1), paddle.cumsum(x)), BLOCK),
    case(
        "cumsum_grad",
        lambda x: paddle._C_ops.cumsum(x, 2, False, True, True),
        BLOCK,
        formats=PIR_ONLY,
    ),
    case("p_norm_grad", lambda x: [paddle.norm(x, p, 1) for p in (1, 2, 3, float("inf"))], BLOCK),
    case("p_norm_grad", lambda x: paddle.norm(x, 2, 1), given([[0.0, 0.0], [0.0, 2.0]])),
    case("p_norm_grad", nn.normalize, BLOCK, formats=PIR_ONLY),
    case("frobenius_norm_grad", lambda x: paddle.norm(x, "fro", [1, 2]), BLOCK),
    case("squared_l2_norm_grad", paddle._C_ops.squared_l2_norm, tensor(5), formats=PIR_ONLY),
    case("cumprod_grad", lambda x: paddle.cumprod(x, 1), ZEROS, formats=PIR_ONLY),
    case("dist_grad", lambda x, y: paddle.dist(x, y, 3), BLOCK, tensor(4), formats=PIR_ONLY),
    case("norm_grad", lambda x: paddle._C_ops.norm(x, 1, 1e-3, False)[0], BLOCK, formats=PIR_ONLY),
    case("gumbel_softmax_grad", nn.gumbel_softmax, BLOCK, formats=PIR_ONLY, check=softmax_slope),
    case("softmax_grad", nn.softmax, BLOCK, dtypes=FLOATS),
    case("softmax_grad", lambda x: nn.softmax(x, 0), BLOCK),
    case("log_softmax_grad", lambda x: nn.log_softmax(x, 1), BLOCK),
]


def batch_norm(training, layout="NCHW"):
    def apply(x):
        layer = paddle.nn.BatchNorm2D(4, data_format=layout)
        layer.training = training
        return layer(x)

    return apply


def batch_norm_with(x, mean, variance, scale, bias):
    return nn.batch_norm(x, mean, variance, scale, bias, training=True)


def group_norm(layout):
    return lambda x, scale, bias: nn.group_norm(x, 2, 1e-5, scale, bias, layout)


def rms_norm_case(name, **attributes):
    """Paddle has no CPU kernel for these, so it differentiates the norm's definition."""
    rows = np.sin(np.arange(12.0)).reshape(3, 4)
    inverse_deviations = (np.mean(rows**2, axis=1) + 1e-3) ** -0.5

    def definition(x, scale, _, dy):
        x.stop_gradient = scale.stop_gradient = False
        y = x * paddle.rsqrt((x * x).mean(-1, keepdim=True) + 1e-3) * scale
        return paddle.static.gradients(y, [x, scale], dy)

    operands = (given(rows), tensor(4), given(inverse_deviations), tensor(3, 4))
    op = SingleOp(name, (0, 1, 2, 3), {"epsilon": 1e-3, **attributes})
    return forward_case(name, definition, *operands, formats=PIR_ONLY, saved_as=op)


STATISTICS = (tensor(4, differentiable=False), tensor(4, low=0.5, differentiable=False))

NORMS = [
    case("layer_norm_grad", lambda x, *w: nn.layer_norm(x, 4, *w), BLOCK, *AFFINE),
    case("layer_norm_grad", lambda x: nn.layer_norm(x, [3, 4]), BLOCK),
    case("layer_norm_grad", lambda x: paddle.nn.LayerNorm(4)(x), BLOCK, dtypes=FLOATS),
    rms_norm_case("rms_norm_grad", normalized_shape=[4]),
    rms_norm_case("fused_rms_norm_ext_grad"),
    case("group_norm_grad", group_norm("NCHW"), IMAGES, *AFFINE),
    case("group_norm_grad", group_norm("NHWC"), CHANNELS_LAST, *AFFINE),
    case(
        "instance_norm_grad", lambda x, w, b: nn.instance_norm(x, None, None, w, b), IMAGES, *AFFINE
    ),
    case("batch_norm_grad", batch_norm_with, IMAGES, *STATISTICS, *AFFINE),
    case("batch_norm_grad", batch_norm_with, tensor(6, 4), *STATISTICS, *AFFINE),
    case("batch_norm_grad", batch_norm(training=True, layout="NHWC"), CHANNELS_LAST),
    case("batch_norm_grad", batch_norm(training=False), IMAGES),
]

LOGITS = tensor(dyn(5), 4)
LABELS = given([3, 0, 1, 1, 2], "int64", dynamic=(0,))
PROBABILITIES = tensor(5, 4, low=0.1, high=0.9)
TARGETS = tensor(5, 4, low=0, high=1, differentiable=False)
CLASS_WEIGHTS = tensor(4, low=0.5, differentiable=False)
PIXELS = (tensor(2, 4, 3, 2), integers(2, 3, 2, low=0, high=4))
CROSS_ENTROPY = "cross_entropy_with_softmax_grad"


def reductions_of(loss, **options):
    return lambda *x: [loss(*x, reduction=name, **options) for name in ("mean", "sum", "none")]


LOSSES = [
    case(CROSS_ENTROPY, nn.cross_entropy, LOGITS, LABELS, dtypes=FLOATS),
    case(CROSS_ENTROPY, reductions_of(nn.cross_entropy, ignore_index=1), LOGITS, LABELS),
    case(
        CROSS_ENTROPY, lambda x, y: nn.cross_entropy(x, y, soft_label=True), tensor(5, 4), TARGETS
    ),
    case(CROSS_ENTROPY, lambda x, y: nn.cross_entropy(x, y.unsqueeze(1), axis=1), *PIXELS),
    case(
        CROSS_ENTROPY, lambda x, y: nn.cross_entropy(x, y, use_softmax=False), PROBABILITIES, LABELS
    ),
    case(
        CROSS_ENTROPY,
        lambda x, y: nn.cross_entropy(x, y, soft_label=True, use_softmax=False),
        PROBABILITIES,
        TARGETS,
    ),
    case(
        "nll_loss_grad", reductions_of(nn.nll_loss, ignore_index=1), LOGITS, LABELS, CLASS_WEIGHTS
    ),
    case("nll_loss_grad", reductions_of(nn.nll_loss), *PIXELS),
    case("bce_loss_grad", nn.binary_cross_entropy, PROBABILITIES, TARGETS),
    case(
        "sigmoid_cross_entropy_with_logits_grad",
        nn.binary_cross_entropy_with_logits,
        tensor(5, 4),
        TARGETS,
    ),
    case(
        "sigmoid_cross_entropy_with_logits_grad",
        lambda x, y, w: nn.binary_cross_entropy_with_logits(x, y, pos_weight=w),
        tensor(5, 4),
        TARGETS,
        CLASS_WEIGHTS,
    ),
    case(
        "sigmoid_cross_entropy_with_logits_grad",
        lambda x, y: paddle._C_ops.sigmoid_cross_entropy_with_logits(x, y, None, True, -1),
        tensor(4),
        given([1.0, -1.0, 0.0, 1.0], differentiable=False),
        formats=PIR_ONLY,
    ),
    case("huber_loss_grad", lambda x, y: nn.smooth_l1_loss(x, y, delta=0.7), tensor(9), tensor(9)),
    case("kldiv_loss_grad", reductions_of(nn.kl_div), tensor(5, 4), TARGETS),
    case("kldiv_loss_grad", lambda x, y: nn.kl_div(x, y, "batchmean", True), tensor(5, 4), TARGETS),
    case(
        "log_loss_grad",
        nn.log_loss,
        tensor(5, 1, low=0.1, high=0.9),
        tensor(5, 1, low=0, high=1, differentiable=False),
    ),
    case(
        "hinge_loss_grad",
        paddle._C_ops.hinge_loss,
        tensor(4, 1),
        given([[0.0], [1.0], [1.0], [0.0]], differentiable=False),
        formats=PIR_ONLY,
    ),
    case("label_smooth_grad", nn.label_smooth, PROBABILITIES),
    case("square_grad", nn.mse_loss, tensor(5, 4), TARGETS),
]

CASES = REDUCTIONS + NORMS + LOSSES
