#pragma once

#include <span>
#include <string>
#include <string_view>

namespace wiremul {

// The cure for a `word` that is not among `known`: "did you mean X?", or else the whole list.
std::string suggest_spelling(std::string_view word, std::span<const std::string> known);

}  // namespace wiremul
