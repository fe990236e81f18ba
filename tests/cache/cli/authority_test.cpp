#include "cached_builds.h"
#include "testing/web_server.h"

namespace graphc::testing {
namespace {

// A sanitizer's library must be the first that a program loads.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_CASE_METHOD(CachedBuilds, "a CA file takes the place of the system's authorities") {
  if (!WebServer::is_installed()) return;
  const WebServer server({.tls = true});
  const std::string make_authority =
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=other "
      "-keyout key.pem -out other.pem";
  REQUIRE(Process(split(make_authority, " "), {.folder = scratch.path()}).wait().exit_code == 0);

  const auto warnings_with = [&](const std::string& ca_file) {
    const ProcessResult result =
        run({"compile", model, "--cache-read-only", "--remote-cache", server.url()},
            {{{"LD_PRELOAD", build_path("tests/cache/cli/libsystem_authority.so")},
              {"SYSTEM_AUTHORITY", server.certificate()},
              {"GRAPHC_REMOTE_CACHE_CA_FILE", ca_file}}});
    CHECK(result.exit_code == 0);
    return result.err;
  };
  if (!warnings_with("").empty()) return report_skipped("this libcurl does not use /etc/ssl/certs");
  CHECK_THAT(warnings_with(scratch / "other.pem"), contains("certificate"));
}
#endif

}  // namespace
}  // namespace graphc::testing
