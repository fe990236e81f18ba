#!/usr/bin/env bash
# Usage: check_install.sh BUILD_FOLDER
set -euo pipefail
build=$1
samples=$(cd "$(dirname "$0")/../../samples" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "$1" >&2
  exit 1
}

# The libraries that a file needs, with all that they need.
needs() {
  ldd "$1" | grep -o '/[^ ]*'
}

cmake --install "$build" --prefix first --component runtime --strip >/dev/null
mv first moved
library=$(find "$scratch/moved" -name libgraphc_runtime.so.1)
(($(stat -L -c %s "$library") <= 5 * 1000 * 1000)) || fail "the library is over 5 MB"
if nm -D --defined-only "$library" | grep -v ' graphc_'; then fail "it exports the above"; fi
if needs "$library" | grep -vE '/(ld-linux.*|lib(c|m|dl|pthread|gcc_s|stdc\+\+))\.so'; then
  fail "it needs the above"
fi

cmake -S "$samples/c" -B with_cmake -DCMAKE_PREFIX_PATH="$scratch/moved" >/dev/null
cmake --build with_cmake >/dev/null
read -ra flags < <(PKG_CONFIG_PATH=${library%/*}/pkgconfig pkg-config --cflags --libs graphc-runtime)
cc -std=c99 -pedantic -Wall -Wextra -Werror "$samples/c/serve.c" "${flags[@]}" -o with_pkg_config

# A root with the two programs, the runtime, the stand-in driver, and the system's libraries that
# those need.
mkdir -p root/runtime
driver=$build/tests/device/fake_driver/libcuda.so.1
cp -L "$library" "$driver" root/runtime
cp with_cmake/serve root/with_cmake
cp with_pkg_config root
{ needs "$library" && needs "$driver"; } | sort -u | xargs cp -L --parents -t root
"$build/graphc" compile "$samples/mlp" --with-weights --no-cache --quiet -o root/bundle

if chroot / true 2>/dev/null; then
  serve() { env -i LD_LIBRARY_PATH=/runtime "$(command -v chroot)" root "/$1" /bundle; }
else
  echo "Without the right to chroot, only the library path is confined." >&2
  serve() { env -i LD_LIBRARY_PATH=root/runtime "root/$1" root/bundle; }
fi

# The example's input as a .npy file, for the reference evaluator.
header="{'descr': '<f4', 'fortran_order': False, 'shape': (2, 32), }"
{
  printf '\x93NUMPY\x01\x00\x76\x00%-117s\n' "$header"
  for _ in {1..8}; do
    printf '\0\0%b' '\0\0' '\0\x3e' '\x80\x3e' '\xc0\x3e' '\0\x3f' '\x20\x3f' '\x40\x3f' '\x60\x3f'
  done
} >x.npy
"$build/graphc" run root/bundle --input x=x.npy --device reference --quiet -o expected
tail -c 80 expected/output_0.npy | od -An -v -N40 -w4 -f >expected.txt

for program in with_cmake with_pkg_config; do
  serve $program >printed.txt
  paste printed.txt expected.txt |
    awk 'NF == 2 && ($1 - $2) ^ 2 < 1e-8 { ++right } END { exit right != 10 }' ||
    fail "$program printed $(xargs <printed.txt), not $(xargs <expected.txt)"
done
