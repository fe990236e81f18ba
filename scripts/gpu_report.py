#!/usr/bin/env python3
"""Checks and times graphc on this machine's GPU, and prints a Markdown report.

It verifies every sample's kernels on the GPU. Then it times the benchmark workloads beside a
device copy, and beside torch.compile if this Python has PyTorch. It needs this file, graphc's
tarball, NVIDIA's driver and NVRTC: no Paddle, network or build.

Exits with 0 if all went well, 1 if a check or a timing failed, and 3 if graphc cannot use a GPU.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

EXIT_MACHINE = 3
PROGRAMS = "scripts/benchmark/programs"


@dataclass
class Session:
    binary: Path
    data: Path  # Holds samples/ and scripts/.
    cache: Path
    failures: list[str] = field(default_factory=list)

    def run(self, command: list[str]) -> "subprocess.CompletedProcess[str]":
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            output = (result.stdout + result.stderr)[-4000:]
            self.failures.append(f"$ {' '.join(command)}\n{output}exit {result.returncode}")
        return result

    def graphc(self, *words: str) -> Any:
        """The command's JSON report, or None if it failed."""
        result = self.run([str(self.binary), *words, "--json", f"--cache-dir={self.cache}"])
        if result.returncode == EXIT_MACHINE:
            print(result.stderr, end="", file=sys.stderr)
            sys.exit(EXIT_MACHINE)
        return json.loads(result.stdout) if result.returncode == 0 else None


def open_session(source: Path, scratch: Path) -> Session:
    root = source
    if source.is_file():
        root = scratch / "unpacked"
        root.mkdir()
        if subprocess.run(["tar", "-xf", str(source), "-C", str(root)]).returncode != 0:
            sys.exit(f"{source}: cannot unpack it")
    layouts = {"bin/graphc": "share/graphc", "build/graphc": "."}
    for prefix in (root, *sorted(root.glob("graphc*"))):
        for binary, data in layouts.items():
            if (prefix / binary).is_file():
                return Session((prefix / binary).resolve(), prefix / data, scratch / "cache")
    sys.exit(f"{source}: not graphc's tarball, an installation of it or a built checkout")


def programs_in(folder: Path, only: list[str]) -> list[Path]:
    found = sorted(path.parent for path in folder.glob("*/model.json"))
    return [program for program in found if not only or program.name in only]


def print_row(cells: Iterable[object]) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    print_row(columns)
    print("|---" * len(columns) + "|")


def report_verification(session: Session, samples: list[Path]) -> None:
    print_heading("Kernels against the reference evaluator", "Sample", "Result")
    for sample in samples:
        report = session.graphc("verify", str(sample), "--device=cuda")
        print_row([sample.name, "FAILED" if report is None else "passed"])


def has_torch() -> bool:
    probe = [sys.executable, "-c", "import torch; assert torch.cuda.is_available()"]
    return subprocess.run(probe, capture_output=True).returncode == 0


def torch_seconds(session: Session, workload: str, inputs: Any) -> float | None:
    shapes = [",".join(map(str, item["shape"])) for item in inputs]
    script = session.data / "scripts/benchmark/torch_timing.py"
    result = session.run([sys.executable, str(script), workload, inputs[0]["dtype"], *shapes])
    seconds = (
        json.loads(result.stdout.splitlines()[-1])["seconds"] if result.returncode == 0 else None
    )
    return None if seconds is None else float(seconds)


def timing_row(session: Session, program: Path, with_torch: bool) -> list[str]:
    # NAME_dynamic runs at the sizes of NAME.
    static = session.graphc("compile", str(program).removesuffix("_dynamic"))
    inputs = static["inputs"] if static else []
    sizes = [f"--shape={item['name']}={','.join(map(str, item['shape']))}" for item in inputs]
    report = static and session.graphc("profile", str(program), "--device=cuda", *sizes)
    if report is None:
        return [program.name, "FAILED"]

    def total(figure: str) -> float:
        return float(sum(row[figure] * row["uses"] for row in report["kernels"]))

    seconds = total("seconds")
    peer = torch_seconds(session, program.name, inputs) if with_torch else None
    return [
        program.name,
        f"{seconds * 1e6:.1f}",
        f"{total('bytes') / seconds / 1e9:.0f}",
        f"{total('copy_seconds') * 1e6:.1f}",
        f"{total('copy_seconds') / seconds:.0%}",
        "-" if peer is None else f"{peer * 1e6:.1f}",
        "-" if peer is None else f"{peer / seconds:.2f}x",
    ]


def report_times(session: Session, programs: list[Path]) -> None:
    with_torch = has_torch()
    columns = ["graphc, us", "GB/s", "Copy of as many bytes, us", "Share of the copy's speed"]
    title = "Times of the generated kernels, without matrix products"
    print_heading(title, "Workload", *columns, "torch.compile, us", "torch.compile / graphc")
    for program in programs:
        print_row(timing_row(session, program, with_torch))
    if not with_torch:
        print("\ntorch.compile is left out: this Python has no PyTorch that can use a GPU.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "source", type=Path, metavar="TARBALL", help="or an unpacked or built graphc"
    )
    parser.add_argument("--only", action="append", default=[], metavar="SAMPLE_OR_WORKLOAD")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        session = open_session(arguments.source, Path(scratch))
        samples = programs_in(session.data / "samples", arguments.only)
        programs = programs_in(session.data / PROGRAMS, arguments.only)
        found = {program.name for program in samples + programs}
        if missing := [
            name for name in arguments.only or ["add_relu", "softmax"] if name not in found
        ]:
            parser.error(f"{arguments.source} has no sample or workload named {missing[0]}")

        print("# graphc on a GPU\n")
        print(f"```\n{session.run([str(session.binary), '--version']).stdout}```")
        probe = session.graphc("profile", str(session.data / "samples/add_relu"), "--device=cuda")
        if probe is not None:
            print(f"\nDevice: {probe['device']} ({probe['arch']})")
        report_verification(session, samples)
        report_times(session, programs)
    for failure in session.failures:
        print(f"\n```\n{failure}\n```")
    sys.exit(1 if session.failures else 0)


if __name__ == "__main__":
    main()
