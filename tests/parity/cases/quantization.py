from paddle import _C_ops as ops

from harness import LEGACY_ONLY, PIR_ONLY, case, dyn, given, legacy_op, tensor

X = tensor(dyn(3), 4, 5)
# With a scale of 127 these fall on the ties, and past both ends.
TIES = given([-200.0, -127.5, -2.5, -0.5, 0.0, 0.5, 1.5, 2.5, 126.5, 200.0])
LEVELS = given([[-127, -3, 0, 64], [127, 5, -90, 1]])
SCALE = given([1.5])
CHANNEL_SCALES = tensor(4, low=0.5, high=3)
ZERO = given([0.0])
SUM = given([3.0])
WEIGHT = given([2.0])


def quantization(names, function, *operands, **options):
    return case(names, function, *operands, formats=PIR_ONLY, **options)


def by_moving_average(name):
    function = getattr(ops, name)
    return [
        quantization(
            name,
            lambda x, scale: [
                function(x, scale, None, None, 0.9, 8, True, way)[0] for way in (0, 1)
            ],
            TIES,
            given([127.0]),
        ),
        quantization(
            name, lambda *operands: function(*operands, 0.75, 4, False, 1), X, SCALE, SUM, WEIGHT
        ),
    ]


def quantize_linear(axis, only_observer=False):
    return lambda x, scale, zero: ops.quantize_linear(
        x, scale, zero, zero + 1, zero + 2, axis, 8, -128, 127, 0, True, only_observer
    )[0]


def dequantize_linear(axis):
    return lambda x, scale, zero: legacy_op(
        "dequantize_linear", {"X": x, "Scale": scale, "ZeroPoint": zero}, ["Y"], quant_axis=axis
    )


CASES = [
    *(
        quantization(
            name,
            lambda x, name=name: [getattr(ops, name)(x, 8, 1), getattr(ops, name)(x, 4, 0)],
            X,
        )
        for name in ("fake_quantize_abs_max", "fake_quantize_dequantize_abs_max")
    ),
    quantization(
        "fake_channel_wise_quantize_abs_max",
        lambda x: [ops.fake_channel_wise_quantize_abs_max(x, 8, 1, axis, False) for axis in (0, 1)],
        X,
    ),
    quantization(
        "fake_channel_wise_quantize_dequantize_abs_max",
        lambda x: [ops.fake_channel_wise_quantize_dequantize_abs_max(x, 8, i, i) for i in (0, 1)],
        X,
    ),
    *by_moving_average("fake_quantize_moving_average_abs_max"),
    *by_moving_average("fake_quantize_dequantize_moving_average_abs_max"),
    quantization(
        "fake_quantize_range_abs_max",
        lambda x, scale: ops.fake_quantize_range_abs_max(x, scale, None, 10, 8, True, 1)[0],
        X,
        SCALE,
    ),
    quantization(
        "moving_average_abs_max_scale",
        lambda *operands: ops.moving_average_abs_max_scale(*operands, 0.75, False)[0],
        X,
        SUM,
        WEIGHT,
    ),
    quantization(
        "fake_dequantize_max_abs",
        lambda x, scale: ops.fake_dequantize_max_abs(x, scale, 127.0),
        LEVELS,
        SCALE,
    ),
    quantization(
        "dequantize_abs_max",
        lambda x, scale: ops.dequantize_abs_max(x, scale, 127.0),
        given([-127, 0, 5], "int8"),
        SCALE,
    ),
    quantization(
        "fake_channel_wise_dequantize_max_abs",
        lambda x, channels, scale: [
            ops.fake_channel_wise_dequantize_max_abs(x, [channels], [8], 1, 1),
            ops.fake_channel_wise_dequantize_max_abs(x, [channels, scale], [8, 4], 0, 1),
        ],
        LEVELS,
        CHANNEL_SCALES,
        SCALE,
    ),
    quantization("quantize_linear", quantize_linear(-1), TIES, given([127.0]), ZERO),
    quantization("quantize_linear", quantize_linear(1), X, CHANNEL_SCALES, ZERO),
    quantization("quantize_linear", quantize_linear(-1, True), X, SCALE, ZERO),
    # In a PIR program, Paddle 3.3 runs quantize_linear's kernel for this op.
    case("dequantize_linear", dequantize_linear(-1), LEVELS, SCALE, ZERO, formats=LEGACY_ONLY),
    case(
        "dequantize_linear", dequantize_linear(1), LEVELS, CHANNEL_SCALES, ZERO, formats=LEGACY_ONLY
    ),
]
