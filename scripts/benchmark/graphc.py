"""Runs the graphc binary and measures its process."""

import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LIBRARY_PRODUCTS = "--products=library"


class BenchmarkError(Exception):
    """A program that the benchmark started has failed."""


@dataclass(frozen=True)
class Run:
    report: Any
    wall_seconds: float
    cpu_seconds: float
    nvrtc_seconds: float
    peak_bytes: int

    @property
    def own_seconds(self) -> float:
        """CPU time outside NVRTC."""
        return self.cpu_seconds - self.nvrtc_seconds


def median_of(runs: Sequence[Run], figure: Callable[[Run], float]) -> float:
    return statistics.median(map(figure, runs))


def clean_environment() -> dict[str, str]:
    """Without the user's filters and caches, which would change what is measured."""
    return {
        name: value
        for name, value in os.environ.items()
        if name == "GRAPHC_NVRTC" or not name.startswith(("GRAPHC_", "FLAGS_"))
    }


def nvrtc_seconds_in(pass_times: str) -> float:
    """A warm build has no such row."""
    row = re.search(r"^\s*nvrtc\s.*?([\d.]+)$", pass_times, re.MULTILINE)
    return float(row[1]) / 1000 if row else 0.0


@dataclass(frozen=True)
class Graphc:
    binary: Path
    repetitions: int

    def run(self, command: str, model: Path, cache: Path, *flags: str) -> Run:
        words = [command, str(model), "--json", "--time-passes", f"--cache-dir={cache}", *flags]
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
            start = time.perf_counter()
            process = subprocess.Popen(
                [self.binary, *words], stdout=out, stderr=errors, env=clean_environment()
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall_seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            errors.seek(0)
            if process.returncode != 0:
                raise BenchmarkError(
                    f"graphc {' '.join(words)} exited with {process.returncode}:\n{errors.read()}"
                )
            return Run(
                report=json.load(out),
                wall_seconds=wall_seconds,
                cpu_seconds=usage.ru_utime + usage.ru_stime,
                nvrtc_seconds=nvrtc_seconds_in(errors.read()),
                peak_bytes=usage.ru_maxrss * 1024,
            )

    def run_cold(self, command: str, model: Path, *flags: str) -> Run:
        with tempfile.TemporaryDirectory() as cache:
            return self.run(command, model, Path(cache), *flags)

    def cold_builds(self, model: Path, *flags: str) -> list[Run]:
        return [self.run_cold("compile", model, *flags) for _ in range(self.repetitions)]

    def warm_builds(self, model: Path) -> list[Run]:
        with tempfile.TemporaryDirectory() as cache:
            self.run("compile", model, Path(cache))
            return [
                self.run("compile", model, Path(cache), "--require-cached")
                for _ in range(self.repetitions)
            ]
