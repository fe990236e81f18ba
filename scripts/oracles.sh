#!/usr/bin/env bash
# Runs Triton's and CUTLASS's kernels on the emulator. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/install.sh
source scripts/lib/peers.sh

scripts/setup.sh run_ptx
install_python_packages -r scripts/requirements.txt
install_peer_packages
pytest --quiet tests/oracles "$@"
