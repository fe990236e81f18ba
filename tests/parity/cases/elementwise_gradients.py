"""Gradients of activations and of elementwise arithmetic."""

import paddle
from paddle.nn import functional as nn

from harness import FLOATS, LEGACY_ONLY, PIR_ONLY, booleans, dyn, given, legacy_op, tensor
from harness import gradient_case as case

ANY = tensor(dyn(3), 7, low=-4, high=4)
UNIT = tensor(3, 7, low=-0.9, high=0.9)
POSITIVE = tensor(3, 7, low=0.2, high=3)
# The points at which piecewise activations change their formula. Paddle's CPU and GPU kernels
# disagree there for hardshrink and leaky_relu.
KINKS = given([-7.0, -3.0, -1.0, -0.5, -0.25, 0.0, 0.25, 0.5, 1.0, 2.0, 3.0, 6.0, 7.0, 30.0])
TIES = (given([1.0, 2.0, 3.0, -1.0]), given([1.0, 5.0, 0.0, -1.0]))
BROADCAST = (tensor(dyn(2), 1, 4), tensor(3, 1))

MATHS = [
    case("abs_grad", paddle.abs, KINKS),
    case("acos_grad asin_grad", lambda x: (paddle.acos(x), paddle.asin(x * 0.5)), UNIT),
    case("acosh_grad", paddle.acosh, tensor(9, low=1.2, high=4)),
    case("asinh_grad", paddle.asinh, ANY),
    case("atan_grad", paddle.atan, ANY),
    case("atanh_grad", paddle.atanh, UNIT),
    case("ceil_grad floor_grad", lambda x: (paddle.ceil(x), paddle.floor(x)), ANY),
    case("round_grad trunc_grad", lambda x: (paddle.round(x), paddle.trunc(x)), ANY),
    case("cos_grad sin_grad", lambda x: (paddle.cos(x), paddle.sin(x * 0.5)), ANY),
    case("cosh_grad sinh_grad", lambda x: (paddle.cosh(x), paddle.sinh(x * 0.5)), UNIT),
    case("erf_grad", paddle.erf, ANY),
    case("erfinv_grad", paddle.erfinv, UNIT),
    case("exp_grad", paddle.exp, UNIT, dtypes=FLOATS),
    case("expm1_grad", paddle.expm1, UNIT),
    case("log_grad log1p_grad", lambda x: (paddle.log(x), paddle.log1p(x)), POSITIVE),
    case("log2_grad log10_grad", lambda x: (paddle.log2(x), paddle.log10(x)), POSITIVE),
    case("logit_grad", lambda x: paddle.logit(x, 0.2), tensor(20, low=0, high=1)),
    case("logit_grad", paddle.logit, tensor(20, low=0.1, high=0.9)),
    case("pow_grad", lambda x: paddle.pow(x, 2.5), POSITIVE),
    case("pow_grad", lambda x: [paddle.pow(x / 8, n) for n in (0.0, 1.0, 2.0, 3.0)], KINKS),
    case("reciprocal_grad", paddle.reciprocal, POSITIVE),
    case("rsqrt_grad", paddle.rsqrt, POSITIVE),
    case("sqrt_grad", paddle.sqrt, POSITIVE),
    case("square_grad", paddle.square, UNIT),
    case("tan_grad", paddle.tan, UNIT),
    case("clip_grad", lambda x: paddle.clip(x, -0.5, 2.0), KINKS),
]

ACTIVATIONS = [
    case("celu_grad", lambda x: nn.celu(x, 0.7), KINKS),
    case("elu_grad", lambda x: (nn.elu(x, 0.7), nn.elu(x, -0.5)), KINKS),
    case("gelu_grad", nn.gelu, ANY, dtypes=FLOATS),
    case("gelu_grad", lambda x: nn.gelu(x, approximate=True), ANY),
    case("hardshrink_grad", nn.hardshrink, ANY),
    case("hardsigmoid_grad", lambda x: nn.hardsigmoid(x, 0.25, 0.5), KINKS),
    case("hardswish_grad", nn.hardswish, KINKS),
    case("hardtanh_grad", lambda x: nn.hardtanh(x, -0.5, 2.0), KINKS),
    case("leaky_relu_grad", lambda x: nn.leaky_relu(x, 0.1), ANY),
    case("logsigmoid_grad", nn.log_sigmoid, KINKS),
    case("mish_grad", nn.mish, KINKS),
    case("prelu_grad", nn.prelu, tensor(dyn(2), 3, 4, 2), tensor(3)),
    case("prelu_grad", nn.prelu, KINKS, tensor(1)),
    case("prelu_grad", lambda x, w: nn.prelu(x, w, "NHWC"), tensor(2, 4, 2, 3), tensor(3)),
    case("relu_grad", nn.relu, KINKS, dtypes=FLOATS),
    case("relu6_grad", nn.relu6, KINKS),
    case("rrelu_grad", lambda x: nn.rrelu(x, 0.2, 0.2), ANY, formats=PIR_ONLY),
    case("selu_grad", nn.selu, KINKS),
    case("sigmoid_grad", nn.sigmoid, KINKS),
    case("silu_grad", nn.silu, KINKS, dtypes=FLOATS),
    case("softplus_grad", lambda x: nn.softplus(x, 2, 5), KINKS),
    case("softshrink_grad", nn.softshrink, KINKS),
    case("softsign_grad", nn.softsign, ANY),
    case("stanh_grad", paddle.stanh, ANY),
    case("swiglu_grad", nn.swiglu, tensor(3, 4), tensor(3, 4), formats=PIR_ONLY),
    case("swiglu_grad", nn.swiglu, tensor(dyn(3), 8), formats=PIR_ONLY),
    case("swish_grad", nn.swish, ANY),
    case("tanh_grad", paddle.tanh, ANY),
    case("tanh_shrink_grad", nn.tanhshrink, ANY),
    case("thresholded_relu_grad", nn.thresholded_relu, KINKS),
]


def along_axis_1(op_type):
    return lambda x, y: legacy_op(op_type, {"X": x, "Y": y}, axis=1)


ARITHMETIC = [
    case("add_grad", paddle.add, *BROADCAST, dtypes=FLOATS),
    case("add_grad", paddle.add, tensor(3, 4), tensor()),
    case("add_grad", paddle.add, tensor(3, 4, differentiable=False), tensor(4)),
    # Either unknown dim may turn out to be 1.
    case("add_grad", paddle.add, tensor(dyn(1), dyn(4)), tensor(dyn(3), dyn(4))),
    case("subtract_grad", paddle.subtract, *BROADCAST),
    case("multiply_grad", paddle.multiply, *BROADCAST),
    case("multiply_grad", lambda x: x * x, ANY),
    case("divide_grad", paddle.divide, tensor(2, 1, 4), tensor(3, 1, low=0.5)),
    case("maximum_grad", paddle.maximum, *BROADCAST),
    case("maximum_grad", paddle.maximum, *TIES),
    case("minimum_grad", paddle.minimum, *BROADCAST),
    case("minimum_grad", paddle.minimum, *TIES),
    case("fmax_grad", paddle.fmax, *TIES),
    case("fmin_grad", paddle.fmin, *TIES),
    case("elementwise_pow_grad", paddle.pow, POSITIVE, tensor(7, low=-1, high=1)),
    case("elementwise_pow_grad", paddle.pow, given([0.0, 0.0, 2.0]), given([0.0, 2.0, 0.0])),
    case("remainder_grad", paddle.remainder, ANY, tensor(7, low=0.5), formats=PIR_ONLY),
    case("atan2_grad", paddle.atan2, tensor(3, 4), tensor(3, 4)),
    case("heaviside_grad", paddle.heaviside, KINKS, tensor(1), formats=PIR_ONLY),
    case("copysign_grad", paddle.copysign, KINKS, tensor(14), formats=PIR_ONLY),
    case("where_grad", paddle.where, booleans(3, 4), tensor(3, 4), tensor(3, 4)),
    case("lerp_grad", paddle.lerp, tensor(3, 4), tensor(4), tensor(3, 1, differentiable=False)),
    case(
        "masked_fill_grad",
        paddle.masked_fill,
        tensor(3, 4),
        booleans(4),
        tensor(),
        formats=PIR_ONLY,
    ),
    *(
        case(f"{op}_grad", along_axis_1(op), tensor(2, 3, 4), tensor(3, low=1), formats=LEGACY_ONLY)
        for op in ("elementwise_add", "elementwise_sub", "elementwise_mul", "elementwise_div")
    ),
]


def quantized_three_ways(x, scale):
    ops = paddle._C_ops
    averaged = ops.fake_quantize_dequantize_moving_average_abs_max
    return [
        ops.fake_quantize_dequantize_abs_max(x, 8, 1)[0],
        ops.fake_channel_wise_quantize_dequantize_abs_max(x, 8, 1, 0)[0],
        averaged(x, scale, None, None, 0.9, 8, True, 1)[0],
    ]


QUANTIZATION = [
    case(
        "fake_quantize_dequantize_abs_max_grad fake_channel_wise_quantize_dequantize_abs_max_grad "
        "fake_quantize_dequantize_moving_average_abs_max_grad",
        quantized_three_ways,
        UNIT,
        given([1.0], differentiable=False),
        formats=PIR_ONLY,
    )
]

CASES = MATHS + ACTIVATIONS + ARITHMETIC + QUANTIZATION
