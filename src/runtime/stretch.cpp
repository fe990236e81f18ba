#include "runtime/stretch.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "support/sort_unique.h"

namespace graphc {
namespace {

using Operand = Stretch::Operand;

class StretchBuilder {
public:
  StretchBuilder(const std::vector<const Step*>& steps, const StretchSurroundings& around)
      : around_(around), plan_(around.plan) {
    for (const Step* step : steps) {
      positions_[step] = static_cast<int32_t>(stretch_.tasks.size());
      stretch_.tasks.push_back({.step = step, .in_place = possible_in_place(*step)});
    }
  }

  Stretch build() {
    choose_temporaries();
    for (Stretch::Task& task : stretch_.tasks) {
      add_operands(task);
      collect_step_symbols(plan_, *task.step, stretch_.symbols);
    }
    sort_unique(stretch_.symbols);
    sort_unique(stretch_.donors);
    return std::move(stretch_);
  }

private:
  std::vector<const Variant*> possible_in_place(const Step& step) const {
    std::vector<const Variant*> possible;
    if (step.kind != Step::Kind::kernel) return possible;
    const auto is_dead = [&](const InPlace& pair) {
      const BufferId buffer = step.inputs[pair.input].buffer;
      return around_.last_user[buffer] == &step &&
             std::ranges::count(step.inputs, buffer, &View::buffer) == 1;
    };
    const CompiledKernel& kernel = plan_.groups[step.group].kernels.at(around_.architecture);
    for (const Variant& variant : kernel.in_place_variants) {
      if (std::ranges::all_of(variant.in_place, is_dead)) possible.push_back(&variant);
    }
    return possible;
  }

  /// What is born and dies here. Two that may share their memory are both so, or neither is.
  void choose_temporaries() {
    std::vector<std::pair<BufferId, BufferId>> pairs;
    for (const Stretch::Task& task : stretch_.tasks) {
      for (const BufferId output : task.step->outputs) {
        if (positions_.contains(around_.last_user[output])) temporaries_.insert(output);
      }
      for (const Variant* variant : task.in_place) {
        for (const InPlace& pair : variant->in_place) {
          pairs.emplace_back(task.step->inputs[pair.input].buffer, task.step->outputs[pair.output]);
        }
      }
    }
    for (bool changed = true; changed; std::reverse(pairs.begin(), pairs.end())) {
      changed = false;
      for (const auto& [input, output] : pairs) {
        if (temporaries_.contains(input) == temporaries_.contains(output)) continue;
        temporaries_.erase(input);
        temporaries_.erase(output);
        changed = true;
      }
    }
  }

  void add_operands(Stretch::Task& task) {
    const Step& step = *task.step;
    for (const IndexFault& fault : step.faults) {
      stretch_.faults.push_back(static_cast<int32_t>(around_.faults.size()));
      operands_[step.outputs[fault.output]] = {Operand::Kind::flag, stretch_.faults.back()};
      around_.faults.push_back({&step, &fault});
    }
    for (const View& input : step.inputs) task.operands.push_back(operand(input.buffer, nullptr));
    for (const BufferId output : step.outputs) task.operands.push_back(operand(output, &step));
    for (const Variant* variant : task.in_place) {
      for (const InPlace& pair : variant->in_place) {
        const Operand& input = task.operands[pair.input];
        if (input.kind == Operand::Kind::outer && !stretch_.outers[input.index].is_written) {
          stretch_.donors.push_back(input.index);
        }
      }
    }
  }

  Operand operand(BufferId buffer, const Step* writer) {
    if (around_.is_fixed[buffer]) return {Operand::Kind::fixed, buffer};
    const auto [found, is_new] = operands_.try_emplace(buffer);
    if (is_new && temporaries_.contains(buffer)) {
      found->second = {Operand::Kind::temporary, static_cast<int32_t>(stretch_.temporaries.size())};
      stretch_.temporaries.push_back(
          {buffer, positions_.at(writer), positions_.at(around_.last_user[buffer])});
    } else if (is_new) {
      found->second = {Operand::Kind::outer, static_cast<int32_t>(stretch_.outers.size())};
      stretch_.outers.push_back({buffer, writer != nullptr});
    }
    return found->second;
  }

  const StretchSurroundings& around_;
  const Plan& plan_;
  Stretch stretch_;
  std::unordered_map<const Step*, int32_t> positions_;
  std::unordered_set<BufferId> temporaries_;
  std::unordered_map<BufferId, Operand> operands_;
};

}  // namespace

Stretch make_stretch(const std::vector<const Step*>& steps, const StretchSurroundings& around) {
  return StretchBuilder(steps, around).build();
}

void collect_step_symbols(const Plan& plan, const Step& step, std::vector<Symbol>& symbols) {
  std::vector<Symbol> own;
  const auto collect = [&](const std::vector<Dim>& dims) {
    for (const Dim& dim : dims) collect_symbols(dim, own);
  };
  collect(step.symbols);
  for (const View& input : step.inputs) {
    collect(input.shape);
    collect(plan.buffers[input.buffer].shape);
  }
  for (const BufferId output : step.outputs) collect(plan.buffers[output].shape);
  for (const IndexFault& fault : step.faults) collect_symbols(fault.size, own);
  if (step.kind == Step::Kind::gemm) {
    const Gemm& gemm = step.gemm;
    collect({gemm.m, gemm.n, gemm.k, gemm.batch_count});
    for (const Gemm::Matrix* matrix : {&gemm.a, &gemm.b, &gemm.c}) {
      collect({matrix->offset, matrix->leading, matrix->batch_stride});
    }
  }
  symbols.insert(symbols.end(), own.begin(), own.end());
}

}  // namespace graphc
