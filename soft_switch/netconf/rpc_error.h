#pragma once

#include <exception>
#include <string>
#include <utility>
#include <vector>

namespace wiremul {

// One <rpc-error>. Empty fields are left out of the reply.
struct RpcComplaint {
  std::string message;
  std::string tag = "operation-failed";
  std::string path;
  std::string bad_element;
  int lock_holder = 0;  // A session id.
  bool warning = false;
};

// Ends a request with errors. The session goes on.
class RpcRefusal : public std::exception {
 public:
  explicit RpcRefusal(std::vector<RpcComplaint> complaints) : complaints_(std::move(complaints)) {}
  explicit RpcRefusal(RpcComplaint complaint) : complaints_{std::move(complaint)} {}

  const char* what() const noexcept override { return complaints_.front().message.c_str(); }
  const std::vector<RpcComplaint>& complaints() const { return complaints_; }

 private:
  std::vector<RpcComplaint> complaints_;
};

inline RpcRefusal syntax_error(std::string element, std::string message = "syntax error") {
  return RpcRefusal(RpcComplaint{.message = std::move(message), .bad_element = std::move(element)});
}

}  // namespace wiremul
