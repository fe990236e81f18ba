#pragma once

#include <string>
#include <string_view>

#include "support/json_reader.h"

namespace graphc::testing {

/// A parsed report: `JsonDocument report(text); report["cache"]["hits"].integer()`.
class JsonDocument {
public:
  explicit JsonDocument(std::string_view text) : tape_(parse_json(text)) {}

  JsonValue root() const { return {tape_, 0}; }
  JsonValue operator[](std::string_view key) const { return root()[key]; }

private:
  JsonTape tape_;
};

inline size_t length_of(JsonValue array) {
  size_t length = 0;
  for (JsonValue element = array.begin(); element != array.end(); ++element) ++length;
  return length;
}

}  // namespace graphc::testing
