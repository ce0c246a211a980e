#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace wiremul {

// Messages name the cause and, after a semicolon, the cure.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// Bad usage or input: exit status 2.
class InputError : public Error {
  using Error::Error;
};

// A run that failed: exit status 1.
class RunError : public Error {
  using Error::Error;
};

}  // namespace wiremul
