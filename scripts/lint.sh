#!/usr/bin/env bash
# Runs the formatters' checks and the linters on all C++ and Python.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/install.sh

# clang-tidy needs the compile commands and the generated headers.
scripts/setup.sh graphc
[[ -f build-wheel/compile_commands.json ]] || scripts/build_wheel.sh
install_debian_packages clang-format clang-tidy
install_python_packages -r scripts/requirements.txt

ruff check . scripts/bench
ruff format --check . scripts/bench
mypy

find src apps tests \( -name '*.h' -o -name '*.cpp' \) -print0 |
  xargs -0 clang-format --dry-run --Werror
scripts/tidy.py --cache "$tools_dir/tidy" build build-wheel
