#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace graphc {

struct RemoteOptions {
  std::string url;      ///< Empty for no remote tier.
  std::string token;    ///< Sent as a bearer token, if not empty.
  std::string ca_file;  ///< Certificates to trust instead of the system's.
  double timeout_seconds = 5;
};

/// None of these changes the bytes that a build produces.
struct CacheOptions {
  bool enabled = true;
  bool require_cached = false;
  bool read_only = false;  ///< Of both tiers.
  std::string directory;
  uint64_t max_bytes = uint64_t{5} << 30;
  RemoteOptions remote;
};

/// The defaults, as changed by GRAPHC_CACHE_DIR, GRAPHC_CACHE_MAX_SIZE, GRAPHC_CACHE_READ_ONLY,
/// GRAPHC_REMOTE_CACHE, GRAPHC_REMOTE_CACHE_TOKEN, GRAPHC_REMOTE_CACHE_TIMEOUT and
/// GRAPHC_REMOTE_CACHE_CA_FILE. Throws InputError.
CacheOptions cache_options_from_environment();

/// Such as "5G", "1.5GiB" or "200MB". K, M, G and T count in 1024s, unless a bare B follows.
/// Throws InputError, which names `source`.
uint64_t parse_size(std::string_view text, std::string_view source);

/// Receives trouble that costs only time. It may be called from any thread.
using WarningSink = std::function<void(const std::string& message)>;

}  // namespace graphc
