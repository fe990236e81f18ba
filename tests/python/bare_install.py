"""Run by a Python that has the wheel and its dependencies, and nothing else."""

import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np

import graphc

sample = Path(__file__).parents[2] / "samples" / "mlp"
command = Path(sys.executable).with_name("graphc")

versions = subprocess.check_output([command, "--version"], text=True)
assert f"graphc {graphc.__version__} " in versions, versions
assert "NVRTC 12." in versions and f"at {Path(sys.prefix).resolve()}" in versions, versions

with warnings.catch_warnings():
    warnings.simplefilter("error")
    graphc.compile(sample, device="emulator").save("mlp.bundle")
    (result,) = graphc.load("mlp.bundle", device="emulator")(np.load(sample / "inputs/x.npy"))
np.testing.assert_allclose(result, np.load(sample / "expected/output_0.npy"), atol=1e-5)

subprocess.check_call([command, "compile", sample, "--require-cached", "--quiet"])
subprocess.check_call([command, "viz", "mlp.bundle", "-o", "mlp.svg"])
assert "<svg" in Path("mlp.svg").read_text()
