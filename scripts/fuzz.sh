#!/usr/bin/env bash
# Usage: scripts/fuzz.sh [SECONDS] [TARGET...]
# Fuzzes each reader under ASan and UBSan, for 300 seconds unless told, one target to a core.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/install.sh

seconds=300
if [[ ${1:-} =~ ^[0-9]+$ ]]; then
  seconds=$1
  shift
fi
all_targets=(program lowering weights mapped_weights npy key bundle served_bundle tuning cache_entry)
targets=("$@")
((${#targets[@]})) || targets=("${all_targets[@]}")
tree=build-fuzz
jobs=${JOBS:-$(nproc)}

build_fuzzer() {
  install_build_tools
  install_debian_packages clang libclang-rt-dev llvm
  CXX=clang++ cmake -S . -B $tree -G Ninja -DGRAPHC_SANITIZE=address,undefined,fuzzer-no-link >/dev/null
  ninja -C $tree -j "$jobs" graphc_fuzzer
}

# The small samples in both formats, and what graphc makes of them.
make_seeds() {
  local seeds=$tree/seeds.new work=$tree/scratch name folder
  local samples=(add_relu mlp add_relu_train cnn_train)
  scripts/setup.sh graphc
  install_python_packages -r scripts/requirements.txt
  rm -rf $seeds $work
  mkdir -p "${all_targets[@]/#/$seeds/}"
  scripts/export_samples.py --legacy -o $work/legacy "${samples[@]}" >/dev/null
  for name in "${samples[@]}"; do
    cp "samples/$name/model.json" "$seeds/program/$name.json"
    cp "samples/$name/expected/output_0.npy" "$seeds/npy/$name.npy"
    build/graphc compile "samples/$name" --cache-dir $work/cache -o "$work/$name" >/dev/null
    cp "$work/$name/plan.json" "$seeds/bundle/$name.json"
    build/graphc keys "samples/$name" --json | python3 -c '
import json, pathlib, sys
for row in json.load(sys.stdin)["keys"]:
    pathlib.Path(sys.argv[1], row["key"]).write_text(row["text"])' $seeds/key
  done
  # Between them these have setup steps, library steps, control flow and no checksum.
  build/graphc compile samples/mlp --no-cache --precision float16 --products library -o $work/half >/dev/null
  cp $work/half/plan.json $seeds/bundle/half.json
  for folder in $work/{add_relu,half} tests/cli/version_1/bundle; do
    cat "$folder/plan.json" <(printf '\0') "$folder"/kernels/*.cu >"$seeds/served_bundle/${folder##*/}"
  done
  echo '{"graphc_tuning": 1, "kernels": [{"key": "0f", "arch": "sm_90", "config": "block=128",
    "card": "H100", "seconds": 1.5e-5, "default_seconds": 2e-5}]}' >$seeds/tuning/one.json
  # Call stacks are most of a legacy file, and would take most of the mutations.
  python3 -c '
import pathlib, sys
from paddle.base.proto.framework_pb2 import ProgramDesc
for path in pathlib.Path(sys.argv[1]).glob("*/model.pdmodel"):
    program = ProgramDesc.FromString(path.read_bytes())
    for attribute in (attribute for op in program.blocks[0].ops for attribute in op.attrs):
        if attribute.name == "op_callstack":
            del attribute.strings[:]
    pathlib.Path(sys.argv[2], f"{path.parent.name}.pdmodel").write_bytes(program.SerializeToString())
' $work/legacy $seeds/program
  # The first byte tells these targets how many records to expect.
  { printf '\002' && head -c 4096 samples/mlp/model.pdiparams; } >$seeds/weights/mlp
  { printf '\001' && cat samples/add_relu_train/model.pdiparams; } >$seeds/weights/add_relu_train
  find $work/cache \( -name '*.kernel' -o -name '*.program' \) -exec cp {} $seeds/cache_entry \;
  cp $seeds/weights/* $seeds/mapped_weights
  cp $seeds/program/* $seeds/lowering
  rm -rf $tree/seeds
  mv $seeds $tree/seeds
}

fuzz() {
  local target=$1 log=$tree/$1.log
  mkdir -p "$tree/corpus/$target" "$tree/findings/$target"
  if GRAPHC_FUZZ_TARGET=$target $tree/tests/fuzz/graphc_fuzzer -max_total_time="$seconds" \
    -max_len=65536 -timeout=20 -artifact_prefix="$tree/findings/$target/" \
    "$tree/corpus/$target" "$tree/seeds/$target" >"$log" 2>&1; then
    echo "$target: clean. $(tail -n 1 "$log")"
  else
    echo "$target: FAILED; see $log"
    return 1
  fi
}

build_fuzzer
[[ $tree/seeds -nt scripts/fuzz.sh ]] || make_seeds
export -f fuzz
export tree seconds
printf '%s\n' "${targets[@]}" | xargs -P "$jobs" -I {} bash -c 'fuzz {}' || exit 1
