"""Whole training steps: losses over many steps, launch counts and symbols."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import paddle
import pytest

from harness.graphc import unfused_ops
from paddle_models import saving
from paddle_models.samples import read_record
from paddle_models.saving import Format
from paddle_models.training import RECORDED_STEPS, TRAINING_SAMPLES, export_training_sample

COMMITTED = Path(__file__).resolve().parents[2] / "samples"
LOSS_TOLERANCES = {"add_relu_train": 1e-5, "cnn_train": 1e-3, "llama_train": 1e-3}


def losses(graphc, model_folder, folder, steps=RECORDED_STEPS, *flags):
    inputs, _ = read_record(model_folder)
    return graphc.run(model_folder, inputs, folder, "--steps", steps, *flags)[0]


@pytest.mark.parametrize("program_format", Format, ids=lambda chosen: chosen.value)
@pytest.mark.parametrize("name", TRAINING_SAMPLES)
def test_losses_match_paddle(name, program_format, graphc, tmp_path):
    export_training_sample(TRAINING_SAMPLES[name], tmp_path, program_format)
    (expected,) = read_record(tmp_path)[1]
    assert expected[-1] < 0.75 * expected[0]

    model = COMMITTED / name if program_format is Format.PIR else tmp_path
    for device in sorted({graphc.device, "reference"}):
        actual = losses(replace(graphc, device=device), model, tmp_path / device)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=LOSS_TOLERANCES[name])


@pytest.mark.parametrize("name", TRAINING_SAMPLES)
def test_saved_state_resumes_training(name, graphc, tmp_path):
    state = tmp_path / "state.pdiparams"
    first = losses(graphc, COMMITTED / name, tmp_path, 2, "--save-params", state)
    second = losses(graphc, COMMITTED / name, tmp_path, 2, "--params", state)
    (expected,) = read_record(COMMITTED / name)[1]
    np.testing.assert_allclose([*first, *second], expected[:4], rtol=0, atol=LOSS_TOLERANCES[name])


@pytest.mark.parametrize("name", TRAINING_SAMPLES)
def test_no_op_is_left_unfused(name, graphc):
    assert graphc.compile(COMMITTED / name)["ops"]["unfused"] == 0


def test_llama_step_has_four_ops_to_a_launch_between_its_products(graphc):
    report = graphc.compile(COMMITTED / "llama_train", "--products", "library")
    assert 4 * report["launches"] <= report["ops"]["fused"]


def test_llama_step_has_no_library_step(graphc):
    assert graphc.compile(COMMITTED / "llama_train")["left_out"] == []


def test_dynamic_batch_trains_like_a_fixed_one(graphc, tmp_path):
    export_training_sample(TRAINING_SAMPLES["cnn_train"].with_dynamic_batch(), tmp_path)
    (expected,) = read_record(tmp_path)[1]
    np.testing.assert_allclose(losses(graphc, tmp_path, tmp_path, 3), expected[:3], atol=1e-4)


def test_gradient_without_a_rule_keeps_the_forward_symbols(graphc, tmp_path):
    with saving.static_graph() as program:
        x = paddle.static.data("x", [-1, 4])
        x.stop_gradient = False
        loss = paddle.nn.Linear(4, 3)(paddle.i0(x * 2)).mean()
        saving.save_program(program, [x], [loss, *paddle.static.gradients(loss, x)], tmp_path)

    report = graphc.compile(tmp_path)
    assert "i0_grad" in unfused_ops(report)
    assert report["outputs"][1]["shape"] == report["inputs"][0]["shape"] == ["S0", 4]


def test_step_with_a_recurrent_layer_compiles_but_for_its_gradient(graphc, tmp_path):
    with saving.static_graph() as program:
        x = paddle.static.data("x", [-1, -1, 4])
        x.stop_gradient = False
        loss = paddle.nn.GRU(4, 3)(x)[0].mean()
        saving.save_program(program, [x], [loss, *paddle.static.gradients(loss, x)], tmp_path)

    assert "rnn_grad" in unfused_ops(graphc.compile(tmp_path))
