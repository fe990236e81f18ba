"""The first and last stages of detectors, and the decoders of sequence models."""

import paddle
from paddle import _C_ops
from paddle.nn import functional
from paddle.vision import ops

from harness import PIR_ONLY, case, dyn, given, integers, tensor


def as_boxes(x):
    """Takes the second pair of each four numbers as a size."""
    corner, size = paddle.split(x, 2, -1)
    return paddle.concat([corner, corner + size], -1)


def boxes(*shape, high=30):
    return tensor(*shape, 4, low=1, high=high)


def scores(*shape):
    return tensor(*shape, low=0, high=1)


def priors(features, image):
    return [
        ops.prior_box(features, image, [4.0, 9.0], [8.0, 20.0], [2.0, 1.0, 3.0], flip=True),
        ops.prior_box(features, image, [6.0], [9.0], [2.0], min_max_aspect_ratios_order=True),
        ops.prior_box(features, image, [16.0], clip=True, steps=[8.0, 6.0], offset=0.25),
    ]


def coded(code_type, axis=0):
    def code(prior, variance, target):
        target = as_boxes(target) if code_type.startswith("encode") else target
        return [
            ops.box_coder(as_boxes(prior), spread, target, code_type, normalized, axis)
            for spread, normalized in ((variance, True), ([0.1, 0.2, 0.3, 0.4], False))
        ]

    return code


def yolo(**options):
    return lambda x, sizes: ops.yolo_box(x, sizes, [10, 13, 16, 30], 3, 0.4, 8, **options)


def multiclass_nms(corners, confidences, counts=None):
    settings = (
        (0.3, 20, 15, 0.3, True, 1.0, 0),
        (0.1, -1, -1, 0.7, False, 0.9, -1),
        (2.0, 20, 15, 0.3, True, 1.0, 0),
    )
    return [_C_ops.multiclass_nms3(as_boxes(corners), confidences, counts, *s) for s in settings]


def matrix_nms(corners, confidences):
    return [
        ops.matrix_nms(as_boxes(corners), confidences, 0.2, 0.3, *settings, return_index=True)
        for settings in ((20, 15), (-1, -1, True, 2.0, -1, False))
    ]


def proposals(confidences, deltas, sizes, anchors, variances):
    inputs = (confidences, deltas, sizes, as_boxes(anchors), variances)
    return [
        ops.generate_proposals(*inputs, 30, 12, 0.6, least, 1.0, offset, return_rois_num=True)
        for least, offset in ((3.0, False), (0.1, True), (500.0, False))
    ]


def distributed(corners, counts):
    levels, *rest = ops.distribute_fpn_proposals(as_boxes(corners), 2, 5, 4, 24, rois_num=counts)
    # Paddle cannot fetch a tensor that has a LoD, and a product takes its first factor's.
    return [paddle.ones([1, 1, 1]) * level for level in levels], rest


def aligned_regions(x, corners, counts):
    return [
        ops.roi_align(x, as_boxes(corners), counts, (2, 3), 0.25, ratio, aligned)
        for ratio, aligned in ((-1, True), (2, False), (-1, False))
    ]


COUNTS = given([3, 4], "int32")
IMAGE_SIZES = given([[40, 56], [64, 30]], "int32")

CASES = [
    case("prior_box", priors, tensor(1, 2, 3, 4), tensor(1, 3, 24, 40)),
    case("prior_box", priors, tensor(1, 2, dyn(3), dyn(4)), tensor(1, 3, dyn(24), dyn(40))),
    case("box_coder", coded("encode_center_size"), boxes(5), boxes(5, high=2), boxes(3)),
    case(
        "box_coder",
        coded("decode_center_size"),
        boxes(5),
        boxes(5, high=1.5),
        tensor(dyn(3), 5, 4),
    ),
    case(
        "box_coder",
        coded("decode_center_size", 1),
        boxes(3),
        boxes(3, high=1.5),
        tensor(3, 5, 4),
    ),
    case("yolo_box", yolo(), tensor(2, 16, dyn(3), dyn(4)), IMAGE_SIZES),
    case(
        "yolo_box",
        yolo(clip_bbox=False, scale_x_y=1.1, iou_aware=True, iou_aware_factor=0.3),
        tensor(2, 18, 4, 4),
        IMAGE_SIZES,
    ),
    case(
        "multiclass_nms3",
        multiclass_nms,
        boxes(dyn(2), dyn(40)),
        scores(dyn(2), 3, dyn(40)),
        formats=PIR_ONLY,
    ),
    case(
        "multiclass_nms3",
        multiclass_nms,
        boxes(dyn(40), 3),
        scores(dyn(40), 3),
        given([25, 15], "int32"),
        formats=PIR_ONLY,
    ),
    case("matrix_nms", matrix_nms, boxes(2, 40), scores(2, 3, 40)),
    case("nms", lambda corners: ops.nms(as_boxes(corners), 0.3), boxes(dyn(40))),
    case(
        "generate_proposals",
        proposals,
        scores(2, 3, 4, 5),
        tensor(2, 12, 4, 5),
        given([[40, 56], [64, 30]], "float32"),
        boxes(4, 5, 3),
        tensor(4, 5, 3, 4, low=0.1, high=0.5),
    ),
    case(
        "distribute_fpn_proposals",
        distributed,
        boxes(dyn(20), high=60),
        given([12, 8], "int32"),
    ),
    case("roi_align", aligned_regions, tensor(2, 3, 9, 11), boxes(dyn(7)), COUNTS),
    case(
        "roi_pool",
        lambda x, corners, counts: ops.roi_pool(x, as_boxes(corners), counts, (2, 3), 0.25),
        tensor(2, 3, 9, 11),
        boxes(dyn(7)),
        COUNTS,
    ),
    case(
        "viterbi_decode",
        lambda *inputs: [paddle.text.viterbi_decode(*inputs, ends) for ends in (True, False)],
        tensor(dyn(4), dyn(7), 5),
        tensor(5, 5),
        given([6, 1, 3, 5], "int64"),
    ),
    case(
        "gather_tree", functional.gather_tree, integers(5, 2, 3), integers(5, 2, 3, low=0, high=3)
    ),
]
