"""--precision and the layouts that come with it, against Paddle's float32."""

import json
import subprocess

import numpy as np
import paddle
import pytest
from paddle import nn
from paddle.nn import functional

from harness.saved import loaded
from paddle_models import saving
from paddle_models.samples import Sample, export_sample, read_record
from paddle_models.seeded import Input, draw_weight

# Of the largest output.
TOLERANCES = {"tf32": 4e-3, "float16": 4e-3, "bfloat16": 3e-2}

pytestmark = pytest.mark.skipif(not saving.HAS_PIR, reason="these are exported with Paddle 3")


def unit(before, after, size=3, **options):
    convolution = nn.Conv2D(before, after, size, padding=size // 2, **options)
    return nn.Sequential(convolution, nn.BatchNorm2D(after), nn.ReLU())


class Segmenter(nn.Layer):
    """Pooling, resizing, concatenation, a residual and a transposed convolution."""

    def __init__(self):
        super().__init__()
        self.stem, self.middle, self.joined = unit(3, 16), unit(16, 16), unit(64, 8)
        self.up, self.head = nn.Conv2DTranspose(16, 16, 2, stride=2), nn.Conv2D(8, 5, 1)

    def forward(self, image):
        fine = self.stem(image * 0.5 - 0.25)
        coarse = functional.max_pool2d(fine, 3, 2, 1)
        coarse = coarse + self.middle(functional.avg_pool2d(coarse, 3, 1, 1))
        resized = functional.interpolate(coarse, scale_factor=2, mode="bilinear")
        repeated = functional.interpolate(coarse, scale_factor=2) + fine
        return self.head(self.joined(paddle.concat([fine, resized, repeated, self.up(coarse)], 1)))


class Mobile(nn.Layer):
    """Depthwise and grouped filters, odd channels, a gate, a group norm and a channel shuffle."""

    def __init__(self):
        super().__init__()
        self.stem, self.depthwise = unit(5, 12, stride=2), unit(12, 12, groups=12)
        self.gate, self.norm = nn.Conv2D(12, 12, 1), nn.GroupNorm(3, 12)
        self.grouped, self.head = unit(6, 10, groups=2), nn.Linear(10 * 3 * 2, 7)

    def forward(self, image):
        x = self.depthwise(self.stem(image))
        x = self.norm(x * functional.sigmoid(self.gate(functional.adaptive_avg_pool2d(x, 1))))
        x = functional.pad(functional.channel_shuffle(x, 2)[:, 3:9], [1, 2, 0, 1], mode="reflect")
        features = self.grouped(x)
        return self.head(functional.adaptive_avg_pool2d(features, (3, 2)).flatten(1)), features


class Generator(nn.Layer):
    """Transposed convolutions whose padding falls between strides: wide, depthwise and narrow."""

    def __init__(self):
        super().__init__()
        self.wide = nn.Conv2DTranspose(8, 16, 4, stride=2, padding=1)
        self.depthwise = nn.Conv2DTranspose(16, 16, 4, stride=2, padding=1, groups=16)
        self.narrow = nn.Conv2DTranspose(16, 3, 4, stride=2, padding=1)

    def forward(self, code):
        return self.narrow(self.depthwise(functional.relu(self.wide(code))))


class OtherRanks(nn.Layer):
    """Volumes, and pixels that become tokens and then a signal."""

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Conv3D(2, 8, 3, padding=1), nn.Conv3D(8, 8, (1, 3, 2))
        self.mix, self.signal = nn.Linear(8, 16), nn.Conv1D(16, 6, 3)

    def forward(self, volume):
        x = self.second(functional.max_pool3d(self.first(volume), 2))
        tokens = self.mix(x.flatten(2).transpose([0, 2, 1]))
        return self.signal(tokens.transpose([0, 2, 1]))


class Masked(nn.Layer):
    """Masks that float16 cannot hold, on rows that they hide wholly and in a product's operand."""

    def __init__(self):
        super().__init__()
        self.attention = nn.MultiHeadAttention(16, 2, need_weights=True)
        self.fused, self.last = nn.MultiHeadAttention(16, 2), nn.Linear(16, 16)

    def forward(self, x):
        hidden = (x[:, :, :6] > 0).logical_or(x[:, :, :1] > 0.5).astype("float32").unsqueeze(1)
        x, weights = self.attention(x, attn_mask=hidden * -1e9)
        x = self.fused(x, attn_mask=hidden * paddle.finfo(paddle.float32).min)
        filled = paddle.where(x > 0.2, x, paddle.full_like(x, -1e9))
        return x, weights, self.last(filled)


class Rotary(nn.Layer):
    """Angles from an outer product, at positions that float16 cannot tell apart."""

    def __init__(self):
        super().__init__()
        self.first, self.last = nn.Linear(16, 16), nn.Linear(16, 8)

    def forward(self, x):
        positions = paddle.arange(5000, 5006).astype("float32")
        frequencies = paddle.exp(paddle.arange(16).astype("float32") * -0.3)
        return self.last(self.first(x) * paddle.cos(paddle.outer(positions, frequencies)))


class Fourier(nn.Layer):
    """Products that give only angles or only indices, with more digits than float16 has."""

    def __init__(self):
        super().__init__()
        self.frequencies, self.last = nn.Linear(16, 16), nn.Linear(32, 8)

    def forward(self, x):
        angles = self.frequencies(x * 500)
        features = paddle.concat([paddle.sin(angles), paddle.cos(angles)], -1)
        places = paddle.arange(5001, 5033).astype("float32").reshape([16, 2])
        return self.last(features), ((x > 0).astype("float32") @ places).astype("int64") % 2


class Loud(nn.Layer):
    def forward(self, x):
        return x * 1e3 * 1e3


class Overflowing(nn.Layer):
    def __init__(self):
        super().__init__()
        self.first, self.loud, self.second = nn.Linear(32, 32), Loud(), nn.Linear(32, 32)
        self.norm, self.last = nn.LayerNorm(32), nn.Linear(32, 8)

    def forward(self, x):
        return self.last(self.norm(self.second(self.loud(self.first(x)))))


NETWORKS = {
    "segmenter": Sample(Segmenter, (Input("image", (2, 3, 12, 10), dynamic=(0, 2, 3)),)),
    "mobile": Sample(Mobile, (Input("image", (2, 5, 13, 10)),)),
    "generator": Sample(Generator, (Input("code", (2, 8, 3, 4), dynamic=(0, 2)),)),
    "other_ranks": Sample(OtherRanks, (Input("volume", (2, 2, 4, 8, 8), dynamic=(0,)),)),
    "rotary": Sample(Rotary, (Input("x", (3, 6, 16)),)),
    "fourier": Sample(Fourier, (Input("x", (3, 6, 16)),)),
    "masked": Sample(Masked, (Input("x", (3, 6, 16)),)),
}


def assert_close(actual, expected, tolerance):
    for ours, theirs in zip(actual, expected, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        np.testing.assert_allclose(ours, theirs, 0, tolerance * np.abs(theirs).max())


def product_keys(graphc, folder, *flags):
    keys = json.loads(graphc.call("keys", folder, "--json", *flags))["keys"]
    return [key["text"] for key in keys for _ in range(key["uses"]) if "= product" in key["text"]]


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        *((name, "float16") for name in NETWORKS),
        ("masked", "bfloat16"),
        ("mobile", "tf32"),
        ("fourier", "tf32"),
        ("mobile", "float16 --products library"),
        ("masked", "float16 --products library"),
        ("segmenter", "float16 --deny-ops pool2d"),
    ],
)
def test_network(name, flags, graphc, tmp_path):
    export_sample(NETWORKS[name], tmp_path)
    inputs, expected = read_record(tmp_path)
    actual = graphc.run(tmp_path, inputs, tmp_path, "--precision", *flags.split())
    assert_close(actual, expected, TOLERANCES[flags.split()[0]])
    if graphc.compiles_kernels:
        assert np.abs(actual[0] - expected[0]).max() > 1e-5, "nothing was rounded"


def test_changing_layouts_takes_one_launch_at_most(graphc, tmp_path):
    export_sample(NETWORKS["segmenter"].with_static_shapes(), tmp_path)
    declared, half = graphc.compile(tmp_path), graphc.compile(tmp_path, "--precision", "float16")
    assert half["launches"] <= declared["launches"] + 1
    assert half["bytes"]["fused"] < 0.65 * declared["bytes"]["fused"]


def test_keeping_a_layer_in_float32_cures_its_overflow(graphc, tmp_path):
    if not graphc.compiles_kernels:
        pytest.skip("the reference device rounds nothing")
    export_sample(Sample(Overflowing, (Input("x", (8, 32)),)), tmp_path)
    inputs, expected = read_record(tmp_path)
    assert np.isnan(graphc.run(tmp_path, inputs, tmp_path, "--precision", "float16")[0]).any()

    strategy = tmp_path / "strategy.json"
    strategy.write_text(json.dumps({"precision": "float16", "keep_float32": ["Loud"]}))
    cured = graphc.run(tmp_path, inputs, tmp_path, "--strategy", strategy)
    assert_close(cured, expected, TOLERANCES["float16"])
    products = product_keys(graphc, tmp_path, "--strategy", strategy)
    assert ["float16" in key for key in products].count(False) == 1


def test_one_bundle_and_one_cache_serve_two_weight_files(graphc, tmp_path):
    if not graphc.compiles_kernels:
        pytest.skip("the reference device compiles nothing")
    export_sample(NETWORKS["mobile"], tmp_path)
    inputs, first = read_record(tmp_path)
    other = tmp_path / "other"
    other.mkdir()
    with loaded(tmp_path / "model.json") as saved:
        shapes = saved.state_shapes()
        state = {name: draw_weight(f"other {name}", shape) for name, shape in shapes.items()}
        saving.load_state(state)
        saving.save_state(state, other)
        second = saved.run(inputs)
    assert np.abs(first[0] - second[0]).max() > 0.1

    bundle = tmp_path / "bundle"
    assert graphc.compile(tmp_path, "--precision", "float16", "-o", bundle)["setup_launches"] > 0
    for folder, expected in ((tmp_path, first), (other, second)):
        weights = ["--params", folder / "model.pdiparams"]
        from_cache = [*weights, "--precision", "float16", "--require-cached"]
        for model, flags in ((bundle, weights), (tmp_path, from_cache)):
            assert_close(graphc.run(model, inputs, folder, *flags), expected, TOLERANCES["float16"])


@pytest.mark.parametrize(
    ("sample", "flags", "advice"),
    [
        ("mlp", "--precision bfloat16 --arch sm_75", "Use --precision float16"),
        ("mlp", "--precision tf32 --arch sm_75", "Use --precision float16"),
        ("cnn_train", "--precision float16", "Use --precision tf32"),
    ],
)
def test_a_precision_that_cannot_work_is_refused(sample, flags, advice, graphc, request):
    model = request.config.rootpath / "samples" / sample
    command = [graphc.binary, "compile", model, "--no-cache", *flags.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert advice in done.stderr
