"""One model's six variants: train or infer, in float32, mixed precision (AMP) or pure float16."""

import dataclasses
import re

import numpy as np
import paddle
import pytest
from paddle import nn

from harness.dtypes import dtype_name, to_storage, widened
from paddle_models import saving
from paddle_models.half import export_in_dtype
from paddle_models.seeded import Input, draw_inputs, draw_weight

INPUTS = (Input("x", (16, 8), dynamic=(0,)), Input("label", (16,), "int64", (0,), limit=4))
LEVELS = {"float32": "O0", "amp": "O1", "float16": "O2"}
STEPS = 8


def build(level, half, training):
    feeds = saving.declare(INPUTS)
    network = nn.Sequential(nn.Linear(8, 16), nn.GELU(), nn.LayerNorm(16), nn.Linear(16, 4))
    optimizer = paddle.optimizer.SGD(0.2, parameters=network.parameters(), multi_precision=True)
    if level != "O0":
        network, optimizer = paddle.amp.decorate(network, optimizer, level, half)
    with paddle.amp.auto_cast(level != "O0", None, {"layer_norm"}, level, half):
        logits = network(feeds[0])
    loss = nn.functional.cross_entropy(logits.astype("float32"), feeds[1])
    if training and level == "O0":
        optimizer.minimize(loss)
    elif training:
        scaler = paddle.amp.GradScaler(init_loss_scaling=128)
        scaler.minimize(optimizer, scaler.scale(loss))
    return feeds, loss


def starting_state(program, stand_in):
    """The same seeded weights in every variant, for master copies too."""
    state = saving.initial_state(program)
    for variable in saving.state_variables(program):
        weight = re.fullmatch(r"(.*\.[wb]_\d)(_fp32_master_\d)?", variable.name)
        value = draw_weight(weight[1], variable.shape) if weight else widened(state[variable.name])
        dtype = dtype_name(variable)
        state[variable.name] = to_storage(value, "float16" if dtype == stand_in else dtype)
    return state


def export(precision, training, folder):
    def export_as(half):
        with saving.static_graph() as program:
            feeds, loss = build(LEVELS[precision], half, training)
            saving.save_program(program, feeds, [loss], folder)
            saving.save_state(starting_state(program, half), folder)

    export_in_dtype(export_as, "float16", folder / "model.json")


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    folders = {}
    for precision in LEVELS:
        for training in (False, True):
            folders[precision, training] = tmp_path_factory.mktemp(precision)
            export(precision, training, folders[precision, training])
    return folders


@pytest.fixture(scope="module")
def float32_losses():
    with saving.static_graph() as program:
        _, loss = build("O0", "float16", training=True)
        saving.load_state(saving.initial_state(program))
        return saving.run_steps(program, draw_inputs(INPUTS), [loss], STEPS)[0]


@pytest.mark.parametrize("precision", LEVELS)
def test_variants_follow_float32_training(precision, variants, float32_losses, graphc, tmp_path):
    """Paddle cannot run float16 on the CPU, so its float32 run is the yardstick."""
    inputs = draw_inputs(INPUTS)
    (inferred,) = graphc.run(variants[precision, False], inputs, tmp_path)
    (trained,) = graphc.run(variants[precision, True], inputs, tmp_path, "--steps", STEPS)
    np.testing.assert_allclose(
        [inferred, *trained], [float32_losses[0], *float32_losses], atol=1e-2
    )
    assert trained[-1] < 0.75 * trained[0]


def test_variants_compile_whole_and_share_kernels(variants, graphc):
    keys = {}
    for (precision, training), folder in variants.items():
        assert ("t_f16" in (folder / "model.json").read_text()) == (precision != "float32")
        report = graphc.compile(folder)
        assert report["ops"]["unfused"] == 0
        keys[precision, training] = {kernel["key"] for kernel in report["kernels"]}
    assert len(set().union(*keys.values())) < sum(map(len, keys.values()))


def test_each_variant_is_planned_once_for_each_strategy(variants, graphc, tmp_path):
    graphc = dataclasses.replace(graphc, cache=tmp_path / "cache")
    strategy = tmp_path / "strategy.json"
    strategy.write_text('{"fuse_reductions": false}')
    builds = [
        (folder, flags) for folder in variants.values() for flags in ((), ("--strategy", strategy))
    ]
    for repetition in range(3):
        reports = [graphc.compile(folder, *flags) for folder, flags in builds]
        planned = sum(not report["cache"]["program_hit"] for report in reports)
        compiled = sum(report["compiled"] for report in reports)
        entries = {kernel["entry"] for report in reports for kernel in report["kernels"]}
        assert (planned, compiled) == ((12, len(entries)) if repetition == 0 else (0, 0))
