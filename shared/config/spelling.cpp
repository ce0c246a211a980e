#include "shared/config/spelling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "shared/base/text.h"

namespace wiremul {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column < row.size(); ++column) {
      const size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = std::exchange(row[column], std::min({replaced, row[column] + 1, row[column - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggest_spelling(std::string_view word, std::span<const std::string> known) {
  const std::string typed = ascii_lower_case(std::string(word));
  const auto distance = [&](const std::string& other) {
    return edit_distance(typed, ascii_lower_case(other));
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest == known.end()) return "remove it";
  if (distance(*nearest) <= std::max<size_t>(2, typed.size() / 3)) {
    return fmt::format("did you mean {}?", *nearest);
  }
  return fmt::format("choose from {}", fmt::join(known, ", "));
}

}  // namespace wiremul
