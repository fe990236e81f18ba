#include "emulator/decode/builder.h"

#include <algorithm>

#include "emulator/decode/layout.h"
#include "emulator/instructions/lanewise.h"
#include "emulator/violation.h"

namespace graphc::emulator {

Builder::Builder() { placed_.push_back(new_block()); }

void Builder::begin_instruction(int line) {
  line_ = line;
  ++work().warp_instructions;
  ++work().thread_instructions;
}

Value Builder::new_register(bool wide) {
  wide_registers_.push_back(wide);
  return {static_cast<Row>(wide_registers_.size() - 1), wide};
}

Value Builder::preset(Preset::Source source, uint64_t value, bool wide) {
  const auto [found, is_new] = presets_.try_emplace({source, value, wide});
  if (is_new) {
    found->second = new_register(wide);
    code_.presets.push_back({source, value, wide, found->second.row});
  }
  return found->second;
}

Value Builder::constant(uint64_t bits, bool wide) {
  return preset(Preset::constant, wide ? bits : static_cast<uint32_t>(bits), wide);
}

Value Builder::apply(const Operation& operation, std::span<const Value> sources) {
  unsigned wide_sources = 0;
  for (size_t i = 0; i < sources.size(); ++i) wide_sources |= sources[i].wide ? 1U << i : 0;
  if (sources.size() != operation.source_count || wide_sources != operation.wide_sources) {
    throw Violation("the instruction is not supported for these types");
  }
  Step& step = append({.execute = operation.execute,
                       .result_count = 1,
                       .wide_results = operation.wide_result,
                       .wrapped = operation.wrapped},
                      sources);
  return {step.results[0], step.wide_results, true};
}

Value Builder::apply(const Operation& operation, std::initializer_list<Value> sources) {
  return apply(operation, std::span(sources.begin(), sources.size()));
}

std::vector<Value> Builder::emit(Step step, std::span<const Value> sources) {
  const Step& added = append(step, sources);
  std::vector<Value> results(added.result_count);
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = {added.results[i], added.wide_results, true};
  }
  return results;
}

Step& Builder::append(Step step, std::span<const Value> sources) {
  step.line = line_;
  for (const Value& source : sources) step.sources.at(step.source_count++) = source.row;
  for (int i = 0; i < step.result_count; ++i) {
    step.results.at(i) = new_register(step.wide_results).row;
  }
  return current().steps.emplace_back(step);
}

void Builder::assign(Value destination, Value value) {
  if (destination.wide != value.wide) throw Violation("a register has the wrong width");
  const auto redirect_last_step = [&] {
    if (!value.intermediate || current().steps.empty()) return false;
    Step& last = current().steps.back();
    const auto end = last.results.begin() + last.result_count;
    const auto result = std::find(last.results.begin(), end, value.row);
    if (result != end) *result = destination.row;
    return result != end;
  };
  if (redirect_last_step()) return;
  apply(on_bits<1>(value.wide, [](auto bits) { return bits; }), {value});
  current().steps.back().results[0] = destination.row;
}

BlockId Builder::new_block() {
  code_.blocks.emplace_back();
  return static_cast<BlockId>(code_.blocks.size() - 1);
}

void Builder::place(BlockId block) {
  current().next = block;
  placed_.push_back(block);
}

void Builder::jump(BlockId target) {
  current().next = target;
  placed_.push_back(new_block());
}

void Builder::branch_if(Value condition, bool expected, BlockId target) {
  const BlockId otherwise = new_block();
  BasicBlock& block = current();
  block.is_conditional = true;
  block.condition = condition.row;
  block.taken = expected ? target : otherwise;
  block.next = expected ? otherwise : target;
  placed_.push_back(otherwise);
}

void Builder::wait_for_block() { ++open_gate(BasicBlock::Gate::whole_block).work.barriers; }

void Builder::wait_for_lanes(Value members) {
  open_gate(BasicBlock::Gate::warp_members).members = members.row;
}

BasicBlock& Builder::open_gate(BasicBlock::Gate gate) {
  place(new_block());
  current().gate = gate;
  current().line = line_;
  return current();
}

Code Builder::finish() && {
  order_blocks(code_, placed_);
  count_round_trips(code_);
  code_.parameter_uses = find_pointer_uses(code_, wide_registers_.size(), global_accesses_);
  assign_rows(code_, wide_registers_);
  return std::move(code_);
}

}  // namespace graphc::emulator
