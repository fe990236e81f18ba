#!/usr/bin/env bash
# Runs the parity suite's op cases under older releases of Paddle, each in an environment of its own.
#   scripts/parity_releases.sh [RELEASE...] [-- PYTEST_ARGUMENTS]
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/install.sh

releases=()
while (($#)) && [[ $1 != -- ]]; do
  releases+=("$1")
  shift
done
((${#releases[@]})) || releases=(2.6.2 3.0.0 3.2.2)
arguments=("${@:2}")
((${#arguments[@]})) || arguments=(--numprocesses "$(nproc)" tests/parity/test_{ops,layers}.py)

[[ -n ${GRAPHC:-} ]] || scripts/setup.sh graphc
install_debian_packages libgomp1
python3 -c 'import ensurepip' 2>/dev/null || install_debian_packages python3-venv ca-certificates

status=0
for release in "${releases[@]}"; do
  environment=$tools_dir/paddle-$release
  [[ -x $environment/bin/pip ]] || python3 -m venv "$environment"
  # Paddle 2.6 was built against NumPy 1, and imports setuptools without asking for it.
  "$environment/bin/pip" install --quiet --disable-pip-version-check --no-compile \
    "paddlepaddle==$release" numpy==1.26.4 setuptools $(grep ^pytest scripts/requirements.txt)
  echo "Paddle $release"
  "$environment/bin/pytest" --quiet "${arguments[@]}" || status=1
done
exit $status
