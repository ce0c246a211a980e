#include "controller/readout/switches.h"

#include <future>

namespace wiremul {

Switches::Switches(const std::vector<SwitchEntry>& entries, const std::vector<SwitchOptions>& options) {
  // One after another, since each may ask for a password.
  for (size_t index = 0; index < entries.size(); ++index) {
    const bool managed = entries[index].kind != SwitchKind::unmanaged;
    switches_.push_back(managed ? std::make_unique<ManagedSwitch>(entries[index], options[index]) : nullptr);
  }
}

void Switches::for_each(const std::function<void(size_t, ManagedSwitch&)>& work) const {
  std::vector<std::future<void>> results;
  for (size_t index = 0; index < size(); ++index) {
    if (!at(index)) continue;
    const auto policy = results.empty() ? std::launch::deferred : std::launch::async;
    results.push_back(std::async(policy, work, index, std::ref(*at(index))));
  }
  for (std::future<void>& result : results) result.get();
}

std::vector<SwitchCounters> Switches::read_all() const {
  std::vector<SwitchCounters> counters(size());
  for_each([&](size_t index, ManagedSwitch& one) { counters[index] = one.counters(); });
  return counters;
}

void Switches::confirm() const {
  std::vector<ManagedSwitch*> managed;
  for (const auto& one : switches_) {
    if (one) managed.push_back(one.get());
  }
  ManagedSwitch::confirm_together(managed);
}

Tally counter_in(const SwitchCounters& counters, std::string_view filter, std::string_view counter) {
  const auto of_filter = counters.find(filter);
  if (of_filter == counters.end()) return {};
  const auto found = of_filter->second.find(counter);
  return found == of_filter->second.end() ? Tally{} : found->second;
}

}  // namespace wiremul
