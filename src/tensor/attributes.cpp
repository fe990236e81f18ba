#include "tensor/attributes.h"

#include <algorithm>
#include <type_traits>

#include "support/error.h"
#include "support/text.h"
#include "tensor/dtype.h"

namespace graphc {
namespace {

template <typename Entries>
auto position_of(Entries& entries, std::string_view name) {
  return std::partition_point(entries.begin(), entries.end(), [&](const Attributes::Entry& entry) {
    return name.compare(entry.first) > 0;
  });
}

template <typename To, typename From>
To convert_number(From value) {
  if constexpr (std::is_same_v<To, int64_t> && std::is_same_v<From, double>) {
    return truncate_to(DType::i64, value);
  } else {
    return static_cast<To>(value);
  }
}

template <typename T>
std::vector<T> numbers_of(std::string_view name, const Attribute& attribute) {
  return std::visit(
      [&]<typename Held>(const Held& held) -> std::vector<T> {
        if constexpr (std::is_arithmetic_v<Held>) {
          return {convert_number<T>(held)};
        } else if constexpr (std::is_same_v<Held, std::vector<int64_t>> ||
                             std::is_same_v<Held, std::vector<double>>) {
          std::vector<T> numbers;
          numbers.reserve(held.size());
          for (const auto number : held) numbers.push_back(convert_number<T>(number));
          return numbers;
        } else {
          throw InputError("attribute '{}' must be numeric", printable(name));
        }
      },
      attribute);
}

const Attribute& required(const Attributes& attributes, std::string_view name) {
  const Attribute* attribute = attributes.find(name);
  if (attribute == nullptr) throw InputError("attribute '{}' is missing", printable(name));
  return *attribute;
}

template <typename T>
T number_of(const Attributes& attributes, std::string_view name) {
  const std::vector<T> numbers = numbers_of<T>(name, required(attributes, name));
  if (numbers.size() != 1) throw InputError("attribute '{}' must be one number", printable(name));
  return numbers[0];
}

}  // namespace

void Attributes::set(std::string_view name, Attribute value) {
  const auto position = position_of(entries_, name);
  if (position != entries_.end() && position->first == name) {
    position->second = std::move(value);
  } else {
    entries_.emplace(position, name, std::move(value));
  }
}

void Attributes::erase(std::string_view name) {
  if (has(name)) entries_.erase(position_of(entries_, name));
}

const Attribute* Attributes::find(std::string_view name) const {
  const auto position = position_of(entries_, name);
  return position != entries_.end() && position->first == name ? &position->second : nullptr;
}

bool Attributes::flag(std::string_view name, bool fallback) const {
  return has(name) ? integer(name) != 0 : fallback;
}

int64_t Attributes::integer(std::string_view name) const { return number_of<int64_t>(*this, name); }

int64_t Attributes::integer(std::string_view name, int64_t fallback) const {
  return has(name) ? integer(name) : fallback;
}

double Attributes::real(std::string_view name) const { return number_of<double>(*this, name); }

double Attributes::real(std::string_view name, double fallback) const {
  return has(name) ? real(name) : fallback;
}

std::string Attributes::text(std::string_view name) const {
  const auto* held = std::get_if<std::string>(&required(*this, name));
  if (held == nullptr) throw InputError("attribute '{}' must be a string", printable(name));
  return *held;
}

std::string Attributes::text(std::string_view name, std::string_view fallback) const {
  return has(name) ? text(name) : std::string(fallback);
}

std::vector<int64_t> Attributes::integers(std::string_view name,
                                          std::vector<int64_t> fallback) const {
  const Attribute* attribute = find(name);
  return attribute != nullptr ? numbers_of<int64_t>(name, *attribute) : std::move(fallback);
}

std::vector<double> Attributes::reals(std::string_view name, std::vector<double> fallback) const {
  const Attribute* attribute = find(name);
  return attribute != nullptr ? numbers_of<double>(name, *attribute) : std::move(fallback);
}

}  // namespace graphc
