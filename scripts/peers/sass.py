"""Reads the machine code in a cubin, with the cuobjdump and nvdisasm that Triton ships."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import triton


def dump(cubin: bytes, *options: str) -> str:
    tool = triton.knobs.nvidia.cuobjdump.path
    environment = os.environ | {"NVDISASM_PATH": str(Path(tool).parent)}
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        Path(file.name).write_bytes(cubin)
        return subprocess.check_output([tool, *options, file.name], text=True, env=environment)


def resources(cubin: bytes, function: str) -> tuple[int, int]:
    """The registers of a thread, and the bytes of its stack."""
    usage = dump(cubin, "--dump-resource-usage")
    found = re.search(rf"Function {function}:\s+REG:(\d+) STACK:(\d+)", usage)
    if found is None:
        raise ValueError(f"the cubin has no function {function}")
    return int(found[1]), int(found[2])


def instructions_per_hmma(cubin: bytes, function: str) -> float | None:
    """In the main loop: the shortest of those that hold the most HMMAs. None if there is none."""
    listing = dump(cubin, "--dump-sass", "--function", function)
    code = [(int(at, 16), text) for at, text in re.findall(r"/\*(\w{4,})\*/ +([^;]+);", listing)]
    loops = []
    for end, text in code:
        if (jump := re.search(r"\bBRA\b.*0x(\w+)", text)) and int(jump[1], 16) < end:
            body = [other for at, other in code if int(jump[1], 16) <= at <= end]
            loops.append((sum("HMMA" in other for other in body), -len(body)))
    hmmas, negated_length = max(loops, default=(0, 0))
    return -negated_length / hmmas if hmmas else None
