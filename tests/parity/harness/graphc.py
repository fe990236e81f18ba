"""graphc's side: drives the binary."""

import json
import shlex
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Graphc:
    binary: Path
    cache: Path
    device: str
    # Whether kernels are made only for the first program of each kind.
    is_quick: bool = False

    def for_repeats(self):
        return replace(self, device="reference") if self.is_quick else self

    def call(self, *arguments):
        command = [str(self.binary), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{shlex.join(command)}\nexit {done.returncode}: {done.stderr}"
        return done.stdout

    def op_names(self):
        return {op["name"] for op in json.loads(self.call("ops", "--json"))["ops"]}

    def compile(self, model, *flags):
        return json.loads(self.call("compile", model, "--json", "--cache-dir", self.cache, *flags))

    def run(self, model, inputs, folder, *flags):
        """Returns the outputs in order. The files stay in `folder`, to rerun a failure by hand."""
        folder.mkdir(parents=True, exist_ok=True)
        arguments = ["run", model, "-o", folder / "out", "--device", self.device]
        for index, (name, value) in enumerate(inputs.items()):
            np.save(folder / f"input_{index}.npy", value)
            arguments += ["--input", f"{name}={folder}/input_{index}.npy"]
        self.call(*arguments, "--cache-dir", self.cache, *flags)
        count = len(list((folder / "out").glob("output_*.npy")))
        return [np.load(folder / "out" / f"output_{index}.npy") for index in range(count)]

    @property
    def compiles_kernels(self):
        return self.device != "reference"


def unfused_ops(report):
    """The ops that a compile report left out and that could have been fused, with the reason."""
    reasons = {row["op"]: row["reason"] for row in report["left_out"]}
    return {op: reason for op, reason in reasons.items() if reason not in ("library", "host")}
