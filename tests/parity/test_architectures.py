"""Whole networks, in both formats and some in half precision, each at two sizes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pytest

import architectures as nets
from harness import dyn, integers, tensor
from harness.compare import assert_depends_on_inputs
from harness.recording import record
from harness.whole_model import MODEL_TOLERANCE, assert_model_matches
from paddle_models.saving import Format

# A half-precision network is compared with float32, so its roundings add up over the layers.
TOLERANCES = {"float32": MODEL_TOLERANCE, "float16": 1e-2, "bfloat16": 8e-2}


@dataclass(frozen=True)
class Model:
    function: Callable
    operands: tuple
    halves: tuple = ()
    growth: int = 1  # added to each dynamic dim for the second run
    gain: float = 1.0


def vision(name, gain, size=32, **options):
    return Model(nets.vision(name, **options), (tensor(dyn(1), 3, size, size),), gain=gain)


TOKENS = integers(dyn(2), dyn(9), low=0, high=nets.VOCABULARY)
SEGMENTS = integers(dyn(2), dyn(9), low=0, high=2)
KV_CACHE = [tensor(dyn(2), nets.HEADS, dyn(5), nets.WIDTH // nets.HEADS)] * 4
TIME = tensor(2, low=0, high=3)

MODELS = {
    "bert": Model(nets.bert, (TOKENS, SEGMENTS), halves=("float16",)),
    "vit": Model(nets.vit, (tensor(dyn(2), 3, 32, 32),), halves=("bfloat16",)),
    "gpt_step": Model(
        nets.gpt_step,
        (integers(dyn(2), 1, low=0, high=nets.VOCABULARY), *KV_CACHE),
        halves=("float16", "bfloat16"),
    ),
    "unet": Model(nets.unet, (tensor(2, 3, dyn(8), dyn(12)), TIME), ("float16",), growth=4),
    "unet_nhwc": Model(
        partial(nets.unet, layout="NHWC"), (tensor(2, dyn(8), dyn(12), 3), TIME), growth=4
    ),
    "detr_decoder": Model(nets.detr_decoder, (tensor(dyn(2), 8, dyn(4), dyn(5)),)),
    "resnet_nhwc": Model(
        nets.channels_last_resnet, (tensor(dyn(2), dyn(12), dyn(12), 3),), halves=("float16",)
    ),
    "lenet": Model(nets.vision("LeNet"), (tensor(dyn(2), 1, 28, 28),)),
    "resnet18": vision("resnet18", gain=1.0),
    "mobilenet_v2": vision("mobilenet_v2", gain=1.3, scale=0.25),
    "mobilenet_v3_small": vision("mobilenet_v3_small", gain=1.7, scale=0.5),
    "shufflenet_v2": vision("shufflenet_v2_x0_25", gain=1.3),
    "squeezenet": vision("squeezenet1_1", gain=1.4, size=48),
}

VARIANTS = [
    pytest.param(model, dtype, program_format, id=f"{name}-{dtype}-{program_format.value}")
    for name, model in MODELS.items()
    for dtype in ("float32", *model.halves)
    for program_format in Format
]


@pytest.mark.parametrize(("model", "dtype", "program_format"), VARIANTS)
def test_model(model, dtype, program_format, graphc, tmp_path):
    larger = [operand.grown(model.growth) for operand in model.operands]
    sizes = [model.operands, larger, model.operands]
    recording = record(model.function, sizes, dtype, program_format, tmp_path, gain=model.gain)
    *runs, other = recording.runs
    assert_depends_on_inputs(runs[0].expected, other.expected, TOLERANCES[dtype])
    assert_model_matches(
        graphc,
        recording.program_file,
        runs,
        tmp_path,
        tolerance=TOLERANCES[dtype],
        dtypes=recording.output_dtypes,
    )
