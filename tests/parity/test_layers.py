"""Each layer of paddle.nn, saved with paddle.jit.save as a user would save it."""

import paddle
import pytest

from harness.compare import assert_same_types, assert_same_values
from harness.dtypes import stored_dtype
from harness.recording import draw
from harness.release import skipped_if_refused
from layers import LAYERS, NOT_SAVED
from paddle_models.saving import as_list


@pytest.mark.parametrize("name", LAYERS)
def test_layer(name, graphc, tmp_path):
    make, operands = LAYERS[name]
    inputs = draw(operands, "float32", 0)
    declarations = [x.declaration(key, "float32") for key, x in zip(inputs, operands, strict=True)]
    specs = [paddle.static.InputSpec(x.saved_shape, x.dtype, x.name) for x in declarations]
    with skipped_if_refused(), paddle.utils.unique_name.guard():
        paddle.seed(0)
        layer = make()
        layer.eval()
        paddle.jit.save(layer, str(tmp_path / "model"), specs)
        saved = paddle.jit.load(str(tmp_path / "model"))
        expected = [x.numpy() for x in as_list(saved(*map(paddle.to_tensor, inputs.values())))]

    actual = graphc.for_repeats().run(tmp_path / "model", inputs, tmp_path)
    assert_same_types(actual, expected, list(map(stored_dtype, expected)))
    assert_same_values(actual, expected)


def test_every_layer_is_listed():
    def is_layer(value):
        return isinstance(value, type) and issubclass(value, paddle.nn.Layer)

    listed = {getattr(paddle.nn, name, None) for name in (*LAYERS, *NOT_SAVED)}
    public = {name: getattr(paddle.nn, name) for name in paddle.nn.__all__}
    assert [name for name, value in public.items() if is_layer(value) and value not in listed] == []
