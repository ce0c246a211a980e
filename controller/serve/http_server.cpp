// The only file that includes cpp-httplib, whose interface differs between versions.
#include "controller/serve/http_server.h"

#include <httplib.h>
#include <poll.h>

#include <future>

#include "shared/base/clock.h"
#include "shared/base/handle.h"

namespace wiremul {
namespace {

constexpr size_t kMostHeaderBytes = 64 << 10;
constexpr std::chrono::seconds kHeaderPatience{5};
constexpr std::chrono::seconds kBodyPatience{60};
constexpr std::chrono::seconds kWritePatience{10};
constexpr std::chrono::seconds kLinger{2};

}  // namespace

// A client's socket. The library's own stream bounds neither the size of a request's headers nor the time
// that they take, and hides a hang-up from the handler.
class ClientStream final : public httplib::Stream {
 public:
  ClientStream(int client, const std::atomic<int>& listening) : client_(client), listening_(listening) {
    allow(kMostHeaderBytes, kHeaderPatience);
  }

  void allow(size_t bytes, Clock::duration time) {
    allowance_ = bytes;
    deadline_ = Clock::now() + time;
  }

  bool hung_up() const {
    pollfd watched{.fd = client_.get(), .events = POLLRDHUP};
    return ::poll(&watched, 1, 0) > 0;
  }

  // Closing with input unread resets the connection, and the client may then never see its refusal.
  void linger() {
    ::shutdown(client_.get(), SHUT_WR);
    allow(SIZE_MAX, kLinger);
    std::array<char, 16 << 10> unread{};
    while (read(unread.data(), unread.size()) > 0) {
    }
  }

  ssize_t read(char* data, size_t size) override {
    if (allowance_ == 0 || !wait_for(POLLIN, deadline_)) return -1;
    const ssize_t count = ::recv(client_.get(), data, std::min(size, allowance_), MSG_DONTWAIT);
    allowance_ -= std::max<ssize_t>(count, 0);
    return count;
  }

  ssize_t write(const char* data, size_t size) override {
    for (size_t done = 0; done < size;) {
      if (!wait_for(POLLOUT, Clock::now() + kWritePatience)) return -1;
      const ssize_t count = ::send(client_.get(), data + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
      if (count < 0) return -1;
      done += count;
    }
    return static_cast<ssize_t>(size);
  }

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return client_.get(); }

 private:
  // In short steps, so that a silent client does not hold up a stop.
  bool wait_for(short events, Clock::time_point deadline) const {
    constexpr int kStepMs = 100;
    pollfd watched{.fd = client_.get(), .events = events};
    while (Clock::now() < deadline) {
      if (::poll(&watched, 1, kStepMs) > 0) return true;
      if (listening_ == INVALID_SOCKET) break;
    }
    return false;
  }

  FileDescriptor client_;
  const std::atomic<int>& listening_;
  size_t allowance_ = 0;
  Clock::time_point deadline_;
};

namespace {

// The library hands a handler only the request, on the thread that read it.
thread_local ClientStream* current_client = nullptr;
thread_local std::string current_path;

void fill_response(httplib::Response& response, ApiReply reply) {
  response.status = reply.status;
  if (reply.status == 401) response.set_header("WWW-Authenticate", "Bearer");
  if (reply.status == 429) response.set_header("Retry-After", "1");
  response.set_header("Cache-Control", "no-store");
  if (!reply.stream) return response.set_content(reply.body, reply.content_type);
  response.set_chunked_content_provider(
      reply.content_type, [stream = std::move(reply.stream)](size_t, httplib::DataSink& sink) {
        stream([&](std::string_view text) { return text.empty() || sink.write(text.data(), text.size()); });
        sink.done();
        return true;
      });
}

}  // namespace

class HttpServer::Listener final : public httplib::Server {
 public:
  Listener(const HttpLimits& limits, HttpHandler handler) : limits_(limits), handler_(std::move(handler)) {
    new_task_queue = [this] { return new httplib::ThreadPool(limits_.threads); };
    set_tcp_nodelay(true);
    // The default, SO_REUSEPORT, would let two services share the port without a word.
    set_socket_options([](socket_t socket) {
      const int on = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      if (request.method == "POST") return HandlerResponse::Unhandled;
      answer(request, response, nullptr);
      return HandlerResponse::Handled;
    });
    Post("/", [this](const httplib::Request& request, httplib::Response& response,
                     const httplib::ContentReader& reader) {
      answer(request, response, [&] { return read_body(request, reader); });
    });
    set_error_handler([](const httplib::Request&, httplib::Response& response) {
      if (!response.body.empty()) return;
      const ApiError error(response.status, "bad_http",
                           "the request's HTTP is malformed, too long or too slow");
      response.set_content(error.json(), kJsonType);
    });
  }

  ~Listener() override {
    stop();
    if (accepting_.valid()) accepting_.wait();
  }

  // The library's backlog is 5, and a sixth client at once would wait a second.
  void widen_backlog() { ::listen(svr_sock_, SOMAXCONN); }

  void start() {
    accepting_ = std::async(std::launch::async, [this] { listen_after_bind(); });
    while (accepting() && !is_running()) std::this_thread::yield();  // Until then stop() does nothing.
  }

  bool accepting() const { return accepting_.wait_for(std::chrono::seconds(0)) != std::future_status::ready; }

 private:
  // One request to a connection: an idle client holds no thread, and an unread body is never taken for the
  // next request.
  bool process_and_close_socket(socket_t socket) override {
    ClientStream client(socket, svr_sock_);
    current_client = &client;
    const bool done = process_one(client, [&](httplib::Request& request) {
      client.allow(2 * limits_.body_bytes, kBodyPatience);  // With room for the headings of chunks.
      // The library's routes and multipart forms use std::regex, which a long text can crash.
      current_path = std::exchange(request.path, "/");
      request.headers.erase("Content-Type");
      request.headers.erase("Accept-Encoding");
      request.ranges.clear();
    });
    client.linger();
    current_client = nullptr;
    return done;
  }

  template <class Prepare>
  bool process_one(ClientStream& client, const Prepare& prepare) {
    bool closed = false;
    if constexpr (requires { this->process_request(client, true, closed, prepare); }) {
      return this->process_request(client, true, closed, prepare);
    } else {
      return this->process_request(client, "", 0, "", 0, true, closed, prepare);
    }
  }

  void answer(const httplib::Request& request, httplib::Response& response,
              std::function<std::string()> body_reader) const {
    fill_response(response,
                  handler_({.method = request.method,
                            .path = current_path,
                            .header = [&](const std::string& name) { return request.get_header_value(name); },
                            .read_body = std::move(body_reader),
                            .hung_up = [client = current_client] { return client->hung_up(); }}));
  }

  std::string read_body(const httplib::Request& request, const httplib::ContentReader& reader) const {
    std::string body;
    if (!request.has_header("Content-Length") && !request.has_header("Transfer-Encoding")) return body;
    bool fits =
        std::strtoull(request.get_header_value("Content-Length").c_str(), nullptr, 10) <= limits_.body_bytes;
    const auto append = [&](const char* data, size_t size) {
      fits = size <= limits_.body_bytes - body.size();
      if (fits) body.append(data, size);
      return fits;
    };
    if (fits && reader(append)) return body;
    if (fits) throw ApiError(400, "bad_http", "the request's body is malformed, cut short or too slow");
    throw ApiError(413, "body_too_large",
                   fmt::format("the body is over the limit of {} MiB; send less, or raise serve.max_body_mb",
                               limits_.body_bytes >> 20));
  }

  HttpLimits limits_;
  HttpHandler handler_;
  std::future<void> accepting_;
};

HttpServer::HttpServer(const std::string& host, int port, const HttpLimits& limits, HttpHandler handler)
    : listener_(std::make_unique<Listener>(limits, std::move(handler))) {
  const std::string shown = host.find(':') == std::string::npos ? host : "[" + host + "]";
  errno = 0;
  const int bound = port == 0                             ? listener_->bind_to_any_port(host)
                    : listener_->bind_to_port(host, port) ? port
                                                          : -1;
  if (bound < 0) {
    const bool known = errno == EADDRINUSE || errno == EACCES;
    throw RunError("cannot listen on {}:{}: {}; choose another address with --listen", shown, port,
                   known ? std::strerror(errno) : "this host has no such address");
  }
  listener_->widen_backlog();
  url_ = fmt::format("http://{}:{}", shown, bound);
}

HttpServer::~HttpServer() = default;

void HttpServer::start() { listener_->start(); }

bool HttpServer::accepting() const { return listener_->accepting(); }

}  // namespace wiremul
