"""Gradients of pooling, interpolation, convolutions and matrix products."""

from functools import partial

import paddle
from paddle.nn import functional as nn

from harness import FLOATS, LEGACY_ONLY, PIR_ONLY, dyn, given, legacy_op, tensor
from harness import gradient_case as case

IMAGES = tensor(dyn(2), 4, dyn(7), dyn(6))
CHANNELS_LAST = tensor(2, 7, 6, 4)
VOLUMES = tensor(1, 2, 4, 5, 4)
PLATEAU = given([[[[1.0, 1.0, 0.0, 1.0], [1.0, 0.0, 1.0, 1.0], [0.0, 0.0, 0.0, 0.0]]]])

POOLING = [
    case("pool2d_grad", lambda x: nn.max_pool2d(x, 2), IMAGES),
    case("pool2d_grad", lambda x: nn.max_pool2d(x, 3, 2, 1, ceil_mode=True), IMAGES),
    case("pool2d_grad", lambda x: nn.max_pool2d(x, 2, 1), PLATEAU, dtypes=FLOATS),
    case(
        "pool2d_grad", lambda x: nn.max_pool2d(x, 3, 2, "SAME", data_format="NHWC"), CHANNELS_LAST
    ),
    case("pool2d_grad", lambda x: nn.avg_pool2d(x, [3, 2], [2, 3], [1, 0]), IMAGES),
    case("pool2d_grad", lambda x: nn.avg_pool2d(x, 3, 2, 1, True, exclusive=False), IMAGES),
    case("pool2d_grad", lambda x: nn.adaptive_avg_pool2d(x, 1), IMAGES),
    case("pool2d_grad", lambda x: nn.adaptive_avg_pool2d(x, [3, 8]), IMAGES),
    case("pool3d_grad", lambda x: (nn.max_pool3d(x, 2, 1), nn.avg_pool3d(x, 3, 2, 1)), VOLUMES),
    case("max_pool2d_with_index_grad", lambda x: nn.max_pool2d(x, 3, 2, 1, True), IMAGES),
    case("max_pool2d_with_index_grad", lambda x: nn.adaptive_max_pool2d(x, [3, 4]), IMAGES),
    case("max_pool3d_with_index_grad", lambda x: nn.max_pool3d(x, 2, 2, 0, True), VOLUMES),
    case("unfold_grad", lambda x: nn.unfold(x, [3, 2], [2, 1], 1, [1, 2]), IMAGES),
]


def resized(mode, **options):
    resize = partial(nn.interpolate, mode=mode, **options)
    return lambda x: (
        [resize(x, size) for size in ([16, 3], [1, 11])] + [resize(x, scale_factor=1.7)]
    )


INTERPOLATION = [
    case("nearest_interp_grad", resized("nearest"), IMAGES),
    case("nearest_interp_grad", resized("nearest", data_format="NHWC"), CHANNELS_LAST),
    case("bilinear_interp_grad", resized("bilinear"), IMAGES),
    case("bilinear_interp_grad", resized("bilinear", align_corners=True), IMAGES),
    case("bilinear_interp_grad", resized("bilinear", align_mode=1), IMAGES),
    case("bicubic_interp_grad", resized("bicubic"), IMAGES),
    case("linear_interp_grad", lambda x: nn.interpolate(x, [9], mode="linear"), tensor(2, 3, 4)),
    case(
        "trilinear_interp_grad", lambda x: nn.interpolate(x, [6, 3, 5], mode="trilinear"), VOLUMES
    ),
]


def small(*shape):
    return tensor(*shape, low=-0.3, high=0.3)


def convolution(op, function, x, weight, **options):
    return case(op, partial(function, **options), x, weight)


CONVOLUTIONS = [
    convolution("conv2d_grad", nn.conv2d, IMAGES, small(3, 4, 3, 2), stride=[2, 1], padding=1),
    convolution("conv2d_grad", nn.conv2d, IMAGES, small(6, 2, 3, 3), groups=2, dilation=2),
    convolution("conv2d_grad", nn.conv2d, IMAGES, small(3, 4, 2, 3), stride=2, padding="SAME"),
    convolution("conv2d_grad", nn.conv2d, IMAGES, small(3, 4, 1, 1), padding=[0, 2, 1, 0]),
    convolution(
        "conv2d_grad", nn.conv2d, tensor(2, 5, 6, 8), small(3, 5, 4, 2), stride=2, padding=1
    ),
    convolution("conv2d_grad", nn.conv2d, CHANNELS_LAST, small(3, 4, 3, 3), data_format="NHWC"),
    # So many pixels that the filter's gradient is a split sum.
    convolution("conv2d_grad", nn.conv2d, small(dyn(3), 2, dyn(45), 50), small(5, 2, 3, 3)),
    convolution("depthwise_conv2d_grad", nn.conv2d, IMAGES, small(8, 1, 3, 3), groups=4),
    convolution("conv3d_grad", nn.conv3d, VOLUMES, small(3, 2, 2, 3, 2), stride=2, padding=1),
    convolution(
        "conv2d_transpose_grad",
        nn.conv2d_transpose,
        IMAGES,
        small(4, 3, 3, 2),
        stride=2,
        padding=1,
        output_padding=1,
        groups=2,
    ),
    convolution(
        "conv2d_transpose_grad",
        nn.conv2d_transpose,
        tensor(2, 4, 4, 5),
        small(4, 3, 3, 3),
        stride=2,
        output_size=[10, 11],
    ),
    convolution(
        "depthwise_conv2d_transpose_grad", nn.conv2d_transpose, IMAGES, small(4, 1, 2, 2), groups=4
    ),
    convolution(
        "conv3d_transpose_grad", nn.conv3d_transpose, VOLUMES, small(2, 3, 2, 2, 2), stride=2
    ),
]


def product(x, y, **options):
    return case("matmul_grad", partial(paddle.matmul, **options), x, y)


def einsum(equation, *operands):
    return case("einsum_grad", partial(paddle.einsum, equation), *operands, formats=PIR_ONLY)


PRODUCTS = [
    case("matmul_grad", paddle.matmul, small(dyn(2), dyn(3), 4), small(4, 5), dtypes=FLOATS),
    product(tensor(2, 4, 3), tensor(2, 5, 4), transpose_x=True, transpose_y=True),
    product(tensor(2, 4, 3), tensor(4, 5), transpose_x=True),
    product(tensor(2, 3, 4), tensor(5, 4), transpose_y=True),
    product(tensor(2, 1, 3, 4), tensor(1, 3, 4, 2)),
    product(tensor(3, 4), tensor(2, 4, 2)),
    product(tensor(4), tensor(4)),
    product(tensor(4), tensor(2, 4, 3)),
    product(tensor(2, 3, 4), tensor(4)),
    case("bmm_grad", paddle.bmm, tensor(2, 3, 4), tensor(2, 4, 5)),
    case(
        "baddbmm_grad",
        paddle.baddbmm,
        tensor(2, 3, 5),
        small(2, 3, 4),
        small(2, 4, 5),
        formats=PIR_ONLY,
    ),
    einsum("bhqd,bhkd->bhqk", small(dyn(2), 2, 3, 4), small(dyn(2), 2, 5, 4)),
    einsum("...ij,jk->...k", small(2, 3, 4), small(4, 5)),
    einsum("ij->j", tensor(3, 4)),
    case("mv_grad", paddle.mv, tensor(3, 4), tensor(4)),
    case("dot_grad", paddle.dot, tensor(3, 4), tensor(3, 4)),
    case(
        "addmm_grad", partial(paddle.addmm, beta=0.5, alpha=2), tensor(5), small(3, 4), small(4, 5)
    ),
    case(
        "linear_v2_grad",
        lambda x, w, b: paddle._C_ops.linear_v2(x, w, b, False),
        *(tensor(2, 3, 4), tensor(4, 5), tensor(5)),
        formats=PIR_ONLY,
    ),
    case(
        "matmul_with_flatten_grad",
        lambda x, y: paddle._C_ops.matmul_with_flatten(x, y, 2, 1),
        *(small(2, 3, 4), small(4, 5)),
        formats=PIR_ONLY,
    ),
    case(
        "mul_grad",
        lambda x, y: legacy_op("mul", {"X": x, "Y": y}, x_num_col_dims=1),
        *(small(dyn(2), 3, 2), small(6, 5)),
        formats=LEGACY_ONLY,
    ),
    case(
        "matmul_grad",
        lambda x, y: legacy_op("matmul", {"X": x, "Y": y}, transpose_Y=True, alpha=0.5),
        *(tensor(2, 3, 4), tensor(5, 4)),
        formats=LEGACY_ONLY,
    ),
]


def sampled(x, grid):
    settings = [("bilinear", padding) for padding in ("zeros", "border", "reflection")]
    return [
        nn.grid_sample(x, grid, mode, padding, align_corners)
        for mode, padding in (*settings, ("nearest", "zeros"))
        for align_corners in (True, False)
    ]


GRIDS = [
    case(
        "affine_grid_grad",
        lambda plane, volume: [
            nn.affine_grid(plane, [2, 1, 4, 5], align_corners=False),
            nn.affine_grid(volume, [2, 1, 3, 4, 2]),
        ],
        tensor(2, 2, 3),
        tensor(2, 3, 4),
        formats=PIR_ONLY,
    ),
    case(
        "grid_sample_grad",
        sampled,
        tensor(dyn(2), 3, dyn(5), dyn(6)),
        tensor(dyn(2), dyn(4), 7, 2, low=-3.5, high=3.5),
    ),
    case(
        "grid_sample_grad",
        nn.grid_sample,
        tensor(2, 2, 3, 4, 5),
        tensor(2, 3, 2, 4, 3, low=-1.5, high=1.5),
    ),
]

CASES = POOLING + INTERPOLATION + GRIDS + CONVOLUTIONS + PRODUCTS
