"""Records cases/releases.py under the Paddle that runs it, into tests/releases/.

PYTHONPATH=scripts ~/.cache/graphc-tools/paddle-2.6.2/bin/python tests/parity/keep_fixtures.py
"""

import shutil
from pathlib import Path

import paddle_models  # noqa: F401  (configures Paddle, so it comes before any import of it)

# isort: split
from paddle.base.proto.framework_pb2 import ProgramDesc

from cases.releases import KEPT
from harness.recording import record
from paddle_models.saving import HAS_PIR, RELEASE, Format


def drop_call_stacks(program_file):
    """They hold the paths of the machine that saved the program."""
    program = ProgramDesc.FromString(program_file.read_bytes())
    for op in (op for block in program.blocks for op in block.ops):
        for attribute in [entry for entry in op.attrs if entry.name == "op_callstack"]:
            op.attrs.remove(attribute)
    program_file.write_bytes(program.SerializeToString())


def main():
    release = ".".join(map(str, RELEASE))
    for name, (case, releases) in KEPT.items():
        if release not in releases.split():
            continue
        folder = Path(__file__).resolve().parents[1] / "releases" / f"{release}_{name}"
        shutil.rmtree(folder, ignore_errors=True)
        program_format = Format.PIR if HAS_PIR else Format.LEGACY
        recording = record(case.function, [case.operands], "float32", program_format, folder)
        recording.runs[0].save(folder)
        if not HAS_PIR:
            drop_call_stacks(recording.program_file)


if __name__ == "__main__":
    main()
