"""Takes tensors from any framework, and gives results back to the same one."""

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from graphc._errors import Error
from graphc._native import Form

Shape = tuple[int, ...]

DLPACK_CUDA = 2
DLPACK_CUDA_MANAGED = 13
# What the frameworks raise for a tensor that they cannot lend.
REFUSALS = (BufferError, RuntimeError, TypeError, ValueError)


class TensorSpec(NamedTuple):
    """An input or an output. The dtype is spelled as in Paddle, and an unknown dim is -1."""

    name: str
    dtype: str
    shape: Shape


def is_foreign(value: object) -> bool:
    return hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray)


def shape_of(value: Any) -> Shape:
    return tuple(map(int, value.shape if hasattr(value, "shape") else np.shape(value)))


def is_on_gpu(tensor: Any) -> bool:
    try:
        return tensor.__dlpack_device__()[0] in (DLPACK_CUDA, DLPACK_CUDA_MANAGED)
    except REFUSALS:
        return False  # Lending it says what is wrong.


def on_its_device(tensor: object) -> AbstractContextManager[object]:
    """PyTorch lends only the tensors of its current GPU."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(tensor, torch.Tensor):
        return nullcontext()
    return cast(AbstractContextManager[object], torch.cuda.device_of(tensor))


def plain_array(value: object) -> NDArray[Any]:
    """Dense and in this machine's byte order. NumPy has no bfloat16: uint16 holds its bits."""
    array = np.asarray(value)
    if array.dtype.name == "bfloat16":
        array = array.view(np.uint16)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"it holds {array.dtype}, not numbers")
    return np.require(array, array.dtype.newbyteorder("="), ["C", "A"])


def from_python_numbers(value: object, spec: TensorSpec) -> NDArray[Any]:
    """Lists and numbers have no dtype of their own, so they take the input's if that is safe."""
    array = np.asarray(value)
    if spec.dtype == "bfloat16" or array.dtype.kind not in "biuf":
        raise TypeError(f"a {type(value).__name__} cannot stand for a {spec.dtype} tensor")
    converted = array.astype(spec.dtype)
    if converted.dtype.kind != "f" and not np.array_equal(converted, array):
        raise TypeError(f"{spec.dtype} cannot hold its numbers")
    return converted


def lend(value: Any, spec: TensorSpec, stream: int) -> object:
    """An array or a DLPack capsule. Work that writes a GPU tensor is ordered before `stream`."""
    try:
        if type(value) in (bool, int, float, list, tuple):
            return from_python_numbers(value, spec)
        if not is_foreign(value):
            return plain_array(value)
        # Paddle and PyTorch do not lend a tensor that records gradients.
        tensor = value.detach() if hasattr(value, "detach") else value
        # PyTorch negates some views lazily, and would lend their numbers with the wrong sign.
        if hasattr(tensor, "resolve_neg"):
            tensor = tensor.resolve_neg()
        if not is_on_gpu(tensor):
            return tensor.__dlpack__()
        if hasattr(tensor, "contiguous"):
            tensor = tensor.contiguous()
        with on_its_device(tensor):
            return tensor.__dlpack__(stream=stream or None)
    except REFUSALS as error:
        raise Error(f"input '{spec.name}' cannot be read: {error}") from error


class ResultKind(NamedTuple):
    form: Form
    adopt: Callable[[Any], Any]


def unchanged(tensor: object) -> object:
    return tensor


def importer_for(tensor: Any) -> Callable[[Any], Any]:
    """Its framework's from_dlpack. Without one, results are plain objects with `__dlpack__`."""
    homes = [tensor.__array_namespace__()] if hasattr(tensor, "__array_namespace__") else []
    for kind in type(tensor).__mro__:
        framework = kind.__module__.partition(".")[0]
        homes += [sys.modules.get(framework), sys.modules.get(f"{framework}.utils.dlpack")]
    importers = [home.from_dlpack for home in homes if hasattr(home, "from_dlpack")]
    return importers[0] if importers else unchanged


def kind_of_results(inputs: Sequence[Any]) -> ResultKind:
    """That of the first input on a GPU, or else of the first that is not NumPy's."""
    foreign = [value for value in inputs if is_foreign(value)]
    for tensor in foreign:
        if is_on_gpu(tensor):
            return ResultKind(Form.ON_GPU, importer_for(tensor))
    if foreign:
        return ResultKind(Form.ON_HOST, importer_for(foreign[0]))
    # Before Paddle 3, its tensors had no __dlpack__.
    paddle = sys.modules.get("paddle")
    if paddle is not None and any(isinstance(value, paddle.Tensor) for value in inputs):
        return ResultKind(Form.NUMPY, paddle.to_tensor)
    return ResultKind(Form.NUMPY, unchanged)
