#include "check/verify/block_runner.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "check/reference/element_evaluator.h"
#include "runtime/seeded.h"
#include "support/error.h"

namespace graphc {
namespace {

constexpr uint64_t page_bytes = 4096;
constexpr uint64_t part_bytes = page_bytes / 64;
// The emulator keeps a page of records beside each that is read, and about five beside the others.
constexpr size_t most_read_pages = 24'000;
constexpr size_t most_written_pages = 12'000;
constexpr size_t most_stretches = size_t{1} << 22;
constexpr double most_cost = 10e9;
constexpr int64_t most_sampled_elements = 16'384;

// Nanoseconds of the emulator's time.
constexpr double cost_of_launch = 100'000;
constexpr double cost_of_access = 20;
constexpr double cost_of_filling = 20;
constexpr double cost_of_page = 3000;
constexpr double cost_of_term = 0.5;

}  // namespace

bool BlockRun::writes_the_same_outputs_as(const BlockRun& other) const {
  return std::equal(
      outputs.begin(), outputs.end(), other.outputs.begin(),
      [](const Writes& a, const Writes& b) { return (a.count > 0) == (b.count > 0); });
}

BlockRunner::BlockRunner(const Experiment& experiment, Launcher& launcher, EmulatorDevice& emulator,
                         const Variant& variant)
    : experiment_(experiment),
      launcher_(launcher),
      emulator_(emulator),
      variant_(variant),
      blocks_(experiment.sizes().key_symbols.evaluate(variant.blocks)) {
  for (const auto& input : experiment.inputs()) sizes_.push_back(input.bytes());
  for (const auto& output : experiment.outputs()) sizes_.push_back(output.bytes());
  emulator.memory().set_observer([this](uint64_t address, uint32_t bytes, bool is_store) {
    observe(address, bytes, is_store);
  });
}

BlockRunner::~BlockRunner() {
  emulator_.memory().set_observer(nullptr);
  emulator_.set_options({});
}

size_t BlockRunner::argument_at(uint64_t address) const {
  const std::vector<DeviceAddress>& starts = tensors_->addresses();
  size_t argument = 0;
  while (argument < starts.size() && address - starts[argument] >= sizes_[argument]) ++argument;
  return argument;
}

bool BlockRunner::is_only_read(size_t argument) const {
  return argument < experiment_.inputs().size() &&
         std::none_of(variant_.in_place.begin(), variant_.in_place.end(), [&](const InPlace& pair) {
           return static_cast<size_t>(pair.input) == argument;
         });
}

void BlockRunner::touch(size_t argument, uint64_t address) {
  uint64_t& parts = touched_[address / page_bytes];
  const uint64_t part = uint64_t{1} << (address / part_bytes % 64);
  if ((parts & part) != 0) return;
  if (parts == 0) {
    ++(is_only_read(argument) ? read_pages_ : written_pages_);
    cost_of_memory_ += cost_of_page;
  }
  parts |= part;
  if (argument >= experiment_.inputs().size()) return;
  const uint64_t start = (address - tensors_->addresses()[argument]) / part_bytes * part_bytes;
  const uint64_t size = dtype_size(experiment_.inputs()[argument].dtype);
  const auto count = static_cast<int64_t>(std::min(part_bytes, sizes_[argument] - start) / size);
  tensors_->fill_input(argument, static_cast<int64_t>(start / size), count);
  cost_of_memory_ += cost_of_filling * static_cast<double>(count);
}

/// They are computed again if they are read again.
void BlockRunner::forget_inputs() {
  for (size_t input = 0; input < experiment_.inputs().size(); ++input) {
    if (is_only_read(input)) emulator_.memory().forget(tensors_->addresses()[input]);
  }
  std::erase_if(touched_, [&](const auto& page) {
    const uint64_t touched_part = std::countr_zero(page.second);
    return is_only_read(argument_at(page.first * page_bytes + touched_part * part_bytes));
  });
  read_pages_ = 0;
  for (const uint64_t address : latest_addresses_) {
    if (const size_t argument = argument_at(address); is_only_read(argument))
      touch(argument, address);
  }
}

void BlockRunner::observe(uint64_t address, uint32_t bytes, bool is_store) {
  const std::vector<DeviceAddress>& starts = tensors_->addresses();
  const size_t argument = argument_at(address);
  if (argument == starts.size() || bytes == 0) return;  // The emulator reports a stray access.
  latest_addresses_[++accesses_ % latest_addresses_.size()] = address;
  touch(argument, address);
  if (read_pages_ > most_read_pages) forget_inputs();
  if (written_pages_ > most_written_pages) throw reference::OutOfReach("one block writes too much");
  if (static_cast<double>(accesses_) * cost_of_access + cost_of_memory_ > most_cost) {
    throw reference::OutOfReach("one block runs for too long");
  }
  if (!is_store) return;
  const auto outputs = starts.begin() + static_cast<ptrdiff_t>(experiment_.inputs().size());
  const auto found = std::find(outputs, starts.end(), starts[argument]);
  if (found != starts.end()) note_store(found - outputs, address - *found, bytes);
}

void BlockRunner::note_store(size_t output, uint64_t offset, uint32_t bytes) {
  const uint64_t size = dtype_size(experiment_.outputs()[output].dtype);
  const Stretch stretch{static_cast<int64_t>(offset / size), static_cast<int64_t>(bytes / size)};
  std::vector<Stretch>& stores = stores_[output];
  if (!stores.empty() && stores.back().first + stores.back().count == stretch.first) {
    stores.back().count += stretch.count;
  } else {
    stores.push_back(stretch);
  }
  if (stores.size() > most_stretches) throw reference::OutOfReach("one block writes too much");
}

BlockRun::Writes BlockRunner::collect(size_t output, uint64_t seed) {
  BlockRun::Writes writes;
  std::vector<int64_t> ends;  // How many elements the stretches up to each one hold.
  for (const Stretch& stretch : stores_[output]) {
    writes.lowest = std::min(writes.lowest, stretch.first);
    writes.highest = std::max(writes.highest, stretch.first + stretch.count - 1);
    ends.push_back(writes.count += stretch.count);
  }
  if (writes.count == 0) return writes;

  std::vector<int64_t>& positions = writes.sample.positions;
  positions = {writes.lowest};
  if (writes.highest != writes.lowest) positions.push_back(writes.highest);
  // A step near the golden ratio visits each element once, and spreads any number of them evenly.
  int64_t step = writes.count * 618 / 1000;
  while (std::gcd(step, writes.count) != 1) ++step;
  int64_t index = Random(seed).integer(0, writes.count - 1);
  for (int64_t left = std::min(writes.count, most_sampled_elements); left > 0; --left) {
    index = (index + step) % writes.count;
    const auto end = std::upper_bound(ends.begin(), ends.end(), index);
    const Stretch& stretch = stores_[output][end - ends.begin()];
    const int64_t position = stretch.first + stretch.count - (*end - index);
    if (position != writes.lowest && position != writes.highest) positions.push_back(position);
  }

  Tensor& values = writes.sample.values;
  values =
      Tensor::zeros(experiment_.outputs()[output].dtype, {static_cast<int64_t>(positions.size())});
  const size_t size = dtype_size(values.dtype);
  const DeviceAddress start = tensors_->addresses()[experiment_.inputs().size() + output];
  for (size_t i = 0; i < positions.size(); ++i) {
    emulator_.memory().read(&values.bytes[i * size], start + positions[i] * size, size);
  }
  return writes;
}

BlockRun BlockRunner::run(int64_t block) {
  const auto share = static_cast<double>(blocks_);
  const double cost_of_terms = cost_of_term * experiment_.terms() / share;
  if (cost_of_terms + experiment_.elements() / share > most_cost) {
    throw reference::OutOfReach("one block runs for too long");
  }
  stores_.assign(experiment_.outputs().size(), {});
  accesses_ = 0;
  cost_of_memory_ = 0;
  const auto first = static_cast<uint64_t>(block);
  emulator_.set_options({.threads = 1, .first_block = first, .end_block = first + 1});
  try {
    if (!tensors_ || written_pages_ > most_written_pages / 16) {
      touched_.clear();
      read_pages_ = written_pages_ = 0;
      tensors_.emplace(experiment_, launcher_, variant_);
    }
    tensors_->launch();
  } catch (const MachineError& error) {
    throw reference::OutOfReach(error.what());
  }

  BlockRun run;
  run.cost = cost_of_launch + cost_of_terms + cost_of_access * static_cast<double>(accesses_) +
             cost_of_memory_ + static_cast<double>(emulator_.counters().thread_instructions);
  for (size_t output = 0; output < stores_.size(); ++output) {
    run.outputs.push_back(collect(output, random_stream(experiment_.seed(), block)));
  }
  return run;
}

}  // namespace graphc
