#include "ops/op_filter.h"

#include <fmt/core.h>

#include "support/text.h"

namespace graphc {
namespace {

/// What CINN never takes, whatever the flags say. Its list means to hold `pool3d_grad` and `split`
/// too, but a missing comma makes it take both.
bool denied_by_cinn(const std::string& name) {
  static const std::set<std::string> names = {
      "arange",         "argmax",           "argmin",      "argsort",     "assign_value",
      "conv2d",         "conv2d_grad",      "dropout",     "one_hot",     "embedding",
      "embedding_grad", "matmul",           "matmul_grad", "pool2d",      "pool3d",
      "randint",        "depthwise_conv2d", "softmax",     "pool2d_grad", "depthwise_conv2d_grad"};
  return names.contains(name);
}

/// The name of an op that works in place is that of the plain op and an underscore.
std::string plain_name(const std::string& name) {
  return name.ends_with('_') ? name.substr(0, name.size() - 1) : name;
}

bool lists(const std::set<std::string>& names, const std::string& name) {
  return names.contains(name) || names.contains(plain_name(name));
}

/// A user's list, as the source ops that it matches.
struct OpSelection {
  std::set<std::string> spellings;
  std::set<std::string> pir_names;

  bool matches(const SourceOp& op) const {
    return lists(spellings, op.name) || lists(pir_names, op.pir_name);
  }
};

/// Gives a user's names their meaning in one program.
class NameResolver {
public:
  NameResolver(const Program& program, const OpVocabulary& vocabulary)
      : legacy_program_(program.format == ProgramFormat::program_desc),
        pir_names_(vocabulary.pir_names),
        legacy_names_(vocabulary.pir_name_of_legacy) {
    for (const SourceOp& op : program.source_ops) {
      pir_names_.insert(op.pir_name);
      if (legacy_program_) legacy_names_.try_emplace(op.name, op.pir_name);
    }
  }

  OpSelection select(const std::vector<std::string>& names, std::string_view list,
                     std::vector<std::string>& warnings) const {
    OpSelection selection;
    for (const std::string& name : names) {
      if (add(name, selection)) continue;
      warnings.push_back(fmt::format("'{}' in the {} list matches no op; the nearest name is '{}'",
                                     printable(name), list, printable(nearest(name))));
    }
    return selection;
  }

private:
  static constexpr std::string_view dialect = "pd_op.";
  static constexpr std::string_view custom_dialect = "custom_op.";

  bool is_pir_name(const std::string& name) const {
    return lists(pir_names_, name) || pir_names_.contains(name + "_");
  }

  /// A name that both formats use, such as `sum`, means what the program's format means by it.
  bool add(const std::string& name, OpSelection& selection) const {
    if (name.starts_with(dialect)) return add_pir_name(name.substr(dialect.size()), selection);
    const auto legacy = legacy_names_.find(name);
    if (legacy == legacy_names_.end()) {
      return add_pir_name(name, selection) ||
             add_pir_name(std::string(custom_dialect) + name, selection);
    }
    if (!legacy_program_) {
      selection.pir_names.insert(is_pir_name(name) ? name : legacy->second);
      return true;
    }
    selection.spellings.insert(name);
    if (plain_name(legacy->second) == name) selection.pir_names.insert(name);
    return true;
  }

  bool add_pir_name(const std::string& name, OpSelection& selection) const {
    if (is_pir_name(name)) selection.pir_names.insert(name);
    return is_pir_name(name);
  }

  std::string nearest(const std::string& name) const {
    std::vector<std::string> candidates(pir_names_.begin(), pir_names_.end());
    for (const auto& entry : legacy_names_) candidates.push_back(entry.first);
    return nearest_name(name.starts_with(dialect) ? name.substr(dialect.size()) : name, candidates);
  }

  bool legacy_program_;
  std::set<std::string> pir_names_;
  std::map<std::string, std::string> legacy_names_;
};

/// Whether the op is how a program spells an attribute: an axis list, a factor or a tuple.
bool only_carries_attributes(const Op& op, const Program& program) {
  if (op.name.starts_with("builtin.") || op.name == "full_int_array") return true;
  if (op.name != "full" || op.results.size() != 1 || op.results[0] == no_value) return false;
  const std::vector<int64_t>& dims = program.types[op.results[0]].dims;
  return dims.empty() || dims == std::vector<int64_t>{1};
}

/// Marks the source ops that compute something, as control flow and attribute carriers do not.
void mark_filtered(const OpBlock& block, const Program& program, std::vector<bool>& filtered) {
  for (const Op& op : block.ops) {
    if (op.blocks.empty() && !only_carries_attributes(op, program)) filtered[op.source] = true;
    for (const OpBlock& inner : op.blocks) mark_filtered(inner, program, filtered);
  }
}

}  // namespace

std::vector<std::string> parse_op_list(std::string_view list) { return split(list, ";, \t\r\n"); }

FilterResult apply_filter(const OpFilter& filter, const Program& program,
                          const OpVocabulary& vocabulary) {
  FilterResult result;
  const bool allows_only_some = !filter.allowed.empty();
  if (allows_only_some && !filter.denied.empty()) {
    result.warnings.emplace_back(
        "both an allow list and a deny list are given; as in Paddle, the deny list is ignored");
  }
  const NameResolver resolver(program, vocabulary);
  const OpSelection allowed = resolver.select(filter.allowed, "allow", result.warnings);
  const OpSelection denied = resolver.select(filter.denied, "deny", result.warnings);

  const auto exclusion_of = [&](const SourceOp& op) {
    if (filter.cinn_deny_list && denied_by_cinn(plain_name(op.pir_name))) return "denied";
    if (filter.disabled) return "not_allowed";
    if (allows_only_some) return allowed.matches(op) ? "" : "not_allowed";
    return denied.matches(op) ? "denied" : "";
  };
  std::vector<bool> filtered(program.source_ops.size());
  mark_filtered(program.body, program, filtered);
  for (size_t index = 0; index < filtered.size(); ++index) {
    result.exclusions.emplace_back(filtered[index] ? exclusion_of(program.source_ops[index]) : "");
  }
  return result;
}

}  // namespace graphc
