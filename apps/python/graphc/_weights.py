"""Writes parameters as Paddle's .pdiparams."""

import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

# Paddle's codes, by NumPy's names. uint16 stands for bfloat16.
TYPE_CODES = {
    "bool": 0,
    "int16": 1,
    "int32": 2,
    "int64": 3,
    "float16": 4,
    "float32": 5,
    "float64": 6,
    "uint8": 20,
    "int8": 21,
    "uint16": 22,
    "complex64": 23,
    "complex128": 24,
}


def protobuf_field(number: int, value: int) -> bytes:
    encoded = [number << 3]
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def write_weights(path: Path, arrays: Iterable[NDArray[Any]]) -> None:
    with path.open("wb") as file:
        for array in arrays:
            fields = [(1, TYPE_CODES[array.dtype.name]), *((2, dim) for dim in array.shape)]
            description = b"".join(protobuf_field(*field) for field in fields)
            # The record's version, its sequence levels and the tensor's version are all 0.
            file.write(struct.pack("<IQII", 0, 0, 0, len(description)) + description)
            array.tofile(file)
