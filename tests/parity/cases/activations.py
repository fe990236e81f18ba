import paddle
from paddle import _C_ops as ops
from paddle.nn import functional

from harness import FLOATS, PIR_ONLY, case, dyn, given, tensor

X = tensor(dyn(4), 9, low=-8, high=8)
LARGE = given([-1e4, -90.0, -20.5, -1e-4, 0.0, 1e-4, 20.5, 90.0, 1e4])

SETTINGS = {
    "relu": [{}],
    "relu6": [{}],
    "leaky_relu": [{}, {"negative_slope": 1.5}],
    "thresholded_relu": [{}, {"threshold": -2.0, "value": 0.5}],
    "elu": [{}, {"alpha": 0.3}, {"alpha": -2.0}],
    "celu": [{}, {"alpha": 2.5}],
    "selu": [{}, {"scale": 1.5, "alpha": 2.0}],
    "gelu": [{}, {"approximate": True}],
    "sigmoid": [{}],
    "silu": [{}],
    "swish": [{}],
    "softplus": [{}, {"beta": 2, "threshold": 3}],
    "mish": [{}],
    "softsign": [{}],
    "softshrink": [{}, {"threshold": 2.0}],
    "hardshrink": [{}, {"threshold": 2.0}],
    "hardtanh": [{}, {"min": -3.0, "max": 5.0}],
    "hardsigmoid": [{}, {"slope": 0.2, "offset": 0.4}],
    "hardswish": [{}],
    "logsigmoid": [{}],
    "tanh_shrink": [{}],
}
FUNCTION_NAMES = {"logsigmoid": "log_sigmoid", "tanh_shrink": "tanhshrink"}


def activation(name):
    function = FUNCTION_NAMES.get(name, name)
    return lambda x: [getattr(functional, function)(x, **options) for options in SETTINGS[name]]


def prelu(**options):
    return lambda x, slope: functional.prelu(x, slope, **options)


CASES = [
    *(case(name, activation(name), X, dtypes=FLOATS) for name in SETTINGS),
    case(
        "sigmoid silu softplus mish logsigmoid gelu",
        lambda x: [
            activation(name)(x)
            for name in ("sigmoid", "silu", "softplus", "mish", "logsigmoid", "gelu")
        ],
        LARGE,
    ),
    case("stanh", paddle.stanh, X, dtypes=FLOATS),
    case(
        "logit",
        lambda x: [paddle.logit(x), paddle.logit(x, 0.125)],
        given([-0.5, 0.0, 0.0625, 0.5, 0.75, 1.0, 1.5]),
        dtypes=FLOATS,
    ),
    *(
        case(
            name,
            lambda x, name=name: [getattr(functional, name)(x, axis) for axis in (-1, 0, 1)],
            tensor(dyn(3), 5, dyn(7), low=-6, high=6),
            dtypes=FLOATS,
        )
        for name in ("softmax", "log_softmax")
    ),
    case(
        "softmax log_softmax",
        lambda x: [functional.softmax(x), functional.log_softmax(x)],
        tensor(),
    ),
    case("softmax", functional.softmax, given([[1e4, 1e4 - 1, -float("inf")], [-1e4, 0.0, 1.0]])),
    case("prelu", prelu(), tensor(dyn(2), 3, 4), tensor(1), dtypes=FLOATS),
    case("prelu", prelu(), tensor(dyn(2), 3, 4, 5), tensor(3)),
    case("prelu", prelu(data_format="NHWC"), tensor(2, 4, 5, 3), tensor(3)),
    case(
        "prelu",
        lambda x, slope: ops.prelu(x, slope, "NCHW", "element"),
        tensor(dyn(2), 3, 4),
        tensor(1, 3, 4),
        formats=PIR_ONLY,
    ),
    case(
        "swiglu",
        lambda x, y: [ops.swiglu(x, y), ops.swiglu(x, None)],
        tensor(dyn(3), 8),
        tensor(dyn(3), 8),
        dtypes=FLOATS,
        formats=PIR_ONLY,
    ),
]
