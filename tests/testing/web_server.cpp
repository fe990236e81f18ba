#include "testing/web_server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace graphc::testing {
namespace {

// One process, so that a signal reaches all of the server.
constexpr const char* configuration = R"(
daemon off;
master_process off;
pid nginx.pid;
error_log error.log;
events {{}}
http {{
  log_format brief '$request_method $uri $status connection $connection';
  access_log access.log brief;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  server {{
    listen 127.0.0.1:{port} {tls}
    root root;
    location @absent {{ return {absent}; }}
    location /cache/ {{
      dav_methods {methods};
      client_max_body_size 100m;
      error_page 404 ={absent} @absent;
      {guard}
    }}
  }}
}}
)";

std::string find_nginx() {
  const char* path = std::getenv("PATH");
  for (const std::string& folder : split(fmt::format("{}:/usr/sbin", path ? path : ""), ":")) {
    if (access((folder + "/nginx").c_str(), X_OK) == 0) return folder + "/nginx";
  }
  return "";
}

int free_port() {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  const bool bound = bind(probe, generic, size) == 0 && getsockname(probe, generic, &size) == 0;
  close(probe);
  if (!bound) throw MachineError("cannot bind a loopback port");
  return ntohs(address.sin_port);
}

void make_certificate(const std::string& folder) {
  const std::string command =
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
      "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem";
  const ProcessResult result = Process(split(command, " "), {.folder = folder}).wait();
  if (result.exit_code != 0) throw MachineError("openssl failed:\n{}", result.err);
}

}  // namespace

bool WebServer::is_installed() {
  if (find_nginx().empty()) std::puts("SKIPPED: nginx is not installed");
  return !find_nginx().empty();
}

WebServer::WebServer(const Options& options) {
  // Requests must stay on this machine, whatever proxy the environment names.
  setenv("no_proxy", "*", 1);
  std::filesystem::create_directories(folder());
  if (options.tls) make_certificate(files_.path());
  // Another test may take the port before nginx does.
  if (!start(options) && !start(options)) {
    throw MachineError("nginx did not start:\n{}", read_file(files_ / "error.log"));
  }
}

bool WebServer::start(const Options& options) {
  const int port = free_port();
  url_ = fmt::format("{}://127.0.0.1:{}/cache", options.tls ? "https" : "http", port);
  const std::string guard =
      fmt::format("if ($http_authorization != 'Bearer {}') {{ return 401; }}", options.token);
  const char* tls = "ssl; ssl_certificate certificate.pem; ssl_certificate_key key.pem;";
  write_file_atomically(
      files_ / "nginx.conf",
      fmt::format(configuration, fmt::arg("port", port), fmt::arg("tls", options.tls ? tls : ";"),
                  fmt::arg("methods", options.accepts_uploads ? "PUT" : "off"),
                  fmt::arg("absent", options.status_when_absent),
                  fmt::arg("guard", options.token.empty() ? "" : guard)));
  nginx_.emplace(std::vector<std::string>{find_nginx(), "-p", files_.path(), "-c",
                                          files_ / "nginx.conf", "-e", files_ / "error.log"});

  // nginx writes this file once it listens.
  for (int poll = 0; poll < 3000; ++poll) {
    if (std::filesystem::exists(files_ / "nginx.pid")) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return false;
}

void WebServer::pause() { nginx_->send_signal(SIGSTOP); }

void WebServer::resume() { nginx_->send_signal(SIGCONT); }

std::vector<std::string> WebServer::stop() {
  // A kill could fall between an answer and its line in the log.
  nginx_->send_signal(SIGTERM);
  nginx_->wait();
  return split(read_file(files_ / "access.log"), "\n");
}

}  // namespace graphc::testing
