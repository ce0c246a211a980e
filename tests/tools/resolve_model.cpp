// Resolves a model with its weights, without loading it: prints its path, and each progress report to stderr.

#include <fmt/core.h>

#include "controller/hub/hub.h"
#include "shared/base/error.h"

int main(int argc, char** argv) try {
  if (argc != 2) throw wiremul::InputError("usage: resolve_model NAME");
  const auto report = [](const wiremul::DownloadProgress& progress) {
    fmt::print(stderr, "{} {} {} {}\n", progress.waiting ? "waiting" : "progress", progress.file,
               progress.done, progress.total);
  };
  fmt::print("{}\n", wiremul::resolve_model(argv[1], wiremul::ModelFiles::everything, report).string());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return dynamic_cast<const wiremul::InputError*>(&error) != nullptr ? 2 : 1;
}
