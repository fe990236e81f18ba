#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cache/cache_options.h"

namespace graphc::cache {

struct HttpRequest {
  std::string url;
  std::optional<std::string_view> upload;  ///< With it, a PUT; without, a GET.
};

struct HttpResponse {
  int status = 0;  ///< 0 if no whole answer came.
  std::string body;
  std::string error;  ///< Why not; empty for a request that was given up after another failed.
};

/// libcurl, loaded when the client is made. It keeps connections open between calls, and follows
/// no redirect. For one thread at a time.
class HttpClient {
public:
  /// Throws MachineError.
  explicit HttpClient(const RemoteOptions& options);
  ~HttpClient();

  /// Sends several at a time, and gives up the rest as soon as one goes unanswered.
  std::vector<HttpResponse> send(const std::vector<HttpRequest>& requests);

private:
  struct Curl;
  class Transfer;

  RemoteOptions options_;
  std::unique_ptr<Curl> curl_;
};

}  // namespace graphc::cache
