"""Element types. NumPy has no bfloat16, so like Paddle we store its bits as uint16."""

import numpy as np
from paddle.base.data_feeder import convert_dtype

HALVES = ("float16", "bfloat16")
FLOATS = ("float32", "float64", *HALVES)
INTEGERS = ("int32", "int64")

# Relative to each element, plus as much of the largest. Other types must match exactly.
TOLERANCES = {"float64": 1e-9, "float32": 2e-5, "float16": 4e-3, "bfloat16": 3e-2}


def dtype_name(value):
    name = convert_dtype(value.dtype)
    return "bfloat16" if name == "uint16" else name


def to_storage(array, dtype):
    """Rounds to `dtype`, in the form that Paddle and .npy files hold it."""
    if dtype != "bfloat16":
        return np.asarray(array).astype(dtype)
    values = np.asarray(array, dtype=np.float32)
    bits = values.view(np.uint32).astype(np.int64)
    nearest_even = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
    return np.where(np.isnan(values), 0x7FC0, nearest_even).astype(np.uint16)


def is_bfloat16(array):
    return array.dtype.itemsize == 2 and array.dtype.kind in "uV"


def stored_dtype(array):
    return "bfloat16" if is_bfloat16(array) else array.dtype.name


def widened(array):
    """Half-precision values as float32; anything else unchanged."""
    if is_bfloat16(array):
        return np.asarray(array.view(np.uint16).astype(np.uint32) << np.uint32(16)).view(np.float32)
    return array.astype(np.float32) if array.dtype == np.float16 else array
