#!/usr/bin/env bash
# Builds the wheel, installs it in a fresh virtual environment and tests it outside the checkout.
# Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/install.sh
root=$PWD

scripts/setup.sh graphc fake_cuda_driver
scripts/build_wheel.sh
install_debian_packages libgomp1
install_python_packages -r scripts/requirements.txt

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
python -m venv venv
venv/bin/pip install --quiet --disable-pip-version-check "$root"/build/packages/*.whl

# First with nothing but its own dependencies, and then beside Paddle and pytest.
env -i HOME="$scratch" venv/bin/python "$root/tests/python/bare_install.py"
packages() { "$1" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }
packages python >"$(packages venv/bin/python)/tools.pth"
venv/bin/python -m pytest --quiet -p no:cacheprovider "$root/tests/python" "$@"
