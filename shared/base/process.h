// What this process knows of itself.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

namespace wiremul {

// `otherwise` if the variable is unset or empty.
inline std::string environment_text(const char* variable, const char* otherwise = "") {
  const char* value = std::getenv(variable);
  return value == nullptr || *value == '\0' ? otherwise : value;
}

inline std::filesystem::path this_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

// It holds the workers and the MPI module too.
inline std::filesystem::path programs_folder() { return this_program().parent_path(); }

}  // namespace wiremul
