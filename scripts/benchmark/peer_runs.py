"""XLA and Inductor, each run by a script of scripts/peers in an environment of its own."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from .graphc import BenchmarkError

SCRIPTS = Path(__file__).resolve().parents[1]
# Autotuning needs a card. With merged dots XLA would copy the weights on every call.
XLA_FLAGS = "--xla_gpu_autotune_level=0 --xla_gpu_dot_merger_threshold_mb=0"


def peers_define(workload: str) -> bool:
    return re.fullmatch(r"softmax|layer_norm|bias_gelu|add_rms_norm|llama\d+", workload) is not None


def run_in(environment: Path, module: str, *words: str, **variables: str) -> Any:
    """Runs a module of scripts/peers in a fresh process, and returns the JSON that it prints."""
    variables |= {"PYTHONPATH": str(SCRIPTS), "PATH": f"{environment}/bin:{os.environ['PATH']}"}
    command = [str(environment / "bin/python"), "-B", "-m", f"peers.{module}", *words]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    if result.returncode != 0:
        raise BenchmarkError(f"{' '.join(command)} failed:\n{result.stderr}")
    return json.loads(result.stdout.splitlines()[-1])


def inductor_cache(folder: str) -> dict[str, str]:
    return {"TORCHINDUCTOR_CACHE_DIR": folder, "TRITON_CACHE_DIR": f"{folder}/triton"}


@dataclass(frozen=True)
class PeerFigures:
    """The first three are of generated kernels. Times are of the compile call alone."""

    launches: int
    unique_kernels: int
    bytes: int | None
    cold_seconds: float
    warm_seconds: float | None
    library_calls: int
    library_bytes: int = 0


def median_seconds(runs: list[Any]) -> float:
    return float(statistics.median(run["seconds"] for run in runs))


def measure_xla(environment: Path, repetitions: int, name: str, *, products: bool) -> PeerFigures:
    flags = f"{XLA_FLAGS} --xla_gpu_cuda_data_dir={environment}"
    flags += f" --xla_gpu_enable_triton_gemm={str(products).lower()}"
    run = partial(run_in, environment, "xla_compile", name, JAX_PLATFORMS="cpu")
    with tempfile.TemporaryDirectory() as dump:
        counted = run(XLA_FLAGS=f"{flags} --xla_dump_to={dump}")
        kernels = sum(path.read_text().count(".entry ") for path in Path(dump).glob("*.ptx"))
        thunks = next(Path(dump).glob("*thunk_sequence.txt")).read_text()
    launches = len(re.findall(r"^\d+: k(Custom)?Kernel", thunks, re.MULTILINE))
    cold = [run(XLA_FLAGS=flags) for _ in range(repetitions)]
    calls = counted["library_bytes"]
    return PeerFigures(
        launches, kernels, counted["bytes"], median_seconds(cold), None, len(calls), sum(calls)
    )


def measure_inductor(environment: Path, repetitions: int, name: str) -> PeerFigures:
    cold, warm = [], []
    for _ in range(repetitions):
        with tempfile.TemporaryDirectory() as cache:
            cold.append(run_in(environment, "inductor_compile", name, **inductor_cache(cache)))
            warm.append(run_in(environment, "inductor_compile", name, **inductor_cache(cache)))
    warm_seconds = median_seconds(warm) if all(run["was_cached"] for run in warm) else None
    launches, kernels = cold[0]["launches"], cold[0]["unique_kernels"]
    return PeerFigures(
        launches, kernels, None, median_seconds(cold), warm_seconds, cold[0]["library_calls"]
    )


@dataclass
class Peer:
    measure: Callable[[str], PeerFigures] | None
    measured: dict[str, PeerFigures] = field(default_factory=dict)

    def figures(self, workload: str) -> PeerFigures | None:
        if self.measure is None or not peers_define(workload):
            return None
        if workload not in self.measured:
            self.measured[workload] = self.measure(workload)
        return self.measured[workload]


@dataclass(frozen=True)
class Peers:
    xla: Peer  # With products left to cuBLAS.
    xla_with_products: Peer
    inductor: Peer
    torch_environment: Path | None


def find_peers(environments: Path | None, repetitions: int) -> Peers:
    def find(peer: str, folder: str) -> Path | None:
        if environments is not None and (environments / folder / "bin/python").exists():
            return environments / folder
        print(f"{peer} is left out: see --peers", file=sys.stderr)
        return None

    xla, torch = find("XLA", "xla"), find("Inductor", "torch")
    return Peers(
        Peer(partial(measure_xla, xla, repetitions, products=False) if xla else None),
        Peer(partial(measure_xla, xla, repetitions, products=True) if xla else None),
        Peer(partial(measure_inductor, torch, repetitions) if torch else None),
        torch,
    )
