#include <charconv>
#include <functional>
#include <vector>

#include "codegen/generate.h"
#include "support/error.h"

namespace graphc {
namespace {

/// The number that stands before `label` in a piece of ptxas's report; 0 if it is not mentioned.
int figure_before(std::string_view report, std::string_view label) {
  const size_t end = report.find(label);
  if (end == std::string_view::npos) return 0;
  const size_t start = report.find_last_not_of("0123456789", end - 1) + 1;
  int figure = 0;
  std::from_chars(report.data() + start, report.data() + end, figure);
  return figure;
}

std::vector<std::reference_wrapper<Variant>> all_variants(CompiledKernel& kernel) {
  std::vector<std::reference_wrapper<Variant>> all(kernel.variants.begin(), kernel.variants.end());
  all.insert(all.end(), kernel.in_place_variants.begin(), kernel.in_place_variants.end());
  return all;
}

void compile_once(CompiledKernel& kernel, const CodegenOptions& options, const Nvrtc& nvrtc) {
  Nvrtc::Output output = nvrtc.compile(kernel.source, options.arch, options.fast_math);
  constexpr std::string_view heading = "Compiling entry function '";
  const std::string_view log = output.log;
  for (Variant& variant : all_variants(kernel)) {
    const size_t start = log.find(fmt::format("{}{}'", heading, variant.function));
    if (start == std::string_view::npos) {
      throw InternalError("ptxas did not report on {}:\n{}", variant.function, log);
    }
    const std::string_view report = log.substr(start, log.find(heading, start + 1) - start);
    variant.registers = figure_before(report, " registers");
    variant.spill_bytes = figure_before(report, " bytes spill stores");
    variant.shared_bytes = figure_before(report, " bytes smem");
  }
  kernel.ptx = std::move(output.ptx);
  kernel.cubin = std::move(output.cubin);
}

}  // namespace

void compile_kernel(CompiledKernel& kernel, const Key& key, const CodegenOptions& options,
                    const Nvrtc& nvrtc) {
  compile_once(kernel, options, nvrtc);
  // Left to itself, ptxas may spill to fit more blocks on a multiprocessor.
  std::set<std::string> spilling;
  for (const Variant& variant : all_variants(kernel)) {
    if (variant.spill_bytes > 0) spilling.insert(variant.function);
  }
  if (spilling.empty()) return;
  kernel = generate_kernel(key, options, spilling);
  compile_once(kernel, options, nvrtc);
}

}  // namespace graphc
