"""Run by test_model.py where a driver answers. It passes on a real GPU too."""

import gc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import graphc
from graphc._native import Form, Role

sample = Path(__file__).parents[2] / "samples" / "add_relu"
x, y = (np.load(sample / f"inputs/{name}.npy") for name in "xy")
model = graphc.compile(sample)
assert model.device == "cuda:0"

with ThreadPoolExecutor(4) as pool:
    for shift, (result,) in enumerate(pool.map(lambda shift: model(x + shift, y), range(16))):
        np.testing.assert_array_equal(result, np.maximum(x + shift + y, 0))


class GpuTensor:
    """As a framework's tensor would, it hears which stream is going to read it."""

    def __init__(self, array):
        # No framework with GPU tensors is installed, so graphc itself puts it there.
        with model._context() as context:
            context.run([array, np.zeros_like(array)])
            self.memory = context.result(Role.OUTPUT, 0, Form.ON_GPU)
        self.streams = []

    def __dlpack_device__(self):
        return self.memory.__dlpack_device__()

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.memory.__dlpack__()


tensor = GpuTensor(abs(x))
(first,) = model(tensor, y)
(second,) = model(first, x)
assert first.__dlpack_device__() == second.__dlpack_device__() == (2, 0)
assert len(tensor.streams) == 1 and tensor.streams[0] > 2

# The results outlive later calls, and the model that made them.
model = None
gc.collect()
with graphc.compile(sample)._context() as context:
    context.run([first.__dlpack__(), second.__dlpack__()])
    total = context.result(Role.OUTPUT, 0, Form.NUMPY)
expected = np.maximum(abs(x) + y, 0)
np.testing.assert_array_equal(total, expected + np.maximum(expected + x, 0))

try:
    graphc.compile(sample, device="cuda:99")
except graphc.Error as error:
    assert "99" in str(error), error
else:
    raise AssertionError("there is no such GPU")
