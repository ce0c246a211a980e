#include "controller/hub/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <exception>

#include "shared/base/clock.h"
#include "shared/base/handle.h"
#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

constexpr long kMaxRedirects = 10;
constexpr long kConnectSeconds = 10;
constexpr long kReceiveBufferBytes = 512 << 10;

}  // namespace

struct HttpClient::Session {
  template <class Value>
  void set(CURLoption option, Value value) {
    if (const CURLcode code = curl_easy_setopt(curl.get(), option, value); code != CURLE_OK) {
      throw RunError("cannot set up libcurl: {}", curl_easy_strerror(code));
    }
  }

  long status() const {
    long code = 0;
    curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  std::string header(const char* name, int hop) const {
    curl_header* found = nullptr;
    return curl_easy_header(curl.get(), name, 0, CURLH_HEADER, hop, &found) == CURLHE_OK ? found->value : "";
  }

  static size_t receive(char* data, size_t /*one*/, size_t size, void* pointer) {
    Session& self = *static_cast<Session*>(pointer);
    self.last_heard = Clock::now();
    if (self.status() >= 300) return 0;  // An error page, which need not end.
    try {
      self.request->on_body({data, size});
      return size;
    } catch (...) {
      self.failure = std::current_exception();  // It must not unwind through C.
      return 0;
    }
  }

  // libcurl calls this at least once a second, and gives up if it returns true.
  static int watch(void* pointer, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    const Session& self = *static_cast<Session*>(pointer);
    return interrupt_requested || Clock::now() - self.last_heard > self.access.stall_limit;
  }

  HubAccess access;
  std::array<char, CURL_ERROR_SIZE> message{};
  Handle<CURL, curl_easy_cleanup> curl{curl_easy_init()};
  const HttpRequest* request = nullptr;
  Clock::time_point last_heard;
  std::exception_ptr failure;
};

HttpClient::HttpClient(const HubAccess& access) : session_(std::make_unique<Session>()) {
  Session& session = *session_;
  session.access = access;
  session.set(CURLOPT_ERRORBUFFER, session.message.data());
  session.set(CURLOPT_USERAGENT, "wiremul");
  session.set(CURLOPT_NOSIGNAL, 1L);
  session.set(CURLOPT_PROTOCOLS_STR, access.endpoint.starts_with("https") ? "https" : "http,https");
  session.set(CURLOPT_MAXREDIRS, kMaxRedirects);
  session.set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  session.set(CURLOPT_BUFFERSIZE, kReceiveBufferBytes);
  session.set(CURLOPT_WRITEFUNCTION, &Session::receive);
  session.set(CURLOPT_WRITEDATA, &session);
  session.set(CURLOPT_XFERINFOFUNCTION, &Session::watch);
  session.set(CURLOPT_XFERINFODATA, &session);
  session.set(CURLOPT_NOPROGRESS, 0L);
  if (access.token.empty()) return;
  // libcurl withholds it when a redirect changes the scheme, the host or the port.
  session.set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  session.set(CURLOPT_XOAUTH2_BEARER, access.token.c_str());
}

HttpClient::~HttpClient() = default;

long HttpClient::send(const HttpRequest& request) {
  Session& session = *session_;
  session.request = &request;
  session.last_heard = Clock::now();
  session.set(CURLOPT_URL, (session.access.endpoint + request.path).c_str());
  session.set(request.on_body ? CURLOPT_HTTPGET : CURLOPT_NOBODY, 1L);
  session.set(CURLOPT_FOLLOWLOCATION, long{request.follow_redirects});
  const std::string range = fmt::format("{}-", request.first_byte);
  session.set(CURLOPT_RANGE, request.first_byte == 0 ? nullptr : range.c_str());

  const CURLcode code = curl_easy_perform(session.curl.get());
  throw_if_interrupted();
  if (session.failure) std::rethrow_exception(std::exchange(session.failure, nullptr));
  if (code == CURLE_ABORTED_BY_CALLBACK) {
    throw TransientError("nothing arrived for {} s", session.access.stall_limit.count());
  }
  if (code != CURLE_OK && code != CURLE_WRITE_ERROR) {
    throw TransientError("{}",
                         session.message[0] != '\0' ? session.message.data() : curl_easy_strerror(code));
  }
  const long answer = status();
  if (answer == 408 || answer == 429 || answer >= 500)
    throw TransientError("the hub answered HTTP {}", answer);
  return answer;
}

long HttpClient::status() const { return session_->status(); }

std::string HttpClient::header(const char* name) const { return session_->header(name, -1); }

std::string HttpClient::header_of_any_hop(const char* name) const {
  std::string value;
  for (int hop = 0; hop <= kMaxRedirects && value.empty(); ++hop) value = session_->header(name, hop);
  return value;
}

std::string escape_url_path(std::string_view path) {
  std::string escaped;
  for (const unsigned char c : path) {
    const bool plain = std::isalnum(c) || c == '/' || c == '-' || c == '_' || c == '.';
    escaped += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return escaped;
}

}  // namespace wiremul
