"""XLA and Inductor, each compiled for sm_90 by a script of its own in an environment of its own."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .graphc import BenchmarkError

# Without this XLA copies the weights on every call, to merge matrix products.
XLA_FLAGS = "--flags=--xla_gpu_dot_merger_threshold_mb=0"


def peers_define(workload: str) -> bool:
    return re.fullmatch(r"softmax|layer_norm|bias_gelu|add_rms_norm|llama\d+", workload) is not None


@dataclass(frozen=True)
class PeerFigures:
    """Counts and bytes leave out matrix products. Times are of the compile call alone."""

    launches: int
    unique_kernels: int
    bytes: int | None
    cold_seconds: float
    warm_seconds: float | None


def read_figures(report: Any) -> PeerFigures:
    has_no_products = report.get("gemms") == 0
    warm = report.get("warm")
    return PeerFigures(
        launches=report["non_gemm_launches"],
        unique_kernels=report["unique_kernels"],
        bytes=report["bytes_incl_gemm"] if has_no_products else report.get("bytes_non_gemm"),
        cold_seconds=report["cold"]["compile"][0],
        warm_seconds=warm["compile"][0] if warm and warm["cache_hits"] else None,
    )


@dataclass
class Peer:
    name: str
    command: list[str] | None
    measured: dict[str, PeerFigures] = field(default_factory=dict)

    def figures(self, workload: str) -> PeerFigures | None:
        if self.command is None or not peers_define(workload):
            return None
        if workload not in self.measured:
            result = subprocess.run([*self.command, workload], capture_output=True, text=True)
            if result.returncode != 0:
                raise BenchmarkError(f"{self.name} failed on {workload}:\n{result.stderr}")
            self.measured[workload] = read_figures(json.loads(result.stdout)[workload])
        return self.measured[workload]


@dataclass(frozen=True)
class Peers:
    xla: Peer
    inductor: Peer


def find_peers(environments: Path | None, scripts: Path, repetitions: int) -> Peers:
    def peer(name: str, environment: str, script: str, *flags: str) -> Peer:
        python = environments / environment / "bin/python" if environments else None
        if python is None or not python.exists() or not (scripts / script).exists():
            print(f"{name} is left out: see --peers and --peer-scripts", file=sys.stderr)
            return Peer(name, None)
        # -B keeps Python from writing beside the scripts.
        return Peer(
            name, [str(python), "-B", str(scripts / script), f"--reps={repetitions}", *flags]
        )

    return Peers(
        peer("XLA", "xla", "xla_peer.py", XLA_FLAGS), peer("Inductor", "torch", "inductor_peer.py")
    )
