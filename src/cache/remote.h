#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cache/cache_options.h"
#include "cache/entry.h"
#include "cache/http_client.h"
#include "cache/warn_once.h"

namespace graphc::cache {

/// A URL as a build's log may show it: without the user name, the password and the query.
std::string without_secrets(std::string_view url);

/// Sealed entries on a server, each at URL/<file name>. After one failure it warns and asks no
/// more, so a dead server costs one time-out. Many threads may use one object.
class Remote {
public:
  /// Makes no request. Throws InputError for a URL or a token that cannot be right.
  Remote(RemoteOptions options, WarningSink warn);

  /// Those of the entries that the server has, and that arrived whole.
  std::vector<Entry> fetch(const std::vector<EntryId>& ids);

  void upload(const std::map<EntryId, std::string>& sealed_entries);

private:
  std::string url_of(const EntryId& id) const;
  std::vector<HttpResponse> send(const std::vector<HttpRequest>& requests);
  void report(const std::string& trouble);
  void give_up(const std::string& cause);

  RemoteOptions options_;
  WarnOnce warn_;
  std::mutex mutex_;
  std::unique_ptr<HttpClient> client_;
  bool given_up_ = false;
  std::set<EntryId> of_other_versions_;
};

}  // namespace graphc::cache
