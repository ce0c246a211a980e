// The report's drawings, as inline SVG. The page's style sheet colours them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "controller/cli/run_report/job_log.h"

namespace wiremul {

std::string escape_html(std::string_view text);

struct DrawnDevice {
  std::string name;
  std::string detail;
  bool is_switch;
};

std::string draw_cabling(std::span<const DrawnDevice> devices, std::span<const Cable> cables);
std::string draw_rate(std::span<const Timeline::Point> points);
// A bar for a table's cell.
std::string draw_share(double share);

}  // namespace wiremul
