#include "controller/junos/managed_switch.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "controller/junos/change.h"
#include "controller/junos/inheritance.h"
#include "controller/junos/safety.h"
#include "controller/junos/switch_session.h"
#include "controller/junos/tcam.h"

namespace wiremul {
namespace {

// Runs `work`, and puts the switch's name before its errors.
template <class Work>
auto on_switch(const std::string& name, Work work) {
  try {
    return work();
  } catch (const RefusedRequest& refusal) {
    throw RunError("switch {}: it refuses a request ({}); check the names in it and the user's login class",
                   name, refusal.what());
  } catch (const InputError& error) {
    throw InputError("switch {}: {}", name, error.what());
  } catch (const RunError& error) {
    throw RunError("switch {}: {}", name, error.what());
  }
}

}  // namespace

class ManagedSwitch::State {
 public:
  State(const SwitchEntry& entry, SwitchOptions options)
      : name(entry.name), session(entry, std::move(options)) {}

  SwitchIdentity identify() { return read_identity(session.read("<get-software-information/>")); }

  Difference stage(const SwitchConfig& wanted, bool take_over, bool rehearsal = false) {
    session.lock();
    session.undo();  // Of an earlier stage() that was never confirmed.
    const Commands current = session.committed();
    ConfigChange change = plan_change(current, wanted);
    if (!take_over && !change.refusal.empty()) throw RunError("{}", change.refusal);
    if (!change.new_ports.empty()) {
      check_nothing_is_inherited(current, effective_commands(current), change.new_ports);
    }
    try {
      // Wildcard groups apply only to what exists, so it is the edited candidate that must be judged.
      const bool differs = !change.difference.empty();
      if (differs) session.load(change.difference.commands);
      if (wanted != SwitchConfig{}) {
        const Commands effective = effective_commands(differs ? session.candidate() : current);
        check_configuration(effective, wanted);
        check_tcam(effective);
      }
      if (differs && rehearsal) {
        session.undo();
        return std::move(change.difference);
      }
      if (differs) commit(change.difference);
      if (!wanted.vlans.empty()) check_running_switch(wanted);
    } catch (...) {
      undo_or_warn();
      throw;
    }
    for (const std::string& port : change.still_saved) {
      spdlog::warn("switch {}: {} has been given another use, so its old configuration stays in group {}",
                   name, port, kSavedGroup);
    }
    return std::move(change.difference);
  }

  // For when another error is already on its way.
  void undo_or_warn() noexcept {
    try {
      session.undo();
    } catch (const std::exception& error) {
      spdlog::warn("switch {}: {}", name, error.what());
    }
  }

  const std::string name;
  SwitchSession session;

 private:
  void commit(const Difference& difference) {
    try {
      session.commit();
    } catch (const RunError& error) {
      if (difference.restored.empty()) throw;
      throw RunError(
          "{}. What is being put back may refer to something that is gone: see `show configuration groups "
          "{}`",
          error.what(), kSavedGroup);
    }
  }

  void check_running_switch(const SwitchConfig& wanted) {
    check_members(read_vlan_members(session.read("<get-vlan-information/>", kTcamTerms)), wanted);
    std::vector<Neighbour> neighbours;
    try {
      neighbours = read_neighbours(session.read("<get-lldp-neighbors-information/>"));
    } catch (const RefusedRequest& refusal) {
      spdlog::debug("switch {}: no LLDP: {}", name, refusal.what());
    }
    if (neighbours.size() > 1) check_no_cable_loop(neighbours, identify().host_name, wanted);
  }
};

ManagedSwitch::ManagedSwitch(const SwitchEntry& entry, SwitchOptions options)
    : state_(on_switch(entry.name, [&] { return std::make_unique<State>(entry, std::move(options)); })) {}

ManagedSwitch::~ManagedSwitch() { state_->undo_or_warn(); }

const std::string& ManagedSwitch::name() const { return state_->name; }

SwitchIdentity ManagedSwitch::identify() {
  return on_switch(name(), [&] { return state_->identify(); });
}

Difference ManagedSwitch::difference(const SwitchConfig& wanted) {
  return on_switch(name(), [&] { return plan_change(state_->session.committed(), wanted).difference; });
}

Difference ManagedSwitch::stage(const SwitchConfig& wanted, bool take_over) {
  return on_switch(name(), [&] { return state_->stage(wanted, take_over); });
}

void ManagedSwitch::rehearse(const SwitchConfig& wanted) {
  on_switch(name(), [&] { state_->stage(wanted, false, true); });
}

void ManagedSwitch::confirm() { confirm_together(std::array{this}); }

void ManagedSwitch::abandon() {
  on_switch(name(), [&] { state_->session.undo(); });
}

void ManagedSwitch::confirm_together(std::span<ManagedSwitch* const> switches) {
  try {
    for (ManagedSwitch* one : switches) {
      SwitchSession& session = one->state_->session;
      if (session.has_commit()) on_switch(one->name(), [&] { session.confirm(); });
    }
  } catch (...) {
    for (ManagedSwitch* one : switches) one->state_->undo_or_warn();
    throw;
  }
  for (ManagedSwitch* one : switches) one->state_->session.keep();
}

Difference ManagedSwitch::remove() {
  Difference difference = stage({}, false);
  confirm();
  return difference;
}

FilterCounters ManagedSwitch::counters(std::string_view filter) {
  return on_switch(name(), [&] {
    SwitchCounters filters = read_counters(state_->session.read(
        fmt::format(
            "<get-firewall-filter-information><filtername>{}</filtername></get-firewall-filter-information>",
            escape_xml(filter)),
        kTcamTerms));
    const auto found = filters.find(filter);
    if (found == filters.end()) throw RunError("it has no filter {}; run `wiremul switch apply`", filter);
    return std::move(found->second);
  });
}

SwitchCounters ManagedSwitch::counters() {
  return on_switch(
      name(), [&] { return read_counters(state_->session.read("<get-firewall-information/>", kTcamTerms)); });
}

std::vector<PortStatus> ManagedSwitch::ports(const std::vector<std::string>& names) {
  std::vector<PortStatus> ports(names.size());
  std::ranges::transform(names, ports.begin(), [&](const std::string& port) {
    return on_switch(name(), [&] {
      const std::string reply =
          state_->session.read(fmt::format("<get-interface-information><extensive/>"
                                           "<interface-name>{}</interface-name></get-interface-information>",
                                           escape_xml(port)));
      std::string words = "not listed";
      try {
        for (PortStatus& status : read_ports(reply)) {
          if (status.name == port) return std::move(status);
        }
      } catch (const RefusedRequest& refusal) {
        words = refusal.what();
      }
      throw RunError("it has no port {} ({}); check the name, and that a transceiver is plugged in", port,
                     words);
    });
  });
  return ports;
}

}  // namespace wiremul
