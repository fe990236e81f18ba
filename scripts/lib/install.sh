# Functions that install what the project's scripts need. Source it from the repository root.

# Holds what is fetched from PyPI, outside the checkout so that clones share it.
tools_dir="${GRAPHC_TOOLS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/graphc-tools}"

install_debian_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not a Debian system. Make sure that you have the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs PyPI packages into the tools' virtual environment and puts it first on the PATH.
install_python_packages() {
  if [[ ! -x $tools_dir/venv/bin/pip ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || install_debian_packages python3-venv ca-certificates
    python3 -m venv "$tools_dir/venv"
  fi
  "$tools_dir/venv/bin/pip" install --quiet --disable-pip-version-check "$@"
  PATH="$tools_dir/venv/bin:$PATH"
}

install_build_tools() {
  install_debian_packages g++ cmake ninja-build ccache mold pkg-config libcli11-dev \
    nlohmann-json3-dev catch2 libgraphviz-dev graphviz libprotobuf-dev protobuf-compiler libfmt-dev \
    libdlpack-dev libxxhash-dev libeigen3-dev libcurl4-openssl-dev libzstd-dev nginx-light openssl \
    dpkg-dev file
}

# Without CUDA 12 or later, gets NVIDIA's own package and links it where graphc in the folder $1 looks.
# It is NVRTC 12, because a CUDA 12 driver loads nothing from 13, and a later driver loads both.
install_nvrtc() {
  [[ -z ${GRAPHC_NVRTC:-} ]] || return 0
  compgen -G "${CUDA_HOME:-/usr/local/cuda}/lib64/libnvrtc.so.1[2-9]" >/dev/null && return 0
  local folder=$tools_dir/nvrtc12/nvidia/cuda_nvrtc/lib
  [[ -e $folder/libnvrtc.so.12 ]] ||
    install_python_packages --target "$tools_dir/nvrtc12" 'nvidia-cuda-nvrtc-cu12==12.9.*'
  mkdir -p "$1"
  ln -sfn "$folder" "$1/nvrtc"
}
