#include <algorithm>
#include <filesystem>
#include <set>

#include "cache_testing.h"
#include "testing/web_server.h"

namespace graphc::cache {
namespace {

using testing::contains;
using testing::WebServer;

/// A build machine with an empty folder of its own.
struct Machine : CacheFolder {
  explicit Machine(const WebServer& server) {
    options.remote = {.url = server.url(), .timeout_seconds = 60};
  }

  void publish(int count, size_t bytes = 100) {
    Cache cache = open();
    for (int number = 0; number < count; ++number) cache.put(sample_entry(number, bytes));
    cache.upload();
  }

  int hits_among(int count, size_t bytes = 100) {
    std::vector<EntryId> ids;
    for (int number = 0; number < count; ++number) ids.push_back(sample_entry(number).id);
    const std::vector<std::optional<Entry>> found = open().get(ids);
    int hits = 0;
    for (int number = 0; number < count; ++number) {
      hits += found[number] == sample_entry(number, bytes);
    }
    return hits;
  }

  std::string only_warning() const { return warnings.size() == 1 ? warnings[0] : ""; }
};

TEST_CASE("what one machine uploads, another fetches in parallel and then keeps") {
  if (!WebServer::is_installed()) return;
  WebServer server({});
  Machine first(server);
  Machine second(server);
  CHECK(first.hits_among(40) == 0);
  first.publish(40, 50'000);
  CHECK(second.hits_among(40, 50'000) == 40);
  CHECK(second.hits_among(40, 50'000) == 40);
  CHECK(first.warnings.empty());
  CHECK(second.warnings.empty());

  const std::vector<std::string> requests = server.stop();
  REQUIRE(requests.size() == 3 * 40);
  std::set<std::string> connections;
  for (size_t index = 2 * 40; index < requests.size(); ++index) {
    connections.insert(requests[index].substr(requests[index].rfind(' ')));
  }
  CHECK(connections.size() > 1);
  CHECK(connections.size() < 40);
}

TEST_CASE("the token is sent, and a wrong one costs a warning that does not show it") {
  if (!WebServer::is_installed()) return;
  const WebServer server({.token = "right-token"});
  Machine trusted(server);
  trusted.options.remote.token = "right-token\n";
  trusted.publish(3);
  CHECK(trusted.warnings.empty());

  Machine other(server);
  other.options.remote.token = "wrong-token";
  other.options.remote.url.insert(std::string("http://").size(), "user:password@");
  CHECK(other.hits_among(3) == 0);
  CHECK_THAT(other.only_warning(), contains("HTTP 401; check GRAPHC_REMOTE_CACHE_TOKEN"));
  CHECK_THAT(other.only_warning(), !contains("wrong-token") && !contains("password"));
  other.options.remote = trusted.options.remote;
  CHECK(other.hits_among(3) == 3);
}

TEST_CASE("HTTPS works with a trusted certificate, and only with one") {
  if (!WebServer::is_installed()) return;
  const WebServer server({.tls = true});
  Machine first(server);
  first.options.remote.ca_file = server.certificate();
  first.publish(1);

  Machine second(server);
  CHECK(second.hits_among(1) == 0);
  CHECK_THAT(second.only_warning(), contains("certificate"));
  second.options.remote.ca_file = server.certificate();
  CHECK(second.hits_among(1) == 1);
}

TEST_CASE("entries are checked on arrival; damaged ones are replaced, other versions left alone") {
  if (!WebServer::is_installed()) return;
  const WebServer server({});
  const auto served = [&](int number) {
    return server.folder() + "/" + sample_entry(number).id.file_name();
  };
  write_file_atomically(served(0), seal(sample_entry(0)).substr(0, 100));
  write_file_atomically(served(1), seal(sample_entry(7)));
  write_file_atomically(served(2), seal_as_version_2(sample_entry(2)));

  Machine machine(server);
  Cache cache = machine.open();
  for (int number = 0; number < 3; ++number) {
    CHECK_FALSE(cache.get({sample_entry(number).id}).front());
  }
  CHECK(cache.store().list().entries.empty());
  CHECK_THAT(machine.only_warning(), contains("arrived damaged"));

  for (int number = 0; number < 3; ++number) cache.put(sample_entry(number));
  cache.upload();
  CHECK(Machine(server).hits_among(2) == 2);
  CHECK(read_file(served(2)) == seal_as_version_2(sample_entry(2)));
}

TEST_CASE("a server that does not answer is waited for once") {
  if (!WebServer::is_installed()) return;
  WebServer server({});
  Machine machine(server);
  machine.options.remote.timeout_seconds = 0.2;
  Cache cache = machine.open();
  std::vector<EntryId> ids;
  for (int number = 0; number < 100; ++number) ids.push_back(sample_entry(number).id);

  server.pause();
  CHECK(std::ranges::count(cache.get(ids), std::optional<Entry>()) == 100);
  server.resume();
  const Entry later = sample_entry(100);
  CHECK_FALSE(cache.get({later.id}).front());
  cache.put(later);
  cache.upload();

  CHECK(cache.get_local(later.id) == later);
  CHECK_THAT(machine.only_warning(), contains("building without it"));
  const std::vector<std::string> requests = server.stop();
  CHECK(requests.size() <= 16);
  for (const std::string& request : requests) CHECK_THAT(request, !contains(later.id.file_name()));
}

TEST_CASE("a server that refuses uploads costs one warning") {
  if (!WebServer::is_installed()) return;
  const WebServer server({.accepts_uploads = false});
  Machine machine(server);
  machine.publish(5);
  CHECK_THAT(machine.only_warning(), contains("an upload was refused (HTTP 405)"));
  CHECK(machine.hits_among(5) == 5);
}

TEST_CASE("a 403 is a miss, as from S3, and the server is still asked") {
  if (!WebServer::is_installed()) return;
  const WebServer server({.status_when_absent = 403});
  Machine machine(server);
  Cache cache = machine.open();
  CHECK_FALSE(cache.get({sample_entry(0).id}).front());
  Machine(server).publish(1);
  CHECK(cache.get({sample_entry(0).id}).front());
  CHECK(machine.warnings.empty());
}

TEST_CASE("a reply that is too large is given up") {
  if (!WebServer::is_installed()) return;
  const WebServer server({});
  const std::string served = server.folder() + "/" + sample_entry(0).id.file_name();
  write_file_atomically(served, "");
  std::filesystem::resize_file(served, uint64_t{8} << 30);
  Machine machine(server);
  CHECK(machine.hits_among(1) == 0);
  CHECK_THAT(machine.only_warning(), contains("its reply is too large"));
}

TEST_CASE("a URL's query goes with each request, and into no warning") {
  if (!WebServer::is_installed()) return;
  WebServer server({});
  Machine signer(server);
  signer.options.remote.url += "?signature=SECRET";
  signer.publish(1);
  CHECK(Machine(server).hits_among(1) == 1);
  server.pause();
  signer.options.remote.timeout_seconds = 0.05;
  CHECK(signer.hits_among(2) == 1);
  CHECK_THAT(signer.only_warning(), contains("127.0.0.1") && !contains("SECRET"));
}

TEST_CASE("notes are never uploaded, and a read-only cache uploads nothing") {
  if (!WebServer::is_installed()) return;
  WebServer server({});
  Machine machine(server);
  Cache cache = machine.open();
  cache.put({{Kind::note, digest_of("note")}, {}});
  cache.upload();
  machine.options.read_only = true;
  machine.publish(1);
  CHECK(server.stop().empty());
}

TEST_CASE("a URL that is not HTTP is refused before anything is sent") {
  CacheFolder folder;
  folder.options.remote.url = "file://" + folder.scratch.path();
  CHECK_THROWS_WITH(folder.open(), contains("must start with http:// or https://"));
}

}  // namespace
}  // namespace graphc::cache
