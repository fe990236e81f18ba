"""These test the installed wheel; scripts/test_python.sh builds and installs it."""

import os
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


class Sample:
    def __init__(self, path):
        self.path = path
        self.inputs = {file.stem: np.load(file) for file in sorted(path.glob("inputs/*.npy"))}
        self.expected = np.load(path / "expected/output_0.npy")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GRAPHC_CACHE_", "GRAPHC_REMOTE_")):
                patch.delenv(name)
        patch.setenv("GRAPHC_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def sample():
    return lambda name: Sample(ROOT / "samples" / name)


@pytest.fixture(scope="session")
def mlp(sample):
    return sample("mlp")


@pytest.fixture(scope="session")
def stand_in_gpu():
    """The variables under which a new process finds the stand-in driver."""
    folder = ROOT / "build/tests/device/fake_driver"
    assert (folder / "libcuda.so.1").exists()
    return {**os.environ, "LD_LIBRARY_PATH": str(folder)}
