import paddle
from paddle import _C_ops as ops
from paddle import nn
from paddle.nn import functional

from harness import FLOATS, LEGACY_ONLY, PIR_ONLY, case, dyn, legacy_op, tensor

WIDE = ("float32", "float64")
IMAGES = tensor(dyn(3), 6, dyn(4), 5)
IMAGES_LAST = tensor(dyn(3), 4, 5, 6)
CHANNELS = tensor(6)
VARIANCES = tensor(6, low=0.5, high=2)


def inference_batch_norm(data_format):
    return lambda x, mean, variance, scale, bias: functional.batch_norm(
        x, mean, variance, scale, bias, training=False, data_format=data_format
    )


def training_batch_norm(layer_type, **options):
    """Also gives the running statistics, as they are after the op."""

    def normalize(x):
        layer = layer_type(6, momentum=0.75, **options)
        return layer(x), layer._mean * 2, layer._variance * 2

    return normalize


CASES = [
    case(
        "layer_norm",
        lambda x, scale, bias: [
            functional.layer_norm(x, [5], scale, bias),
            functional.layer_norm(x, [5], scale, epsilon=5e-4),
            functional.layer_norm(x, [5], None, bias),
            functional.layer_norm(x, [4, 5]),
        ],
        tensor(dyn(3), 4, 5),
        tensor(5),
        tensor(5),
        dtypes=FLOATS,
    ),
    case(
        "layer_norm",
        lambda x, scale: ops.layer_norm(x, scale, None, 1e-5, 2).get_defining_op().results(),
        IMAGES_LAST,
        tensor(30),
        formats=PIR_ONLY,
    ),
    case(
        "group_norm",
        lambda x, scale, bias: [
            functional.group_norm(x, groups, 1e-5, scale, bias) for groups in (1, 2, 6)
        ],
        IMAGES,
        CHANNELS,
        CHANNELS,
        dtypes=FLOATS,
    ),
    case(
        "group_norm",
        lambda x, scale: functional.group_norm(x, 3, 1e-3, scale, data_format="NHWC"),
        IMAGES_LAST,
        CHANNELS,
    ),
    case(
        "group_norm",
        lambda x: functional.group_norm(x, 2).get_defining_op().results(),
        tensor(dyn(3), 6, 7),
        formats=PIR_ONLY,
    ),
    case(
        "instance_norm",
        lambda x, scale, bias: [
            functional.instance_norm(x, weight=scale, bias=bias),
            functional.instance_norm(x, eps=0.1),
        ],
        IMAGES,
        CHANNELS,
        CHANNELS,
        dtypes=WIDE,
    ),
    case(
        "instance_norm",
        lambda x: functional.instance_norm(x).get_defining_op().results(),
        tensor(2, 3, 8),
        formats=PIR_ONLY,
    ),
    *(
        case(
            "batch_norm_",
            inference_batch_norm(data_format),
            x,
            CHANNELS,
            VARIANCES,
            CHANNELS,
            CHANNELS,
            dtypes=WIDE,
        )
        for data_format, x in (("NCHW", IMAGES), ("NHWC", IMAGES_LAST), ("NC", tensor(dyn(4), 6)))
    ),
    case("batch_norm_", training_batch_norm(nn.BatchNorm2D), IMAGES, steps=3),
    case(
        "batch_norm_", training_batch_norm(nn.BatchNorm2D, data_format="NHWC"), IMAGES_LAST, steps=2
    ),
    case(
        "batch_norm_", training_batch_norm(nn.BatchNorm2D, use_global_stats=True), IMAGES, steps=2
    ),
    case("batch_norm_", training_batch_norm(nn.BatchNorm1D), tensor(dyn(8), 6), steps=2),
    case(
        "affine_channel",
        lambda x, scale, bias: [
            ops.affine_channel(x, scale, bias, layout) for layout in ("NCHW", "NHWC")
        ],
        tensor(dyn(2), 6, 3, 6),
        CHANNELS,
        CHANNELS,
        formats=PIR_ONLY,
    ),
    case("norm", lambda x: ops.norm(x, 1, 1e-3, False), IMAGES, formats=PIR_ONLY),
    case(
        "lrn",
        lambda x: [
            legacy_op("lrn", {"X": x}, ["Out", "MidOut"], n=3, alpha=0.5, data_format=layout)[0]
            for layout in ("NCHW", "NHWC")
        ],
        IMAGES,
        formats=LEGACY_ONLY,
    ),
    case(
        "spectral_norm",
        lambda weight, u, v: [ops.spectral_norm(weight, u, v, 1, steps, 1e-12) for steps in (0, 3)],
        tensor(2, 6, 3),
        CHANNELS,
        tensor(6),
        formats=PIR_ONLY,
    ),
    case(
        "clip_by_norm",
        lambda x: [ops.clip_by_norm(x, limit) for limit in (1.0, 1e3)],
        IMAGES,
        formats=PIR_ONLY,
    ),
    case("renorm", lambda x: paddle.renorm(x, 3.0, 1, 2.5), tensor(2, 9, 3), formats=PIR_ONLY),
]
