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

# Without a CUDA Toolkit, gets NVIDIA's own package and links it where build/graphc looks.
install_nvrtc() {
  [[ -z ${GRAPHC_NVRTC:-} ]] || return 0
  compgen -G "${CUDA_HOME:-/usr/local/cuda}/lib64/libnvrtc.so.*" >/dev/null && return 0
  if ! compgen -G "$tools_dir/nvrtc/nvidia/*/lib/libnvrtc.so.*" >/dev/null; then
    install_python_packages --target "$tools_dir/nvrtc" 'nvidia-cuda-nvrtc==13.0.*'
  fi
  mkdir -p build
  ln -sfn "$tools_dir"/nvrtc/nvidia/cu13/lib build/nvrtc
}
