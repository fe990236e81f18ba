#include "emulator/kernel.h"

#include <algorithm>

#include "emulator/decode/decode.h"
#include "emulator/execute/launch_limits.h"
#include "emulator/execute/thread_block.h"
#include "emulator/violation.h"
#include "support/parallel.h"
#include "support/text.h"

namespace graphc::emulator {
namespace {

/// Line `number` of the text, with its runs of blanks closed up.
std::string quote_line(std::string_view text, int number) {
  for (int line = 1; line < number; ++line) {
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  }
  constexpr size_t longest = 160;
  return printable(join(split(text.substr(0, std::min(text.find('\n'), longest)), " \t\r"), " "));
}

Fault explain(const Violation& violation, std::string_view name, std::string_view ptx) {
  std::string place = fmt::format("kernel {}", printable(name));
  if (violation.line) place += fmt::format(", PTX line {}", *violation.line);
  if (!violation.thread.empty()) place += ", " + violation.thread;
  const std::string quoted = violation.line ? "\n  " + quote_line(ptx, *violation.line) : "";
  return Fault(fmt::format("{}: {}{}", place, violation.what(), quoted));
}

/// The thread blocks that the options ask for.
class BlockSelection {
public:
  BlockSelection(uint64_t launched, const RunOptions& options)
      : end_(std::min(options.end_block, launched)),
        first_(std::min(options.first_block, end_)),
        count_(std::min(options.sampled_blocks, end_ - first_)) {}

  uint64_t size() const { return count_; }

  /// A sample takes one block from each equal stretch. Its place there moves on by the golden
  /// ratio, which covers any period of the kernel evenly.
  uint64_t operator[](uint64_t index) const {
    if (count_ == end_ - first_) return first_ + index;
    const uint64_t start = stretch_start(index);
    constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const __uint128_t fraction = (index + 1) * golden_ratio;
    return start + static_cast<uint64_t>(fraction * (stretch_start(index + 1) - start) >> 64);
  }

private:
  uint64_t stretch_start(uint64_t index) const {
    return first_ + static_cast<uint64_t>(__uint128_t{index} * (end_ - first_) / count_);
  }

  uint64_t end_;
  uint64_t first_;
  uint64_t count_;
};

int host_threads(const Code& code, const Launch& launch, uint64_t blocks,
                 const RunOptions& options) {
  // With one thread, atomics happen in the same order on every run and need no lock.
  if (code.has_global_atomics) return 1;
  if (options.threads > 0) return options.threads;
  // A rough count of thread steps, below which starting threads costs more than it saves.
  constexpr double worth_sharing = 2e6;
  double steps = 0;
  for (const BasicBlock& block : code.blocks) steps += static_cast<double>(block.steps.size());
  const double work =
      steps * static_cast<double>(blocks) * static_cast<double>(launch.block.volume());
  return work < worth_sharing ? 1 : usable_cores();
}

Counters run_blocks(const Code& code, const Launch& launch, const Memory& memory,
                    const RunOptions& options) {
  const BlockSelection blocks(launch.grid.volume(), options);
  const int threads = host_threads(code, launch, blocks.size(), options);
  constexpr uint64_t shares_per_thread = 4;
  const uint64_t shares = std::min(blocks.size(), threads == 1 ? 1 : threads * shares_per_thread);

  const GlobalHistory history(code, launch, memory, blocks.size() == launch.grid.volume());
  std::vector<Counters> counted(shares);
  parallel_for(shares, threads, [&](size_t share) {
    const uint64_t each = (blocks.size() + shares - 1) / shares;
    const uint64_t end = std::min(blocks.size(), each * (share + 1));
    ThreadBlockRunner runner(code, launch, memory, history, options);
    for (uint64_t index = each * share; index < end; ++index) runner.run(blocks[index]);
    counted[share] = runner.counters();
  });

  Counters total;
  total.blocks_launched = launch.grid.volume();
  for (const Counters& counters : counted) total += counters;
  return total;
}

}  // namespace

Kernel::Kernel(std::string_view name, std::string_view ptx) {
  try {
    code_ = std::make_shared<const Code>(decode(name, ptx));
  } catch (const Violation& violation) {
    throw explain(violation, name, ptx);
  }
}

const std::string& Kernel::name() const { return code_->name; }

std::vector<uint32_t> Kernel::parameter_sizes() const { return code_->parameter_sizes; }

Counters Kernel::run(const Launch& launch, Memory& memory, const RunOptions& options) const {
  try {
    check_launch(*code_, launch);
    return run_blocks(*code_, launch, memory, options);
  } catch (const Violation& violation) {
    throw explain(violation, code_->name, code_->ptx);
  }
}

}  // namespace graphc::emulator
