#include "cache/remote.h"

#include "support/error.h"
#include "support/text.h"

namespace graphc::cache {
namespace {

constexpr int status_unauthorized = 401;
constexpr int status_forbidden = 403;
constexpr int status_not_found = 404;

bool succeeded(const HttpResponse& response) { return response.status / 100 == 2; }

std::string describe_refusal(const HttpResponse& response) {
  const bool denied = response.status == status_unauthorized || response.status == status_forbidden;
  return fmt::format("HTTP {}{}", response.status,
                     denied ? "; check GRAPHC_REMOTE_CACHE_TOKEN" : "");
}

/// Without any user name and password, which do not belong in a build's log.
std::string for_messages(std::string url) {
  const size_t scheme_end = url.find("://");
  const size_t host = scheme_end == std::string::npos ? 0 : scheme_end + 3;
  const size_t at = url.rfind('@', url.find('/', host));
  if (at != std::string::npos && at >= host) url.erase(host, at + 1 - host);
  return printable(url);
}

}  // namespace

Remote::Remote(RemoteOptions options, WarningSink warn)
    : options_(std::move(options)), warn_(std::move(warn)) {
  if (!options_.url.starts_with("http://") && !options_.url.starts_with("https://")) {
    throw InputError("remote cache '{}': the URL must start with http:// or https://",
                     for_messages(options_.url));
  }
  if (!options_.url.ends_with('/')) options_.url += '/';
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
    if (response.status == 0 || response.status == status_not_found) continue;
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

std::string Remote::url_of(const EntryId& id) const { return options_.url + id.file_name(); }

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
  warn_(fmt::format("remote cache {}: {}", for_messages(options_.url), trouble));
}

void Remote::give_up(const std::string& cause) {
  given_up_ = true;
  report(cause + "; building without it");
}

}  // namespace graphc::cache
