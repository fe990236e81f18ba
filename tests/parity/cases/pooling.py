"""Pooling in all its modes."""

from paddle import _C_ops
from paddle.nn import functional

from harness import FLOATS, PIR_ONLY, case, dyn, given, tensor

INF = float("inf")


def pools(*window, **options):
    return lambda x: [
        functional.max_pool2d(x, *window, **options),
        functional.avg_pool2d(x, *window, **options),
        functional.avg_pool2d(x, *window, exclusive=False, **options),
    ]


def pools_3d(x):
    return [
        functional.max_pool3d(x, [2, 3, 2], [1, 2, 2], 1),
        functional.avg_pool3d(x, 3, 2, 1, ceil_mode=True),
        functional.adaptive_avg_pool3d(x, [2, 1, 4]),
    ]


def adaptive_averages(data_format):
    sizes = (1, [2, 3], [4, 5], [1, 4], [7, 11])
    return lambda x: [functional.adaptive_avg_pool2d(x, size, data_format) for size in sizes]


def global_pools(x):
    return [
        _C_ops.pool2d(x, [3, 3], [2, 2], [1, 1], False, True, "NCHW", kind, True, False, "EXPLICIT")
        for kind in ("avg", "max")
    ]


def maxima_with_indices(x):
    return [
        functional.max_pool2d(x, 3, 2, 1, return_mask=True),
        functional.max_pool2d(x, [2, 3], 2, return_mask=True, ceil_mode=True),
        functional.adaptive_max_pool2d(x, [3, 4], return_mask=True),
        functional.adaptive_max_pool2d(x, [1, 5], return_mask=True),
        functional.adaptive_max_pool2d(x, 1, return_mask=True),
    ]


IMAGES = (tensor(2, 3, 6, 9), tensor(dyn(2), 3, dyn(6), dyn(9)))


def unpooled_volume(x):
    return functional.max_unpool3d(*functional.max_pool3d(x, 2, return_mask=True), 2)


CASES = [
    # Windows this large are reduced one axis at a time.
    case("pool2d", pools([7, 9], [1, 2], [3, 4]), tensor(dyn(2), 3, dyn(6), dyn(11))),
    case("unpool3d", unpooled_volume, tensor(dyn(2), 2, 4, 2, 6)),
    case(
        "fractional_max_pool2d",
        lambda x: [
            functional.fractional_max_pool2d(x, [4, 5], size, phase, True)
            for size in (None, 3)
            for phase in (0.05, 0.5, 0.95)
        ],
        tensor(2, 2, dyn(11), 7),
        formats=PIR_ONLY,
    ),
    case(
        "fractional_max_pool3d",
        lambda x: functional.fractional_max_pool3d(x, [2, 3, 2], None, 0.3, True),
        tensor(1, 2, 5, 4, 7),
        formats=PIR_ONLY,
    ),
    case("pool2d", pools(3, 2, 1), IMAGES[1], dtypes=FLOATS),
    *[
        case("pool2d", pools(*window, **options), image)
        for window, options in [
            ((2,), {}),
            ((3, 2, 1), {"ceil_mode": True}),
            (([2, 4], [2, 3]), {"ceil_mode": True}),
            (([3, 2], [2, 1], "SAME"), {}),
            ((3, [1, 2], "VALID"), {}),
            ((3, 1, [0, 2, 2, 1]), {}),
            (([6, 2], [6, 2]), {}),
            (([7, 2], [7, 2]), {}),
        ]
        for image in IMAGES
    ],
    case("pool2d", pools(3, 2, 1, data_format="NHWC"), tensor(2, dyn(7), 6, 3)),
    case("pool2d", pools(2, 1, 1), given([[[[-INF, -INF, 1], [-INF, -INF, 2]]]])),
    case("pool2d", global_pools, IMAGES[1], formats=PIR_ONLY),
    *[case("pool2d", adaptive_averages("NCHW"), image) for image in IMAGES],
    case("pool2d", adaptive_averages("NHWC"), tensor(2, 6, dyn(9), 3)),
    case(
        "pool2d",
        lambda x: [functional.avg_pool1d(x, 3, 2, 1), functional.adaptive_avg_pool1d(x, 4)],
        tensor(2, 3, dyn(9)),
    ),
    case("pool3d", pools_3d, tensor(dyn(2), 2, 5, dyn(6), 7)),
    case(
        "lp_pool2d",
        lambda x: [functional.lp_pool2d(x, norm, 3, 2, 1) for norm in (2.0, 3.0, INF)],
        tensor(2, 3, 6, 7, low=0.1),
    ),
    *[case("max_pool2d_with_index", maxima_with_indices, image) for image in IMAGES],
    case("max_pool2d_with_index", lambda x: maxima_with_indices(x.floor()), IMAGES[0]),
    case(
        "max_pool3d_with_index",
        lambda x: [
            functional.max_pool3d(x, 2, return_mask=True),
            functional.adaptive_max_pool3d(x, [3, 1, 2], return_mask=True),
        ],
        tensor(2, 2, 4, 5, 6),
    ),
    case(
        "maxout",
        lambda x: [functional.maxout(x, 3), functional.maxout(x, 2, -1)],
        tensor(dyn(2), 6, 3, 4),
    ),
]
