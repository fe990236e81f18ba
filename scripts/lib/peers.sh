# Source it from the repository root, after install.sh.

# Puts Triton, CUTLASS and the CUDA headers on the PYTHONPATH. They stay out of the virtual
# environment, because Paddle behaves differently where it finds Triton.
install_peer_packages() {
  local folder=$tools_dir/oracles wanted=scripts/peers/requirements.txt
  if ! cmp -s "$wanted" "$folder/requirements.txt"; then
    rm -rf "$folder"
    install_python_packages --no-deps --no-compile --target "$folder" -r "$wanted"
    cp "$wanted" "$folder/requirements.txt"
  fi
  export PYTHONPATH=$folder${PYTHONPATH:+:$PYTHONPATH}
}
