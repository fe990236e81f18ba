#!/usr/bin/env bash
# Builds graphc, and makes a .deb, a .tar.gz and a Python wheel in build/packages/.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh graphc
cpack --config build/CPackConfig.cmake
scripts/build_wheel.sh
