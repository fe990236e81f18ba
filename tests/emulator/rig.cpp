#include "rig.h"

#include <algorithm>

#include "codegen/nvrtc.h"

namespace graphc::emulator {

std::string compile_ptx(const std::string& source, const std::string& arch, bool fast_math) {
  static const Nvrtc nvrtc;
  const std::vector<std::string> known = nvrtc.architectures();
  const bool is_known = std::find(known.begin(), known.end(), arch) != known.end();
  const std::string prelude =
      "#define KERNEL extern \"C\" __global__ void\n"
      "#define i (blockIdx.x * blockDim.x + threadIdx.x)\n";
  return nvrtc.compile(prelude + source, is_known ? arch : known.back(), fast_math).ptx;
}

}  // namespace graphc::emulator
