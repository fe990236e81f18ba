#pragma once

#include <initializer_list>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "emulator/code.h"
#include "emulator/decode/pointer_uses.h"

namespace graphc::emulator {

struct Value {
  Row row = 0;
  bool wide = false;
  /// Made by a step of the instruction being decoded, and so known to no other.
  bool intermediate = false;
};

/// A function of each lane's sources alone. See lanewise().
struct Operation {
  Handler execute = nullptr;
  bool wide_result = false;
  uint8_t source_count = 0;
  uint8_t wide_sources = 0;  ///< Bit i is set if source i is wide.
  Handler wrapped = nullptr;
};

/// Collects steps into basic blocks, over as many registers as they like.
class Builder {
public:
  Builder();

  Code& code() { return code_; }
  /// Call it before the steps of each PTX instruction.
  void begin_instruction(int line);
  /// Where the instruction being decoded adds its work.
  Work& work() { return current().work; }
  void note(const GlobalAccess& access) { global_accesses_.push_back(access); }

  Value new_register(bool wide);
  Value preset(Preset::Source source, uint64_t value, bool wide);
  Value constant(uint64_t bits, bool wide);

  Value apply(const Operation& operation, std::span<const Value> sources);
  Value apply(const Operation& operation, std::initializer_list<Value> sources);
  /// Completes `step` with the sources and with new rows for its results, which it returns.
  std::vector<Value> emit(Step step, std::span<const Value> sources);
  /// Stores `value` in a register. An intermediate value must not be used afterwards.
  void assign(Value destination, Value value);

  BlockId new_block();
  /// Continues in `block`, into which the steps so far fall through.
  void place(BlockId block);
  void jump(BlockId target);
  void branch_if(Value condition, bool expected, BlockId target);
  void wait_for_block();
  void wait_for_lanes(Value members);

  Code finish() &&;

private:
  BasicBlock& current() { return code_.blocks[placed_.back()]; }
  Step& append(Step step, std::span<const Value> sources);
  BasicBlock& open_gate(BasicBlock::Gate gate);

  Code code_;
  std::vector<BlockId> placed_;
  std::vector<bool> wide_registers_;
  std::map<std::tuple<Preset::Source, uint64_t, bool>, Value> presets_;
  std::vector<GlobalAccess> global_accesses_;
  int line_ = 0;
};

}  // namespace graphc::emulator
