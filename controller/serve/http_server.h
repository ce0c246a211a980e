#pragma once

#include <functional>
#include <memory>
#include <string>

#include "controller/serve/api.h"

namespace wiremul {

struct ApiRequest {
  std::string method;
  std::string path;
  std::function<std::string(const std::string&)> header;  // Empty if it is absent.
  std::function<std::string()> read_body;  // For a POST. An ApiError if it is too large or cut short.
  std::function<bool()> hung_up;           // A copy may be used until the reply is sent.
};

// Returns false once the client has gone.
using HttpWrite = std::function<bool(std::string_view)>;

struct ApiReply {
  int status = 200;
  std::string content_type = kJsonType;
  std::string body;
  std::function<void(const HttpWrite&)> stream;  // In place of a body.
};

// Called on many threads. It throws nothing.
using HttpHandler = std::function<ApiReply(const ApiRequest&)>;

struct HttpLimits {
  size_t threads;  // Each has one connection at a time, for one request.
  size_t body_bytes;
};

class HttpServer {
 public:
  // Binds the port. Connections wait until start().
  HttpServer(const std::string& host, int port, const HttpLimits& limits, HttpHandler handler);
  // Waits for the handlers.
  ~HttpServer();

  void start();
  bool accepting() const;
  const std::string& url() const { return url_; }

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
  std::string url_;
};

}  // namespace wiremul
