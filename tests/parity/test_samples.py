"""The inference samples, as committed and as exported afresh in both formats."""

import json
from pathlib import Path

import pytest

from harness.compare import assert_depends_on_inputs, assert_same_values
from harness.recording import Run
from harness.saved import loaded
from harness.whole_model import MODEL_TOLERANCE, assert_model_matches
from paddle_models.samples import SAMPLES, export_sample, llama, read_record
from paddle_models.saving import Format
from paddle_models.seeded import draw_inputs

COMMITTED = Path(__file__).resolve().parents[2] / "samples"


def runs_in_paddle(sample, program_file):
    """At the recorded size, at another size, and at the first size with other values."""
    larger = [spec.grown(3) for spec in sample.inputs]
    batches = [draw_inputs(sample.inputs), draw_inputs(larger, 1), draw_inputs(sample.inputs, 2)]
    with loaded(program_file) as saved:
        if saved.state_shapes():
            saved.read_weights(program_file.with_suffix(".pdiparams"))
        return [Run(inputs, saved.run(inputs)) for inputs in batches]


@pytest.mark.parametrize("name", SAMPLES)
def test_committed_sample(name, graphc, tmp_path):
    model = COMMITTED / name / "model.json"
    *runs, other = runs_in_paddle(SAMPLES[name], model)
    assert_same_values(read_record(COMMITTED / name)[1], runs[0].expected)
    assert_depends_on_inputs(runs[0].expected, other.expected, MODEL_TOLERANCE)
    assert_model_matches(graphc, model, runs, tmp_path)


@pytest.mark.parametrize("name", SAMPLES)
def test_legacy_format_gives_the_same_outputs(name, graphc, tmp_path):
    export_sample(SAMPLES[name], tmp_path, Format.LEGACY)
    runs = runs_in_paddle(SAMPLES[name], COMMITTED / name / "model.json")[:2]
    assert_model_matches(graphc, tmp_path / "model.pdmodel", runs, tmp_path)


@pytest.mark.parametrize("name", SAMPLES)
def test_static_shapes_give_the_same_keys_in_both_formats(name, graphc, tmp_path):
    def keys(program_format):
        folder = tmp_path / program_format.value
        export_sample(SAMPLES[name].with_static_shapes(), folder, program_format)
        listing = json.loads(graphc.call("keys", folder, "--json"))
        return sorted((group["key"], group["uses"]) for group in listing["keys"])

    pir_keys = keys(Format.PIR)
    assert pir_keys
    assert keys(Format.LEGACY) == pir_keys


def test_a_deeper_llama_needs_no_more_kernels(graphc, tmp_path):
    def uses_by_key(folder):
        listing = json.loads(graphc.call("keys", folder, "--json"))
        return {group["key"]: group["uses"] for group in listing["keys"]}

    export_sample(llama(32), tmp_path, Format.PIR)
    deeper = uses_by_key(tmp_path)
    assert deeper.keys() == uses_by_key(COMMITTED / "llama").keys()
    assert 32 <= sum(deeper.values()) <= 9 * 32
