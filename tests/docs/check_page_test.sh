#!/usr/bin/env bash
# Usage, from the repository's root: check_page_test.sh BUILD_FOLDER
set -euo pipefail
build=$1
page=$(mktemp)
trap 'rm -f "$page"' EXIT
fence='```'

# Usage: expect pass|fail LINE...
expect() {
  printf '%s\n' "${@:2}" >"$page"
  local outcome=pass
  tests/docs/check_page.sh "$build" "$page" || outcome=fail
  [[ $outcome == "$1" ]] || { echo "this page should $1: ${*:2}" >&2 && exit 1; }
}

expect pass "${fence}sh" 'graphc keys samples/add_relu' "$fence"
expect fail "${fence}sh" 'graphc keys samples/absent' 'true' "$fence"
expect fail "${fence}sh" '# a remark' 'graphc keys samples/absent | cat' "$fence"
expect pass "${fence}sh" '# needs a GPU' 'false' "$fence"
expect fail "${fence}sh" '# needs a GPU' "$fence" "${fence}sh" 'false' "$fence"
expect fail 'See [this](absent-page.md#part).'
