#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "controller/junos/managed_switch.h"

namespace wiremul {

// The managed switches of a configuration, each on a connection that stays open.
class Switches {
 public:
  // `options` has an element for each entry.
  Switches(const std::vector<SwitchEntry>& entries, const std::vector<SwitchOptions>& options);

  size_t size() const { return switches_.size(); }
  // Null for an unmanaged switch.
  ManagedSwitch* at(size_t index) const { return switches_[index].get(); }

  // Works on all managed switches at the same time, and then throws the first failure, if any.
  void for_each(const std::function<void(size_t index, ManagedSwitch&)>& work) const;
  // All of our counters, by switch.
  std::vector<SwitchCounters> read_all() const;
  void confirm() const;

 private:
  std::vector<std::unique_ptr<ManagedSwitch>> switches_;
};

// A counter that a reply lacks has counted nothing.
Tally counter_in(const SwitchCounters& counters, std::string_view filter, std::string_view counter);

}  // namespace wiremul
