#pragma once

#include <memory>

#include "plan/plan.h"
#include "recipe.h"

namespace graphc::property {

/// Compiles just enough to run a plan on the emulator at one set of sizes, in a fraction of the
/// usual time: only the variants that those sizes choose, all in one source, and only to PTX.
class QuickCompiler {
public:
  QuickCompiler();

  void compile(Plan& plan, const Bindings& sizes, const Recipe& recipe) const;

private:
  std::string to_ptx(const std::string& source, const CodegenOptions& options) const;

  Nvrtc loaded_;  ///< Loads what the library needs beside it.
  std::unique_ptr<void, int (*)(void*)> library_;
};

}  // namespace graphc::property
