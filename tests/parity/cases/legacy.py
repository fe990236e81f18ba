"""Ops and spellings that only ProgramDesc has."""

import paddle
from paddle.base.layer_helper import LayerHelper

from harness import LEGACY_ONLY, case, dyn, given, gradient_case, integers, legacy_op, tensor

INT32, INT64, FLOAT32, FLOAT64 = 2, 3, 5, 6


def old(op_type, slots, *operands, outputs=("Out",), make=case, result_dtype=None, **attributes):
    """One op whose operands fill `slots` in order. Only its first output is compared."""

    def build(*values):
        inputs = dict(zip(slots.split(), values, strict=True))
        results = legacy_op(op_type, inputs, outputs, result_dtype, **attributes)
        return results[0] if len(outputs) > 1 else results

    name = f"{op_type}_grad" if make is gradient_case else op_type
    return make(name, build, *operands, formats=LEGACY_ONLY)


def old_gradient(*arguments, **options):
    return old(*arguments, make=gradient_case, **options)


def legacy_case(ops, function, *operands):
    return case(ops, function, *operands, formats=LEGACY_ONLY)


def resize(method, **attributes):
    image = tensor(dyn(2), 3, 5, 7)
    return old(f"{method}_interp", "X", image, interp_method=method, **attributes)


def constant(dtype, code, text):
    def build(x):
        helper = LayerHelper("fill_constant")
        out = helper.create_variable_for_type_inference(dtype)
        attributes = {"shape": [2], "dtype": code, "value": float(text), "str_value": text}
        helper.append_op(type="fill_constant", outputs={"Out": out}, attrs=attributes)
        return x, out

    return legacy_case("fill_constant", build, tensor(1))


def one_element(value, dtype="int32"):
    return paddle.full([1], value, dtype)


def reshape_by_list(x):
    sizes = [one_element(-1), paddle.shape(x)[0], one_element(2)]
    return legacy_op(
        "reshape2", {"X": x, "ShapeTensor": sizes}, ["Out", "XShape"], shape=[-1, 3, 2]
    )[0]


def slice_by_lists(x, start):
    bounds = {"StartsTensorList": [start], "EndsTensorList": [start + 1]}
    attributes = {"starts": [-1], "ends": [-1], "infer_flags": [-1], "decrease_axis": [1]}
    return legacy_op("slice", {"Input": x, **bounds}, axes=[1], **attributes)


def branch(x, y):
    return paddle.static.nn.cond(x.mean() > y.mean(), lambda: (x * 2, y), lambda: (x - y, x + 1))


def nested_branch(x, y):
    def inner():
        return paddle.static.nn.cond(y.mean() > 0, lambda: x + 1, lambda: x + 2)

    return paddle.static.nn.cond(x.mean() > 0, inner, lambda: x * y)


def switch(index, x):
    return paddle.static.nn.switch_case(index, [lambda: x + 1, lambda: x * 3, lambda: -x])


def loop(count, x):
    def step(i, total):
        return i + 1, paddle.static.nn.cond(i > 1, lambda: total * 0.5, lambda: total + x)

    start = paddle.zeros([1], "int64")
    return paddle.static.nn.while_loop(lambda i, _: i < count, step, [start, x + 0.5])


PROBABILITIES = (tensor(4, 5, low=0.05, high=1), integers(4, 1, low=0, high=5))
POSITIVE, NEGATIVE = tensor(dyn(2), 3, low=0.1), tensor(dyn(2), 3, high=-0.1)

CASES = [
    # Broadcasting by axis.
    old("elementwise_add", "X Y", tensor(dyn(2), 3, 4, 3), tensor(3), axis=1),
    old("elementwise_sub", "X Y", tensor(3, 4), tensor(2, 3, 4, 5), axis=1),
    old("elementwise_mul", "X Y", tensor(dyn(2), 3, 2, 3), tensor(dyn(2), 3), axis=0),
    old("elementwise_max", "X Y", tensor(3, 3, 3), tensor(3), axis=0),
    old("elementwise_pow", "X Y", tensor(3, 3, low=0.5), tensor(3), axis=0),
    old("less_than", "X Y", tensor(3, 3), tensor(3), result_dtype="bool", axis=0),
    old_gradient("elementwise_mul", "X Y", tensor(2, 3, 4, 3), tensor(3), axis=1),
    old_gradient("elementwise_div", "X Y", tensor(3), tensor(3, 3, low=0.5), axis=0),
    # Matrix products.
    old("mul", "X Y", tensor(dyn(2), 3, 4), tensor(12, 5)),
    old("mul", "X Y", tensor(dyn(2), 3, 4), tensor(4, 5), x_num_col_dims=2),
    old("mul", "X Y", tensor(dyn(2), 6), tensor(2, 3, 4, 5), y_num_col_dims=2),
    old_gradient("mul", "X Y", tensor(2, 3, 4), tensor(12, 5)),
    old_gradient(
        "mul", "X Y", tensor(2, 3, 6), tensor(2, 3, 4, 5), x_num_col_dims=2, y_num_col_dims=2
    ),
    old("matmul", "X Y", tensor(2, 3, 4), tensor(2, 5, 4), transpose_Y=True, alpha=0.25),
    old_gradient("matmul", "X Y", tensor(4, 3), tensor(4, 5), transpose_X=True, alpha=0.25),
    old(
        "fc", "Input W Bias", tensor(dyn(2), 3, 4), tensor(12, 5), tensor(5), activation_type="relu"
    ),
    old("fc", "Input W", tensor(dyn(2), 3, 4), tensor(4, 5), in_num_col_dims=2),
    # Reductions.
    old("reduce_sum", "X", tensor(2, 3, 4), dim=[1], reduce_all=True, keep_dim=True),
    old("reduce_sum", "X", integers(2, 3, dtype="int32"), dim=[1], in_dtype=INT32, out_dtype=INT64),
    old("reduce_mean", "X", tensor(2, 3, 4), dim=[-1, 0]),
    old_gradient("reduce_max", "X", tensor(2, 3), dim=[0], reduce_all=True),
    old_gradient("mean", "X", tensor(dyn(2), 3)),
    old("top_k", "X", tensor(3, 7), outputs=("Out", "Indices"), k=3),
    # The first versions of ops that have since changed.
    resize("bilinear", out_h=9, out_w=4, align_corners=True),
    resize("bilinear", scale=2.0, align_corners=False, align_mode=0),
    resize("bilinear", scale=1.5, align_corners=False, align_mode=1),
    resize("nearest", scale=1.5, align_corners=False),
    old("lookup_table", "W Ids", tensor(6, 4), integers(dyn(5), 1, low=0, high=6), padding_idx=2),
    old_gradient("lookup_table", "W Ids", tensor(6, 4), integers(5, 1, low=0, high=6)),
    old("expand", "X", tensor(2, 3), expand_times=[2, 3]),
    old("flatten2", "X", tensor(dyn(2), 3, 4, 5), outputs=("Out", "XShape"), axis=2),
    old("flatten2", "X", tensor(2, 3), outputs=("Out", "XShape"), axis=0),
    old("reshape", "X", tensor(dyn(2), 6), shape=[0, -1, 2]),
    old("transpose", "X", tensor(2, 3, 4), axis=[2, 0, 1]),
    old("reverse", "X", tensor(2, 3, 4), axis=[0, 2]),
    old("crop", "X", tensor(4, 5), offsets=[1, 2], shape=[2, 3]),
    old("shuffle_channel", "X", tensor(2, 6, 2, 2), group=3),
    old(
        "affine_channel",
        "X Scale Bias",
        tensor(2, 3, 3, 3),
        tensor(3),
        tensor(3),
        data_layout="NCHW",
    ),
    old(
        "affine_channel",
        "X Scale Bias",
        tensor(2, 3, 3, 3),
        tensor(3),
        tensor(3),
        data_layout="NHWC",
    ),
    old_gradient("cross_entropy", "X Label", *PROBABILITIES, outputs=("Y",)),
    old("cross_entropy2", "X Label", *PROBABILITIES, outputs=("Y", "XShape", "MatchX")),
    old("dropout", "X", tensor(3, 4), outputs=("Out", "Mask"), dropout_prob=0.25, is_test=True),
    # Constants.
    constant("int64", INT64, "1099511627777"),
    constant("float64", FLOAT64, "0.1"),
    constant("float32", FLOAT32, "-inf"),
    old(
        "fill_constant_batch_size_like",
        "Input",
        tensor(dyn(3), 2),
        shape=[4, -1],
        output_dim_idx=1,
        value=2.5,
    ),
    # Tensors in place of attributes.
    legacy_case("reshape2", reshape_by_list, tensor(dyn(3), 4)),
    legacy_case("slice", slice_by_lists, tensor(2, 5, 3), given([2], "int32")),
    old("scale", "X ScaleTensor", tensor(3), given([0.5]), scale=9.0, bias=1.0),
    old("clip", "X Min", tensor(9), given([-0.5]), min=-9.0, max=1.0),
    old("pow", "X FactorTensor", tensor(5, low=0.5), given([2.5]), factor=9.0),
    old(
        "strided_slice",
        "Input",
        tensor(4, 6),
        axes=[0, 1],
        starts=[1, 5],
        ends=[2, 0],
        strides=[1, -2],
        infer_flags=[1, 1],
        decrease_axis=[0],
    ),
    # Blocks, through each of their paths.
    legacy_case("conditional_block select_input", branch, POSITIVE, NEGATIVE),
    legacy_case("conditional_block select_input", branch, NEGATIVE, POSITIVE),
    legacy_case("conditional_block", nested_branch, POSITIVE, NEGATIVE),
    legacy_case("conditional_block", nested_branch, NEGATIVE, NEGATIVE),
    *(legacy_case("select_input", switch, given([i], "int32"), POSITIVE) for i in range(3)),
    *(legacy_case("while", loop, given([count], "int64"), POSITIVE) for count in (0, 4)),
]
