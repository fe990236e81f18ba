"""Runs a peer's PTX on graphc's emulator, through tests/benchmarks/run_ptx.cpp."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]


class EmulatorFault(Exception):
    """The emulator refused or stopped a kernel."""


@dataclass(frozen=True)
class PeerKernel:
    ptx: str
    entry: str
    threads: int
    shared_bytes: int
    cubin: bytes = b""
    # Triton appends pointers to scratch memory, which these kernels do not use.
    null_pointers: int = 0


@dataclass(frozen=True)
class Output:
    """An array that the kernel must fill."""

    array: NDArray[Any]


@dataclass(frozen=True)
class Noise:
    """A large buffer of normally distributed values, which repeat."""

    size: int
    dtype: str

    def pattern(self) -> bytes:
        values = np.random.default_rng(0).standard_normal(1 << 16, np.float32)
        if self.dtype == "bfloat16":
            return values.view(np.uint16)[1::2].tobytes()
        return values.astype(self.dtype).tobytes()


Argument = NDArray[Any] | Output | Noise | int


def describe_argument(argument: Argument, path: Path) -> str:
    if isinstance(argument, int):
        return f"i32:{argument}"
    if isinstance(argument, Output):
        return f"out:{argument.array.nbytes}:{path}"
    if isinstance(argument, Noise):
        path.write_bytes(argument.pattern())
        return f"in:{argument.size}:{path}"
    path.write_bytes(argument.tobytes())
    return f"in:{argument.nbytes}:{path}"


def emulate(
    kernel: PeerKernel, grid: Sequence[int], arguments: Sequence[Argument], **settings: int
) -> dict[str, Any]:
    """Runs one launch with every check on, and returns its counters."""
    runner = os.environ.get("GRAPHC_RUN_PTX", ROOT / "build/tests/benchmarks/run_ptx")
    settings |= dict(zip("xyz", grid, strict=False))
    settings |= {"threads": kernel.threads, "shared": kernel.shared_bytes}
    with tempfile.TemporaryDirectory() as scratch:
        ptx = Path(scratch, "kernel.ptx")
        ptx.write_text(kernel.ptx)
        paths = [Path(scratch, str(index)) for index in range(len(arguments))]
        words = [f"{name}={value}" for name, value in settings.items()]
        words += [*map(describe_argument, arguments, paths), *["u64:0"] * kernel.null_pointers]
        result = subprocess.run([runner, ptx, kernel.entry, *words], capture_output=True, text=True)
        if result.returncode != 0:
            raise EmulatorFault(result.stderr)
        for argument, path in zip(arguments, paths, strict=True):
            if isinstance(argument, Output):
                argument.array.data.cast("B")[:] = path.read_bytes()
    counters: dict[str, Any] = json.loads(result.stdout)
    return counters
