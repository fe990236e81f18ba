#!/usr/bin/env bash
# Shows that the cache never changes a build. Each MODEL is built uncached, cold, warm, and against
# a cache that holds the other models; the four bundles must be byte-identical, and the warm build
# must compile nothing. Flags after -- go to each `graphc compile`.
#
# Usage: compare_cache.sh MODEL... [-- FLAG...]
# Uses $GRAPHC, else this checkout's build, else the graphc on the PATH. Exits with 1 on a mismatch.
set -euo pipefail

models=()
while (($# > 0)) && [[ $1 != -- ]]; do
  models+=("$1")
  shift
done
flags=("${@:2}")
if ((${#models[@]} == 0)) || [[ ${models[0]} == -h || ${models[0]} == --help ]]; then
  sed -n '2,7s/^# \?//p' "$0" >&2
  exit 2
fi

graphc=${GRAPHC:-$(dirname "$0")/../build/graphc}
[[ -n ${GRAPHC:-} || -x $graphc ]] || graphc=graphc
# The caller's own cache settings would make the cold builds warm, or the warm ones cold.
unset GRAPHC_REMOTE_CACHE GRAPHC_CACHE_READ_ONLY GRAPHC_CACHE_MAX_SIZE FLAGS_enable_cinn_compile_cache
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# build INDEX NAME FLAG... writes that model's bundle NAME, and its report beside it.
build() {
  "$graphc" compile "${models[$1]}" -o "$work/$1/$2" --json "${@:3}" "${flags[@]}" >"$work/$1/$2.json"
}

compiled() { sed -n 's/.*"compiled": *\([0-9]*\).*/\1/p' "$work/$1/$2.json"; }

for index in "${!models[@]}"; do
  mkdir "$work/$index"
  build "$index" uncached --no-cache
  build "$index" cold --cache-dir "$work/$index/cache"
  build "$index" warm --cache-dir "$work/$index/cache"
  "$graphc" cache export "$work/$index/archive" --cache-dir "$work/$index/cache" >/dev/null
done

status=0
for index in "${!models[@]}"; do
  for other in "${!models[@]}"; do
    ((other == index)) ||
      "$graphc" cache import "$work/$other/archive" --cache-dir "$work/$index/others" >/dev/null
  done
  build "$index" shared --cache-dir "$work/$index/others"

  verdict=identical
  for name in cold warm shared; do
    if ! diff -rq "$work/$index/uncached" "$work/$index/$name" >&2; then
      verdict="the $name bundle DIFFERS from the uncached one"
      "$graphc" diff "$work/$index/uncached" "$work/$index/$name" >&2 || true
    fi
  done
  [[ $(compiled "$index" warm) == 0 ]] || verdict="the warm build COMPILED kernels"
  [[ $verdict == identical ]] || status=1
  echo "${models[$index]}: $verdict (compiled $(compiled "$index" uncached) uncached," \
    "$(compiled "$index" cold) cold, $(compiled "$index" warm) warm," \
    "$(compiled "$index" shared) beside the other models)"
done
exit $status
