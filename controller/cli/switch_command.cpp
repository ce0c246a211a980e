#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "controller/cli/commands.h"
#include "controller/junos/render.h"
#include "controller/launch/lab.h"
#include "controller/readout/probe.h"
#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

// The embedded switches exist only during a run, so there is nothing to log in to.
Switches log_in_without_nics(const Config& config) {
  if (!has_soft_switches(config))
    return {config.switches, std::vector<SwitchOptions>(config.switches.size())};
  spdlog::info("a soft switch keeps nothing between runs; name your own switch with --config");
  return {{}, {}};
}

std::string marked_lines(std::string_view mark, const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("{}{}\n", mark, line);
  return text;
}

// Thousands of filter terms would hide what happens to the owner's ports.
std::string text_of_take_over(const Difference& difference) {
  std::vector<std::string> commands = difference.commands;
  const size_t in_filters =
      std::erase_if(commands, [](const std::string& line) { return line.starts_with("set firewall "); });
  return marked_lines("saved and replaced: ", difference.replaced) + marked_lines("loaded: ", commands) +
         (in_filters == 0 ? "" : fmt::format("loaded: {} statements of our filters\n", in_filters));
}

void report_changes(Report& report, const Switches& switches, const std::vector<Difference>& differences,
                    std::string_view if_unchanged, bool in_detail) {
  auto list = nlohmann::json::array();
  for (size_t index = 0; index < switches.size(); ++index) {
    if (switches.at(index) == nullptr) continue;
    const std::string& name = switches.at(index)->name();
    const Difference& difference = differences[index];
    list.push_back({{"name", name},
                    {"commands", difference.commands},
                    {"replaced", difference.replaced},
                    {"restored", difference.restored}});
    report.print(difference.empty()
                     ? fmt::format("{}: {}\n", name, if_unchanged)
                     : fmt::format("{}: committed {} statements\n", name, difference.commands.size()));
    if (in_detail) report.print(text_of_take_over(difference));
    report.print(marked_lines("put back: ", difference.restored));
  }
  report.set_json("switches", list);
}

}  // namespace

void run_switch_plan(const SwitchCommandOptions& options, Report& report) {
  const Config config = options.config.load();
  const NetworkPlan plan = plan_network(config);
  auto list = nlohmann::json::array();
  for (size_t index = 0; index < plan.switches.size(); ++index) {
    const std::string& name = config.switches[index].name;
    if (config.switches[index].kind == SwitchKind::unmanaged) {
      std::vector<uint16_t> vlans;
      for (const Route& route : plan.routes) {
        if (std::ranges::count(route.hops, index, &Hop::switch_index) != 0) vlans.push_back(route.vlan);
      }
      list.push_back({{"name", name}, {"managed", false}, {"vlans", vlans}});
      report.print(fmt::format("# {}: unmanaged; it must forward VLAN {}\n", name, fmt::join(vlans, ", ")));
      continue;
    }
    const std::vector<std::string> commands = render_set_commands(plan.switches[index]);
    const int terms = tcam_terms_of(plan.switches[index]);
    list.push_back({{"name", name}, {"managed", true}, {"commands", commands}, {"tcam_terms", terms}});
    report.print(fmt::format("# {}: {} TCAM terms, of a budget of {} and a QFX5100's {}\n{}", name, terms,
                             config.network.tcam_terms, kTcamTerms, marked_lines("", commands)));
  }
  report.set("readout", std::string(name_of(config.pipeline.readout)));
  report.set("tcam_budget", static_cast<uint64_t>(config.network.tcam_terms));
  report.set_json("switches", list);
}

void run_switch_apply(const SwitchCommandOptions& options, Report& report) {
  const Config config = options.config.load();
  Lab lab(config, plan_network(config), {});
  const auto loaded = lab.apply(options.take_over, [&] { probe_network(lab.wiring()); });
  report_changes(report, lab.wiring().switches, loaded, "all was there; nothing to commit",
                 options.take_over);
  report.set("readout", std::string(name_of(config.pipeline.readout)));
  report.summarise("probed", fmt::format("every term and route of the {} readout works",
                                         name_of(config.pipeline.readout)));
}

void run_switch_counters(const SwitchCommandOptions& options, Report& report) {
  const Switches switches = log_in_without_nics(options.config.load());
  const std::vector<SwitchCounters> counters = switches.read_all();
  auto list = nlohmann::json::array();
  for (size_t index = 0; index < switches.size(); ++index) {
    if (switches.at(index) == nullptr) continue;
    const std::string& name = switches.at(index)->name();
    if (counters[index].empty())
      report.print(name + ": no filter of ours; `wiremul switch apply` adds them\n");
    auto filters = nlohmann::json::object();
    for (const auto& [filter, tallies] : counters[index]) {
      std::string table =
          fmt::format("{:<36}{:>16}{:>20}\n", fmt::format("{}: {}", name, filter), "frames", "bytes");
      for (const auto& [counter, tally] : tallies) {
        filters[filter][counter] = {{"frames", tally.frames}, {"bytes", tally.bytes}};
        table += fmt::format("  {:<34}{:>16}{:>20}\n", counter, tally.frames, tally.bytes);
      }
      report.print(table);
    }
    list.push_back({{"name", name}, {"filters", filters}});
  }
  report.set_json("switches", list);
}

void run_switch_remove(const SwitchCommandOptions& options, Report& report) {
  const Switches switches = log_in_without_nics(options.config.load());
  std::vector<Difference> loaded(switches.size());
  switches.for_each([&](size_t index, ManagedSwitch& one) { loaded[index] = one.stage({}, false); });
  throw_if_interrupted();
  switches.confirm();
  report_changes(report, switches, loaded, "nothing of ours is there", false);
}

}  // namespace wiremul
