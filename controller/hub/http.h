#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "controller/hub/settings.h"
#include "shared/base/error.h"

namespace wiremul {

// A failure that another try may not meet: a lost connection, a stall, a busy server.
class TransientError : public RunError {
  using RunError::RunError;
};

struct HttpRequest {
  std::string path;  // Below the endpoint.
  bool follow_redirects = true;
  uint64_t first_byte = 0;
  // Takes the body of a successful response, block by block. Without it the request is a HEAD.
  std::function<void(std::string_view)> on_body;
};

// One connection to the hub. The token goes to the endpoint's scheme, host and port, and nowhere else.
class HttpClient {
 public:
  explicit HttpClient(const HubAccess& access);
  ~HttpClient();

  // Returns the status. No answer, a stall, 408, 429 and 5xx are a TransientError.
  long send(const HttpRequest& request);

  // Of the request in progress or last sent. A header is empty if it is absent.
  long status() const;
  std::string header(const char* name) const;
  std::string header_of_any_hop(const char* name) const;

 private:
  struct Session;
  std::unique_ptr<Session> session_;
};

// Percent-encodes all but the slashes.
std::string escape_url_path(std::string_view path);

}  // namespace wiremul
