#include "runtime/liveness.h"

#include <map>

namespace graphc {
namespace {

void collect_reads(const Step& step, std::vector<BufferId>& reads) {
  for (const View& input : step.inputs) reads.push_back(input.buffer);
  for (const StepBlock& block : step.blocks) {
    for (const Step& inner : block.steps) collect_reads(inner, reads);
    for (const View& yield : block.yields) reads.push_back(yield.buffer);
  }
}

void analyse_block(const std::vector<Step>& steps, const std::vector<BufferId>& arguments,
                   const std::vector<View>& kept, Liveness& liveness) {
  std::map<BufferId, const Step*> last_use;  // Of the buffers that this block defines.
  for (const BufferId argument : arguments) last_use[argument] = nullptr;
  for (const Step& step : steps) {
    std::vector<BufferId> reads;
    collect_reads(step, reads);
    for (const BufferId buffer : reads) {
      if (const auto found = last_use.find(buffer); found != last_use.end()) found->second = &step;
    }
    for (const BufferId output : step.outputs) last_use[output] = &step;
    for (const StepBlock& block : step.blocks) {
      analyse_block(block.steps, block.arguments, block.yields, liveness);
    }
  }
  last_use.erase(no_buffer);
  for (const View& view : kept) last_use.erase(view.buffer);
  for (const auto& [buffer, step] : last_use) {
    if (step != nullptr) liveness[step].push_back(buffer);
  }
}

}  // namespace

Liveness analyse_liveness(const Plan& plan) {
  std::vector<View> kept;
  for (const NamedView& output : plan.outputs) kept.push_back(output.view);
  for (const NamedView& update : plan.updates) kept.push_back(update.view);
  Liveness liveness;
  analyse_block(plan.steps, {}, kept, liveness);
  return liveness;
}

}  // namespace graphc
