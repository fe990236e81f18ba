#include "shape/guess.h"

#include <fmt/core.h>

namespace graphc {
namespace {

constexpr std::string_view mark = " (the plan had to guess ";

}  // namespace

std::string origin_of_guess(std::string_view op, std::string_view subject, bool follows_data) {
  return fmt::format("{}{}{}{})", op, mark, subject,
                     follows_data ? ", which follows the data; export the op with explicit axes "
                                    "and bounds, or use reshape"
                                  : "; run the program in place of its bundle, or compile it with "
                                    "--shape for these sizes");
}

bool is_guess(const Constraint& constraint) {
  return constraint.origin.find(mark) != std::string::npos;
}

}  // namespace graphc
