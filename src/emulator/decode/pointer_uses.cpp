#include "emulator/decode/pointer_uses.h"

#include <span>

namespace graphc::emulator {

std::vector<PointerUse> find_pointer_uses(const Code& code, size_t registers,
                                          const std::vector<GlobalAccess>& accesses) {
  // A pointer only travels through wide registers.
  std::vector<std::vector<const Step*>> makers(registers);
  for (const BasicBlock& block : code.blocks) {
    for (const Step& step : block.steps) {
      if (!step.wide_results || step.space == Space::global) continue;
      for (const Row row : std::span(step.results).first(step.result_count))
        makers[row].push_back(&step);
    }
  }

  std::vector<PointerUse> uses(registers);
  std::vector<Row> changed;
  const auto reach = [&](Row row, PointerUse use) {
    const PointerUse joined = uses[row].joined(use);
    if (joined != uses[row]) changed.push_back(row);
    uses[row] = joined;
  };
  for (const GlobalAccess& access : accesses)
    reach(access.address, {access.bytes, access.is_store});
  while (!changed.empty()) {
    const Row row = changed.back();
    changed.pop_back();
    for (const Step* step : makers[row]) {
      for (const Row source : std::span(step->sources).first(step->source_count))
        reach(source, uses[row]);
    }
  }

  std::vector<PointerUse> parameters(code.parameter_sizes.size());
  for (const Preset& preset : code.presets) {
    if (preset.source == Preset::parameter && preset.wide)
      parameters[preset.value] = uses[preset.row];
  }
  return parameters;
}

}  // namespace graphc::emulator
