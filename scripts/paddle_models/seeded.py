"""Reproducible inputs and weights."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def generator(name: str, seed: int = 0) -> np.random.Generator:
    """Seeding by name gives a tensor the same values in whatever order tensors are drawn."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


@dataclass(frozen=True)
class Input:
    """A model's input. `shape` is its size in an example run; `dynamic` axes are saved as -1."""

    name: str
    shape: tuple[int, ...]
    dtype: str = "float32"
    dynamic: tuple[int, ...] = ()
    limit: int = 2  # integers are drawn from [0, limit)

    @property
    def saved_shape(self) -> list[int]:
        return [-1 if axis in self.dynamic else size for axis, size in enumerate(self.shape)]

    def fixed(self) -> "Input":
        return replace(self, dynamic=())

    def grown(self, step: int) -> "Input":
        """The same input with `step` added to each dynamic axis."""
        sizes = (size + step * (axis in self.dynamic) for axis, size in enumerate(self.shape))
        return replace(self, shape=tuple(sizes))

    def draw(self, seed: int = 0) -> Array:
        random = generator(self.name, seed)
        if self.dtype.startswith("float"):
            return random.standard_normal(self.shape).astype(self.dtype)
        return random.integers(0, self.limit, self.shape).astype(self.dtype)


def draw_inputs(inputs: Sequence[Input], seed: int = 0) -> dict[str, Array]:
    return {spec.name: spec.draw(seed) for spec in inputs}


def draw_weight(name: str, shape: Sequence[int], gain: float = 1.0) -> Array:
    """Weights that keep activations near unit size, so that outputs depend on inputs.

    Paddle's own start values (zero biases, unit scales) would hide a dropped or swapped operand.
    """
    random = generator(name)
    if len(shape) >= 2:
        fan_in = shape[0] if len(shape) == 2 else math.prod(shape[1:])
        values = gain * random.standard_normal(shape) / math.sqrt(fan_in)
    elif "norm" in name and name.endswith((".w_0", ".w_2")):  # a scale or a running variance
        values = random.uniform(0.7, 1.3, shape)
    else:
        values = random.uniform(-0.2, 0.2, shape)
    return np.asarray(values, dtype=np.float32)
