#!/usr/bin/env python3
"""Checks and times graphc on this machine's GPU, and writes a Markdown report.

The most important parts come first, and each line is saved as soon as it is known:
  1. the kernels of every sample and of the tensor-core workloads, against the reference evaluator
  2. whole models: their outputs, and their times with generated products and with NVIDIA's
  3. the benchmark workloads, beside a device copy
  4. the same workloads in PyTorch, if this Python has it

It needs this file, graphc's tarball, NVIDIA's driver and NVRTC: no Paddle, network or build.
Exits with 0 if all went well, 1 if a check or a timing failed or the time ran out before part 3,
and 3 if graphc cannot use a GPU.
"""

import argparse
import array
import contextlib
import filecmp
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

EXIT_MACHINE = 3
PROGRAMS = "scripts/benchmark/programs"
ON_TENSOR_CORES = ("product", "attention", "causal_attention")
ABSENT = "-"
# A kernel that never ends must leave time for the other programs.
LONGEST_COMMAND_SECONDS = 150


class OutOfTime(Exception):
    pass


@dataclass
class Session:
    binary: Path
    data: Path  # Holds samples/ and scripts/.
    scratch: Path
    deadline: float
    saved: Path | None
    failures: list[str] = field(default_factory=list)

    def write(self, text: str) -> None:
        print(text, flush=True)
        if self.saved is not None:
            with self.saved.open("a") as file:
                print(text, file=file)

    def table(self, title: str, columns: list[str], rows: Iterable[list[str]]) -> None:
        self.write(f"\n## {title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        for row in rows:
            self.write(f"| {' | '.join(row)} |")

    def start(self, *command: str, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
        left = self.deadline - time.monotonic()
        wait = min(left, LONGEST_COMMAND_SECONDS)
        try:
            return subprocess.run(command, capture_output=True, text=True, timeout=wait, cwd=folder)
        except subprocess.TimeoutExpired as error:
            if wait == left:
                raise OutOfTime(" ".join(command)) from error
            return subprocess.CompletedProcess(command, -9, "", f"stopped after {wait} seconds\n")

    def report_of(self, result: subprocess.CompletedProcess[str]) -> Any:
        """What the command printed, or None if it failed."""
        if result.returncode == 0:
            # A library may have printed lines of its own first.
            with contextlib.suppress(ValueError):
                return json.loads(result.stdout[result.stdout.rfind("\n{") + 1 :])
        output = (result.stdout + result.stderr)[-4000:]
        self.failures.append(f"$ {' '.join(result.args)}\n{output}exit {result.returncode}")
        return None

    def start_graphc(self, *words: object) -> subprocess.CompletedProcess[str]:
        cache = f"--cache-dir={self.scratch / 'cache'}"
        return self.start(str(self.binary), *map(str, words), "--json", cache, folder=self.scratch)

    def graphc(self, *words: object) -> Any:
        return self.report_of(self.start_graphc(*words))


def find_graphc(source: Path, scratch: Path) -> tuple[Path, Path]:
    """The binary, and the folder of its data."""
    root = source.resolve()
    if source.is_file():
        root = scratch / "unpacked"
        root.mkdir()
        if subprocess.run(["tar", "-xf", str(source), "-C", str(root)]).returncode != 0:
            sys.exit(f"{source}: cannot unpack it")
    layouts = {"bin/graphc": "share/graphc", "build/graphc": "."}
    for prefix in (root, *sorted(root.glob("graphc*"))):
        for binary, data in layouts.items():
            if (prefix / binary).is_file():
                return (prefix / binary).resolve(), prefix / data
    sys.exit(f"{source}: not graphc's tarball, an installation of it or a built checkout")


def programs_in(folder: Path, only: list[str]) -> list[Path]:
    found = sorted(path.parent for path in folder.glob("*/model.json"))
    return [program for program in found if not only or program.name in only]


def microseconds(seconds: float | None) -> str:
    return ABSENT if seconds is None else f"{seconds * 1e6:.1f}"


def verification_rows(session: Session, programs: list[Path]) -> Iterator[list[str]]:
    for program in programs:
        report = session.graphc("verify", program, "--device=cuda")
        if report is None:
            yield [program.name, "FAILED", ABSENT]
            continue
        kinds = sorted({kernel["kind"] for kernel in report["kernels"]})
        gaps = sorted({gap for kernel in report["kernels"] for gap in kernel["gaps"]})
        result = f"partly checked: {'; '.join(gaps)}" if gaps else "passed"
        yield [program.name, result, ", ".join(kinds)]


def floats_in(path: str) -> "array.array[float]":
    """The elements of a float32 .npy file."""
    return array.array("f", Path(path).read_bytes().partition(b"\n")[2])


def output_error(session: Session, model: Path, inputs: list[str]) -> str:
    """The GPU's largest difference from the reference evaluator, over the largest output."""
    ours, reference = (
        session.graphc("run", model, f"--device={device}", "-o", session.scratch / device, *inputs)
        for device in ("cuda", "reference")
    )
    if ours is None or reference is None:
        return "FAILED"
    errors = [0.0]
    for actual, expected in zip(ours["outputs"], reference["outputs"], strict=True):
        if expected["dtype"] == "float32":
            wanted = floats_in(expected["file"])
            scale = max(map(abs, wanted), default=0) or 1
            pairs = zip(floats_in(actual["file"]), wanted, strict=True)
            errors += [abs(a - b) / scale for a, b in pairs]
        elif not filecmp.cmp(actual["file"], expected["file"], shallow=False):
            errors.append(1.0)
    if all(error <= 1e-4 for error in errors):
        return f"{max(errors):.1e}"
    session.failures.append(f"{model.name}: an output on the GPU differs from the reference")
    return "FAILED"


def model_row(session: Session, model: Path) -> list[str]:
    inputs = [f"--input={path.stem}={path}" for path in sorted(model.glob("inputs/*.npy"))]
    inputs.append("--random-inputs")
    error = output_error(session, model, inputs)
    bench = ("bench", model, *inputs, "--device=cuda", "--runs=30")
    generated = session.graphc(*bench) or {}
    return [
        model.name,
        error,
        *(microseconds(generated.get(f"{x}_seconds")) for x in ("load", "first_call", "median")),
        microseconds(library_seconds(session, bench)),
    ]


def library_seconds(session: Session, bench: Iterable[object]) -> float | None:
    """None where cuBLAS or cuDNN is not installed, which is no failure."""
    result = session.start_graphc(*bench, "--products=library")
    report = None if result.returncode == EXIT_MACHINE else session.report_of(result)
    return report["median_seconds"] if report and report["host_steps"] == 0 else None


def inputs_of(session: Session, workload: Path) -> Any:
    """NAME_dynamic runs at the sizes of NAME. None if that does not compile."""
    static = session.graphc("compile", str(workload).removesuffix("_dynamic"))
    return static and static["inputs"]


def dims_of(tensor: Any) -> str:
    return ",".join(map(str, tensor["shape"]))


def torch_row(session: Session, workload: Path) -> list[str]:
    times = None
    if inputs := inputs_of(session, workload):
        command = [sys.executable, "-B", "-m", "benchmark.torch_timing", workload.name]
        command += [inputs[0]["dtype"], *map(dims_of, inputs)]
        times = session.report_of(session.start(*command, folder=session.data / "scripts"))
    if times is None:
        return [workload.name, "FAILED", ABSENT]
    return [workload.name, microseconds(times["seconds"]), microseconds(times["eager"])]


def workload_row(session: Session, program: Path) -> list[str]:
    report = None
    if inputs := inputs_of(session, program):
        sizes = [f"--shape={item['name']}={dims_of(item)}" for item in inputs]
        report = session.graphc("profile", program, "--device=cuda", *sizes)
    if report is None:
        return [program.name, "FAILED", ABSENT, ABSENT]

    def total(figure: str) -> float:
        rows = (row for row in report["kernels"] if not row["setup"])
        return float(sum(row[figure] * row["uses"] for row in rows))

    library = None
    if uses_tensor_cores(program) or program.name.startswith("llama"):
        library = library_seconds(session, ("bench", program, "--device=cuda", "--runs=30"))
    return [program.name, *map(microseconds, [total("seconds"), total("copy_seconds"), library])]


def uses_tensor_cores(workload: Path) -> bool:
    return workload.name.startswith(ON_TENSOR_CORES)


def write_checks(session: Session, samples: list[Path], programs: list[Path]) -> None:
    probe = session.start_graphc(
        "bench", session.data / "samples/add_relu", "--device=cuda", "--runs=1"
    )
    if probe.returncode == EXIT_MACHINE:
        print(probe.stderr, end="", file=sys.stderr)
        sys.exit(EXIT_MACHINE)
    version = session.start(str(session.binary), "--version").stdout
    card = (session.report_of(probe) or {}).get("card", "a GPU")
    session.write(f"# graphc on {card}\n\n```\n{version}```")

    session.table(
        "Kernels against the reference evaluator",
        ["Program", "Result", "Kinds of kernel"],
        verification_rows(session, [*samples, *filter(uses_tensor_cores, programs)]),
    )
    session.table(
        "Whole models, in microseconds",
        ["Model", "Error", "Load", "First call", "Median", "Median with NVIDIA's libraries"],
        (model_row(session, sample) for sample in samples),
    )


def write_timings(session: Session, programs: list[Path]) -> None:
    workloads = sorted(programs, key=uses_tensor_cores, reverse=True)
    library = "A whole call with NVIDIA's libraries"
    session.table(
        "Workloads, in microseconds",
        ["Workload", "graphc's kernels", "A copy of as many bytes", library],
        (workload_row(session, workload) for workload in workloads),
    )
    has_gpu = "import torch; assert torch.cuda.is_available()"
    if session.start(sys.executable, "-c", has_gpu).returncode != 0:
        session.write("\nPyTorch is left out: this Python has none that can use a GPU.")
        return
    session.table(
        "The same workloads in PyTorch, in microseconds",
        ["Workload", "torch.compile", "Eager"],
        (torch_row(session, workload) for workload in workloads),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "source", type=Path, metavar="TARBALL", help="or an unpacked or built graphc"
    )
    parser.add_argument("--only", action="append", default=[], metavar="SAMPLE_OR_WORKLOAD")
    parser.add_argument("-o", "--output", type=Path, help="also add the report to this file")
    parser.add_argument("--minutes", type=float, default=9.5, help="stop then (default: 9.5)")
    arguments = parser.parse_args()
    deadline = time.monotonic() + 60 * arguments.minutes

    with tempfile.TemporaryDirectory() as scratch:
        binary, data = find_graphc(arguments.source, Path(scratch))
        session = Session(binary, data, Path(scratch), deadline, arguments.output)
        samples = programs_in(data / "samples", arguments.only)
        programs = programs_in(data / PROGRAMS, arguments.only)
        found = {program.name for program in samples + programs}
        if missing := [
            name for name in arguments.only or ["add_relu", "softmax"] if name not in found
        ]:
            parser.error(f"{arguments.source} has no sample or workload named {missing[0]}")
        is_checked = False
        try:
            write_checks(session, samples, programs)
            is_checked = True
            write_timings(session, programs)
        except OutOfTime as command:
            session.write(f"\nThe time ran out during `{command}`. `--minutes` allows more.")
    for failure in session.failures:
        session.write(f"\n```\n{failure}\n```")
    sys.exit(0 if is_checked and not session.failures else 1)


if __name__ == "__main__":
    main()
