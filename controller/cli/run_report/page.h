#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace wiremul {

using ReportData = nlohmann::ordered_json;

// A page that shows the data and also holds it. It loads nothing and runs no script.
std::string render_report_page(const ReportData& data);

}  // namespace wiremul
