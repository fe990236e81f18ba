#!/usr/bin/env bash
# Usage: check_packages.sh BUILD_FOLDER
set -euo pipefail
build=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
nvrtc=$("$build/graphc" --version | sed -n 's/^NVRTC .* at //p')

fail() {
  echo "$1" >&2
  exit 1
}

# Runs the graphc under a prefix with nothing in its environment but the place of NVRTC.
graphc_in() {
  env -i HOME="$scratch" GRAPHC_NVRTC="$nvrtc" LD_DEBUG="${trace:-}" "$1/bin/graphc" "${@:2}"
}

check_prefix() {
  graphc_in "$1" compile "$1/share/graphc/samples/add_relu" --no-cache -o bundle
  [[ -s $(echo bundle/kernels/*.cubin) ]] || fail "$1 made no cubin"
  rm -r bundle
  for file in doc/graphc/LICENSE bash-completion/completions/graphc graphc/scripts/gpu_report.py; do
    [[ -s $1/share/$file ]] || fail "$1 lacks share/$file"
  done
}

cmake --install "$build" --prefix first >/dev/null
mv first "moved install"
check_prefix "moved install"

if command -v dpkg-shlibdeps >/dev/null; then
  cpack --config "$build/CPackConfig.cmake" -G DEB -B packages
  dpkg-deb --extract packages/*.deb deb
  check_prefix deb/usr
  [[ $(dpkg-deb --field packages/*.deb Depends) == *libcgraph* ]] || fail "the .deb needs nothing"
  [[ ! -e deb/usr/lib/graphc ]] || fail "the .deb carries libraries"
fi

cpack --config "$build/CPackConfig.cmake" -G TGZ -B packages
(($(stat -c %s packages/*.tar.gz) < 50 * 1000 * 1000)) || fail "the tarball is 50 MB or more"
mkdir tarball
tar -xf packages/*.tar.gz -C tarball --strip-components 1
check_prefix tarball

# Rendering loads the most libraries. The loader says where each came from.
trace=libs graphc_in tarball viz tarball/share/graphc/samples/mlp -o picture.png 2>loader.log
[[ $(head -c 4 picture.png) == *PNG ]] || fail "the tarball rendered no PNG"
loaded=$(sed -n 's/.*calling init: //p' loader.log)
[[ $loaded == *tarball/*libgvplugin_pango* ]] || fail "the tarball's renderer was not used"
if grep -v -e /tarball/ -E -e '/(ld-linux.*|lib(c|m|dl|rt|pthread|resolv))\.so' <<<"$loaded"; then
  fail "the tarball lacks the libraries above"
fi
