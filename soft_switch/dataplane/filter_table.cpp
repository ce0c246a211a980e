#include "soft_switch/dataplane/filter_table.h"

#include <algorithm>
#include <bit>

namespace wiremul {

FilterTable::FilterTable(const Filter& filter, const std::vector<Mirror>& mirrors)
    : no_match_(filter.terms.size()) {
  const size_t buckets = std::bit_ceil(2 * filter.terms.size() + 2);
  std::map<std::string, int> counters;
  for (const FilterTerm& term : filter.terms) {
    const MacPrefix destination = term.destination.value_or(MacPrefix{.bits = 0});
    const MacPrefix source = term.source.value_or(MacPrefix{.bits = 0});
    auto tuple = std::ranges::find_if(tuples_, [&](const Tuple& one) {
      return one.destination_mask == destination.mask() && one.source_mask == source.mask();
    });
    if (tuple == tuples_.end()) {
      tuple = tuples_.insert(tuple, {destination.mask(), source.mask(), 64 - std::countr_zero(buckets),
                                     std::vector<Entry>(buckets)});
    }
    const Entry entry{destination.address.value & destination.mask(), source.address.value & source.mask(),
                      static_cast<uint32_t>(actions_.size())};
    Entry& place = tuple->entries[tuple->find(entry.destination, entry.source)];
    if (place.term == kEmpty) place = entry;
    destination_mask_ |= destination.mask();

    Action& action = actions_.emplace_back(Action{.discard = term.discard});
    if (!term.counter.empty()) {
      const auto [counter, is_new] = counters.emplace(term.counter, counters.size());
      if (is_new) counter_names_.push_back(term.counter);
      action.counter = counter->second;
    }
    const auto mirror = std::ranges::find(mirrors, term.mirror, &Mirror::name);
    if (mirror != mirrors.end()) action.mirror = static_cast<int>(mirror - mirrors.begin());
  }
  actions_.emplace_back();
}

}  // namespace wiremul
