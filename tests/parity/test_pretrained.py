"""Published weights in float16, against Paddle's float32. They come from Hugging Face."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import paddle
import pytest
import skimage.data
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from PIL import Image, ImageOps
from tokenizers import Tokenizer

from paddle_models import pretrained
from paddle_models.saving import HAS_PIR, Format, using_format

GENERATE = Path(__file__).resolve().parents[2] / "samples" / "generate_text" / "generate.py"

pytestmark = pytest.mark.skipif(not HAS_PIR, reason="these are exported with Paddle 3")


def require_download(model):
    try:
        hf_hub_download(model, "model.safetensors")
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        pytest.skip(f"cannot download {model}: {error}")


def in_both(make_network, inputs, graphc, folder, dynamic_axes):
    """The output in Paddle's float32, and in graphc's float16."""
    with using_format(Format.PIR):
        network = make_network()
        expected = network(*map(paddle.to_tensor, inputs.values())).numpy()
        specs = [
            paddle.static.InputSpec([-1] * dynamic_axes + [*x.shape[dynamic_axes:]], x.dtype, name)
            for name, x in inputs.items()
        ]
        paddle.jit.save(network, str(folder / "model"), input_spec=specs)
    (actual,) = graphc.run(folder, inputs, folder, "--precision", "float16")
    (folder / "model.pdiparams").unlink()
    assert actual.dtype == np.float32
    return expected, actual


def cosines(a, b):
    return (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


def test_minilm_gives_the_same_embeddings(graphc, tmp_path, record_property):
    require_download(pretrained.MINILM)
    tokenizer = Tokenizer.from_file(hf_hub_download(pretrained.MINILM, "tokenizer.json")).compile()
    sentences = [
        "A man is playing the guitar on a street corner.",
        "Someone makes music outdoors.",
        "Interest rates rose by half a point in March, the central bank said.",
    ]
    # This tokenizer pads to 128 with zeros.
    ids = np.array([tokenizer.encode(text).ids[:18] for text in sentences], np.int64)
    inputs = {"ids": ids, "mask": (ids != 0).astype(np.int64)}
    expected, actual = in_both(pretrained.minilm, inputs, graphc, tmp_path, dynamic_axes=2)

    assert cosines(expected[0], expected[1]) > 0.2 + cosines(expected[0], expected[2])
    least = cosines(actual.astype(np.float64), expected.astype(np.float64)).min()
    record_property("least cosine", float(least))
    assert least >= 0.9999


def test_resnet18_gives_the_same_classes(graphc, tmp_path, record_property):
    require_download(pretrained.RESNET18)
    photos = [skimage.data.chelsea(), skimage.data.coffee(), skimage.data.rocket()]
    pixels = np.stack([ImageOps.fit(Image.fromarray(photo), (224, 224)) for photo in photos]) / 255
    normal = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    inputs = {"image": np.ascontiguousarray(normal.transpose(0, 3, 1, 2), np.float32)}
    expected, actual = in_both(pretrained.resnet18, inputs, graphc, tmp_path, dynamic_axes=1)

    cats, espresso = range(281, 286), 967
    assert expected[0].argmax() in cats
    assert expected[1].argmax() == espresso
    np.testing.assert_array_equal(actual.argmax(1), expected.argmax(1))
    error = np.abs(actual - expected).max() / np.abs(expected).max()
    record_property("error", float(error))
    assert error < 2e-2


@pytest.mark.parametrize("precision", ["declared", "float16"])
def test_the_sample_writes_the_same_text_as_paddle(precision, graphc):
    require_download("distilbert/distilgpt2")
    options = ["--precision", precision, "--device", graphc.device, "--cache-dir", graphc.cache]
    prompt = ["--prompt", "The President of the United", "--tokens", "4"]
    done = subprocess.run(
        [sys.executable, GENERATE, "--graphc", graphc.binary, *prompt, *options],
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    theirs, ours = done.stdout.splitlines()[-2:]
    assert theirs.startswith("Paddle: 'The President of the United States")
    assert ours == theirs.replace("Paddle", "graphc", 1)
