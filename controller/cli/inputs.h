#pragma once

#include <filesystem>
#include <string>

#include "controller/hub/hub.h"
#include "shared/config/config.h"

namespace wiremul {

// The one from the command line, or else the configuration's.
std::string chosen_model(const std::string& option, const Config& config);

// resolve_model, showing the progress of a download.
std::filesystem::path fetch_model(const std::string& name, ModelFiles needed,
                                  const DownloadObserver& observer = {});

// A UTF-8 file's text. A byte order mark is not part of it; line ends stay as they are.
std::string read_text(const std::filesystem::path& path);

}  // namespace wiremul
