#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace wiremul {

// All that a command prints: its result on stdout, as text or as one JSON object, and a summary on stderr.
class Report {
 public:
  using Value = std::variant<bool, uint64_t, double, std::string, std::vector<int32_t>, std::vector<uint64_t>,
                             std::vector<double>>;

  explicit Report(bool json) : json_(json) {}

  bool json() const { return json_; }
  // Prints at once, unless the result is JSON. A closed pipe is a RunError.
  void print(std::string_view text) const;
  // A field of the JSON object.
  void set(const std::string& key, const Value& value);
  void set_json(const std::string& key, const nlohmann::json& value);
  // A line of the summary.
  void summarise(std::string_view label, std::string_view text);
  // For ranks other than the first: from now on it prints nothing.
  void silence() { silent_ = true; }
  // Gives `reader` the JSON object too, once the command has succeeded.
  void also_give_to(std::function<void(const std::string&)> reader) { reader_ = std::move(reader); }
  // Prints the object and the summary, once the command has succeeded.
  void finish() const;

 private:
  bool json_;
  bool silent_ = false;
  std::map<std::string, std::string> fields_;  // Each value as JSON text.
  std::string summary_;
  std::function<void(const std::string&)> reader_;
};

void print_to_stderr(std::string_view text);

// Three significant digits and a prefix: "121 M", or "11.3 GB" with the unit "B".
std::string format_count(double count, std::string_view unit = "");
// Such as "13 ms", "8.5 s", "12 min" or "3.1 h".
std::string format_seconds(double seconds);

}  // namespace wiremul
