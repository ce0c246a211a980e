#pragma once

#include <filesystem>

namespace wiremul {

// Runs one soft switch on virtual ports, as its TOML file describes, until interrupted.
void run_standalone_switch(const std::filesystem::path& file);

}  // namespace wiremul
