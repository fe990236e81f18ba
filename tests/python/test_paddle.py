import os
import warnings
from pathlib import Path

import numpy as np
import paddle
import pytest
from paddle.static import InputSpec

import graphc


class Function(paddle.nn.Layer):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def compile_function(function, shape, dtype="float32", **options):
    spec = InputSpec(shape, dtype, "x")
    return graphc.compile(Function(function), input_spec=[spec], device="emulator", **options)


def drawn(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype("float32")


def assert_close(result, expected):
    assert tuple(result.shape) == tuple(expected.shape)
    np.testing.assert_allclose(np.asarray(result), np.asarray(expected), rtol=1e-4, atol=1e-4)


def spectrum(x):
    return paddle.abs(paddle.signal.stft(x, n_fft=16, hop_length=4)) * 2


def test_a_layer_is_compiled_and_called_on_paddle_tensors():
    layer = paddle.nn.Sequential(paddle.nn.Linear(8, 4), paddle.nn.Dropout(), paddle.nn.Tanh())
    model = graphc.compile(layer, input_spec=[InputSpec([-1, 8], name="x")], device="emulator")
    assert all(part.training for part in layer.sublayers(include_self=True))
    layer.eval()
    x = paddle.to_tensor(drawn(8, 3), stop_gradient=False).T
    (result,) = model(x)
    model(x * 2)
    assert isinstance(result, paddle.Tensor)
    assert_close(result.numpy(), layer(x).numpy())


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "bfloat16", "float64"])
def test_each_dtype_crosses_both_ways(dtype):
    model = compile_function(lambda x: (x.cast("float32") * 2).cast(dtype), [-1], dtype)
    x = paddle.to_tensor([0.0, 1.0, 3.0]).cast(dtype)
    expected = (x.cast("float32") * 2).cast(dtype)
    assert model.inputs[0].dtype == dtype
    assert model(x)[0].dtype == x.dtype
    np.testing.assert_array_equal(model(x)[0].numpy(), expected.numpy(), strict=True)
    np.testing.assert_array_equal(model(x.numpy())[0], expected.numpy(), strict=True)


def test_a_layer_that_cannot_be_exported_is_an_error():
    with pytest.raises(graphc.Error, match="input_spec"):
        graphc.compile(paddle.nn.Linear(2, 2), device="emulator")


@pytest.mark.parametrize(
    "function",
    [
        spectrum,
        lambda x: paddle.fft.rfft(x).sum(0),
        lambda x: paddle.linalg.svd(x + 1)[1],
        lambda x: paddle.linalg.multi_dot([x, x.T, x]),
        lambda x: paddle.linalg.lstsq(x.T, x.T[:, :1])[0],
        lambda x: paddle.histogram(x, bins=5, min=-3, max=3),
    ],
)
def test_paddle_runs_the_ops_that_graphc_lacks_with_one_notice(function, tmp_path):
    x = drawn(3, 40)
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        model = compile_function(function, [3, 40], arch="sm_90")
        for _ in range(2):
            assert_close(model(x)[0], function(paddle.to_tensor(x)).numpy())
    notices = [str(notice.message) for notice in heard if notice.category is graphc.Notice]
    assert len(notices) == (model.report["ops"]["unfused"] > 0)
    assert all("Paddle runs them" in notice for notice in notices)


@pytest.mark.filterwarnings("ignore::graphc.Notice")
def test_a_function_comes_before_paddle_in_a_loaded_bundle_too(tmp_path):
    def transform(x, *, axes, onesided, **_):
        assert (axes, onesided) == ([2], True)
        return -3 * np.fft.rfft(x).astype("complex64")

    compile_function(spectrum, [-1, 40], arch="sm_90").save(tmp_path / "bundle")
    model = graphc.load(tmp_path / "bundle", device="emulator", ops={"fft_r2c": transform})
    x = drawn(2, 40)
    assert_close(model(x)[0], 3 * spectrum(paddle.to_tensor(x)).numpy())


@pytest.mark.filterwarnings("ignore::graphc.Notice")
def test_a_functions_failure_reaches_the_caller():
    outcomes = [ZeroDivisionError("by nothing"), KeyboardInterrupt(), np.zeros(3, "int8")]

    def frame(x, **attributes):
        if isinstance(outcomes[0], BaseException):
            raise outcomes.pop(0)
        return outcomes[0]

    model = compile_function(spectrum, [2, 40], ops={"frame": frame})
    with pytest.raises(graphc.Error, match=r"frame.*by nothing") as raised:
        model(drawn(2, 40))
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    with pytest.raises(KeyboardInterrupt):
        model(drawn(2, 40))
    with pytest.raises(graphc.Error, match="int8"):
        model(drawn(2, 40))


@pytest.mark.filterwarnings("ignore::graphc.Notice")
def test_a_transform_that_someone_else_exported_matches_their_result():
    corpus = Path(os.environ.get("GRAPHC_CORPUS", Path(__file__).parents[3] / "shared/corpus"))
    folder = corpus.parent / "faults/other/stft"
    if not folder.exists():
        pytest.skip("it lies beside the corpus, which is absent")
    (result,) = graphc.compile(folder, device="emulator")(np.load(folder / "inputs/x0.npy"))
    assert_close(result, np.load(folder / "expected_0.npy"))


def test_a_size_that_the_plan_guessed_wrong_is_planned_again():
    model = compile_function(lambda x: paddle.squeeze(x, 0).sum(0), [-1, 3])
    for rows in (2, 1, 4, 1):
        x = drawn(rows, 3)
        assert_close(model(x)[0], paddle.squeeze(paddle.to_tensor(x), 0).sum(0).numpy())
