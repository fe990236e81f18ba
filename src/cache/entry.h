#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "support/digest.h"

namespace graphc::cache {

inline constexpr uint64_t format_version = 1;

/// A note is about this machine, so it is never shared or exported, and it may be rewritten.
enum class Kind : uint8_t { kernel, program, note };

std::string_view name_of(Kind kind);

struct EntryId {
  Kind kind = Kind::kernel;
  Digest digest;

  /// "<digest>.<kind>", in a folder and on a server alike.
  std::string file_name() const;
  static std::optional<EntryId> from_file_name(std::string_view name);

  auto operator<=>(const EntryId&) const = default;
};

struct Entry {
  EntryId id;
  std::map<std::string, std::string> parts;

  /// Empty if there is no such part.
  std::string_view part(const std::string& name) const;

  bool operator==(const Entry&) const = default;
};

/// An entry as the bytes of one file. Numbers and strings are as in wire.h.
///
///     file     = "graphc-entry\n" checksum version body
///     checksum = two numbers: the digest of all that follows, high half first
///     version  = number
///     body     = string(file name) zstd( { string(part's name) string(part) } )
///
/// Only `body` may differ between versions, so any graphc can tell damage from another version.
std::string seal(const Entry& entry);

enum class Health : uint8_t { whole, damaged, other_version };

struct Unsealed {
  Health health = Health::damaged;
  Entry entry;  ///< If whole.
};

/// An entry that does not bear the `expected` name counts as damaged.
Unsealed unseal(std::string_view bytes, const std::optional<EntryId>& expected = std::nullopt);

}  // namespace graphc::cache
