#include "controller/cli/report.h"

#include <cstdio>
#include <cstring>
#include <nlohmann/json.hpp>

#include "shared/base/error.h"

namespace wiremul {
namespace {

void print_to_stdout(std::string_view text) {
  if (text.empty()) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw RunError("cannot write to standard output: {}", std::strerror(errno));
  }
}

}  // namespace

void print_to_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void Report::print(std::string_view text) const {
  if (!json_ && !silent_) print_to_stdout(text);
}

void Report::set(const std::string& key, const Value& value) {
  std::visit([&](const auto& held) { set_json(key, held); }, value);
}

// Paths and a switch's words need not be UTF-8.
void Report::set_json(const std::string& key, const nlohmann::json& value) {
  fields_[key] = value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void Report::summarise(std::string_view label, std::string_view text) {
  summary_ += fmt::format("{:<12}{}\n", label, text);
}

void Report::finish() const {
  if (silent_) return;
  if (json_ || reader_) {
    auto object = nlohmann::json::object();
    for (const auto& [key, value] : fields_) object[key] = nlohmann::json::parse(value);
    const std::string text = object.dump() + "\n";
    if (json_) print_to_stdout(text);
    if (reader_) reader_(text);
  }
  print_to_stderr(summary_);
}

std::string format_count(double count, std::string_view unit) {
  std::string suffix(unit);
  for (const char prefix : std::string_view("kMGTPE")) {
    if (count < 999.5) break;
    count /= 1000;
    suffix = fmt::format("{}{}", prefix, unit);
  }
  return fmt::format("{:.3g}{}{}", count, suffix.empty() ? "" : " ", suffix);
}

std::string format_seconds(double seconds) {
  if (seconds < 0.9995e-3) return fmt::format("{:.3g} µs", seconds * 1e6);
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", seconds * 1e3);
  if (seconds < 120) return fmt::format("{:.3g} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
  if (seconds < 172800) return fmt::format("{:.1f} h", seconds / 3600);
  return fmt::format("{:.0f} days", seconds / 86400);
}

}  // namespace wiremul
