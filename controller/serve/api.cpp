#include "controller/serve/api.h"

#include <nlohmann/json.hpp>

namespace wiremul {

ApiError ApiError::from(const std::exception& error) {
  if (const auto* known = dynamic_cast<const ApiError*>(&error)) return *known;
  if (dynamic_cast<const InputError*>(&error) != nullptr) return {400, "invalid_value", error.what()};
  return {500, "internal_error", error.what()};
}

std::string ApiError::json() const {
  return json_text({{"error",
                     {{"message", what()},
                      {"type", status_ < 500 ? "invalid_request_error" : "server_error"},
                      {"param", parameter_.empty() ? nlohmann::json() : nlohmann::json(parameter_)},
                      {"code", code_}}}});
}

std::string json_text(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string server_sent_event(std::string_view data) { return fmt::format("data: {}\n\n", data); }

}  // namespace wiremul
