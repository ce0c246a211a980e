#include "controller/cli/run_report/report_file.h"

#include <fmt/chrono.h>
#include <strings.h>

#include <nlohmann/json.hpp>

#include "controller/cli/run_report/page.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

// It rises only when a field goes or changes its meaning.
constexpr int kReportVersion = 1;

bool names_a_page(const std::filesystem::path& path) {
  const auto ends_in = [&](const char* extension) {
    return ::strcasecmp(path.extension().c_str(), extension) == 0;
  };
  if (ends_in(".html") || ends_in(".htm")) return true;
  if (ends_in(".json")) return false;
  throw InputError("--report cannot tell the format of {}; end the name in .html or .json", path.string());
}

// Reports get passed around, so they hold no addresses, logins or paths. A vdev's arguments can hold a
// secret.
ReportData topology_of(const Config& config, const Placement& placement) {
  ReportData topology;
  for (const NicConfig& nic : config.nics) {
    const std::string device = !nic.vdev.empty()  ? nic.vdev.substr(0, nic.vdev.find(','))
                               : !nic.pci.empty() ? nic.pci
                               : nic.mac          ? "hardware"
                                                  : "virtual";
    topology["nics"].push_back({{"name", nic.name}, {"device", device}});
  }
  for (const SwitchEntry& entry : config.switches) {
    topology["switches"].push_back({{"name", entry.name}, {"kind", name_of(entry.kind)}});
  }
  const auto end_of = [](const CableEnd& end) {
    return ReportData{{"device", end.device}, {"port", end.port}};
  };
  for (const Cable& cable : config.cables)
    topology["cables"].push_back({{"from", end_of(cable.from)}, {"to", end_of(cable.to)}});
  topology["cpus"] = {{"controller", placement.controller},
                      {"planners", placement.planners},
                      {"tx_workers", placement.tx_workers},
                      {"soft_switch", placement.soft_switch},
                      {"rx_counters", placement.rx_counters}};
  return topology;
}

ReportData settings_of(const Config& config, const Backend& backend) {
  const PipelineConfig& pipeline = config.pipeline;
  const PipelineShape shape = backend.shape();
  return {{"encoding", name_of(pipeline.encoding)},
          {"readout", name_of(pipeline.readout)},
          {"mode", backend.mode()},
          {"lanes", backend.lanes()},
          {"layout", name_of(config.placement.layout)},
          {"burst", shape.burst},
          {"window", shape.window},
          {"part_frames", pipeline.part_frames},
          {"max_mpps", pipeline.max_mpps},
          {"max_gbps", pipeline.max_gbps},
          {"integrity", pipeline.integrity},
          {"arrangement", name_of(config.network.arrangement)}};
}

ReportData totals_of(const Timeline::Point& point) {
  return {{"seconds", point.seconds},
          {"frames", point.frames},
          {"bytes", point.bytes},
          {"resends", point.resends}};
}

std::string without_folders(const std::filesystem::path& model) {
  if (!std::filesystem::exists(model)) return model;  // A hub name.
  const auto whole = std::filesystem::absolute(model).lexically_normal();
  return (whole.has_filename() ? whole : whole.parent_path()).filename();
}

}  // namespace

ReportFile::ReportFile(const ReportOptions& options)
    : options_(options), as_page_(names_a_page(options.file)), file_(options.file) {}

void ReportFile::describe_run(const Config& config, const Backend& backend, const JobLog& log) {
  ReportData data{{"format", "wiremul-report"},
                  {"version", kReportVersion},
                  {"wiremul", WIREMUL_VERSION},
                  {"created", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
                  {"command", options_.command}};
  if (const auto& model = options_.model)
    data["model"] = without_folders(model->empty() ? config.model.name : *model);
  if (!options_.prompt.empty()) data["prompt"] = options_.prompt;
  data["settings"] = settings_of(config, backend);
  data["topology"] = topology_of(config, backend.shape().placement);
  data["operations"] = ReportData::array();
  for (const JobLog::Cost& cost : log.costs()) {
    ReportData entry{{"layer", cost.layer ? ReportData(*cost.layer) : ReportData()},
                     {"operation", cost.operation},
                     {"jobs", cost.jobs}};
    entry.update(totals_of(cost.total));
    data["operations"].push_back(std::move(entry));
  }
  for (const Timeline::Point& point : log.timeline().points()) data["timeline"].push_back(totals_of(point));
  // A file's name need not be UTF-8.
  description_ = data.dump(-1, ' ', false, ReportData::error_handler_t::replace);
}

void ReportFile::write(const std::string& result) {
  ReportData data = ReportData::parse(description_);
  data["result"] = ReportData::parse(result);
  const std::string text = as_page_ ? render_report_page(data) : data.dump(1) + "\n";
  file_.write(text);
  file_.commit();
}

}  // namespace wiremul
