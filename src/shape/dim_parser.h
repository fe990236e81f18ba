#pragma once

#include <string_view>

#include "shape/shape.h"

namespace graphc {

/// Reads dims and the tokens around them from the front of a text. Spaces are skipped.
/// Whatever does not fit is an InputError.
class DimParser {
public:
  explicit DimParser(std::string_view text) : rest_(text) {}

  Dim dim();
  /// `[dim, dim, ...]`
  Shape list();
  int64_t integer();
  /// Letters, digits and any of `extra`; empty if there are none.
  std::string_view word(std::string_view extra = "_");

  bool accept(std::string_view token);
  void expect(std::string_view token);
  void expect_end();
  [[noreturn]] void fail(std::string_view expected) const;

private:
  Dim product(bool negated);
  Dim factor();
  Dim function(std::string_view name);
  void skip_spaces();

  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace graphc
