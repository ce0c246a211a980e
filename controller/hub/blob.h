#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include "controller/hub/repository.h"
#include "shared/base/handle.h"

namespace wiremul {

// Creates the file and its folders if need be. Throws std::filesystem::filesystem_error.
FileDescriptor open_in_cache(const std::filesystem::path& path, int flags);

// Continues `blob`.incomplete, and renames it to `blob` once it is whole and checked. The caller holds the
// blob's lock. `report` gets the bytes so far, while some are missing.
void download_blob(Repository& repository, const RemoteFile& remote, const std::filesystem::path& blob,
                   const std::function<void(uint64_t)>& report);

}  // namespace wiremul
