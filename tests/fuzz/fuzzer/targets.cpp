#include "targets.h"

#include <algorithm>

#include "cache/entry.h"
#include "cache/wire.h"
#include "frontend/npy.h"
#include "frontend/read_program.h"
#include "frontend/weights.h"
#include "kernel/key.h"
#include "ops/lower_program.h"
#include "plan/plan_json.h"
#include "support/error.h"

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
void weights(std::string_view bytes) {
  if (bytes.empty()) return;
  std::vector<WeightSpec> specs(bytes[0] & 7);
  for (size_t i = 0; i < specs.size(); ++i) specs[i].dims.assign(1 + i % 2, -1);
  const std::vector<Tensor> tensors = parse_weights(bytes.substr(1), specs);
  ensure(parse_weights(encode_weights(tensors), specs) == tensors, "weights are written back");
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
  write_json([&](JsonWriter& json) { write_plan_fields(json, plan); });
}

/// Mutations would all stop at the checksum, so each input is also tried with a right one.
void cache_entry(std::string_view bytes) {
  cache::unseal(bytes);
  const size_t magic_size = bytes.find('\n') + 1;
  const std::string_view checked =
      bytes.substr(std::min(bytes.size(), magic_size + 2 * cache::number_size));
  std::string resealed(bytes.substr(0, magic_size));
  cache::append_number(resealed, digest_of(checked).high);
  cache::append_number(resealed, digest_of(checked).low);
  const cache::Unsealed read = cache::unseal(resealed.append(checked));
  if (read.health != cache::Health::whole) return;
  ensure(cache::unseal(cache::seal(read.entry)).entry == read.entry, "an entry is written back");
}

template <Target Read>
void allowing_refusal(std::string_view bytes) {
  try {
    Read(bytes);
  } catch (const InputError&) {
    // Bad input, and told so.
  }
}

constexpr std::pair<std::string_view, Target> targets[] = {{"program", allowing_refusal<program>},
                                                           {"lowering", allowing_refusal<lowering>},
                                                           {"weights", allowing_refusal<weights>},
                                                           {"npy", allowing_refusal<npy>},
                                                           {"key", allowing_refusal<key>},
                                                           {"bundle", allowing_refusal<bundle>},
                                                           {"cache_entry", cache_entry}};

}  // namespace

Target find_target(std::string_view name) {
  for (const auto& [known, target] : targets) {
    if (known == name) return target;
  }
  return nullptr;
}

}  // namespace graphc::fuzzing
