"""How to feed each third-party program of the corpus."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from paddle_models.seeded import generator

MULTIPLIER = re.compile(r"(\.w_[02](_deepcopy_\d+)?|scale|variance|gamma|norm_var|norm_w)$")


def seeded_weight(name, shape, gain):
    random = generator(name)
    if "embedding" in name:
        values = random.standard_normal(shape, np.float32)
    elif len(shape) >= 2:
        fan_in = shape[0] if len(shape) == 2 else math.prod(shape[1:])
        values = random.standard_normal(shape, np.float32) * (gain / math.sqrt(fan_in))
    elif MULTIPLIER.search(name):
        values = random.uniform(0.85, 1.15, shape)
    else:
        values = random.uniform(-0.05, 0.05, shape)
    return np.asarray(values, np.float32)


def picture(random, batch, height, width):
    """Noise over coarse blocks, since pooling would average plain noise away."""
    blocks = random.standard_normal((batch, 3, 2, 2))
    coarse = blocks.repeat(-(-height // 2), 2).repeat(-(-width // 2), 3)[..., :height, :width]
    return (coarse + 0.5 * random.standard_normal(coarse.shape)).astype(np.float32)


def image(name):
    return lambda random, *size: {name: picture(random, *size)}


def printed_page(random, batch, height, width):
    """Lines of dark marks on white: a trained text detector finds nothing in noise."""
    marks = random.random((batch, 1, height // 2, width // 2)) < 0.4
    in_line = (np.arange(height) % 32 - 10) % 32 < 12
    ink = marks.repeat(2, 2).repeat(2, 3) & in_line[:, None]
    return {"x": np.where(ink, -2, 2).repeat(3, 1).astype(np.float32)}


def face_inputs(random, batch, height, width):
    return {
        "image": picture(random, batch, height, width),
        "im_shape": np.tile(np.float32([height, width]), (batch, 1)),
        "scale_factor": random.uniform(0.5, 2, (batch, 2)).astype(np.float32),
    }


def generator_inputs(random, batch):
    labels = {
        name: random.uniform(-1, 1, (batch, 13)).astype(np.float32)
        for name in ("label_trg_", "label_org_")
    }
    return {"input": picture(random, batch, 128, 128), **labels}


def sentence_inputs(random, batch, length):
    return {
        "token_ids": random.integers(0, 1000, (batch, length)),
        "length": np.int64([length - row for row in range(batch)]),
    }


@dataclass(frozen=True)
class CorpusProgram:
    draw_inputs: Callable  # (random, *size) -> inputs by name
    sizes: tuple
    # Scales seeded matrices and filters so that the signal neither dies out nor saturates.
    gain: float = 1.0
    sizes_are_values: bool = False  # for programs of scalars, whose `sizes` are the inputs


PAGES = ((1, 64, 96), (2, 32, 64))
TEXT_LINES = ((1, 48, 96), (2, 48, 40))
PHOTOS = ((1, 224, 224), (2, 224, 224))

PROGRAMS = {
    "pir-ppocrv5-mobile-det": CorpusProgram(image("x"), PAGES, gain=1.2),
    "pir-ppocrv5-mobile-rec": CorpusProgram(image("x"), TEXT_LINES, gain=1.57),
    "pir-ppocrv5-server-rec": CorpusProgram(image("x"), TEXT_LINES, gain=1.34),
    "pir-pplcnet-x1-doc-ori": CorpusProgram(image("x"), PHOTOS, gain=1.55),
    "pir-uvdoc": CorpusProgram(image("image"), ((1, 16, 24), (1, 13, 9)), gain=0.9),
    "pir-slanet": CorpusProgram(image("x"), PAGES, gain=1.6),
    "pir-ifelse": CorpusProgram(
        lambda random, *values: dict(zip("01", map(np.array, values), strict=True)),
        ((1, 2), (0, 1)),
        sizes_are_values=True,
    ),
    "pir-thresholded-relu": CorpusProgram(
        lambda random, value: {"0": np.array(value, np.float32)},
        ((3.5,), (-1.0,)),
        sizes_are_values=True,
    ),
    "pd-ppocr-v2-cls": CorpusProgram(image("x"), ((1, 32, 100), (3, 32, 100))),
    "pd-ppocrv3-det": CorpusProgram(printed_page, PAGES),
    "pd-ppocrv3-rec": CorpusProgram(image("x"), TEXT_LINES, gain=1.67),
    "pd-ppocrv4-det": CorpusProgram(image("x"), PAGES, gain=1.2),
    "pd-ppocrv4-rec": CorpusProgram(image("x"), TEXT_LINES, gain=1.5),
    "pd-slanet": CorpusProgram(image("x"), PAGES, gain=1.6),
    "pd-picodet-layout": CorpusProgram(image("image"), ((1, 800, 608),), gain=1.52),
    "pd-blazeface": CorpusProgram(face_inputs, ((1, 64, 96), (2, 48, 48))),
    "pd-resnet50": CorpusProgram(image("inputs"), PHOTOS, gain=1.1),
    "pd-se-resnext50-fluid": CorpusProgram(image("image"), PHOTOS, gain=1.3),
    "pd-watermeter-seg": CorpusProgram(image("image"), ((1, 65, 97), (2, 48, 40)), gain=1.1),
    "pd-stgan": CorpusProgram(generator_inputs, ((1,), (2,)), gain=1.1),
    "pd-lac-bigru": CorpusProgram(sentence_inputs, ((1, 9), (3, 6)), gain=1.5),
    "pd-conv-bn-hardswish": CorpusProgram(image("x"), ((4, 224, 224),)),
    "pd-fit-a-line-fluid": CorpusProgram(
        lambda random, batch: {"x": random.standard_normal((batch, 13), np.float32)}, ((1,), (5,))
    ),
}

# These compile, but hold ops that graphc cannot execute.
NOT_RUN = {
    "pd-lac-fluid": "sequence (LoD) ops",
    "pd-ctr-wide": "sequence (LoD) ops",
    "pd-ctr-train": "a trainer's program, with no feeds or fetches",
    "pd-custom-op-gap": "a custom op",
}
