#!/usr/bin/env bash
# Installs what is missing and builds. Arguments name the Ninja targets; the default is all.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/install.sh

install_build_tools
install_nvrtc build

cmake -S . -B build -G Ninja ${CI:+-DGRAPHC_WERROR=ON} >/dev/null
ninja -C build -j "$(nproc)" "$@"
