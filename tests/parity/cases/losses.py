from paddle import _C_ops as ops
from paddle.nn import functional

from harness import FLOATS, PIR_ONLY, case, dyn, given, integers, tensor

WIDE = ("float32", "float64")
SCORES = tensor(dyn(6), 5, low=-4, high=4)
PROBABILITIES = tensor(dyn(6), 5, low=0.05, high=0.95)
LABELS = given([0, 4, 2, 2, 1, 3], "int64", dynamic=(0,))


def softmax_and_loss(soft_label=False, use_softmax=True, ignore_index=-100, axis=-1):
    return lambda x, label: ops.cross_entropy_with_softmax(
        x, label, soft_label, use_softmax, True, ignore_index, axis
    )


def pir_case(*arguments, **options):
    return case(*arguments, formats=PIR_ONLY, **options)


CROSS_ENTROPY = "cross_entropy_with_softmax"
COLUMN = integers(dyn(6), 1, low=0, high=5)


def hierarchical(x, label, weight, bias, *paths):
    return functional.hsigmoid_loss(x, label, 6, weight, bias, *paths)


TREE = (tensor(dyn(2), 4), given([[0], [5]], "int64", dynamic=(0,)), tensor(5, 4), tensor(5, 1))

CASES = [
    case("hsigmoid_loss", hierarchical, *TREE),
    case(
        "hsigmoid_loss",
        hierarchical,
        *TREE,
        given([[0, 3, -1], [0, 1, 4]], "int64"),
        given([[1, 0, -1], [0, 1, 1]], "int64"),
    ),
    case(
        "warpctc",
        lambda *inputs: functional.ctc_loss(*inputs, blank=3, reduction="none"),
        tensor(6, dyn(4), 4),
        given([[1, 1, 2], [0, 2, 0], [0, 0, 0], [1, 1, 1]], "int32"),
        given([6, 4, 2, 4], "int64"),
        given([3, 2, 0, 3], "int64"),
    ),
    case(
        "warprnnt",
        lambda *inputs: functional.rnnt_loss(*inputs, reduction="none"),
        tensor(dyn(2), 4, 3, 5, low=-4, high=0),
        given([[1, 4], [3, 0]], "int32"),
        given([4, 3], "int32"),
        given([2, 1], "int32"),
    ),
    case(CROSS_ENTROPY, functional.cross_entropy, SCORES, LABELS, dtypes=WIDE),
    pir_case(CROSS_ENTROPY, softmax_and_loss(ignore_index=2), SCORES, COLUMN, dtypes=FLOATS),
    pir_case(CROSS_ENTROPY, softmax_and_loss(soft_label=True), SCORES, PROBABILITIES),
    pir_case(CROSS_ENTROPY, softmax_and_loss(use_softmax=False), PROBABILITIES, COLUMN),
    pir_case(CROSS_ENTROPY, softmax_and_loss(True, False), PROBABILITIES, PROBABILITIES),
    pir_case(
        CROSS_ENTROPY,
        softmax_and_loss(axis=1),
        tensor(2, 5, 3),
        integers(2, 1, 3, low=0, high=5, dtype="int32"),
    ),
    case(
        "nll_loss",
        lambda x, label, weight: [
            functional.nll_loss(x, label, weights, 2, reduction)
            for weights in (None, weight)
            for reduction in ("mean", "sum", "none")
        ],
        SCORES,
        LABELS,
        tensor(5, low=0.5, high=2),
    ),
    case("nll_loss", functional.nll_loss, tensor(2, 5, 3, 4), integers(2, 3, 4, low=0, high=5)),
    pir_case(
        "sigmoid_cross_entropy_with_logits",
        lambda x, label, weight: [
            ops.sigmoid_cross_entropy_with_logits(x, label, None, False, -100),
            ops.sigmoid_cross_entropy_with_logits(x, label, None, True, -1),
            ops.sigmoid_cross_entropy_with_logits(x, label, weight, False, -1),
        ],
        given([-90.0, -2.0, 0.5, 3.0, 90.0]),
        given([1.0, 0.25, -1.0, 1.0, 0.0]),
        tensor(5, low=0.5, high=3),
        dtypes=WIDE,
    ),
    case(
        "bce_loss",
        lambda x, label: functional.binary_cross_entropy(x, label, reduction="none"),
        given([0.0, 0.25, 0.75, 1.0, 1.0]),
        given([1.0, 0.5, 0.0, 0.0, 1.0]),
        dtypes=WIDE,
    ),
    case("log_loss", functional.log_loss, *[tensor(dyn(6), 1, low=0, high=1)] * 2),
    pir_case("huber_loss", lambda x, y: ops.huber_loss(x, y, 1.5), SCORES, SCORES, dtypes=WIDE),
    pir_case("hinge_loss", ops.hinge_loss, tensor(4, 1), given([[0.0], [1.0], [1.0], [0.0]])),
    pir_case(
        "kldiv_loss",
        lambda x, target: [
            ops.kldiv_loss(x, target, reduction, log_target)
            for reduction in ("none", "mean", "sum", "batchmean")
            for log_target in (False, True)
        ],
        SCORES,
        tensor(dyn(6), 5, low=-0.3, high=1),
        dtypes=WIDE,
    ),
    pir_case("identity_loss", lambda x: [ops.identity_loss(x, way) for way in range(3)], SCORES),
    case(
        "label_smooth",
        lambda x, prior: [functional.label_smooth(x), functional.label_smooth(x, prior, 0.25)],
        PROBABILITIES,
        tensor(1, 5, low=0, high=1),
    ),
]
