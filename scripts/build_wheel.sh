#!/usr/bin/env bash
# Builds the Python wheel into build/packages/, with the libraries that it links.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/install.sh

scripts/setup.sh graphc
install_python_packages -r scripts/requirements-wheel.txt
python -c 'import pathlib, sys, sysconfig
sys.exit(not pathlib.Path(sysconfig.get_path("include"), "Python.h").exists())' ||
  install_debian_packages python3-dev

# With the same compiler and flags as build/, ccache already has all but the Python module.
setting() { sed -n "s/^$1:[A-Z]*=//p" build/CMakeCache.txt; }
plain=$(mktemp -d)
trap 'rm -rf "$plain"' EXIT
CXX=$(setting CMAKE_CXX_COMPILER) CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) \
  pip wheel . --quiet --disable-pip-version-check --no-deps --no-build-isolation -w "$plain" \
  --config-settings "cmake.define.GRAPHC_WERROR=$(setting GRAPHC_WERROR)"

rm -f build/packages/*.whl
auditwheel repair --wheel-dir build/packages "$plain"/*.whl 2>"$plain/log" ||
  { cat "$plain/log" >&2 && exit 1; }
ls build/packages/*.whl
