#include "cache/entry.h"

#include <zstd.h>

#include <algorithm>
#include <memory>

#include "cache/wire.h"
#include "support/error.h"

namespace graphc::cache {
namespace {

constexpr std::string_view magic = "graphc-entry\n";
constexpr int compression_level = 1;
constexpr uint64_t largest_content = uint64_t{1} << 31;

std::string compress(std::string_view bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size =
      ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), compression_level);
  ensure(ZSTD_isError(size) == 0, "compressed bytes fit zstd's bound");
  packed.resize(size);
  return packed;
}

/// The size in the frame's header is only a claim, so memory is taken as the content arrives.
std::optional<std::string> decompress(std::string_view packed) {
  // zstd's error values are larger than any size.
  const uint64_t size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size > largest_content) return std::nullopt;
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                   ZSTD_freeDCtx);
  ZSTD_inBuffer source{packed.data(), packed.size(), 0};
  std::string bytes;
  while (true) {
    const size_t filled = bytes.size();
    bytes.resize(std::min<uint64_t>(size, 32 * std::max(filled, packed.size())));
    ZSTD_outBuffer target{bytes.data(), bytes.size(), filled};
    const size_t status = ZSTD_decompressStream(context.get(), &target, &source);
    if (ZSTD_isError(status) != 0 || target.pos < bytes.size()) return std::nullopt;
    if (bytes.size() < size) continue;
    if (status != 0 || source.pos < source.size) return std::nullopt;
    return bytes;
  }
}

std::optional<Entry> read_body(std::string_view body) {
  const std::optional<EntryId> id = EntryId::from_file_name(take_string(body).value_or(""));
  const std::optional<std::string> content = decompress(body);
  if (!id || !content) return std::nullopt;

  Entry entry{*id, {}};
  for (std::string_view rest = *content; !rest.empty();) {
    const std::optional<std::string_view> name = take_string(rest);
    const std::optional<std::string_view> part = take_string(rest);
    if (!name || !part) return std::nullopt;
    entry.parts.emplace(*name, *part);
  }
  return entry;
}

}  // namespace

std::string_view name_of(Kind kind) {
  switch (kind) {
    case Kind::kernel: return "kernel";
    case Kind::program: return "program";
    case Kind::note: return "note";
  }
  return {};
}

std::string EntryId::file_name() const { return fmt::format("{}.{}", digest.hex(), name_of(kind)); }

std::optional<EntryId> EntryId::from_file_name(std::string_view name) {
  const size_t dot = name.find('.');
  const std::optional<Digest> digest = Digest::from_hex(name.substr(0, dot));
  if (!digest || dot == std::string_view::npos) return std::nullopt;
  for (const Kind kind : {Kind::kernel, Kind::program, Kind::note}) {
    if (name.substr(dot + 1) == name_of(kind)) return EntryId{kind, *digest};
  }
  return std::nullopt;
}

std::string_view Entry::part(const std::string& name) const {
  const auto found = parts.find(name);
  return found != parts.end() ? found->second : std::string_view();
}

std::string seal(const Entry& entry) {
  std::string content;
  for (const auto& [name, part] : entry.parts) {
    append_string(content, name);
    append_string(content, part);
  }
  std::string checked;
  append_number(checked, format_version);
  append_string(checked, entry.id.file_name());
  checked += compress(content);

  const Digest checksum = digest_of(checked);
  std::string bytes(magic);
  append_number(bytes, checksum.high);
  append_number(bytes, checksum.low);
  return bytes + checked;
}

Unsealed unseal(std::string_view bytes, const std::optional<EntryId>& expected) {
  if (!bytes.starts_with(magic) || bytes.size() < magic.size() + 3 * number_size) return {};
  bytes.remove_prefix(magic.size());
  const Digest checksum{*take_number(bytes), *take_number(bytes)};
  if (digest_of(bytes) != checksum) return {};
  if (take_number(bytes) != format_version) return {Health::other_version, {}};

  std::optional<Entry> entry = read_body(bytes);
  if (!entry || (expected && entry->id != *expected)) return {};
  return {Health::whole, std::move(*entry)};
}

}  // namespace graphc::cache
