#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "program/program.h"

namespace graphc {

/// Which ops may be compiled, with the names as the user spelled them.
struct OpFilter {
  std::vector<std::string> allowed;  ///< If there are any, `denied` is ignored.
  std::vector<std::string> denied;
  /// Also leaves out the ops of CINN's built-in deny list, whatever is allowed.
  bool cinn_deny_list = false;
  /// Leaves out every op.
  bool disabled = false;

  bool takes_all() const {
    return allowed.empty() && denied.empty() && !cinn_deny_list && !disabled;
  }
};

/// Splits on semicolons, commas and white space.
std::vector<std::string> parse_op_list(std::string_view list);

/// The names that a filter may use besides those in the program.
struct OpVocabulary {
  std::set<std::string> pir_names;
  std::map<std::string, std::string> pir_name_of_legacy;
};

struct FilterResult {
  /// For each of Program::source_ops, why it is left out, or "" if it is not.
  std::vector<std::string> exclusions;
  std::vector<std::string> warnings;
};

FilterResult apply_filter(const OpFilter& filter, const Program& program,
                          const OpVocabulary& vocabulary);

}  // namespace graphc
