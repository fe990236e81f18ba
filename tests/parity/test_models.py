"""Well-known architectures as other people's model code exports them, wholly on the device."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest

from corpus_programs import CorpusProgram, image, seeded_weight
from harness.compare import assert_depends_on_inputs
from harness.graphc import Graphc
from harness.recording import Run
from harness.saved import loaded
from harness.whole_model import MODEL_TOLERANCE, assert_model_matches
from paddle_models import saving
from paddle_models.seeded import generator

DEFAULT_MODELS = Path(__file__).resolve().parents[3] / "shared" / "models"


@dataclass(frozen=True)
class WatchedGraphc(Graphc):
    """Keeps the report of each run."""

    reports: list = field(default_factory=list)

    def call(self, *arguments):
        if arguments[0] != "run":
            return super().call(*arguments)
        report = super().call(*arguments, "--json")
        self.reports.append(json.loads(report))
        return report


def normal(random, *shape):
    return random.standard_normal(shape, np.float32)


def sentences(random, batch, length):
    mask = np.arange(length) < length - 3 * np.arange(batch)[:, None]
    return {"ids": random.integers(0, 30522, (batch, length)), "mask": mask.astype(np.int64)}


def noisy_latents(random, batch):
    return {
        "x": normal(random, batch, 4, 16, 24),
        "t": np.float32([random.integers(1, 100)]),
        "ctx": normal(random, batch, 77, 96),
    }


def decoding_step(random, batch, past):
    cache = {
        f"{kind}{layer}": normal(random, batch, past, 3, 64) for layer in range(4) for kind in "kv"
    }
    return {"ids": random.integers(0, 49152, (batch, 1)), "pos": np.full((batch, 1), past), **cache}


def prompt(random, batch, length):
    return {"ids": random.integers(0, 50257, (batch, length)), "n": np.int64([3])}


def prompt_to_sample_from(random, batch, length):
    """Only the best word is drawn from, since no two generators give the same random numbers."""
    return {
        "input_ids": random.integers(3, 49152, (batch, length)),
        "attention_mask": np.ones((batch, length), np.int64),
        "position_ids": np.tile(np.arange(length), (batch, 1)),
        "max_new_tokens": np.int64([3]),
        "top_k": np.int64([1]),
    }


# Each with the most launches that it may take, apart from those that splitting a sum adds.
MODELS = {
    "resnet50": (CorpusProgram(image("x"), ((1, 224, 224),), gain=1.1), 60),
    "mobilenet_v3": (CorpusProgram(image("x"), ((1, 224, 224), (2, 61, 90)), gain=1.5), 74),
    "minilm": (CorpusProgram(sentences, ((1, 32), (3, 21))), 50),
    "sd_unet": (CorpusProgram(noisy_latents, ((2,),)), 120),
    "smollm_decode": (CorpusProgram(decoding_step, ((1, 300), (6, 5))), 38),
    "gpt2_generate": (CorpusProgram(prompt, ((1, 4),)), 110),
    "nlp_generate_topk": (CorpusProgram(prompt_to_sample_from, ((1, 4),)), 90),
}


def weight(name, shape, gain):
    if shape == (1, 1, 1024, 1024):
        return np.tril(np.ones(shape, np.int64))  # GPT-2 saves its causal mask
    if "eager_tmp" in name:
        return generator(name).uniform(-1, 1, shape).astype(np.float32)  # rotary tables
    return seeded_weight(name, shape, gain)


@pytest.mark.parametrize("name", MODELS)
def test_model(name, graphc, tmp_path):
    model = Path(os.environ.get("GRAPHC_MODELS", DEFAULT_MODELS)) / f"{name}.json"
    if not model.exists():
        pytest.skip(f"there is no {model}")
    program, most_launches = MODELS[name]
    with loaded(model) as saved:
        shapes = saved.state_shapes()
        state = {each: weight(each, shape, program.gain) for each, shape in shapes.items()}
        saving.load_state(state)
        saving.save_state(state, tmp_path)
        sizes = enumerate([*program.sizes, program.sizes[0]])
        batches = [program.draw_inputs(generator(name, seed), *size) for seed, size in sizes]
        *runs, other = [Run(inputs, saved.run(inputs)) for inputs in batches]
    assert_depends_on_inputs(runs[0].expected, other.expected, MODEL_TOLERANCE)

    watched = WatchedGraphc(graphc.binary, graphc.cache, graphc.device)
    assert_model_matches(watched, model, runs, tmp_path, "--params", tmp_path / "model.pdiparams")
    (tmp_path / "model.pdiparams").unlink()
    if graphc.compiles_kernels:
        assert [report["host_steps"] for report in watched.reports] == [0] * len(runs)
        compiled = graphc.compile(model)
        assert compiled["launches"] - compiled["split_launches"] <= most_launches
