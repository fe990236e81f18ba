#pragma once

#include <optional>
#include <string>
#include <vector>

#include "testing/process.h"

namespace graphc::testing {

/// A real nginx on a free loopback port, serving a scratch folder with GET and PUT.
class WebServer {
public:
  struct Options {
    std::string token;  ///< If not empty, a request without this bearer token gets 401.
    bool tls = false;
    bool accepts_uploads = true;
    int status_when_absent = 404;
  };

  /// If not, it reports the running test as skipped.
  static bool is_installed();

  explicit WebServer(const Options& options);

  std::string url() const { return url_; }
  std::string folder() const { return files_ / "root/cache"; }
  std::string certificate() const { return files_ / "certificate.pem"; }

  /// A paused server lets clients connect and never answers them.
  void pause();
  void resume();

  /// Ends the server, and returns a line such as "GET /cache/x 404 connection 3" for each request.
  std::vector<std::string> stop();

private:
  bool start(const Options& options);

  ScratchFolder files_;
  std::string url_;
  std::optional<Process> nginx_;
};

}  // namespace graphc::testing
