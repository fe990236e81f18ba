#!/usr/bin/env bash
# Installs what is missing and builds. Arguments name the Ninja targets; the default is all.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/install.sh

install_debian_packages g++ cmake ninja-build ccache mold pkg-config libcli11-dev \
  rapidjson-dev catch2 libgraphviz-dev graphviz libprotobuf-dev protobuf-compiler libfmt-dev \
  libxxhash-dev libeigen3-dev libcurl4-openssl-dev libzstd-dev nginx-light openssl \
  dpkg-dev file
install_nvrtc

cmake -S . -B build -G Ninja ${CI:+-DGRAPHC_WERROR=ON} >/dev/null
ninja -C build -j "$(nproc)" "$@"
