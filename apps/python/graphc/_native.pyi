from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

from numpy.typing import NDArray

class Role(Enum):
    INPUT = 0
    OUTPUT = 1
    PARAMETER = 2

class Form(Enum):
    NUMPY = 0
    ON_HOST = 1
    ON_GPU = 2

class Model:
    def __init__(
        self,
        bundle: bytes,
        gpu: int | None,
        weights: bytes | None,
        op_names: Sequence[str],
        run_op: Callable[[str, str, list[NDArray[Any]], int], list[NDArray[Any] | None] | str],
    ) -> None: ...
    def describe(self, role: Role) -> list[tuple[bytes, str, list[int]]]: ...
    def take_notices(self) -> list[str]: ...

class Context:
    def __init__(self, model: Model, seed: int) -> None: ...
    @property
    def stream(self) -> int: ...
    def run(self, inputs: Sequence[object]) -> None: ...
    def result(self, role: Role, index: int, form: Form) -> Any: ...

def gpu_architecture(gpu: int) -> str: ...
def weights_file(bundle: bytes) -> bytes | None: ...
def copy_bundle(bundle: bytes, weights: bytes | None, destination: bytes) -> None: ...
