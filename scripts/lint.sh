#!/usr/bin/env bash
# Runs the formatters' checks and the linters on all C++ and Python.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/install.sh

# clang-tidy needs the compile commands and the generated headers.
scripts/setup.sh graphc
install_debian_packages clang-format clang-tidy
install_python_packages -r scripts/requirements.txt

ruff check . scripts/bench
ruff format --check . scripts/bench
mypy

find src apps tests \( -name '*.h' -o -name '*.cpp' \) -print0 |
  xargs -0 clang-format --dry-run --Werror
find src apps tests -name '*.cpp' -print0 |
  xargs -0 -n 8 -P "$(nproc)" clang-tidy -p build --quiet --extra-arg=-Wno-unknown-warning-option 2>&1 |
  sed '/^[0-9]* warnings\{0,1\} generated\.$/d'
