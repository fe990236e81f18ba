#include "check/verify/block_sample.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/seeded.h"

namespace graphc {
namespace {

constexpr double usual_cost = 3e8;
constexpr double most_cost_of_search = 3e9;
constexpr size_t most_blocks = 2000;
constexpr int64_t least_spread_blocks = 2;
constexpr int64_t most_spread_blocks = 48;

}  // namespace

BlockSample sample_blocks(BlockRunner& runner, const Experiment& experiment,
                          const Variant& variant) {
  BlockSample sample;
  const int64_t blocks = runner.blocks();
  double cost = 0;
  const auto run = [&](int64_t block) {
    if (block < 0 || block >= blocks || sample.contains(block)) return;
    cost += sample.emplace(block, runner.run(block)).first->second.cost;
  };
  for (const int64_t block : {int64_t{0}, blocks - 1}) run(block);
  if (sample.empty() || cost > most_cost_of_search) return sample;
  run(blocks - 2);

  const auto affordable = static_cast<int64_t>(usual_cost / (cost / 3)) - 3;
  const int64_t spread =
      std::min(blocks, std::clamp(affordable, least_spread_blocks, most_spread_blocks));
  Random random(experiment.seed());
  for (int64_t i = 0; i < spread; ++i) {
    run(random.integer(i * blocks / spread, (i + 1) * blocks / spread - 1));
  }

  // Outputs that share a launch may each have a range of blocks. Halving finds each range's ends.
  const auto may_search = [&] { return cost < most_cost_of_search && sample.size() < most_blocks; };
  const auto find_borders = [&] {
    for (auto low = sample.begin(); may_search() && std::next(low) != sample.end();) {
      const auto high = std::next(low);
      if (high->first - low->first > 1 && !low->second.writes_the_same_outputs_as(high->second)) {
        run((low->first + high->first) / 2);
      } else {
        low = high;
      }
    }
  };
  const auto is_in_doubt = [&] {
    return !doubt_about_coverage(sample, experiment, variant).empty();
  };
  // Or they take turns, and then an output starts and ends near the ends of the grid.
  for (int64_t distance = 1; distance < blocks && may_search() && is_in_doubt(); distance *= 2) {
    run(distance);
    run(blocks - 1 - distance);
  }
  if (is_in_doubt() || cost < usual_cost) find_borders();
  for (int64_t distance = 1; distance < 256 && may_search() && is_in_doubt(); ++distance) {
    run(distance);
    run(blocks - 1 - distance);
  }
  return sample;
}

std::string doubt_about_coverage(const BlockSample& sample, const Experiment& experiment,
                                 const Variant& variant) {
  const int64_t blocks = experiment.sizes().key_symbols.evaluate(variant.blocks);
  for (size_t output = 0; output < experiment.outputs().size(); ++output) {
    const int64_t elements = experiment.outputs()[output].elements();
    if (elements == 0 || experiment.outputs()[output].is_fault_flag ||
        input_under(variant, output)) {
      continue;
    }
    BlockRun::Writes all;
    for (const auto& [block, run] : sample) {
      const BlockRun::Writes& writes = run.outputs[output];
      all.count = std::max(all.count, writes.count);
      all.lowest = std::min(all.lowest, writes.lowest);
      all.highest = std::max(all.highest, writes.highest);
    }
    if (all.lowest != 0 || all.highest != elements - 1) {
      return fmt::format("no sampled block wrote the {} element of output {}",
                         all.lowest != 0 ? "first" : "last", output);
    }
    if (all.count * blocks < elements) {
      return fmt::format("the sampled blocks wrote too little for the grid to fill output {}",
                         output);
    }
  }
  return "";
}

}  // namespace graphc
