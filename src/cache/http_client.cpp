#include "cache/http_client.h"

#include <curl/curl.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <list>
#include <new>

#include "support/error.h"

namespace graphc::cache {
namespace {

constexpr size_t parallel_requests = 16;
constexpr size_t largest_reply = size_t{64} << 20;
constexpr size_t most_bytes_in_replies = size_t{256} << 20;  ///< To the requests of one call.
constexpr int longest_poll_ms = 1000;

/// Never closed: its TLS library registers exit handlers.
void* open_libcurl() {
  for (const char* name : {"libcurl.so.4", "libcurl-gnutls.so.4"}) {
    if (void* library = dlopen(name, RTLD_LAZY | RTLD_LOCAL)) return library;
  }
  throw MachineError("cannot load libcurl.so.4. Install libcurl (on Debian, libcurl4)");
}

}  // namespace

struct HttpClient::Curl {
  void* find(const char* name) const {
    void* function = dlsym(library, name);
    if (function == nullptr) throw MachineError("libcurl lacks {}. Install 7.66 or later", name);
    return function;
  }

  void* library = open_libcurl();
#define GRAPHC_CURL_FUNCTION(name) \
  decltype(&curl_##name) name = reinterpret_cast<decltype(&curl_##name)>(find("curl_" #name))
  GRAPHC_CURL_FUNCTION(global_init);
  GRAPHC_CURL_FUNCTION(easy_init);
  GRAPHC_CURL_FUNCTION(easy_setopt);
  GRAPHC_CURL_FUNCTION(easy_getinfo);
  GRAPHC_CURL_FUNCTION(easy_strerror);
  GRAPHC_CURL_FUNCTION(easy_cleanup);
  GRAPHC_CURL_FUNCTION(multi_init);
  GRAPHC_CURL_FUNCTION(multi_add_handle);
  GRAPHC_CURL_FUNCTION(multi_remove_handle);
  GRAPHC_CURL_FUNCTION(multi_perform);
  GRAPHC_CURL_FUNCTION(multi_poll);
  GRAPHC_CURL_FUNCTION(multi_info_read);
  GRAPHC_CURL_FUNCTION(multi_cleanup);
  GRAPHC_CURL_FUNCTION(slist_append);
  GRAPHC_CURL_FUNCTION(slist_free_all);
#undef GRAPHC_CURL_FUNCTION

  CURLM* multi = nullptr;
  curl_slist* headers = nullptr;
};

/// One request in flight.
class HttpClient::Transfer {
public:
  Transfer(const HttpClient& client, const HttpRequest& request, HttpResponse& response,
           size_t& bytes_allowed)
      : curl_(*client.curl_),
        response_(response),
        bytes_allowed_(bytes_allowed),
        handle_(curl_.easy_init()) {
    const RemoteOptions& options = client.options_;
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_HTTPHEADER, curl_.headers);
    set(CURLOPT_USERAGENT, "graphc");
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(options.timeout_seconds * 1000));
    set(CURLOPT_NOSIGNAL, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    set(CURLOPT_QUICK_EXIT, 1L);  // Or a hung name look-up would outlast the time-out.
#endif
    // The detailed message quotes what libcurl took for the host, which may be part of a password.
    if (request.url.find('@') == std::string::npos) set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_WRITEFUNCTION, &receive);
    set(CURLOPT_WRITEDATA, this);
    if (!options.ca_file.empty()) {
      set(CURLOPT_CAINFO, options.ca_file.c_str());
      set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));  // The system's folder.
    }
    if (request.upload) {
      set(CURLOPT_CUSTOMREQUEST, "PUT");
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.upload->size()));
      set(CURLOPT_POSTFIELDS, request.upload->data());
    }
    if (curl_.multi_add_handle(curl_.multi, handle_) != CURLM_OK) {
      curl_.easy_cleanup(handle_);
      throw MachineError("libcurl cannot start a request");
    }
  }

  ~Transfer() {
    curl_.multi_remove_handle(curl_.multi, handle_);
    curl_.easy_cleanup(handle_);
  }

  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  const CURL* handle() const { return handle_; }

  /// Whether an answer came.
  bool finish(CURLcode result) {
    if (result != CURLE_OK) {
      response_.error = result == CURLE_WRITE_ERROR ? "its reply is too large"
                        : error_[0] != '\0'         ? error_.data()
                                                    : curl_.easy_strerror(result);
      return false;
    }
    long status = 0;
    curl_.easy_getinfo(handle_, CURLINFO_RESPONSE_CODE, &status);
    response_.status = static_cast<int>(status);
    return true;
  }

private:
  /// Taking less than it is given ends the transfer with CURLE_WRITE_ERROR.
  static size_t receive(char* bytes, size_t, size_t count, void* target) {
    Transfer& transfer = *static_cast<Transfer*>(target);
    std::string& body = transfer.response_.body;
    if (body.size() + count > largest_reply || count > transfer.bytes_allowed_) return 0;
    transfer.bytes_allowed_ -= count;
    try {
      body.append(bytes, count);
    } catch (const std::bad_alloc&) {
      return 0;
    }
    return count;
  }

  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_.easy_setopt(handle_, option, value);
  }

  const Curl& curl_;
  HttpResponse& response_;
  size_t& bytes_allowed_;
  CURL* handle_;
  std::array<char, CURL_ERROR_SIZE> error_{};
};

HttpClient::HttpClient(const RemoteOptions& options)
    : options_(options), curl_(std::make_unique<Curl>()) {
  if (curl_->global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK) curl_->multi = curl_->multi_init();
  if (curl_->multi == nullptr) throw MachineError("libcurl failed to start");

  // An empty Expect saves a round trip on each upload.
  std::vector<std::string> headers = {"Content-Type: application/octet-stream", "Expect:"};
  if (!options.token.empty()) headers.push_back("Authorization: Bearer " + options.token);
  for (const std::string& header : headers) {
    curl_->headers = curl_->slist_append(curl_->headers, header.c_str());
  }
}

HttpClient::~HttpClient() {
  curl_->multi_cleanup(curl_->multi);
  curl_->slist_free_all(curl_->headers);
}

std::vector<HttpResponse> HttpClient::send(const std::vector<HttpRequest>& requests) {
  std::vector<HttpResponse> responses(requests.size());
  size_t bytes_allowed = most_bytes_in_replies;
  std::list<Transfer> active;
  for (size_t next = 0; next < requests.size() || !active.empty();) {
    for (; next < requests.size() && active.size() < parallel_requests; ++next) {
      active.emplace_back(*this, requests[next], responses[next], bytes_allowed);
    }
    int count = 0;
    if (curl_->multi_poll(curl_->multi, nullptr, 0, longest_poll_ms, nullptr) != CURLM_OK ||
        curl_->multi_perform(curl_->multi, &count) != CURLM_OK) {
      throw MachineError("libcurl failed during a request");
    }
    while (const CURLMsg* message = curl_->multi_info_read(curl_->multi, &count)) {
      const auto transfer = std::ranges::find(active, message->easy_handle, &Transfer::handle);
      if (!transfer->finish(message->data.result)) return responses;
      active.erase(transfer);
    }
  }
  return responses;
}

}  // namespace graphc::cache
