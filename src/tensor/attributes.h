#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace graphc {

/// Every integer is widened to int64 and every float to double, so the file's version leaves no
/// trace. A dtype is its Paddle name, and a list of bools is a list of 0 and 1.
using Attribute = std::variant<bool, int64_t, double, std::string, std::vector<int64_t>,
                               std::vector<double>, std::vector<std::string>>;

/// An op's attributes, in name order. The getters convert between numeric kinds and between a
/// number and a list of one. They throw InputError for a wrong kind, and for a missing attribute
/// when no fallback is given.
class Attributes {
public:
  using Entry = std::pair<std::string, Attribute>;

  void set(std::string_view name, Attribute value);
  void erase(std::string_view name);
  const Attribute* find(std::string_view name) const;
  bool has(std::string_view name) const { return find(name) != nullptr; }
  const std::vector<Entry>& entries() const { return entries_; }

  bool flag(std::string_view name, bool fallback = false) const;
  int64_t integer(std::string_view name) const;
  int64_t integer(std::string_view name, int64_t fallback) const;
  double real(std::string_view name) const;
  double real(std::string_view name, double fallback) const;
  std::string text(std::string_view name) const;
  std::string text(std::string_view name, std::string_view fallback) const;
  std::vector<int64_t> integers(std::string_view name, std::vector<int64_t> fallback = {}) const;
  std::vector<double> reals(std::string_view name, std::vector<double> fallback = {}) const;

  bool operator==(const Attributes&) const = default;

private:
  std::vector<Entry> entries_;
};

}  // namespace graphc
