#include "emulator/decode/layout.h"

#include <algorithm>
#include <span>
#include <utility>

namespace graphc::emulator {
namespace {

std::vector<BlockId> reverse_postorder(const std::vector<BasicBlock>& blocks,
                                       const std::vector<BlockId>& written_order) {
  std::vector<size_t> position(blocks.size());
  for (size_t i = 0; i < written_order.size(); ++i) position[written_order[i]] = i;

  std::vector<bool> seen(blocks.size());
  const auto is_new = [&](BlockId id) { return id != kernel_end && !seen[id]; };
  std::vector<BlockId> order;
  std::vector<BlockId> path = {0};
  while (!path.empty()) {
    seen[path.back()] = true;
    const BlockId taken = blocks[path.back()].taken;
    const BlockId next = blocks[path.back()].next;
    // Visiting the later one first puts what follows a loop after the loop's body.
    if (is_new(taken) && (!is_new(next) || position[taken] > position[next])) {
      path.push_back(taken);
    } else if (is_new(next)) {
      path.push_back(next);
    } else {
      order.push_back(path.back());
      path.pop_back();
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

/// Calls `read(row)` and `write(row, step)` for each mention of a register, as they would execute.
template <typename Read, typename Write>
void for_each_mention(BasicBlock& block, Read read, Write write) {
  if (block.gate == BasicBlock::Gate::warp_members) read(block.members);
  for (Step& step : block.steps) {
    for (Row& row : std::span(step.sources).first(step.source_count)) read(row);
    for (Row& row : std::span(step.results).first(step.result_count)) write(row, step);
  }
  if (block.is_conditional) read(block.condition);
}

class RowAssigner {
public:
  RowAssigner(Code& code, const std::vector<bool>& wide_registers)
      : code_(code), wide_(wide_registers), registers_(wide_registers.size()) {}

  void run() {
    for (BasicBlock& block : code_.blocks) survey(block);
    for (Preset& preset : code_.presets) {
      registers_[preset.row].lasting = true;
      place(preset.row);
    }
    for (BasicBlock& block : code_.blocks) {
      for_each_mention(
          block, [&](Row& row) { place(row); },
          [&](Row& row, Step& step) {
            step.outlives_block |= registers_[row].lasting;
            place(row);
          });
    }
  }

private:
  static constexpr Row unplaced = ~Row{0};

  struct Register {
    const BasicBlock* home = nullptr;
    bool lasting = false;  ///< Its value may pass from one block, or one turn of it, to another.
    int mentions_left = 0;
    Row offset = unplaced;
  };

  void survey(BasicBlock& block) {
    const auto mention = [&](Row row, bool is_write) {
      Register& entry = registers_[row];
      if (entry.home == nullptr && is_write) entry.home = &block;
      entry.lasting |= entry.home != &block;
      ++entry.mentions_left;
    };
    for_each_mention(
        block, [&](Row row) { mention(row, false); }, [&](Row row, Step&) { mention(row, true); });
  }

  void place(Row& row) {
    Register& entry = registers_[row];
    const bool wide = wide_[row];
    std::vector<Row>& vacant = vacant_[wide ? 1 : 0];
    if (entry.offset == unplaced) {
      if (entry.lasting || vacant.empty()) {
        entry.offset = code_.register_bytes;
        code_.register_bytes += row_bytes(wide);
      } else {
        entry.offset = vacant.back();
        vacant.pop_back();
      }
    }
    // A result that nobody reads may share its row with the step's next result, which is written
    // later and so wins.
    if (!entry.lasting && --entry.mentions_left == 0) vacant.push_back(entry.offset);
    row = entry.offset;
  }

  Code& code_;
  const std::vector<bool>& wide_;
  std::vector<Register> registers_;
  std::array<std::vector<Row>, 2> vacant_;
};

}  // namespace

void order_blocks(Code& code, const std::vector<BlockId>& written_order) {
  std::vector<BlockId> new_ids(code.blocks.size());
  std::vector<BasicBlock> ordered;
  for (const BlockId id : reverse_postorder(code.blocks, written_order)) {
    new_ids[id] = static_cast<BlockId>(ordered.size());
    ordered.push_back(std::move(code.blocks[id]));
  }
  for (BasicBlock& block : ordered) {
    if (block.taken != kernel_end) block.taken = new_ids[block.taken];
    if (block.next != kernel_end) block.next = new_ids[block.next];
  }
  code.blocks = std::move(ordered);
}

void count_round_trips(Code& code) {
  for (BlockId last = 0; last < code.blocks.size(); ++last) {
    const BlockId first = std::min(code.blocks[last].taken, code.blocks[last].next);
    if (first > last) continue;
    const auto loads = [](const BasicBlock& block) { return block.work.global_loads > 0; };
    if (std::ranges::any_of(std::span(&code.blocks[first], last - first + 1), loads)) {
      code.blocks[last].work.round_trips += 1;
    }
  }
}

void assign_rows(Code& code, const std::vector<bool>& wide_registers) {
  RowAssigner(code, wide_registers).run();
}

}  // namespace graphc::emulator
