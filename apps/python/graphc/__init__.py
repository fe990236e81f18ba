"""Compiles PaddlePaddle models into fused CUDA kernels, and runs them.

model = graphc.compile("exported/model")
(logits,) = model(image=batch)
model.save("model.bundle")
"""

from importlib.metadata import version

from graphc._errors import Error, Notice
from graphc._model import Model, compile, load
from graphc._tensors import TensorSpec

__all__ = ["Error", "Model", "Notice", "TensorSpec", "compile", "load"]
__version__ = version("graphc-compiler")
