#!/usr/bin/env bash
# Installs what is missing, builds build/graphc, and compiles a sample twice: cold, then warm.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh graphc

cache=$(mktemp -d)
trap 'rm -rf "$cache"' EXIT
TIMEFORMAT='(%3R s)'
for state in cold warm; do
  printf '\n$ graphc compile samples/llama    # %s cache\n' "$state"
  time build/graphc compile samples/llama --cache-dir "$cache"
done
