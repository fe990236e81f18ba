#include "expression.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <stdexcept>

namespace graphc::released {
namespace {

int64_t divide_down(int64_t a, int64_t b) {
  return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

class Parser {
public:
  Parser(std::string_view text, const Symbols& symbols) : rest_(text), symbols_(symbols) {}

  int64_t sum() {
    for (int64_t value = product();;) {
      if (take('+')) {
        value += product();
      } else if (take('-')) {
        value -= product();
      } else {
        return value;
      }
    }
  }
  bool is_done() const { return rest_.empty(); }

private:
  int64_t product() {
    int64_t value = factor();
    while (take('*')) value *= factor();
    return value;
  }

  int64_t factor() {
    if (take('-')) return -factor();
    std::string word;
    for (; !rest_.empty() && std::isalnum(rest_[0]) != 0; rest_.remove_prefix(1)) word += rest_[0];
    if (!take('(')) return std::isdigit(word.at(0)) != 0 ? std::stoll(word) : symbols_.at(word);
    const int64_t a = sum();
    const int64_t b = take(',') ? sum() : 0;
    if (!take(')')) throw std::runtime_error("a bracket is not closed");
    if (word.empty()) return a;
    if (word == "min") return std::min(a, b);
    if (word == "max") return std::max(a, b);
    if (word == "floordiv") return divide_down(a, b);
    if (word == "mod") return b == 0 ? 0 : a - b * divide_down(a, b);
    if (word == "pow2") return a < 1 ? 1 : static_cast<int64_t>(std::bit_ceil<uint64_t>(a));
    throw std::runtime_error("unknown function " + word);
  }

  bool take(char wanted) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view rest_;
  const Symbols& symbols_;
};

}  // namespace

int64_t evaluate_expression(std::string_view text, const Symbols& symbols) {
  Parser parser(text, symbols);
  const int64_t value = parser.sum();
  if (!parser.is_done()) throw std::runtime_error("cannot read " + std::string(text));
  return value;
}

}  // namespace graphc::released
