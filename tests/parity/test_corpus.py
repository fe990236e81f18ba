"""Programs that other people published, with their real weights where the corpus has them."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest

from corpus_programs import NOT_RUN, PROGRAMS, seeded_weight
from harness.compare import assert_depends_on_inputs
from harness.graphc import unfused_ops
from harness.recording import Run
from harness.saved import loaded
from harness.whole_model import MODEL_TOLERANCE, assert_model_matches
from paddle_models import saving
from paddle_models.seeded import generator

DEFAULT_CORPUS = Path(__file__).resolve().parents[3] / "shared" / "corpus"


@pytest.fixture(scope="module")
def program_files():
    corpus = Path(os.environ.get("GRAPHC_CORPUS", DEFAULT_CORPUS))
    if not (corpus / "MANIFEST.tsv").exists():
        pytest.skip(f"no corpus at {corpus}")
    with (corpus / "MANIFEST.tsv").open() as manifest:
        rows = csv.DictReader(manifest, delimiter="\t")
        return {row["name"]: corpus / row["name"] / row["file"] for row in rows}


def load_weights(saved, program_file, gain, folder):
    """Gives Paddle the real weights or seeded ones, and returns graphc's flags for the same."""
    real = program_file.with_suffix(".pdiparams")
    if real.exists():
        saved.read_weights(real)
        return []
    shapes = saved.state_shapes()
    state = {name: seeded_weight(name, shape, gain) for name, shape in shapes.items()}
    saving.load_state(state)
    saving.save_state(state, folder)
    return ["--params", folder / "model.pdiparams"] if state else []


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, program_files, graphc, tmp_path):
    program = PROGRAMS[name]
    with loaded(program_files[name]) as saved:
        flags = load_weights(saved, program_files[name], program.gain, tmp_path)

        def run_in_paddle(size, seed):
            inputs = program.draw_inputs(generator(name, seed), *size)
            return Run(inputs, saved.run(inputs))

        runs = [run_in_paddle(size, seed) for seed, size in enumerate(program.sizes)]
        other = runs[1] if program.sizes_are_values else run_in_paddle(program.sizes[0], len(runs))
    assert_depends_on_inputs(runs[0].expected, other.expected, MODEL_TOLERANCE)
    assert_model_matches(graphc, program_files[name], runs, tmp_path, *flags)
    if graphc.compiles_kernels:
        left_out = graphc.compile(program_files[name])["left_out"]
        library_ops = {row["op"] for row in left_out if row["reason"] == "library"}
        assert library_ops <= {"deformable_conv", "rnn"}
    (tmp_path / "model.pdiparams").unlink(missing_ok=True)  # up to 300 MB


@pytest.mark.parametrize(
    "name", ["pd-blazeface", "pd-conv-bn-hardswish", "pd-ppocr-v2-cls", "pd-ppocrv3-det"]
)
def test_real_weights_survive_float16(name, program_files, graphc, tmp_path, record_property):
    program = PROGRAMS[name]
    inputs = program.draw_inputs(generator(name), *program.sizes[0])
    with loaded(program_files[name]) as saved:
        saved.read_weights(program_files[name].with_suffix(".pdiparams"))
        expected = saved.run(inputs)
    actual = graphc.run(program_files[name], inputs, tmp_path, "--precision", "float16")
    for ours, theirs in zip(actual, expected, strict=True):
        assert ours.shape == theirs.shape
        if name == "pd-blazeface" and ours.ndim == 2:  # Boxes with nearly equal scores may swap.
            ours = ours[np.abs(theirs[:, None] - ours).max(2).argmin(1)]
        error = np.abs(ours - theirs).max() / np.abs(theirs).max()
        record_property("error", float(error))
        # The text detector misses 2e-2 at a few pixels on the edges of its mask, where it magnifies
        # the rounding of every layer. docs/precision.md has the figures.
        assert error <= (3e-2 if name == "pd-ppocrv3-det" else 2e-2)


def test_trainer_program_has_its_gradients_fused(program_files, graphc):
    report = graphc.compile(program_files["pd-ctr-train"])
    assert set(unfused_ops(report)) == {"data_norm_grad"}
    fused = {op for kernel in report["kernels"] for op in kernel["ops"]}
    assert {"relu_grad", "sigmoid_grad", "clip_grad", "log_loss_grad"} <= fused


def test_every_program_is_accounted_for(program_files):
    assert sorted(program_files) == sorted([*PROGRAMS, *NOT_RUN])
