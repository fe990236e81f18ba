"""Ops and attributes of old programs that Paddle 3 no longer runs, against their definitions."""

import numpy as np
import pytest
from paddle.base.proto import framework_pb2 as proto

from paddle_models.seeded import generator

ELEMENT_TYPES = {"bool": 0, "int32": 2, "int64": 3, "float32": 5}
ATTRIBUTE_FIELDS = {int: (proto.INT, "i"), float: (proto.FLOAT, "f"), str: (proto.STRING, "s")}


def declare(block, name, array):
    variable = block.vars.add(name=name)
    variable.type.type = proto.VarType.DENSE_TENSOR
    variable.type.dense_tensor.tensor.data_type = ELEMENT_TYPES[array.dtype.name]
    variable.type.dense_tensor.tensor.dims.extend(array.shape)


def append_op(block, op_type, inputs, outputs, **attributes):
    op = block.ops.add(type=op_type)
    for slots, named in ((op.inputs, inputs), (op.outputs, outputs)):
        for slot, variable in named.items():
            slots.add(parameter=slot, arguments=[variable])
    for name, value in attributes.items():
        if isinstance(value, list):
            op.attrs.add(name=name, type=proto.INTS, ints=value)
        else:
            kind, field = ATTRIBUTE_FIELDS[type(value)]
            op.attrs.add(name=name, type=kind, **{field: value})


def one_op_program(op_type, inputs, attributes, expected):
    """Each variable has the name of its slot."""
    program = proto.ProgramDesc()
    block = program.blocks.add(idx=0, parent_idx=-1)
    for column, (name, array) in enumerate(inputs.items()):
        declare(block, name, array)
        append_op(block, "feed", {"X": "feed"}, {"Out": name}, col=column)
    declare(block, "result", expected)
    result = {"Y" if op_type == "data_norm" else "Out": "result"}
    append_op(block, op_type, {name: name for name in inputs}, result, **attributes)
    append_op(block, "fetch", {"X": "result"}, {"Out": "fetch"}, col=0)
    return program.SerializeToString()


def uniform(*shape, low=-8):
    return generator(str(shape)).uniform(low, 8, shape).astype(np.float32)


X, MATRIX, ROW = uniform(2, 3, 4, 5), uniform(4, 3), uniform(3, low=1)
IDS = np.int64([[2], [0], [3]])
SIDES = [(1, 2), (3, 0)]

DEFINITIONS = [
    (
        "pad2d",
        {"X": X},
        {"paddings": [1, 2, 3, 0], "pad_value": 1.5},
        np.pad(X, [(0, 0), (0, 0), *SIDES], constant_values=1.5),
    ),
    (
        "pad2d",
        {"X": X},
        {"paddings": [1, 2, 3, 0], "mode": "reflect"},
        np.pad(X, [(0, 0), (0, 0), *SIDES], "reflect"),
    ),
    (
        "pad2d",
        {"X": X},
        {"paddings": [1, 2, 3, 0], "mode": "edge", "data_format": "NHWC"},
        np.pad(X, [(0, 0), *SIDES, (0, 0)], "edge"),
    ),
    (
        "data_norm",
        {"X": MATRIX, "BatchSize": ROW + 9, "BatchSum": ROW - 4, "BatchSquareSum": ROW},
        {"epsilon": 1e-4},
        (MATRIX - (ROW - 4) / (ROW + 9)) * np.sqrt((ROW + 9) / ROW),
    ),
    (
        "cos_sim",
        {"X": MATRIX, "Y": ROW[None]},
        {},
        (MATRIX @ ROW / np.linalg.norm(MATRIX, axis=1) / np.linalg.norm(ROW))[:, None],
    ),
    (
        "pad_constant_like",
        {"X": MATRIX, "Y": ROW[None, :2]},
        {"pad_value": 2.0},
        np.pad(ROW[None, :2], [(0, 3), (0, 1)], constant_values=2),
    ),
    ("one_hot", {"X": IDS}, {"depth": 4}, np.eye(4, dtype=np.float32)[IDS[:, 0]]),
    ("flatten", {"X": X}, {"axis": 3}, X.reshape(24, 5)),
    ("expand_as", {"X": MATRIX[:2], "target_tensor": MATRIX}, {}, np.tile(MATRIX[:2], (2, 1))),
    ("soft_relu", {"X": X}, {"threshold": 5.0}, np.log1p(np.exp(X.clip(-5, 5)))),
    ("isfinite", {"X": np.float32([1, np.inf])}, {}, np.array([False])),
    ("isinf", {"X": np.float32([1, np.inf])}, {}, np.array([True])),
    ("elementwise_add", {"X": MATRIX, "Y": ROW[:, None]}, {"axis": 1}, MATRIX + ROW),
    ("relu6", {"X": X}, {"threshold": 4.0}, X.clip(0, 4)),
    ("swish", {"X": X}, {"beta": 2.0}, X / (1 + np.exp(-2 * X))),
    (
        "hard_swish",
        {"X": X},
        {"threshold": 5.0, "scale": 4.0, "offset": 2.0},
        X * (X + 2).clip(0, 5) / 4,
    ),
    # Scalars had the shape [1], and sums kept their dtype.
    ("mean", {"X": X}, {}, X.mean().reshape(1)),
    ("reduce_sum", {"X": np.int32([1, 2])}, {"dim": [0]}, np.int32([3])),
    (
        "slice",
        {"Input": ROW},
        {"axes": [0], "starts": [1], "ends": [2], "decrease_axis": [0]},
        ROW[1:2],
    ),
    ("dot", {"X": MATRIX, "Y": MATRIX}, {}, (MATRIX * MATRIX).sum(1, keepdims=True)),
]


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "expected"),
    DEFINITIONS,
    ids=[definition[0] for definition in DEFINITIONS],
)
def test_removed_op(op_type, inputs, attributes, expected, graphc, tmp_path):
    model = tmp_path / "__model__"
    model.write_bytes(one_op_program(op_type, inputs, attributes, expected))
    (actual,) = graphc.run(model, inputs, tmp_path)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5)
