#!/usr/bin/env bash
# Installs Paddle, and compares graphc with it. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/install.sh

scripts/setup.sh graphc
install_debian_packages libgomp1
install_python_packages -r scripts/requirements.txt
pytest --quiet --numprocesses "$(nproc)" "$@"
