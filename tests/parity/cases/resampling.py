"""Interpolation and grid sampling."""

import paddle
from paddle import _C_ops
from paddle.nn import functional

from harness import PIR_ONLY, case, dyn, given, tensor

ALIGNMENTS = ({}, {"align_mode": 1}, {"align_corners": True})


def resized(mode, *targets, **options):
    """A list is a size, and anything else a scale."""
    alignments = ALIGNMENTS[:1] if mode == "nearest" else ALIGNMENTS

    def target_option(target):
        return {"size" if isinstance(target, list) else "scale_factor": target}

    return lambda x: [
        functional.interpolate(x, mode=mode, **target_option(target), **alignment, **options)
        for target in targets
        for alignment in alignments
    ]


def resized_by_tensors(mode):
    def resize(x, other, size, scale):
        height, width = paddle.shape(other)[0], paddle.shape(other)[1]
        return [
            functional.interpolate(x, paddle.shape(other), mode=mode),
            functional.interpolate(x, [height.astype("int32") * 2, 3], mode=mode),
            functional.interpolate(x, [height.astype("int32"), width.astype("int32")], mode=mode),
            functional.interpolate(x, size, mode=mode),
            functional.interpolate(x, scale_factor=scale, mode=mode),
        ]

    return resize


def nearest_with_corners(x):
    return _C_ops.nearest_interp(x, None, None, None, "NCHW", -1, 9, 4, [], "nearest", True, 1)


def sampled(x, grid):
    return [
        functional.grid_sample(x, grid, mode, padding, align_corners)
        for mode in ("bilinear", "nearest")
        for padding in ("zeros", "border", "reflection")
        for align_corners in (True, False)
    ]


def affine_grids(size):
    return lambda theta: [functional.affine_grid(theta, size, align) for align in (True, False)]


def transformed(x, theta):
    """The size is a tensor, as it must be where the batch is unknown."""
    return functional.grid_sample(x, functional.affine_grid(theta, paddle.shape(x).astype("int32")))


IMAGES = (tensor(2, 2, 5, 10), tensor(dyn(2), 2, dyn(5), dyn(10)))
TARGETS = (2, (1.5, 0.7), 1.05, (1, 3), [7, 4], [1, 10])
MODES = ("nearest", "bilinear", "bicubic")

CASES = [
    *[case(f"{mode}_interp", resized(mode, *TARGETS), image) for mode in MODES for image in IMAGES],
    *[
        case(
            f"{mode}_interp",
            resized(mode, 2, [7, 3], data_format="NHWC"),
            tensor(2, dyn(5), 4, 3),
            dtypes=("float32", "float64", "float16"),
            tolerance=2e-6,  # Even for float64, Paddle computes some coordinates in float32.
        )
        for mode in MODES
    ],
    *[
        case(
            f"{mode}_interp",
            resized_by_tensors(mode),
            tensor(1, 2, dyn(4), 5),
            tensor(dyn(7), dyn(9)),
            given([3, 8], "int32"),
            given([1.5], "float32"),
        )
        for mode in MODES[:2]
    ],
    # At these sizes the rounding of the step decides which element is nearest.
    case(
        "nearest_interp",
        resized("nearest", (1, 41), (1, 7), (1, 0.7), *([1, size] for size in (33, 82, 141, 270))),
        tensor(1, 1, 1, dyn(90)),
    ),
    # Paddle declares a width of 104 here, and computes 105 columns.
    case(
        "bilinear_interp",
        lambda x: functional.interpolate(x, scale_factor=[1, 1.05], mode="bilinear").exp(),
        tensor(1, 1, 2, 100),
    ),
    case("nearest_interp", nearest_with_corners, IMAGES[1], formats=PIR_ONLY),
    case(
        "nearest_interp",
        resized("nearest", 2, [3, 7, 2], data_format="NCDHW"),
        tensor(1, 2, 4, dyn(3), 5),
    ),
    case(
        "linear_interp", resized("linear", 1.5, [1], [4], data_format="NCW"), tensor(2, 3, dyn(7))
    ),
    case(
        "trilinear_interp",
        resized("trilinear", 1.5, [1, 7, 2], data_format="NCDHW"),
        tensor(1, 2, 4, dyn(3), 5),
    ),
    case(
        "grid_sample",
        sampled,
        tensor(dyn(2), 3, dyn(5), dyn(6)),
        tensor(dyn(2), dyn(4), 7, 2, low=-3.5, high=3.5),
        dtypes=("float32", "float64"),
    ),
    case("grid_sample", sampled, tensor(2, 2, 3, 4, 5), tensor(2, 3, 2, 4, 3, low=-1.5, high=1.5)),
    *[
        case(
            "interp_antialias",
            resized(mode, (0.45, 1.3), [1, 4], [9, 3], antialias=True, data_format=layout),
            tensor(2, dyn(11), dyn(7), 5),
            formats=PIR_ONLY,
        )
        for mode, layout in (("bilinear", "NCHW"), ("bicubic", "NHWC"))
    ],
    case("affine_grid", affine_grids([2, 1, 4, 5]), tensor(2, 2, 3)),
    case("affine_grid", affine_grids([2, 1, 3, 4, 2]), tensor(2, 3, 4)),
    case("affine_grid", transformed, tensor(dyn(2), 3, 4, 5), tensor(dyn(2), 2, 3)),
]
