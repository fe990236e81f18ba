#!/usr/bin/env bash
# Installs what is missing, builds everything and runs the tests. Arguments go to CTest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error --progress "$@"
