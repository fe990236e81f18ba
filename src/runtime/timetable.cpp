#include "runtime/timetable.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace graphc {
namespace {

void collect_inner_reads(const Step& step, std::vector<BufferId>& reads) {
  for (const StepBlock& block : step.blocks) {
    for (const Step& inner : block.steps) {
      for (const View& input : inner.inputs) reads.push_back(input.buffer);
      collect_inner_reads(inner, reads);
    }
    for (const View& yield : block.yields) reads.push_back(yield.buffer);
  }
}

class TimetableBuilder {
public:
  TimetableBuilder(const Plan& plan, size_t architecture, const std::vector<bool>& is_fixed,
                   const std::function<bool(const Step&)>& joins_stretch)
      : plan_(plan),
        joins_stretch_(joins_stretch),
        last_user_(plan.buffers.size()),
        around_{plan, architecture, is_fixed, last_user_, timetable_.faults} {}

  Timetable run() {
    std::vector<BufferId> given;
    for (const auto* list : {&plan_.inputs, &plan_.parameters}) {
      for (const NamedView& named : *list) given.push_back(named.view.buffer);
    }
    if (plan_.generator != no_buffer) given.push_back(plan_.generator);
    std::erase_if(given, [&](BufferId buffer) { return around_.is_fixed[buffer]; });
    std::vector<View> results;
    for (const auto* list : {&plan_.outputs, &plan_.updates}) {
      for (const NamedView& named : *list) results.push_back(named.view);
    }
    timetable_.root = lay_out(plan_.steps, std::move(given), results);
    return std::move(timetable_);
  }

private:
  bool has_run(const Step& step) const {
    return !step.outputs.empty() && around_.is_fixed[step.outputs[0]];
  }

  /// A buffer that a nested block reads lives until the step that holds the block has finished.
  void find_last_users(const std::vector<Step>& steps, std::vector<BufferId>& own,
                       const std::vector<View>& results) {
    std::unordered_set<BufferId> is_own(own.begin(), own.end());
    for (const Step& step : steps) {
      if (has_run(step)) continue;
      own.insert(own.end(), step.outputs.begin(), step.outputs.end());
      is_own.insert(step.outputs.begin(), step.outputs.end());
      if (!plan_.reuse_buffers) continue;
      std::vector<BufferId> used = step.outputs;
      for (const View& input : step.inputs) used.push_back(input.buffer);
      collect_inner_reads(step, used);
      for (const BufferId buffer : used) {
        if (is_own.contains(buffer)) last_user_[buffer] = &step;
      }
    }
    for (const View& result : results) {
      if (is_own.contains(result.buffer)) last_user_[result.buffer] = nullptr;
    }
  }

  StageBlock lay_out(const std::vector<Step>& steps, std::vector<BufferId> own,
                     const std::vector<View>& results) {
    StageBlock block;
    find_last_users(steps, own, results);
    std::unordered_map<const Step*, std::vector<BufferId>> deaths;
    for (const BufferId buffer : own) {
      (last_user_[buffer] != nullptr ? deaths[last_user_[buffer]] : block.kept).push_back(buffer);
    }

    std::vector<const Step*> open;
    const auto close_stretch = [&] {
      if (open.empty()) return;
      Stage& stage = block.stages.emplace_back();
      stage.stretch = timetable_.stretches.size();
      const Stretch& stretch = timetable_.stretches.emplace_back(make_stretch(open, around_));
      std::unordered_set<BufferId> outers;
      for (const Stretch::Outer& outer : stretch.outers) outers.insert(outer.buffer);
      for (const Step* step : std::exchange(open, {})) {
        for (const BufferId buffer : deaths[step]) {
          if (outers.contains(buffer)) stage.dead.push_back(buffer);
        }
      }
    };
    for (const Step& step : steps) {
      if (has_run(step)) continue;
      if (joins_stretch_(step)) {
        open.push_back(&step);
        continue;
      }
      // A check needs nothing of the device, so it goes ahead of an open stretch.
      if (step.kind != Step::Kind::check) close_stretch();
      block.stages.push_back(host_stage(step, std::move(deaths[&step])));
    }
    close_stretch();
    return block;
  }

  Stage host_stage(const Step& step, std::vector<BufferId> dead) {
    Stage stage{.step = &step, .dead = std::move(dead)};
    if (step.blocks.empty()) return stage;
    for (const StepBlock& block : step.blocks) {
      stage.blocks.push_back(lay_out(block.steps, block.arguments, block.yields));
    }
    std::vector<BufferId> reads;
    collect_inner_reads(step, reads);
    const std::unordered_set<BufferId> is_read_inside(reads.begin(), reads.end());
    for (const View& input : step.inputs) {
      if (last_user_[input.buffer] == &step && !is_read_inside.contains(input.buffer)) {
        stage.dead_on_entry.push_back(input.buffer);
      }
    }
    return stage;
  }

  const Plan& plan_;
  const std::function<bool(const Step&)>& joins_stretch_;
  Timetable timetable_;
  std::vector<const Step*> last_user_;
  StretchSurroundings around_;
};

}  // namespace

Timetable make_timetable(const Plan& plan, size_t architecture, const std::vector<bool>& is_fixed,
                         const std::function<bool(const Step&)>& joins_stretch) {
  return TimetableBuilder(plan, architecture, is_fixed, joins_stretch).run();
}

}  // namespace graphc
