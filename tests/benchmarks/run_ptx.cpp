// Runs one launch of a PTX file on the emulator, and prints its counters as JSON.
//
//     run_ptx FILE ENTRY [SETTING=NUMBER | KIND:ARGUMENT]...
//
// The settings are x, y, z (the grid), threads, shared (dynamic bytes), sample (blocks to run),
// registers (for the estimate) and allow_races (in shared memory).
// Each argument of the kernel is i32:NUMBER, u64:NUMBER,
// out:BYTES:FILE, or in:BYTES:FILE, whose file is repeated to fill it.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "check/profile/estimate.h"
#include "emulator/buffer.h"
#include "emulator/kernel.h"
#include "support/error.h"
#include "support/file.h"
#include "support/json_writer.h"

namespace graphc::emulator {
namespace {

struct Output {
  uint64_t address = 0;
  uint64_t bytes = 0;
  std::string path;
};

Argument make_argument(const std::string& kind, const std::string& rest, Memory& memory,
                       std::vector<Output>& outputs) {
  const uint64_t number = std::stoull(rest);
  if (kind == "i32") return {static_cast<uint32_t>(number), 4};
  if (kind == "u64") return {number};
  const std::string path = rest.substr(rest.find(':') + 1);
  const uint64_t address = memory.allocate(number);
  if (kind == "out") {
    outputs.push_back({address, number, path});
    return {address};
  }
  if (kind != "in") throw InputError("unknown kind of argument '{}'", kind);
  const std::string bytes = read_file(path);
  if (bytes.empty()) throw InputError("{} is empty", path);
  memory.assume_written(address);
  for (uint64_t at = 0; at < number; at += bytes.size()) {
    memory.write(address + at, bytes.data(), std::min<uint64_t>(bytes.size(), number - at));
  }
  return {address};
}

/// The peers' kernels are for sm_80, and touch all of their operands.
std::string describe(CountedLaunch launch, const Memory& memory) {
  for (const auto& [address, traffic] : launch.counters.buffers) {
    launch.memory_bytes += static_cast<double>(memory.find(address)->size());
  }
  return write_json([&](JsonWriter& json) {
    write_counts(json, launch, estimate_launch(launch, gpu_model("a100")));
  });
}

void run(std::span<char*> words) {
  if (words.size() < 2) throw InputError("give a PTX file, its entry, settings and arguments");
  std::map<std::string, uint64_t> settings = {
      {"registers", 0}, {"allow_races", 0}, {"x", 1},      {"y", 1},
      {"z", 1},         {"threads", 32},    {"shared", 0}, {"sample", RunOptions::all}};
  Memory memory;
  std::vector<Argument> arguments;
  std::vector<Output> outputs;
  for (const std::string word : words.subspan(2)) {
    const size_t mark = word.find_first_of("=:");
    if (word.at(mark) == '=') {
      settings.at(word.substr(0, mark)) = std::stoull(word.substr(mark + 1));
    } else {
      arguments.push_back(
          make_argument(word.substr(0, mark), word.substr(mark + 1), memory, outputs));
    }
  }
  const Launch launch{{settings["x"], settings["y"], settings["z"]},
                      {settings["threads"]},
                      arguments,
                      static_cast<uint32_t>(settings["shared"])};
  const Counters counters = Kernel(words[1], read_file(words[0]))
                                .run(launch, memory,
                                     {.count_traffic = true,
                                      .allow_shared_races = settings["allow_races"] != 0,
                                      .sampled_blocks = settings["sample"]});
  for (const Output& output : outputs) {
    std::string bytes(output.bytes, '\0');
    memory.read(bytes.data(), output.address, output.bytes);
    write_file_atomically(output.path, bytes);
  }
  const BlockResources block{static_cast<int>(settings["threads"]),
                             static_cast<int>(settings["registers"]),
                             static_cast<int>(settings["shared"])};
  fmt::print("{}", describe({counters, block}, memory));
}

}  // namespace
}  // namespace graphc::emulator

int main(int argc, char** argv) {
  try {
    graphc::emulator::run(std::span(argv, argc).subspan(1));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "run_ptx: %s\n", error.what());
    return 1;
  }
}
