#!/usr/bin/env bash
# Usage, from the repository's root: check_page.sh BUILD_FOLDER PAGE
#
# Checks the page's relative links, and runs its `sh` blocks in order in one shell. A block that
# starts with a "# needs ..." comment is left out. So are the scripts that build the project, and
# would start this test again: CI must run those itself.
set -euo pipefail
build=$1
page=$2
root=$PWD
building_scripts='scripts/(demo|test|setup|package)\.sh'

fail() {
  echo "$page: $1" >&2
  exit 1
}

# shellcheck disable=SC2016  # The backticks are Markdown's.
while read -r target; do
  [[ -e $(dirname "$page")/$target ]] || fail "the link to $target is broken"
done < <(sed '/^ *```/,/^ *```/d; s/`[^`]*`//g' "$page" | grep -oP '\]\(\K[^)#:]+(?=[)#])')

commands=$(awk '
  /^ *```(sh|bash|shell)$/ { inside = 1; first = 1; next }
  /^ *```/ { inside = 0 }
  inside && first && /^ *# needs / { inside = 0 }
  inside { print; first = 0 }' "$page")
while read -r script; do
  grep -qrF "$script" .ci scripts/test.sh || fail "neither this test nor CI runs $script"
done < <(grep -oE "^$building_scripts" <<<"$commands")

# A stand-in for the root, so that what the commands write does not land in the checkout.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/root" "$scratch/tmp"
ln -s "$root"/{samples,scripts,docs,tests} "$scratch/root"
ln -s "$build" "$scratch/root/build"
sed -E "\%^$building_scripts%d; s%([ =])/tmp/%\1$scratch/tmp/%g" <<<"$commands" >"$scratch/page.sh"

cd "$scratch/root"
unset "${!FLAGS_@}" "${!GRAPHC_CACHE_@}" "${!GRAPHC_REMOTE_@}"
PATH=$build:$PATH XDG_CACHE_HOME=$scratch/cache bash -euxo pipefail "$scratch/page.sh" </dev/null
