#!/usr/bin/env bash
# Usage: scripts/sanitize.sh [address|thread] [CTEST ARGUMENTS...]
# Builds everything again under a sanitizer and runs the C++ tests. The default is each in turn;
# `address` includes the check for undefined behaviour.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/install.sh

kinds=(address thread)
if [[ ${1:-} == address || ${1:-} == thread ]]; then
  kinds=("$1")
  shift
fi
install_build_tools

for kind in "${kinds[@]}"; do
  tree=build-$kind
  install_nvrtc "$tree"
  cmake -S . -B "$tree" -G Ninja -DGRAPHC_SANITIZE="${kind/address/address,undefined}" >/dev/null
  ninja -C "$tree" -j "$(nproc)"
  ctest --test-dir "$tree" --parallel "$(nproc)" --output-on-failure --no-tests=error --progress "$@"
done
