"""Where Paddle stops at an index, graphc must stop too, and otherwise agree with it."""

import paddle
import pytest
from paddle.nn import functional

from harness import given, tensor
from harness.compare import assert_same_values
from harness.recording import draw, record
from paddle_models.saving import Format

TABLE = tensor(3, 3)
USES = {
    "gather": paddle.gather,
    "gather_nd": lambda x, i: paddle.gather_nd(x, i.unsqueeze(1)),
    "index_select": paddle.index_select,
    "index_sample": lambda x, i: paddle.index_sample(x, i.unsqueeze(1)),
    "take_along_axis": lambda x, i: paddle.take_along_axis(x, i.unsqueeze(1), 1),
    "embedding": lambda x, i: functional.embedding(i, x),
    "one_hot": lambda x, i: functional.one_hot(i, 3) + x,
    "multiplex": lambda x, i: paddle.multiplex(
        [x, x * 2, x * 3], i.clip(-9, 9).unsqueeze(1).astype("int32")
    ),
    "scatter": lambda x, i: paddle.scatter(x, i, x * 2),
    "index_add": lambda x, i: paddle.index_add(x, i, 0, x),
    "cross_entropy_with_softmax": lambda x, i: functional.cross_entropy(x, i, reduction="sum"),
    "nll_loss": functional.nll_loss,
    "shard_index": lambda x, i: paddle.shard_index(i.unsqueeze(1), 3, 1, 0),
}


def operands_with(index):
    return [TABLE, given([0, index, 1], "int64")]


def assert_stops(graphc, op, index, folder):
    with pytest.raises(AssertionError, match=f"(?s)exit 2.*error.*{op}.*3"):
        graphc.run(folder, draw(operands_with(index), "float32", 0), folder)


@pytest.mark.parametrize("op", USES)
def test_index(op, graphc, tmp_path):
    try:
        (run,) = record(USES[op], [operands_with(-2)], "float32", Format.PIR, tmp_path).runs
    except (ValueError, IndexError, RuntimeError):
        assert_stops(graphc, op, -2, tmp_path)
    else:
        assert_same_values(graphc.run(tmp_path, run.inputs, tmp_path), run.expected)
    # Paddle is not asked about these, since some of them make it read outside the table.
    for index in (3, -4, 2**32):
        assert_stops(graphc, op, index, tmp_path)


@pytest.mark.parametrize("weights", [[0.0, 0.0, 0.0], [1.0, -1.0, 1.0]])
@pytest.mark.parametrize("count", [1, 2])
def test_weights_that_are_no_distribution(weights, count, graphc, tmp_path):
    operands = [given(weights)]
    with pytest.raises(ValueError, match="InvalidArgument"):
        record(lambda x: paddle.multinomial(x, count), [operands], "float32", Format.PIR, tmp_path)
    with pytest.raises(AssertionError, match=r"(?s)exit 2.*multinomial"):
        graphc.run(tmp_path, draw(operands, "float32", 0), tmp_path)
