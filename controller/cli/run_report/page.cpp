#include "controller/cli/run_report/page.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "controller/cli/report.h"
#include "controller/cli/run_report/figures.h"

namespace wiremul {
namespace {

constexpr std::string_view kPageHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --accent: #2f7fd1; --faint: #8884; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 900px; margin: 2em auto; padding: 0 1em; }
h1 { margin-bottom: 0; overflow-wrap: anywhere; }
h2 { margin: 1.6em 0 .4em; font-size: 1.2em; }
pre { white-space: pre-wrap; overflow-wrap: anywhere; padding: .8em; background: #8882; border-radius: 6px; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .2em .6em; border-bottom: 1px solid var(--faint); text-align: right; }
th:first-child, td:first-child { text-align: left; }
summary { cursor: pointer; margin-top: .8em; }
.note { opacity: .7; }
.tiles, .columns { display: flex; flex-wrap: wrap; gap: 1em 2.5em; align-items: start; }
.tiles b { display: block; font-size: 1.6em; }
.columns > * { flex: 1 1 20em; width: auto; }
.figure { width: 100%; font-size: 12px; fill: currentColor; }
.share { width: 14vw; max-width: 200px; height: .7em; fill: var(--accent); }
.grid { stroke: var(--faint); }
.rate { stroke: var(--accent); fill: var(--accent); fill-opacity: .25; }
.resend { stroke: #d9480f; stroke-width: 2; }
.cable { stroke: var(--accent); stroke-width: 2; fill: none; }
.device { fill: Canvas; stroke: currentColor; }
</style>
)";

std::string text_of(const ReportData& value) {
  if (value.is_string()) return escape_html(value.get<std::string>());
  if (value.is_number_float()) return fmt::format("{:.6g}", value.get<double>());
  if (!value.is_array()) return escape_html(value.dump());
  std::vector<std::string> items;
  for (const auto& item : value) items.push_back(text_of(item));
  return items.empty() ? "none" : fmt::format("{}", fmt::join(items, ", "));
}

std::string table_of_fields(std::string_view title, const ReportData& fields) {
  std::string rows;
  for (const auto& field : fields.items()) {
    rows += fmt::format("<tr><td>{}<td>{}\n", escape_html(field.key()), text_of(field.value()));
  }
  return fmt::format("<div><h2>{}</h2><table>\n{}</table></div>\n", title, rows);
}

std::string headline(const ReportData& data) {
  const ReportData& result = data.at("result");
  std::string tiles;
  const auto add = [&](const char* key, std::string_view caption, auto format) {
    if (result.contains(key) && result[key].is_number())
      tiles += fmt::format("<div><b>{}</b>{}</div>", format(result[key].get<double>()), caption);
  };
  const auto count = [](double number) { return format_count(number); };
  add("seconds", "first job to last", format_seconds);
  add("frames", "frames", count);
  add("mpps", "Mpps", count);
  add("tokens_per_second", "tokens a second", count);
  add("perplexity", "perplexity", count);
  add("resends", "resends", count);
  std::string html = fmt::format("<div class=\"tiles\">{}</div>\n", tiles);
  if (data.contains("prompt") && result.contains("text")) {
    html += fmt::format("<pre>\n<span class=\"note\">{}</span>{}</pre>\n", text_of(data["prompt"]),
                        text_of(result["text"]));
  }
  return html;
}

// The operations, added up by the name that `name_of_row` gives each.
template <class Name>
std::string table_of_costs(std::string_view title, const ReportData& operations, Name name_of_row) {
  struct Row {
    std::string name;
    double jobs = 0, seconds = 0, frames = 0, resends = 0;
  };
  std::vector<Row> rows;
  double total = 1e-12, longest = 1e-12;
  for (const auto& operation : operations) {
    const std::string name = name_of_row(operation);
    auto row = std::ranges::find(rows, name, &Row::name);
    if (row == rows.end()) row = rows.insert(row, {name});
    row->jobs += operation.at("jobs").template get<double>();
    row->frames += operation.at("frames").template get<double>();
    row->resends += operation.at("resends").template get<double>();
    const double seconds = operation.at("seconds");
    total += seconds;
    longest = std::max(longest, row->seconds += seconds);
  }
  std::string html =
      fmt::format("<table><tr><th>{}<th>Jobs<th>Frames<th>Mpps<th>Resends<th>Time<th>Share<th>\n", title);
  for (const Row& row : rows) {
    html += fmt::format("<tr><td>{}<td>{:.0f}<td>{}<td>{:.1f}<td>{:.0f}<td>{}<td>{:.1f}%<td>{}\n", row.name,
                        row.jobs, format_count(row.frames), row.frames / std::max(row.seconds, 1e-12) / 1e6,
                        row.resends, format_seconds(row.seconds), 100 * row.seconds / total,
                        draw_share(row.seconds / longest));
  }
  return html + "</table>\n";
}

std::string cost_sections(const ReportData& operations) {
  const auto operation_of = [](const ReportData& cost) { return text_of(cost.at("operation")); };
  const auto in_layer = [](const ReportData& cost) { return !cost.at("layer").is_null(); };
  const auto layer_of = [&](const ReportData& cost) {
    return in_layer(cost) ? "layer " + text_of(cost.at("layer")) : operation_of(cost);
  };
  const auto both_of = [&](const ReportData& cost) {
    return layer_of(cost) + (in_layer(cost) ? ", " + operation_of(cost) : "");
  };
  std::string html = "<h2>By operation</h2>\n" + table_of_costs("Operation", operations, operation_of);
  if (std::none_of(operations.begin(), operations.end(), in_layer)) return html;
  return html + "<h2>By layer</h2>\n" + table_of_costs("Layer", operations, layer_of) +
         "<details><summary>Each operation of each layer</summary>\n" +
         table_of_costs("Operation", operations, both_of) + "</details>\n";
}

std::string rate_section(const ReportData& timeline) {
  std::vector<Timeline::Point> points;
  for (const auto& point : timeline)
    points.push_back({point.at("seconds"), point.at("frames"), point.at("bytes"), point.at("resends")});
  return "<h2>Rate over time</h2>\n" + draw_rate(points) +
         (points.back().resends != 0 ? "<p class=\"note\">Marks under the axis show resends.</p>\n" : "\n");
}

std::string topology_section(const ReportData& topology) {
  std::vector<DrawnDevice> devices;
  for (const auto& nic : topology.at("nics")) devices.push_back({nic.at("name"), nic.at("device"), false});
  for (const auto& one : topology.at("switches"))
    devices.push_back({one.at("name"), one.at("kind").get<std::string>() + " switch", true});
  std::vector<Cable> cables;
  std::string rows;
  const auto end_of = [](const ReportData& end) { return CableEnd{end.at("device"), end.at("port")}; };
  const auto name_end = [](const CableEnd& end) { return escape_html(end.device + " " + end.port); };
  for (const auto& entry : topology.at("cables")) {
    const Cable& cable = cables.emplace_back(Cable{end_of(entry.at("from")), end_of(entry.at("to"))});
    rows += fmt::format("<tr><td>{}<td>{}\n", name_end(cable.from), name_end(cable.to));
  }
  return fmt::format(
      "<h2>Topology</h2>\n{}\n"
      "<div class=\"columns\"><div><h2>Cables</h2><table>\n{}</table></div>\n{}</div>\n",
      draw_cabling(devices, cables), rows, table_of_fields("CPUs", topology.at("cpus")));
}

// Token lists and texts are too long for a table.
ReportData short_fields_of(const ReportData& result) {
  ReportData fields = ReportData::object();
  for (const auto& field : result.items()) {
    if (field.value().is_primitive() && field.key() != "text" && field.key() != "explanation")
      fields[field.key()] = field.value();
  }
  return fields;
}

// Without a "<", no text in it can end the element.
std::string embedded_data(const ReportData& data) {
  std::string text;
  for (const char letter : data.dump()) text += letter == '<' ? "\\u003c" : std::string(1, letter);
  return "<script type=\"application/json\" id=\"data\">" + text + "</script>\n";
}

}  // namespace

std::string render_report_page(const ReportData& data) {
  const std::string title = "wiremul " + text_of(data.at("command")) +
                            (data.contains("model") ? ": " + text_of(data["model"]) : "");
  return fmt::format("{0}<title>{1}</title>\n<h1>{1}</h1>\n<p class=\"note\">{2}, wiremul {3}</p>\n",
                     kPageHead, title, text_of(data.at("created")), text_of(data.at("wiremul"))) +
         headline(data) + rate_section(data.at("timeline")) + cost_sections(data.at("operations")) +
         topology_section(data.at("topology")) + "<div class=\"columns\">" +
         table_of_fields("Settings", data.at("settings")) +
         table_of_fields("Result", short_fields_of(data.at("result"))) + "</div>\n" + embedded_data(data) +
         "</html>\n";
}

}  // namespace wiremul
