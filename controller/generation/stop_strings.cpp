#include "controller/generation/stop_strings.h"

#include <algorithm>
#include <utility>

namespace wiremul {

std::string StopStrings::push(std::string_view text) {
  held_ += text;
  size_t first = std::string::npos;
  for (const std::string& stop : stops_) first = std::min(first, held_.find(stop));
  if (first != std::string::npos) {
    found_ = true;
    return finish().substr(0, first);
  }

  size_t safe = 0;
  const auto may_follow = [&](const std::string& stop) {
    return stop.starts_with(std::string_view(held_).substr(safe));
  };
  while (safe < held_.size() && std::ranges::none_of(stops_, may_follow)) ++safe;
  std::string released = held_.substr(0, safe);
  held_.erase(0, safe);
  return released;
}

std::string StopStrings::finish() { return std::exchange(held_, {}); }

}  // namespace wiremul
