#!/usr/bin/env bash
# Builds graphc, and makes a .deb and a .tar.gz in build/packages/.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh graphc
cpack --config build/CPackConfig.cmake
