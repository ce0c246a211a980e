#include "controller/ranks/team.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <random>

#include "controller/ranks/spawned_switch.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

// So that a share of a rank's share still has a 16-bit count.
constexpr int kMostRanks = 256;

void check_pipeline_for_team(const PipelineConfig& pipeline) {
  if (pipeline.encoding != EncodingKind::registers) {
    throw InputError(
        "several ranks add into one switch's registers, which the {} encoding does not use; add --encoding "
        "register, or run without mpirun",
        name_of(pipeline.encoding));
  }
  if (!pipeline.integrity)
    throw InputError("ranks stay in step only by checking each part; leave pipeline.integrity on");
}

}  // namespace

std::unique_ptr<Team> Team::form(std::string_view command) {
  std::unique_ptr<Ranks> ranks = Ranks::join();
  if (ranks->size() == 1) return nullptr;
  spdlog::set_pattern(fmt::format("wiremul: rank {}: %^%l%$: %v", ranks->rank()));
  if (ranks->rank() != 0 && spdlog::get_level() == spdlog::level::info)
    spdlog::set_level(spdlog::level::warn);
  if (ranks->size() > kMostRanks)
    throw InputError("{} ranks are over the limit of {}; start fewer", ranks->size(), kMostRanks);
  auto team = std::make_unique<Team>(std::move(ranks));
  Digest digest;
  digest.add_text(command);
  team->require_same("command", digest);
  return team;
}

Team::Team(std::unique_ptr<Ranks> ranks)
    : ranks_(std::move(ranks)), first_epoch_(ranks_->gather(std::random_device{}()).front()) {
  current_ = this;
}

Team::~Team() { current_ = nullptr; }

void Team::require_same(std::string_view what, const Digest& own) {
  const std::vector<Digest> all = ranks_->gather(own);
  const auto other = std::ranges::find_if(all, [&](const Digest& digest) { return digest != all.front(); });
  if (other == all.end()) return;
  throw InputError("ranks 0 and {} differ in their {}; give every rank the same files and arguments",
                   other - all.begin(), what);
}

Config Team::take_place(Config config) {
  check_pipeline_for_team(config.pipeline);
  const bool embedded = has_soft_switches(config);
  require_same("configuration", digest_of_numbers(embedded, config.pipeline.part_frames));
  if (embedded) {
    cable_to_spawned_switch(config);
  } else {
    keep_own_nic(config);
  }
  return config;
}

void Team::cable_to_spawned_switch(Config& config) {
  if (!ranks_->on_one_machine()) {
    throw InputError(
        "ranks on several machines cannot share an embedded switch; cable them to a P4 switch, and name it "
        "in --config as docs/hosts.md shows");
  }
  require_registers(config.soft_switch);
  if (config.pipeline.lanes > 1)
    throw InputError("a soft switch gives each rank one lane; leave out --lanes, and start more ranks");
  const MemifCables cables = ranks_->gather(MemifCables::random()).front();
  if (leads()) switch_ = std::make_unique<SpawnedSwitch>(cables, ranks_->size(), config.soft_switch.faults);
  ranks_->barrier();
  const int rank = ranks_->rank();
  config.nics = {{.name = fmt::format("nic{}", rank), .vdev = cables.end_of(rank, "client")}};
  config.switches = {{.name = "soft", .kind = SwitchKind::unmanaged}};
  config.cables = {{{config.nics.front().name}, {"soft", SpawnedSwitch::port_of(rank)}}};
}

void Team::keep_own_nic(Config& config) {
  const bool alike = config.nics.size() == 1 && !ranks_->on_one_machine();
  if (!alike && std::ssize(config.nics) < ranks_->size()) {
    throw InputError(
        "{} ranks cannot share {} nic(s); list a [[nic]] for each rank, or run one rank on each host and "
        "list the one that they all have",
        ranks_->size(), config.nics.size());
  }
  const NicConfig own = config.nics[alike ? 0 : ranks_->rank()];
  Digest cabled_switch;
  for (const Cable& cable : config.cables) {
    if (cable.from.device == own.name) cabled_switch.add_text(cable.to.device);
    if (cable.to.device == own.name) cabled_switch.add_text(cable.from.device);
  }
  if (std::ranges::count(ranks_->gather(cabled_switch), cabled_switch) != ranks_->size())
    throw InputError("the ranks' nics are cabled to different switches; one switch must add for all of them");
  std::erase_if(config.cables, [&](const Cable& cable) {
    const auto is_other_nic = [&](const CableEnd& end) { return end.port.empty() && end.device != own.name; };
    return is_other_nic(cable.from) || is_other_nic(cable.to);
  });
  config.nics = {own};
}

bool Team::splits(const Matrix& matrix) const {
  return std::ranges::any_of(files_, [&](const auto& file) {
    const std::span<const std::byte> bytes = file->bytes();
    return reinterpret_cast<uintptr_t>(matrix.data) - reinterpret_cast<uintptr_t>(bytes.data()) <
           bytes.size();
  });
}

}  // namespace wiremul
