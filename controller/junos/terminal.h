#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wiremul {

// Asks on the controlling terminal, without echo. Empty if the process has none.
std::optional<std::string> ask_secret(std::string_view prompt);

}  // namespace wiremul
