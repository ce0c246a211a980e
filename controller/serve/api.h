// What the endpoints share: errors in OpenAI's shape, and work for the pipeline.
#pragma once

#include <exception>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "shared/base/error.h"

namespace wiremul {

inline constexpr const char* kJsonType = "application/json";

// A request that is refused or has failed.
class ApiError : public std::runtime_error {
 public:
  ApiError(int status, std::string code, const std::string& message, std::string parameter = "")
      : std::runtime_error(message),
        status_(status),
        code_(std::move(code)),
        parameter_(std::move(parameter)) {}
  // An InputError is the client's fault, and any other ours.
  static ApiError from(const std::exception& error);

  int status() const { return status_; }
  std::string json() const;

 private:
  int status_;
  std::string code_;
  std::string parameter_;
};

using Emit = std::function<void(std::string_view)>;

// A request that has been checked. `run` is called on the pipeline's thread, and emits the reply's body.
struct Work {
  std::string content_type = kJsonType;
  bool streams = false;
  std::function<void(const Emit&)> run;
};

std::string json_text(const nlohmann::json& value);
std::string server_sent_event(std::string_view data);

}  // namespace wiremul
