"""Convolutions and linear layers whose sums are split at some of their unknown sizes."""

import json

import numpy as np
import paddle
import pytest
from paddle import nn

from paddle_models import saving
from paddle_models.samples import Sample, export_sample, read_record
from paddle_models.seeded import Input

pytestmark = pytest.mark.skipif(not saving.HAS_PIR, reason="these are exported with Paddle 3")


class Deep(nn.Layer):
    """Many channels on few pixels, with a residual in the epilogue."""

    def __init__(self):
        super().__init__()
        self.first, self.norm = nn.Conv2D(600, 24, 3, padding=1), nn.BatchNorm2D(24)
        self.up = nn.Conv2DTranspose(600, 24, 3, padding=1)

    def forward(self, image):
        return paddle.nn.functional.relu(self.norm(self.first(image)) + self.up(image))


@pytest.mark.parametrize(
    ("precision", "tolerance", "dynamic"),
    [("declared", 2e-5, (0,)), ("declared", 2e-5, (0, 2, 3)), ("float16", 4e-3, (0, 2, 3))],
)
def test_deep_convolutions(precision, tolerance, dynamic, graphc, tmp_path):
    export_sample(Sample(Deep, (Input("image", (2, 600, 5, 6), dynamic=dynamic),)), tmp_path)
    inputs, (expected,) = read_record(tmp_path)
    (actual,) = graphc.run(tmp_path, inputs, tmp_path, "--precision", precision)
    np.testing.assert_allclose(actual, expected, 0, tolerance * np.abs(expected).max())
    if not graphc.compiles_kernels:
        return

    def split_launches(batch):
        flags = ["--precision", precision, "--cache-dir", graphc.cache, "--device", "emulator"]
        report = graphc.call(
            "profile", tmp_path, f"--shape=image={batch},600,5,6", "--json", *flags
        )
        return sum(row["uses"] for row in json.loads(report)["kernels"] if row["for_split"])

    assert (split_launches(2), split_launches(1024)) == (2, 0)
