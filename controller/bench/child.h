#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wiremul {

struct ChildResult {
  std::string output;
  double seconds = 0;
  // The most that was seen, in one look a second: PSS of it and its children together, and hugepages.
  double memory_megabytes = 0;
  double unfiled_megabytes = 0;  // The part of that PSS that is not mapped files.
  double hugepage_megabytes = 0;
};

// Runs a program to its end. Empty if it is not installed; if it fails, a RunError with what it said.
std::optional<ChildResult> run_child(const std::vector<std::string>& command);

}  // namespace wiremul
