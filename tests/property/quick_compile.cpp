#include "quick_compile.h"

#include <dlfcn.h>

#include <set>

#include "check/verify/call_sites.h"
#include "planner/plan_functions.h"
#include "runtime/launching.h"
#include "support/error.h"

namespace graphc::property {
namespace {

template <typename... Arguments>
void call(void* library, const char* name, Arguments... arguments) {
  const int status = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name))(arguments...);
  if (status != 0) throw InternalError("{} failed with {}", name, status);
}

void remove_function(std::string& source, const std::string& name) {
  const size_t start = source.rfind("extern \"C\" __global__", source.find(name + "("));
  source.erase(start, source.find("\n}\n", start) + 3 - start);
}

}  // namespace

QuickCompiler::QuickCompiler() : library_(dlopen(find_nvrtc().c_str(), RTLD_LAZY), dlclose) {}

std::string QuickCompiler::to_ptx(const std::string& source, const CodegenOptions& options) const {
  const std::string arch = "--gpu-architecture=compute_" + options.arch.substr(3);
  std::vector<const char*> flags = {arch.c_str(), "--std=c++17", "--minimal"};
  if (options.fast_math) flags.push_back("--use_fast_math");
  flags.push_back("--fmad=false");
  void* library = library_.get();
  void* program = nullptr;
  size_t size = 0;
  call(library, "nvrtcCreateProgram", &program, source.c_str(), "kernels.cu", 0, nullptr, nullptr);
  call(library, "nvrtcCompileProgram", program, static_cast<int>(flags.size()), flags.data());
  call(library, "nvrtcGetPTXSize", program, &size);
  std::string ptx(size, '\0');
  call(library, "nvrtcGetPTX", program, ptx.data());
  call(library, "nvrtcDestroyProgram", &program);
  ptx.pop_back();
  return ptx;
}

void QuickCompiler::compile(Plan& plan, const Bindings& sizes, const Recipe& recipe) const {
  for (PlanGroup& group : plan.groups) {
    const Key key = key_of(group);
    group.kernels = {generate_kernel(key, codegen_options(recipe, key))};
  }

  std::set<std::string> chosen;
  for (const CallSite& site : call_sites(plan)) {
    const PlanGroup& group = plan.groups[site.step->group];
    const Bindings own = bind_key_symbols(symbols_of(key_of(group)), *site.step, sizes);
    chosen.insert(choose_variant(group.kernels[0].variants, own).function);
  }
  std::string sources;
  for (size_t i = 0; i < plan.groups.size(); ++i) {
    CompiledKernel& kernel = plan.groups[i].kernels[0];
    for (const Variant& variant : kernel.variants) {
      if (!chosen.contains(variant.function)) remove_function(kernel.source, variant.function);
    }
    sources += fmt::format("namespace group_{} {{\n{}}}\n", i, kernel.source);
  }
  const std::string ptx = plan.groups.empty() ? "" : to_ptx(sources, recipe.codegen);
  for (PlanGroup& group : plan.groups) group.kernels[0].ptx = ptx;
}

}  // namespace graphc::property
