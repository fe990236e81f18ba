import json
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import graphc

COMMAND = Path(sys.executable).with_name("graphc")


def assert_close(result, expected):
    np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-5)


def architectures_of(bundle):
    return json.loads((bundle / "plan.json").read_text())["architectures"]


@pytest.fixture(scope="module")
def model(mlp):
    return graphc.compile(mlp.path, device="emulator")


def test_inputs_go_by_name_or_position_and_results_are_never_overwritten(model, mlp):
    x = mlp.inputs["x"]
    assert model.inputs == [("x", "float32", (-1, 32))]
    assert model.outputs[0].shape == (-1, mlp.expected.shape[1])
    (first,) = model(x=x)
    (second,) = model(x[::-1])
    assert type(first) is np.ndarray and first.flags.writeable
    assert_close(first, mlp.expected)
    assert_close(second, mlp.expected[::-1])


def test_any_layout_of_an_array_is_read(model, mlp):
    x = mlp.inputs["x"]
    frozen = np.broadcast_to(x[0], x.shape)
    assert_close(model(frozen)[0], np.broadcast_to(mlp.expected[0], mlp.expected.shape))
    for other in (np.asfortranarray(x), x.astype(">f4"), x.tolist()):
        assert_close(model(other)[0], mlp.expected)
    assert model(x[:0])[0].shape == (0, mlp.expected.shape[1])


def test_a_tensor_of_an_unknown_framework_gives_dlpack_results(model, mlp):
    class Tensor:
        __dlpack__ = staticmethod(mlp.inputs["x"].__dlpack__)
        __dlpack_device__ = staticmethod(mlp.inputs["x"].__dlpack_device__)

    (result,) = model(Tensor())
    assert_close(np.from_dlpack(result), mlp.expected)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model, x: model(), "'x' is missing"),
        (lambda model, x: model(x, x), "2 inputs were given"),
        (lambda model, x: model(x, x=x), "given twice"),
        (lambda model, x: model(y=x), "no input 'y'"),
        (lambda model, x: model(x.astype("float64")), "float64"),
        (lambda model, x: model(x[:, :5]), "32"),
        (lambda model, x: model("text"), "cannot be read"),
        (lambda model, x: model(None), "cannot be read"),
    ],
)
def test_a_wrong_call_names_its_cause_and_the_model_still_works(model, mlp, call, cause):
    with pytest.raises(graphc.Error, match=cause) as raised:
        call(model, mlp.inputs["x"])
    assert raised.value.code == 2
    assert_close(model(mlp.inputs["x"])[0], mlp.expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fast_maths": True}, "nearest is '--fast-math'"),
        ({"arch": "sm_1"}, "unknown architecture"),
        ({"device": "gpu"}, "cuda:N"),
        ({"output": "bundle"}, "Model.save"),
        ({"params": "absent.pdiparams"}, "absent.pdiparams"),
    ],
)
def test_a_wrong_option_names_its_cause(mlp, options, cause):
    with pytest.raises(graphc.Error, match=cause):
        graphc.compile(mlp.path, **{"device": "emulator", **options})


def test_what_is_not_a_model_or_a_bundle_is_an_error(mlp, tmp_path):
    (tmp_path / "plan.json").write_text("[1")
    for wrong in (tmp_path / "absent", tmp_path, mlp.path, 7):
        with pytest.raises(graphc.Error):
            graphc.load(wrong, device="emulator")
    for wrong in (tmp_path / "absent", tmp_path, "--help", 7):
        with pytest.raises(graphc.Error):
            graphc.compile(wrong, device="emulator")


def test_keywords_are_the_command_lines_options_and_share_its_cache(mlp):
    rows = len(mlp.inputs["x"])
    flags = ["--deny-ops", "gelu", "--deny-ops", "nonesuch", "--shape", f"x={rows},32"]
    subprocess.check_call([COMMAND, "compile", mlp.path, "--quiet", *flags])
    options = {"deny_ops": ["gelu", "nonesuch"], "shape": {"x": (rows, 32)}, "require_cached": True}
    with pytest.warns(graphc.Notice, match="nonesuch") as notices:
        model = graphc.compile(mlp.path, device="emulator", **options)
    assert [notice.filename for notice in notices] == [__file__]
    assert model.report["cache"]["program_hit"]
    assert_close(model(**mlp.inputs)[0], mlp.expected)


def test_a_saved_bundle_serves_three_architectures_though_the_export_is_gone(mlp, tmp_path):
    export = shutil.copytree(mlp.path, tmp_path / "export")
    model = graphc.compile(export / "model", device="emulator", shape={"x": mlp.inputs["x"].shape})
    shutil.rmtree(export)
    model.save(tmp_path / "bundle")
    assert architectures_of(tmp_path / "bundle") == ["sm_75", "sm_80", "sm_90"]
    loaded = graphc.load(tmp_path / "bundle", device="emulator")
    assert_close(loaded(**mlp.inputs)[0], mlp.expected)


@pytest.mark.parametrize("precision", ["tf32", "bfloat16"])
def test_a_saved_bundle_leaves_out_an_architecture_that_lacks_its_precision(
    mlp, tmp_path, precision
):
    shape = {"x": mlp.inputs["x"].shape}
    model = graphc.compile(mlp.path, device="emulator", shape=shape, precision=precision)
    model.save(tmp_path / "bundle")
    assert architectures_of(tmp_path / "bundle") == ["sm_80", "sm_90"]


def test_a_bundle_without_weights_takes_params_and_is_saved_with_them(mlp, tmp_path):
    bundle = tmp_path / "bundle"
    subprocess.check_call([COMMAND, "compile", mlp.path, "--quiet", "-o", bundle])
    with pytest.raises(graphc.Error, match="weights"):
        graphc.load(bundle, device="emulator")
    graphc.load(bundle, device="emulator", params=mlp.path / "model.pdiparams").save(bundle)
    assert_close(graphc.load(bundle, device="emulator")(**mlp.inputs)[0], mlp.expected)


def test_training_carries_on_across_calls_threads_and_a_save(sample, tmp_path):
    train = sample("add_relu_train")
    model = graphc.compile(train.path, device="emulator", arch="sm_80")
    before = model.parameters()
    with ThreadPoolExecutor(3) as pool:
        losses = list(pool.map(lambda _: model(**train.inputs)[0], range(6)))
    assert any((model.parameters()[name] != value).any() for name, value in before.items())
    model.save(tmp_path / "bundle")
    assert architectures_of(tmp_path / "bundle") == ["sm_80"]
    losses += graphc.load(tmp_path / "bundle", device="emulator")(**train.inputs)
    assert_close(sorted(map(float, losses)), sorted(train.expected[:7].ravel()))


def test_without_a_gpu_the_default_is_the_emulator_with_one_notice(mlp):
    if shutil.which("nvidia-smi"):
        pytest.skip("this machine may have a GPU")
    with pytest.warns(graphc.Notice, match="emulator") as notices:
        assert graphc.compile(mlp.path).device == "emulator"
    assert len(notices) == 1
    with pytest.raises(graphc.Error) as raised:
        graphc.compile(mlp.path, device="cuda")
    assert raised.value.code == 3


def test_other_threads_run_during_a_call_and_ctrl_c_ends_it(model, mlp):
    # The timer's thread can send the signal only if the call has released the GIL.
    batch = np.zeros((400_000, 32), "float32")
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    results = []
    try:
        with pytest.raises(KeyboardInterrupt) as raised:
            timer.start()
            results = model(batch)
            timer.join()
    finally:
        signal.signal(signal.SIGINT, previous)
    assert results == []
    assert any("context.run" in str(entry.statement) for entry in raised.traceback)
    assert_close(model(**mlp.inputs)[0], mlp.expected)


def test_ctrl_c_in_a_cold_compile_is_a_keyboard_interrupt(sample):
    script = f"""
import signal, graphc
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    print("ready", flush=True)
    graphc.compile({str(sample("llama").path)!r}, device="emulator", no_cache=True)
except KeyboardInterrupt:
    print("interrupted")
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as python:
        assert python.stdout.readline() == b"ready\n"
        time.sleep(0.2)
        python.send_signal(signal.SIGINT)
        assert python.stdout.read() == b"interrupted\n"
    assert python.returncode == 0


def test_on_the_stand_in_gpu(stand_in_gpu):
    script = Path(__file__).with_name("on_gpu.py")
    subprocess.check_call([sys.executable, "-W", "error", script], env=stand_in_gpu)
