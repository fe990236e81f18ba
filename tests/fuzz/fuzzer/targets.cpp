#include "targets.h"

#include <algorithm>
#include <cstring>

#include "cache/entry.h"
#include "cache/wire.h"
#include "check/full_host_code.h"
#include "driver/tuning.h"
#include "frontend/npy.h"
#include "frontend/read_program.h"
#include "frontend/weights.h"
#include "kernel/key.h"
#include "ops/lower_program.h"
#include "plan/bundle.h"
#include "plan/cross_check.h"
#include "plan/plan_json.h"
#include "planner/plan_functions.h"
#include "runtime/model.h"
#include "support/error.h"
#include "support/file.h"
#include "testing/locations.h"

namespace graphc::fuzzing {
namespace {

/// Checks the promise of the readers: each value is defined once, before its uses, in view.
class SsaChecker {
public:
  explicit SsaChecker(const Program& program)
      : program_(program), states_(program.types.size(), State::unseen) {
    for (const NamedValue& input : program.inputs) define(input.value);
    for (const NamedValue& parameter : program.parameters) define(parameter.value);
    for (const Op& op : program.body.ops) check(op);
    for (const auto* list : {&program.outputs, &program.updates}) {
      for (const NamedValue& named : *list) {
        ensure(named.value != no_value, "an output has a value");
        use(named.value);
      }
    }
  }

private:
  enum class State { unseen, visible, ended };

  void define(ValueId value) {
    if (value == no_value) return;
    ensure(states_.at(value) == State::unseen, "a value is defined once");
    states_[value] = State::visible;
    in_scope_.push_back(value);
  }

  void use(ValueId value) const {
    ensure(value == no_value || states_.at(value) == State::visible, "a used value is in view");
  }

  void check(const Op& op) {
    ensure(op.source >= 0 && op.source < std::ssize(program_.source_ops), "an op has a source");
    for (const ValueId operand : op.operands) use(operand);
    for (const OpBlock& block : op.blocks) check(block);
    for (const ValueId result : op.results) define(result);
  }

  void check(const OpBlock& block) {
    const size_t outer = in_scope_.size();
    for (const ValueId argument : block.arguments) define(argument);
    for (const Op& op : block.ops) check(op);
    for (const ValueId yielded : block.yields) use(yielded);
    for (; in_scope_.size() > outer; in_scope_.pop_back()) states_[in_scope_.back()] = State::ended;
  }

  const Program& program_;
  std::vector<State> states_;
  std::vector<ValueId> in_scope_;
};

void program(std::string_view bytes) { SsaChecker(read_program({"fuzz", std::string(bytes)})); }

void lowering(std::string_view bytes) {
  lower_program(read_program({"fuzz", std::string(bytes)}), {});
}

/// The first byte chooses how many records are expected. They alternate as a layer's do.
std::vector<WeightSpec> expected_weights(std::string_view bytes) {
  if (bytes.empty()) throw InputError("the count of records is missing");
  std::vector<WeightSpec> specs(bytes[0] & 7);
  for (size_t i = 0; i < specs.size(); ++i) specs[i].dims.assign(1 + i % 2, -1);
  return specs;
}

void weights(std::string_view bytes) {
  const std::vector<WeightSpec> specs = expected_weights(bytes);
  const std::vector<Tensor> tensors = parse_weights(bytes.substr(1), specs);
  ensure(parse_weights(encode_weights(tensors), specs) == tensors, "weights are written back");
}

/// The runtime's own reader, which must agree with the compiler's wherever both accept a file.
void mapped_weights(std::string_view bytes) {
  const std::vector<WeightSpec> specs = expected_weights(bytes);
  Plan plan;
  for (const WeightSpec& spec : specs) {
    plan.parameters.push_back({.view = {static_cast<BufferId>(plan.buffers.size())}});
    plan.buffers.push_back({spec.dtype, Shape(spec.dims.size(), Dim::of({Symbol::Kind::size, 0}))});
  }
  const testing::ScratchFolder folder;
  write_file_atomically(folder / "weights", bytes.substr(1));
  const Weights mapped = map_weights(folder / "weights", plan);
  const std::vector<Tensor> parsed = parse_weights(bytes.substr(1), specs);
  for (size_t i = 0; i < specs.size(); ++i) {
    const HostView& view = mapped.tensors.at(i);
    const std::vector<uint8_t>& data = parsed[i].bytes;
    ensure(view.dtype == parsed[i].dtype && view.dims == parsed[i].dims &&
               (data.empty() || std::memcmp(view.data, data.data(), data.size()) == 0),
           "both readers of weights give the same tensors");
  }
}

void npy(std::string_view bytes) {
  const Tensor tensor = parse_npy(bytes);
  ensure(parse_npy(encode_npy(tensor)) == tensor, "an array is written back");
}

void key(std::string_view bytes) {
  const Key parsed = parse_key(bytes);
  ensure(parse_key(parsed.text).digest == parsed.digest, "a key's text parses back");
}

void bundle(std::string_view bytes) {
  const JsonTape tape = parse_json(bytes);
  const Plan plan = read_plan_fields(JsonValue(tape, 0));
  check_plan_functions(plan);
  write_json([&](JsonWriter& json) { write_plan_fields(json, plan); });
}

/// Zeros, of no more than a fuzzer has time for.
Weights stand_in_weights(const Plan& plan) {
  constexpr double most_elements = 1e6;
  auto tensors = std::make_shared<std::vector<Tensor>>();
  double total = 0;
  for (const NamedView& parameter : plan.parameters) {
    std::vector<int64_t> dims;
    double elements = 1;
    for (const Dim& dim : parameter.view.shape) {
      dims.push_back(dim.is_constant() ? dim.constant() : 1);
      elements *= static_cast<double>(std::max<int64_t>(dims.back(), 1));
    }
    if ((total += elements) > most_elements)
      throw InputError("the weights are too large to make up");
    tensors->push_back(Tensor::zeros(plan.buffers[parameter.view.buffer].dtype, dims));
  }
  return weights_of(std::move(tensors));
}

/// A bundle as the C library loads it, which never parses a key. The bytes are a plan.json, a zero,
/// and the source that every kernel gets.
void served_bundle(std::string_view bytes) {
  const std::string_view text = bytes.substr(0, bytes.find('\0'));
  const JsonTape tape = parse_json(text);
  Plan plan = read_plan_fields(JsonValue(tape, 0));
  for (PlanGroup& group : plan.groups) {
    for (CompiledKernel& kernel : group.kernels) kernel.source = bytes.substr(text.size());
  }
  const testing::ScratchFolder folder;
  write_bundle(plan, folder.path());
  write_file_atomically(folder / "plan.json", text);
  try {
    open_bundle(folder.path());
  } catch (const InputError&) {
    // A checksum stops every mutation, so the rest goes on without them.
  }
  const auto opened = std::make_shared<const Plan>(read_bundle(folder.path(), Checksums::ignore));
  cross_check_plan(*opened);
  const Model model(opened, stand_in_weights(*opened), nullptr, full_host_code());
}

void tuning(std::string_view bytes) {
  const testing::ScratchFolder folder;
  const auto read = [&](std::string_view text) {
    write_file_atomically(folder / "tuning.json", text);
    return read_tuning(folder / "tuning.json");
  };
  const std::string written = to_json(read(bytes));
  ensure(to_json(read(written)) == written, "a tuning file is written back");
}

/// Mutations would all stop at the checksum, so each input is also tried with a right one.
bool cache_entry(std::string_view bytes) {
  cache::unseal(bytes);
  const size_t magic_size = bytes.find('\n') + 1;
  const std::string_view checked =
      bytes.substr(std::min(bytes.size(), magic_size + 2 * cache::number_size));
  std::string resealed(bytes.substr(0, magic_size));
  cache::append_number(resealed, digest_of(checked).high);
  cache::append_number(resealed, digest_of(checked).low);
  const cache::Unsealed read = cache::unseal(resealed.append(checked));
  if (read.health != cache::Health::whole) return false;
  ensure(cache::unseal(cache::seal(read.entry)).entry == read.entry, "an entry is written back");
  return true;
}

template <void (*Read)(std::string_view)>
bool allowing_refusal(std::string_view bytes) {
  try {
    Read(bytes);
  } catch (const InputError&) {
    return false;
  }
  return true;
}

constexpr std::pair<std::string_view, Target> targets[] = {
    {"program", allowing_refusal<program>}, {"lowering", allowing_refusal<lowering>},
    {"weights", allowing_refusal<weights>}, {"mapped_weights", allowing_refusal<mapped_weights>},
    {"npy", allowing_refusal<npy>},         {"key", allowing_refusal<key>},
    {"bundle", allowing_refusal<bundle>},   {"served_bundle", allowing_refusal<served_bundle>},
    {"tuning", allowing_refusal<tuning>},   {"cache_entry", cache_entry}};

}  // namespace

Target find_target(std::string_view name) {
  for (const auto& [known, target] : targets) {
    if (known == name) return target;
  }
  return nullptr;
}

}  // namespace graphc::fuzzing
