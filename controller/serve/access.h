#pragma once

#include <array>
#include <optional>

#include "controller/serve/http_server.h"
#include "shared/config/config.h"

namespace wiremul {

// Who may use the service. Refusals are ApiErrors.
class AccessRules {
 public:
  // Reads the API key. Without one, any address but loopback is an InputError.
  explicit AccessRules(const ServeConfig& config);

  void refuse_web_pages(const ApiRequest& request) const;
  void require_key(const ApiRequest& request) const;

 private:
  std::optional<std::array<unsigned char, 32>> key_digest_;
};

}  // namespace wiremul
