"""Descriptions of a case's inputs."""

from dataclasses import dataclass, replace

import numpy as np

from paddle_models.seeded import Input, generator

from .dtypes import FLOATS, to_storage


class DynamicSize(int):
    pass


def dyn(size):
    """A dim that is saved as -1 and run at `size`."""
    return DynamicSize(size)


@dataclass(frozen=True, eq=False)
class Operand:
    shape: tuple
    dtype: str | None  # None follows the case's dtype
    low: float | None = None
    high: float | None = None
    values: np.ndarray | None = None
    differentiable: bool = True

    def declaration(self, name, case_dtype):
        dynamic = [axis for axis, size in enumerate(self.shape) if isinstance(size, DynamicSize)]
        return Input(name, tuple(map(int, self.shape)), self.dtype or case_dtype, tuple(dynamic))

    def grown(self, step):
        """The same operand with `step` added to each dynamic dim."""
        sizes = (dyn(size + step) if isinstance(size, DynamicSize) else size for size in self.shape)
        return replace(self, shape=tuple(sizes))

    def draw(self, name, case_dtype, seed=0):
        dtype = self.dtype or case_dtype
        values = self.random(generator(name, seed), dtype) if self.values is None else self.values
        return to_storage(values, dtype)

    def random(self, random, dtype):
        if dtype == "bool":
            return random.random(self.shape) < 0.5
        if dtype in FLOATS:
            return random.uniform(*self.bounds(-2, 2), self.shape)
        low, high = self.bounds(0 if dtype == "uint8" else -9, 10)
        return random.integers(int(np.ceil(low)), int(np.ceil(high)), self.shape)

    def bounds(self, low, high):
        return (low if self.low is None else self.low, high if self.high is None else self.high)


def tensor(*shape, low=None, high=None, dtype=None, differentiable=True):
    """Uniform in [low, high): by default [-2, 2) for floats and [-9, 10) for integers."""
    return Operand(shape, dtype, low, high, differentiable=differentiable)


def integers(*shape, low=None, high=None, dtype="int64"):
    return Operand(shape, dtype, low, high)


def booleans(*shape):
    return Operand(shape, "bool")


def given(values, dtype=None, dynamic=(), differentiable=True):
    """Exactly these values. The axes in `dynamic` are saved as -1."""
    array = np.asarray(values)
    shape = tuple(dyn(size) if axis in dynamic else size for axis, size in enumerate(array.shape))
    return Operand(shape, dtype, values=array, differentiable=differentiable)
