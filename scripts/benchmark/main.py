"""Measures graphc, beside XLA and Inductor where they are installed, and prints Markdown tables.

Sections:
  launches  launches, unique kernels and bytes of each workload
  profile   each kernel's memory behaviour, from the emulator
  beside    the same kernels beside Triton's and Inductor's, on the emulator
  speed     cold and warm compile times
  models    estimates for whole models, and the launches that lose most time
  corpus    CPU time outside NVRTC, and one thread against two, on third-party programs
  scaling   growth of time and memory with the number of ops

Times compare only within one run. Counts and bytes are exact.
"""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from . import compile_speed, kernel_counts, models, scaling, side_by_side
from .graphc import BenchmarkError, Graphc
from .peer_runs import find_peers
from .workloads import export_workloads, find_workloads

ROOT = Path(__file__).resolve().parents[2]
WORKLOAD_SECTIONS = ("launches", "profile", "beside", "speed")
SECTIONS = (*WORKLOAD_SECTIONS, "models", "corpus", "scaling")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )

    def add_path(flag: str, meaning: str, variable: str, default: Path | None = None) -> None:
        chosen = os.environ.get(variable) or default
        parser.add_argument(flag, type=Path, default=chosen, help=f"{meaning} (or ${variable})")

    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help="default: all")
    parser.add_argument("--section", action="append", choices=SECTIONS, help="default: all")
    parser.add_argument("--repetitions", type=positive, default=3, help="of each timed run")
    parser.add_argument("--ops", type=positive, default=100_000, help="the larger scaling size")
    parser.add_argument("--workloads", type=Path, help="use this export instead of a fresh one")
    parser.add_argument("--no-peers", action="store_true", help="measure graphc alone")
    add_path("--graphc", "the binary", "GRAPHC", ROOT / "build/graphc")
    add_path("--corpus", "a folder of programs", "GRAPHC_CORPUS", ROOT / "../shared/corpus")
    add_path("--models", "a folder of NAME.json", "GRAPHC_MODELS", ROOT / "../shared/models")
    parser.add_argument(
        "--model-flag", action="append", default=[], help="as in --model-flag=--gpu=a100"
    )
    parser.add_argument("--model-cache", type=Path, help="keep the models' kernels in this folder")
    add_path("--peers", "holds the environments xla/ and torch/", "PEERS")
    # The peers' scripts are part of the repository, so this is accepted and not needed.
    parser.add_argument("--peer-scripts", help=argparse.SUPPRESS)
    return parser.parse_args()


def print_setting(graphc: Graphc) -> None:
    version = subprocess.run([graphc.binary, "--version"], capture_output=True, text=True).stdout
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(
        f"{'; '.join(' '.join(line.split()) for line in version.splitlines())}\n\n"
        f"{processor[1] if processor else platform.machine()}, "
        f"{len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f} at the start. "
        f"Times are medians of {graphc.repetitions} fresh processes."
    )


def print_workload_sections(
    graphc: Graphc, sections: list[str], arguments: argparse.Namespace
) -> None:
    environments = None if arguments.no_peers else arguments.peers
    peers = find_peers(environments, graphc.repetitions)
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.workloads or Path(scratch)
        if arguments.workloads is None:
            export_workloads(folder, arguments.names)
        workloads = find_workloads(folder, arguments.names)
        # This comes first so that graphc and the peers are timed minutes apart at most.
        if "speed" in sections:
            compile_speed.print_comparison(graphc, workloads, peers)
        if "launches" in sections:
            kernel_counts.print_launches(graphc, workloads, peers)
        if "profile" in sections:
            kernel_counts.print_profiles(graphc, workloads)
        if "beside" in sections and not arguments.no_peers:
            side_by_side.print_side_by_side(graphc, workloads, peers)


def print_sections(arguments: argparse.Namespace) -> None:
    if not arguments.graphc.is_file():
        raise BenchmarkError(f"{arguments.graphc} is missing; scripts/demo.sh builds it")
    graphc = Graphc(arguments.graphc.resolve(), arguments.repetitions)
    sections = arguments.section or list(SECTIONS)
    print_setting(graphc)

    if set(sections) & set(WORKLOAD_SECTIONS):
        print_workload_sections(graphc, sections, arguments)
    if "models" in sections:
        if arguments.models.is_dir():
            models.print_models(
                graphc, arguments.models, arguments.model_flag, arguments.model_cache
            )
        else:
            print(f"the models are left out: there is no {arguments.models}", file=sys.stderr)
    if "corpus" in sections:
        if programs := sorted(path for path in arguments.corpus.glob("*") if path.is_dir()):
            compile_speed.print_corpus(graphc, programs)
        else:
            print(f"the corpus is left out: {arguments.corpus} holds no program", file=sys.stderr)
    if "scaling" in sections:
        scaling.print_scaling(graphc, arguments.ops)


def main() -> None:
    try:
        print_sections(parse_arguments())
    except BenchmarkError as error:
        sys.exit(f"bench: {error}")
