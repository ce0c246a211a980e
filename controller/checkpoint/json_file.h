#pragma once

#include <cstddef>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace wiremul {

// The largest tokenizer.json files in use are about 35 MB.
inline constexpr size_t kJsonByteLimit = size_t{128} << 20;
inline constexpr size_t kJsonDepthLimit = 64;

// A leading BOM is allowed. Text that is malformed or over a limit is an InputError that names `name`.
nlohmann::json parse_json(std::string_view text, std::string_view name, size_t byte_limit = kJsonByteLimit);
nlohmann::json read_json_file(const std::filesystem::path& path, size_t byte_limit = kJsonByteLimit);

}  // namespace wiremul
