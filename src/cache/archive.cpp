#include "cache/archive.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "cache/wire.h"
#include "support/atomic_file.h"
#include "support/text.h"

namespace graphc::cache {
namespace {

constexpr std::string_view magic = "graphc-cache-archive\n";

/// Reads in pieces, so that a damaged length cannot ask for more memory than the file has bytes.
std::optional<std::string> read_exactly(std::istream& file, uint64_t size) {
  constexpr uint64_t piece_size = 1 << 20;
  std::string bytes;
  while (bytes.size() < size) {
    const size_t filled = bytes.size();
    const uint64_t piece = std::min(piece_size, size - filled);
    bytes.resize(filled + piece);
    if (!file.read(bytes.data() + filled, static_cast<std::streamsize>(piece))) return std::nullopt;
  }
  return bytes;
}

std::optional<uint64_t> read_number(std::istream& file) {
  const std::string bytes = read_exactly(file, number_size).value_or("");
  std::string_view rest = bytes;
  return take_number(rest);
}

void check_header(std::istream& file, const std::string& path) {
  if (!file) {
    throw InputError("{}: cannot read it: {}", printable(path),
                     std::generic_category().message(errno));
  }
  const bool is_archive = read_exactly(file, magic.size()) == magic;
  const std::optional<uint64_t> version = read_number(file);
  if (!is_archive || !version) {
    throw InputError("{}: it is not a file that `graphc cache export` wrote", printable(path));
  }
  if (*version != format_version) {
    throw InputError("{}: it is an archive of version {}, and this graphc reads version {}",
                     printable(path), *version, format_version);
  }
}

void count(Transferred& transferred, Health health, uint64_t bytes) {
  switch (health) {
    case Health::whole:
      ++transferred.entries;
      transferred.bytes += bytes;
      break;
    case Health::damaged: ++transferred.damaged; break;
    case Health::other_version: ++transferred.skipped; break;
  }
}

}  // namespace

Transferred export_archive(Store& store, const std::string& path) {
  Transferred exported;
  AtomicFile file(path);
  std::string header(magic);
  append_number(header, format_version);
  file.append(header);
  const auto append_record = [&](std::string_view sealed) {
    std::string record;
    append_string(record, sealed);
    file.append(record);
  };

  for (const StoredEntry& stored : store.list().entries) {
    if (stored.id.kind == Kind::note) continue;
    const std::optional<std::string> sealed = store.read(stored.id);
    if (!sealed) continue;  // Evicted since the listing.
    const Health health = unseal(*sealed, stored.id).health;
    count(exported, health, sealed->size());
    if (health == Health::whole) append_record(*sealed);
  }
  append_record("");
  file.commit();
  return exported;
}

Transferred import_archive(Store& store, const std::string& path) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  check_header(file, path);

  Transferred imported;
  while (true) {
    const std::optional<uint64_t> size = read_number(file);
    const std::optional<std::string> sealed = size ? read_exactly(file, *size) : std::nullopt;
    if (!sealed) {
      throw InputError(
          "{}: the archive is cut short; the {} whole entries before the cut were "
          "imported",
          printable(path), imported.entries);
    }
    if (sealed->empty()) return imported;

    const Unsealed arrived = unseal(*sealed);
    if (arrived.health == Health::whole &&
        (arrived.entry.id.kind == Kind::note || !store.write(arrived.entry.id, *sealed))) {
      ++imported.skipped;
    } else {
      count(imported, arrived.health, sealed->size());
    }
  }
}

}  // namespace graphc::cache
