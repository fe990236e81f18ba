#include "cache/remote.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace graphc::cache {
namespace {

constexpr int status_unauthorized = 401;
constexpr int status_forbidden = 403;
constexpr int status_not_found = 404;

bool succeeded(const HttpResponse& response) { return response.status / 100 == 2; }

/// S3 forbids what is absent, to those who may not list the bucket.
bool means_absent(const HttpResponse& response) {
  return response.status == status_not_found || response.status == status_forbidden;
}

std::string describe_refusal(const HttpResponse& response) {
  const bool denied = response.status == status_unauthorized || response.status == status_forbidden;
  return fmt::format("HTTP {}{}", response.status,
                     denied ? "; check GRAPHC_REMOTE_CACHE_TOKEN" : "");
}

}  // namespace

std::string without_secrets(std::string_view url) {
  const size_t scheme_end = url.find_first_of(":@?#");
  const bool has_scheme = scheme_end != url.npos && url.substr(scheme_end).starts_with("://");
  const size_t user = has_scheme ? scheme_end + 3 : 0;
  // A password that was not escaped may hold any character, so only the last @ surely ends it.
  const size_t host = url.rfind('@') == url.npos ? user : url.rfind('@') + 1;
  const size_t query = std::min(url.find_first_of("?#"), url.size());
  return printable(url.substr(0, user)) +
         (host <= query ? printable(url.substr(host, query - host)) : "...");
}

Remote::Remote(RemoteOptions options, WarningSink warn)
    : options_(std::move(options)), warn_(std::move(warn)) {
  if (!options_.url.starts_with("http://") && !options_.url.starts_with("https://")) {
    throw InputError("remote cache '{}': the URL must start with http:// or https://",
                     without_secrets(options_.url));
  }
  // A token that was read from a file often keeps its line's end.
  options_.token.erase(options_.token.find_last_not_of(" \r\n") + 1);
  if (printable(options_.token) != options_.token) {
    throw InputError("GRAPHC_REMOTE_CACHE_TOKEN holds a control character");
  }
}

std::vector<Entry> Remote::fetch(const std::vector<EntryId>& ids) {
  std::vector<HttpRequest> requests;
  for (const EntryId& id : ids) requests.push_back({url_of(id), std::nullopt});

  const std::lock_guard lock(mutex_);
  const std::vector<HttpResponse> responses = send(requests);
  std::vector<Entry> entries;
  for (size_t index = 0; index < responses.size(); ++index) {
    const HttpResponse& response = responses[index];
    if (response.status == 0 || means_absent(response)) continue;
    if (!succeeded(response)) {
      give_up(describe_refusal(response));
      continue;
    }
    Unsealed arrived = unseal(response.body, ids[index]);
    switch (arrived.health) {
      case Health::whole: entries.push_back(std::move(arrived.entry)); break;
      case Health::other_version: of_other_versions_.insert(ids[index]); break;
      case Health::damaged:
        report(fmt::format("{} arrived damaged, and counts as a miss", ids[index].file_name()));
        break;
    }
  }
  return entries;
}

void Remote::upload(const std::map<EntryId, std::string>& sealed_entries) {
  const std::lock_guard lock(mutex_);
  std::vector<HttpRequest> requests;
  for (const auto& [id, sealed] : sealed_entries) {
    if (!of_other_versions_.contains(id)) requests.push_back({url_of(id), sealed});
  }
  for (const HttpResponse& response : send(requests)) {
    if (response.status != 0 && !succeeded(response)) {
      report(fmt::format("an upload was refused ({})", describe_refusal(response)));
    }
  }
}

std::string Remote::url_of(const EntryId& id) const {
  const std::string url = options_.url.substr(0, options_.url.find('#'));
  const size_t query = std::min(url.find('?'), url.size());
  return url.substr(0, query) + (url[query - 1] == '/' ? "" : "/") + id.file_name() +
         url.substr(query);
}

std::vector<HttpResponse> Remote::send(const std::vector<HttpRequest>& requests) {
  if (given_up_ || requests.empty()) return {};
  try {
    if (!client_) client_ = std::make_unique<HttpClient>(options_);
    std::vector<HttpResponse> responses = client_->send(requests);
    for (const HttpResponse& response : responses) {
      if (!response.error.empty()) give_up(printable(response.error));
    }
    return responses;
  } catch (const MachineError& error) {
    give_up(error.what());
    return {};
  }
}

void Remote::report(const std::string& trouble) {
  warn_(fmt::format("remote cache {}: {}", without_secrets(options_.url), trouble));
}

void Remote::give_up(const std::string& cause) {
  given_up_ = true;
  report(cause + "; building without it");
}

}  // namespace graphc::cache
