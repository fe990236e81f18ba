"""The exported benchmark programs."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .graphc import BenchmarkError, Graphc

EXPORTER = Path(__file__).parent.parent / "export_workloads.py"


@dataclass(frozen=True)
class Workload:
    name: str
    model: Path

    @property
    def static_twin(self) -> "Workload":
        """A NAME_dynamic workload runs at the sizes of NAME."""
        name = self.name.removesuffix("_dynamic")
        return Workload(name, self.model.parent.with_name(name) / self.model.name)

    def size_flags(self, graphc: Graphc, cache: Path) -> list[str]:
        if self.static_twin == self:
            return []
        inputs = graphc.run("compile", self.static_twin.model, cache).report["inputs"]
        return [f"--shape={item['name']}={','.join(map(str, item['shape']))}" for item in inputs]


def export_workloads(folder: Path, names: list[str]) -> None:
    twins = [name.removesuffix("_dynamic") for name in names]
    command = [sys.executable, str(EXPORTER), "-o", str(folder), *dict.fromkeys(names + twins)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        raise BenchmarkError(
            f"{result.stderr}\nExporting needs a Python with paddlepaddle. "
            "Without one, pass --workloads scripts/benchmark/programs"
        )


def find_workloads(folder: Path, names: list[str]) -> list[Workload]:
    found = {path.parent.name: path for path in sorted(folder.glob("*/model.json"))}
    if missing := [name for name in names if name not in found]:
        raise BenchmarkError(f"{folder} lacks {', '.join(missing)}")
    if not found:
        raise BenchmarkError(f"{folder} holds no NAME/model.json")
    return [Workload(name, found[name]) for name in names or found]
